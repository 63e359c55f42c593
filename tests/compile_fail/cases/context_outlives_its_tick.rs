use sinew::{Cx, UsesContext};

pub struct Game;

impl UsesContext for Game {
    type Context<'a> = &'a str;
}

pub fn misuse(cx: &mut Cx<Game>, kept: &mut Vec<&str>) {
    cx.with_context(|_, text| kept.push(text));
}

fn main() {}
