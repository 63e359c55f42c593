use sinew::{Cx, UsesContext};

pub struct Game;

impl UsesContext for Game {
    type Context<'a> = &'a str;
}

pub fn misuse(cx: &mut Cx<Game>, mut wait: impl FnMut(&mut Cx<Game>)) {
    cx.with_context(|_, _text| wait(cx));
}

fn main() {}
