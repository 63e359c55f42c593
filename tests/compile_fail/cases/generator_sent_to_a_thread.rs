#[path = "../threads.rs"]
mod threads;

use sinew::Generator;

pub fn misuse(generator: Generator<u8>) {
    threads::send(generator);
}

fn main() {}
