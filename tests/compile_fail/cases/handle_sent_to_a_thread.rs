#[path = "../threads.rs"]
mod threads;

use sinew::Handle;

pub fn misuse(handle: Handle<()>) {
    threads::send(handle);
}

fn main() {}
