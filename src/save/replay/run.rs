//! How a fiber of a script gets from a load back into the game's frames.
//!
//! Replay happens during the load, and must do nothing. So a fiber that comes to anything
//! unfinished stops at a *gate*. Once every script has replayed, the gates open in the saved
//! order, and each fiber queues as it was queued.

use std::cell::Cell;
use std::rc::Rc;

use super::{Line, Rebuilding, Replay, Stage, Succession};
use crate::save::journal::Suspension;
use crate::save::running::RunningScripts;
use crate::scheduler::place::{NextTurn, Queued, suspend_as};
use crate::scheduler::{Cx, Kernel, Reason, Waker};
use crate::time::{Clock, difference};

/// The payload of the unwind that ends a script which cannot go on. It says why.
pub(in crate::save) struct Failed(pub String);

/// What the fibers of one script share.
pub(in crate::save) struct Run {
    /// `None` if a plain fiber runs it, so that it is never saved.
    pub scripts: Option<Rc<RunningScripts>>,
    /// The load that it came from.
    pub replay: Option<Rc<Replay>>,
    /// How many more parts and pauses replay may skip, so that an endless loop cannot hang it.
    pub skips_left: Cell<u64>,
}

impl Run {
    pub fn new(scripts: Option<Rc<RunningScripts>>) -> Self {
        Self { scripts, replay: None, skips_left: Cell::new(0) }
    }

    #[inline]
    pub fn is_saved(&self) -> bool {
        self.scripts.is_some()
    }

    #[inline]
    pub fn is_rewindable(&self) -> bool {
        self.scripts.as_ref().is_some_and(|scripts| scripts.are_rewindable.get())
    }

    /// Whether names are checked.
    #[inline]
    pub fn is_checked(&self) -> bool {
        self.scripts.as_ref().is_some_and(|scripts| scripts.are_checked())
    }

    #[inline]
    pub fn stage(&self) -> Stage {
        self.replay.as_ref().map_or(Stage::Playing, |replay| replay.stage.get())
    }

    /// For a script that has a past.
    pub fn replay(&self) -> &Replay {
        self.replay.as_ref().expect("only a load gives a script a past")
    }

    /// Returns in a tick, where things may happen.
    #[inline]
    #[track_caller]
    pub fn go_live<W>(&self, cx: &mut Cx<'_, W>) {
        if self.stage() != Stage::Playing {
            self.wait_for_first_frame(cx);
        }
    }

    #[cold]
    #[track_caller]
    fn wait_for_first_frame<W>(&self, cx: &mut Cx<'_, W>) {
        self.pass_gate(cx, None);
        cx.next_frame();
    }

    /// Calls `restore` now; or during a load, once that is certain, the oldest first.
    pub fn before_gates<W>(
        &self,
        cx: &Cx<'_, W>,
        age: u64,
        restore: impl FnOnce(&Kernel) + 'static,
    ) {
        if self.stage() == Stage::Replaying {
            self.replay().before_gates.borrow_mut().push((age, Box::new(restore)));
        } else {
            restore(cx.fiber().kernel());
        }
    }

    /// Calls `restore` now; or during a load, once every fiber has queued.
    pub fn after_gates<W>(&self, cx: &Cx<'_, W>, restore: impl FnOnce(&Kernel) + 'static) {
        if self.stage() == Stage::Playing {
            restore(cx.fiber().kernel());
        } else {
            self.replay().after_gates.borrow_mut().push(Box::new(restore));
        }
    }

    /// Returns when it is the fiber's turn to queue.
    #[track_caller]
    pub fn pass_gate<W>(&self, cx: &mut Cx<'_, W>, turn: Option<NextTurn>) {
        if self.stage() == Stage::Replaying {
            turn.inspect(|&turn| self.note_fiber(cx, turn));
            self.replay().gates.borrow_mut().push((turn, cx.fiber().key()));
            suspend_as(&mut cx.current, Queued::No, Reason::Ever);
        }
        if let Some(turn) = turn {
            self.take_over(cx, turn);
        }
    }

    /// Takes what a saved turn says of the fiber itself.
    pub fn take_over<W>(&self, cx: &Cx<'_, W>, turn: NextTurn) {
        if self.stage() == Stage::Replaying {
            self.note_fiber(cx, turn);
        }
        // Those two give it the old fiber's own time.
        if self.rebuilding().is_some() || self.succession().is_some() {
            cx.fiber().set_home(turn.home);
        } else {
            cx.fiber().restore(turn);
        }
    }

    /// Tells a rollback or a reload which fiber has been given this turn.
    #[inline]
    fn note_fiber<W>(&self, cx: &Cx<'_, W>, turn: NextTurn) {
        if let Some(rebuilding) = self.rebuilding() {
            rebuilding.note_fiber(turn.age, cx.fiber().key());
        } else if let Some(succession) = self.succession() {
            succession.note_heir(turn, cx.fiber().key());
        }
    }
}

/// Rollback and reloading.
impl Run {
    /// `None` unless a reload is under way.
    #[inline]
    pub fn succession(&self) -> Option<Rc<Succession>> {
        self.replay.as_ref()?.succession.borrow().clone()
    }

    /// `None` unless a restore is replaying the script.
    #[inline]
    pub fn rebuilding(&self) -> Option<Rc<Rebuilding>> {
        self.replay.as_ref()?.rebuilding.borrow().clone()
    }

    /// What is left of a pause, for a fiber that has passed its gate. An image may be older than
    /// its checkpoint.
    pub fn time_left<W>(&self, cx: &Cx<'_, W>, clock: Clock, saved: Suspension) -> i64 {
        let then = |it: Rc<Rebuilding>| Some(it.notes.place(saved.turn.age)?.reading(clock));
        let passed =
            self.rebuilding().and_then(then).map(|it| difference(cx.fiber().now(clock), it));
        saved.left.saturating_sub(passed.unwrap_or(0))
    }

    /// For a fiber that is about to join a line, which is to be sorted once all have.
    #[inline]
    pub fn join_line<Sort: Fn(&mut dyn FnMut(&Waker) -> u64) + 'static>(
        &self,
        kernel: &Kernel,
        line: Line,
        sort: impl FnOnce() -> Sort,
    ) {
        if let Some(rebuilding) = self.rebuilding() {
            rebuilding.lines.borrow_mut().push((line, Box::new(sort())));
        } else if let Some(succession) = self.succession() {
            succession.note_line(kernel, line, Box::new(sort()));
        }
    }
}

/// For a fiber whose replay is over, and that is to be unwound.
#[cold]
#[track_caller]
pub(super) fn stop_here<W>(cx: &mut Cx<'_, W>) -> ! {
    loop {
        suspend_as(&mut cx.current, Queued::No, Reason::Ever);
    }
}

/// For a fiber whose gate has opened, and that looks at its wait once a frame: waits for its turn.
#[track_caller]
pub(in crate::save) fn wait_for_turn<W>(cx: &mut Cx<'_, W>, turn: NextTurn, reason: Reason) {
    let queued = match turn.queued {
        Queued::No => Queued::NextFrame(turn.home),
        queued => queued,
    };
    suspend_as(&mut cx.current, queued, reason);
}
