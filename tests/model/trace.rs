//! What a run leaves behind to be compared.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::program::Phase;

/// Fibers and arms are numbered together, from 0, as they are made.
pub type FiberId = usize;

/// A number that no other local, firing or panic of the run has.
pub type Serial = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Made(Serial),
    Dropped(Serial),
    /// The fiber has got through an op, at these readings of its clocks.
    Did {
        fiber: FiberId,
        gave: Value,
        phase: Phase,
        time: f64,
        real_time: f64,
    },
    /// The fiber's condition was called.
    Tested(FiberId),
    /// The fiber's tween was called, this far into its length.
    Tweened(FiberId, f64),
    CleanedUp(FiberId),
    /// The error handler heard of a panic, under this fiber's name.
    Reported(FiberId, Serial),
    /// After each step of the host.
    Alive(usize),
    /// What each handle holds when all is over.
    Ended(FiberId, Outcome),
}

/// What an op gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Nothing,
    Heard(Serial),
    Joined(Outcome),
    /// The position of the winning arm, or of the first wait to be over.
    Won(usize),
    /// A body was cut short, or a task abandoned.
    Stopped,
    Caught(Serial),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Returned,
    Cancelled,
    Panicked(Serial),
}

/// Events in order, each with its frame. Clones are one trace.
#[derive(Clone, Default)]
pub struct Trace(Rc<Shared>);

#[derive(Default)]
struct Shared {
    lines: RefCell<Vec<Line>>,
    serial: Cell<Serial>,
    frame: Cell<u64>,
}

pub type Line = (u64, Event);

impl Trace {
    pub fn log(&self, event: Event) {
        self.0.lines.borrow_mut().push((self.frame(), event));
    }

    pub fn frame(&self) -> u64 {
        self.0.frame.get()
    }

    pub fn begin_frame(&self) {
        self.0.frame.update(|frame| frame + 1);
    }

    pub fn serial(&self) -> Serial {
        self.0.serial.replace(self.0.serial.get() + 1)
    }

    pub fn local(&self) -> Local {
        let serial = self.serial();
        self.log(Event::Made(serial));
        Local(self.clone(), serial)
    }

    /// # Panics
    ///
    /// If a clone is still alive, which means that some closure or local is.
    pub fn finish(self) -> Vec<Line> {
        Rc::into_inner(self.0).expect("nothing outlives the run").lines.into_inner()
    }
}

/// Logs its own drop. Each body holds one, and each spawned closure captures one.
pub struct Local(Trace, Serial);

impl Drop for Local {
    fn drop(&mut self) {
        self.0.log(Event::Dropped(self.1));
    }
}
