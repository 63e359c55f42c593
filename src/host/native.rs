//! A process, with threads and standard error.

use std::cell::RefCell;
use std::fmt::Arguments;
use std::io::Write;
use std::sync::Arc;
pub(crate) use std::time::Instant;

use super::Work;
use super::threads::Share;
use crate::error::Payload;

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

/// One scheduler's share in the process's worker threads, from its first job on.
#[derive(Default)]
pub(crate) struct Pool(RefCell<Option<Arc<Share>>>);

impl Pool {
    pub fn submit(&self, job: Work) {
        let share = self.0.borrow_mut().get_or_insert_with(Share::get).clone();
        share.submit(job);
    }

    /// The threads need no help.
    #[inline(always)]
    pub fn between_phases(&self) {}

    pub fn close(&self) {
        self.0.take();
    }
}
