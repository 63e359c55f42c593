#[path = "../threads.rs"]
mod threads;

use sinew::Scheduler;

pub fn misuse(scheduler: &Scheduler<()>) {
    threads::send(scheduler);
}

fn main() {}
