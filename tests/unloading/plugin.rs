//! A game's code, as a dynamic library.
#![allow(unsafe_code, reason = "the functions are found by name")]

use sinew::{Scheduler, stacks};

/// Runs a fiber to its end.
#[unsafe(no_mangle)]
pub extern "C" fn run_a_fiber() {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(|_| ());
    scheduler.tick(&mut (), 0.016);
}

/// The same, for a game that has a crash handler of its own.
#[unsafe(no_mangle)]
pub extern "C" fn run_a_fiber_with_no_report() {
    stacks::disable_overflow_report();
    run_a_fiber();
}

/// Hands a job to the engine. No fault handler is installed.
#[unsafe(no_mangle)]
pub fn start_a_job(engine: fn(Box<dyn FnOnce() + Send>), work: fn()) {
    stacks::disable_overflow_report();
    let mut scheduler = Scheduler::new();
    scheduler.set_workers(engine);
    scheduler.set_shutdown_timeout(0.0);
    scheduler.spawn(move |cx| drop(cx.background(work)));
    scheduler.tick(&mut (), 0.016);
}
