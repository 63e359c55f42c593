//! What `race`, `all` and `interruptible` share: arms that run until one of
//! them decides the matter, or all have returned.

use std::cell::Cell;
use std::panic::resume_unwind;

use crate::error::{Error, Payload, catch};
use crate::names::Function;
use crate::scheduler::{Cx, FiberRef, Group, Nursery, Stop, Why};
use crate::wait::Described;
use crate::wait::items::Wait;

/// How the panic begins when there is no room for an arm.
pub(crate) const ARM_REFUSED: &str = "cannot start an arm";

pub(crate) const ITS_ARMS: &str = "its arms";

const LOST: Why = Why { words: "lost the race", link: Some("to") };
const GIVEN_UP: Why = Why { words: "given up", link: Some("after the failure of") };

/// What an arm's return means for the others.
pub(crate) enum Verdict {
    GoOn,
    Decided,
    /// It is decided by an error or a panic.
    Failed,
}

pub(crate) struct Join<'fiber> {
    caller: FiberRef<'fiber>,
    running: Cell<usize>,
    decided: Cell<bool>,
    /// The first panic in an arm, which continues in the caller.
    panic: Cell<Option<Payload>>,
    /// That of the caller's wait for the end.
    wait_token: Cell<Option<u32>>,
}

/// Starts the arms of a join, and waits for them.
pub(crate) struct Starter<'a, 'fiber, 'env, W> {
    pub cx: &'a mut Cx<'fiber, W>,
    nursery: &'a Nursery<'fiber, 'env>,
    join: &'env Join<'fiber>,
}

impl<'fiber> Join<'fiber> {
    pub fn new<W>(cx: &Cx<'fiber, W>) -> Self {
        Self {
            caller: cx.fiber(),
            running: Cell::new(0),
            decided: Cell::new(false),
            panic: Cell::new(None),
            wait_token: Cell::new(None),
        }
    }

    /// Runs `body`, unwinds the arms that it leaves, and then continues any arm's panic.
    #[track_caller]
    pub fn run<'env, W: 'static>(
        &'env self,
        cx: &mut Cx<'fiber, W>,
        body: impl FnOnce(&mut Starter<'_, 'fiber, 'env, W>),
    ) {
        Nursery::open(cx, |cx, nursery| body(&mut Starter { cx, nursery, join: self }));
        if let Some(payload) = self.panic.take() {
            resume_unwind(payload);
        }
    }

    /// Waits until it is decided, or every arm has returned.
    pub fn over<W>(&self) -> impl Wait<W, Output = ()> {
        Described::new(ITS_ARMS, |_| {
            self.wait_token.set((!self.is_over()).then(|| self.caller.wait_token()));
            self.is_over().then_some(())
        })
    }

    fn is_over(&self) -> bool {
        self.decided.get() || self.running.get() == 0
    }

    /// An arm is stopped only as a loser, or along with its caller.
    fn note_unwind(&self, payload: Payload) {
        if !payload.is::<Stop>()
            && let Some(first) = self.panic.replace(Some(payload))
        {
            self.report(self.panic.replace(Some(first)));
        }
    }

    /// For a panic that the caller will never get.
    fn report(&self, panic: Option<Payload>) {
        if let Some(payload) = panic {
            self.caller.report(Error::panicked(payload));
        }
    }
}

impl Drop for Join<'_> {
    fn drop(&mut self) {
        self.caller.take_up_cursors();
        self.report(self.panic.take());
    }
}

impl<'env, W: 'static> Starter<'_, '_, 'env, W> {
    /// Runs an arm up to its first wait, unless the matter is decided.
    pub fn start(
        &mut self,
        function: Function,
        arm: impl FnOnce(&mut Cx<'_, W>) -> Verdict + 'env,
    ) {
        self.start_in(None, function, arm);
    }

    pub fn start_in(
        &mut self,
        group: Option<&Group>,
        function: Function,
        arm: impl FnOnce(&mut Cx<'_, W>) -> Verdict + 'env,
    ) {
        let join = self.join;
        let siblings = self.nursery.siblings();
        if join.decided.get() {
            return;
        }
        join.running.update(|running| running + 1);
        let started = self.nursery.start(self.cx, group, function, move |cx| {
            let verdict = catch(|| arm(cx)).unwrap_or_else(|payload| {
                // A stop that was caught elsewhere and thrown here counts as `exit`.
                if payload.is::<Stop>() && !join.decided.get() && !cx.fiber().is_cancelled() {
                    drop(catch(|| cx.exit()));
                }
                join.note_unwind(payload);
                Verdict::Failed
            });
            join.running.update(|running| running - 1);
            if !matches!(verdict, Verdict::GoOn) && !join.decided.replace(true) {
                let why = if matches!(verdict, Verdict::Failed) { &GIVEN_UP } else { &LOST };
                siblings.cancel_all_but(cx.fiber(), why);
            }
            if join.is_over() {
                cx.fiber().pass_cursors_to(join.caller);
                join.wait_token.take().inspect(|&token| join.caller.wake(token));
            }
        });
        if let Err(refusal) = started {
            if refusal != Error::Cancelled {
                join.note_unwind(Box::new(format!("{ARM_REFUSED}: {refusal}")));
            }
            join.decided.set(true);
        }
    }

    /// Waits until the join is over.
    pub fn wait(&mut self) {
        let site = self.nursery.site();
        self.cx.wait_at(site, self.join.over());
    }
}
