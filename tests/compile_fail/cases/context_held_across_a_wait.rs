use sinew::{Cx, UsesContext};

pub struct Game;

impl UsesContext for Game {
    type Context<'a> = &'a str;
}

pub fn misuse(cx: &mut Cx<Game>) {
    let kept = cx.with_context(|_, text| *text);
    cx.next_frame();
    println!("{kept}");
}

fn main() {}
