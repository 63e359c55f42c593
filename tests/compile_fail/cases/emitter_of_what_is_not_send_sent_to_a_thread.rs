#[path = "../threads.rs"]
mod threads;

use std::rc::Rc;

use sinew::Emitter;

pub fn misuse(emitter: Emitter<Rc<u8>>) {
    threads::send(emitter);
}

fn main() {}
