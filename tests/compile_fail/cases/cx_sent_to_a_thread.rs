#[path = "../threads.rs"]
mod threads;

use sinew::Cx;

pub fn misuse(cx: &mut Cx<()>) {
    threads::send(cx);
}

fn main() {}
