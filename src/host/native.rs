//! A process, with threads and standard error.

use std::cell::RefCell;
use std::fmt::Arguments;
use std::io::Write;
use std::sync::{Arc, Weak};
use std::thread;
pub(crate) use std::time::Instant;

use crossbeam_channel::Sender;
use parking_lot::Mutex;

use super::Work;
use crate::error::{Payload, catch, discard};

pub(crate) fn print(message: Arguments<'_>) {
    eprintln!("{message}");
}

/// For the last words before an abort, which a test harness would capture and then lose.
pub(crate) fn print_fatal(message: Arguments<'_>) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// The panic hook has printed it already.
pub(crate) fn print_panic(_: &Payload) {}

/// Only the destructor of a thread-local, run by a fiber's `process::exit`, gets here.
pub(crate) fn tick_never_returned() {}

/// A share in the process's worker threads. They start with the first job, and are
/// never joined: they end by themselves once every share is closed and the queued
/// jobs are done.
#[derive(Default)]
pub(crate) struct Pool(RefCell<Option<Arc<Sender<Work>>>>);

impl Pool {
    pub fn submit(&self, job: Work) {
        // With no worker at all, the send fails and the task is abandoned.
        let sent = self.0.borrow_mut().get_or_insert_with(share_workers).send(job);
        drop(sent);
    }

    /// The threads need no help.
    #[inline(always)]
    pub fn between_phases(&self) {}

    pub fn close(&self) {
        self.0.take();
    }
}

fn share_workers() -> Arc<Sender<Work>> {
    static RUNNING: Mutex<Weak<Sender<Work>>> = Mutex::new(Weak::new());
    let mut running = RUNNING.lock();
    let share = running.upgrade().unwrap_or_else(|| Arc::new(start_workers()));
    *running = Arc::downgrade(&share);
    share
}

fn start_workers() -> Sender<Work> {
    let (sender, receiver) = crossbeam_channel::unbounded::<Work>();
    // Leave a core for the game, but let one job block while another works.
    let workers = thread::available_parallelism().map_or(0, |cores| cores.get() - 1).max(2);
    for number in 0..workers {
        let jobs = receiver.clone();
        let _ = thread::Builder::new()
            .name(format!("sinew worker {number}"))
            .spawn(move || jobs.iter().for_each(|job| discard(catch(job))));
    }
    sender
}
