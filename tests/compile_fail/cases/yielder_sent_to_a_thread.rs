#[path = "../threads.rs"]
mod threads;

use sinew::Yielder;

pub fn misuse(y: &mut Yielder<(), u8>) {
    threads::send(y);
}

fn main() {}
