//! A dynamic library that has used Sinew is unloaded, as in hot reloading.
//!
//! Each case loads it on a thread that then ends, since glibc keeps a library for as long as a
//! thread has one of its thread-locals to drop.
#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "these tests load a library and catch a signal")]

#[path = "../child/mod.rs"]
mod child;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, thread};

use libloading::{Library, library_filename};

/// Loads the library, lends `user` its function `name`, and unloads it.
fn with_function<F: Copy>(name: &str, user: impl FnOnce(F) + Send) {
    let path = env::current_exe().unwrap().with_file_name(library_filename("plugin"));
    // SAFETY: the library runs nothing when it is loaded.
    let library = unsafe { Library::new(path) }.unwrap();
    thread::scope(|scope| {
        // SAFETY: each caller gives the function's own signature.
        let call = || user(*unsafe { library.get(name.as_bytes()) }.unwrap());
        scope.spawn(call).join().unwrap();
    });
    library.close().unwrap();
}

fn is_mapped() -> bool {
    fs::read_to_string("/proc/self/maps").unwrap().contains("libplugin")
}

#[test]
fn a_later_fault_still_reaches_the_games_own_handler() {
    const HANDLED: i32 = 42;

    extern "C" fn on_fault(_: libc::c_int) {
        // SAFETY: `_exit` may be called from a handler.
        unsafe { libc::_exit(HANDLED) }
    }

    let ending = child::run_this(|| {
        // SAFETY: the handler has the signature that `signal` asks for.
        unsafe { libc::signal(libc::SIGSEGV, on_fault as extern "C" fn(_) as usize) };
        with_function("run_a_fiber", |run: extern "C" fn()| run());
        // SAFETY: `raise` has no preconditions.
        unsafe { libc::raise(libc::SIGSEGV) };
    });
    assert_eq!(ending.status.code(), Some(HANDLED), "{ending:?}");
}

#[test]
fn a_job_that_outlives_its_scheduler_keeps_its_code() {
    type Job = Box<dyn FnOnce() + Send>;
    static QUEUE: Mutex<Vec<Job>> = Mutex::new(Vec::new());
    static IS_DONE: AtomicBool = AtomicBool::new(false);

    let ending = child::run_this(|| {
        type Start = fn(fn(Job), fn());
        with_function("start_a_job", |start: Start| {
            start(|job| QUEUE.lock().unwrap().push(job), || IS_DONE.store(true, Relaxed));
        });
        QUEUE.lock().unwrap().pop().unwrap()();
        assert!(IS_DONE.load(Relaxed));
    });
    ending.assert_succeeded();
}

#[test]
fn a_library_that_leaves_nothing_behind_is_unloaded() {
    let ending = child::run_this(|| {
        with_function("run_a_fiber_with_no_report", |run: extern "C" fn()| run());
        assert!(!is_mapped());
    });
    ending.assert_succeeded();
}
