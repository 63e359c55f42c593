#[path = "../threads.rs"]
mod threads;

use sinew::Fiber;

pub fn misuse(fiber: Fiber<(), (), ()>) {
    threads::send(fiber);
}

fn main() {}
