//! What `race`, `all` and `interruptible` share: arms that run until one of
//! them decides the matter, or all have returned.

use std::cell::Cell;
use std::panic::resume_unwind;

use crate::error::{Error, Payload, catch};
use crate::scheduler::{Cx, FiberRef, Group, Nursery, Stop, Waker};
use crate::wait::Described;
use crate::wait::items::Wait;

/// What an arm's return means for the others.
pub(super) enum Verdict {
    GoOn,
    Decided,
}

pub(super) struct Contest<'fiber> {
    caller: FiberRef<'fiber>,
    running: Cell<usize>,
    decided: Cell<bool>,
    /// The first panic in an arm, which continues in the caller.
    panic: Cell<Option<Payload>>,
    waker: Cell<Option<Waker>>,
}

/// Where arms are entered.
pub(super) struct Field<'a, 'fiber, 'env, W> {
    pub cx: &'a mut Cx<'fiber, W>,
    nursery: &'a Nursery<'fiber, 'env, W>,
    contest: &'env Contest<'fiber>,
}

impl<'fiber> Contest<'fiber> {
    pub fn new<W>(cx: &Cx<'fiber, W>) -> Self {
        Self {
            caller: cx.fiber(),
            running: Cell::new(0),
            decided: Cell::new(false),
            panic: Cell::new(None),
            waker: Cell::new(None),
        }
    }

    /// Runs `referee`, unwinds the arms that it leaves, and then continues any
    /// arm's panic.
    #[track_caller]
    pub fn hold<'env, W: 'static>(
        &'env self,
        cx: &mut Cx<'fiber, W>,
        referee: impl FnOnce(&mut Field<'_, 'fiber, 'env, W>),
    ) {
        cx.with_nursery(|cx, nursery| referee(&mut Field { cx, nursery, contest: self }));
        if let Some(payload) = self.panic.take() {
            resume_unwind(payload);
        }
    }

    /// Waits until it is decided, or every arm has returned.
    pub fn over<W>(&self) -> impl Wait<W, Output = ()> {
        Described::new("its arms", |waiting| {
            self.waker.set(Some(waiting.waker()));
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
        panic.into_iter().for_each(|payload| self.caller.report(Error::panicked(payload)));
    }
}

impl Drop for Contest<'_> {
    fn drop(&mut self) {
        self.report(self.panic.take());
    }
}

impl<'env, W: 'static> Field<'_, '_, 'env, W> {
    /// Runs an arm up to its first wait, unless the contest is decided.
    pub fn enter(&mut self, arm: impl FnOnce(&mut Cx<'_, W>) -> Verdict + 'env) {
        self.enter_in(None, arm);
    }

    pub fn enter_in(
        &mut self,
        group: Option<&Group>,
        arm: impl FnOnce(&mut Cx<'_, W>) -> Verdict + 'env,
    ) {
        let (contest, nursery) = (self.contest, self.nursery.id());
        if contest.decided.get() {
            return;
        }
        contest.running.update(|running| running + 1);
        let started = self.nursery.start(self.cx, group, move |cx| {
            let verdict = catch(|| arm(cx)).unwrap_or_else(|payload| {
                // A stop that was caught elsewhere and thrown here counts as `exit`.
                if payload.is::<Stop>() && !contest.decided.get() && !cx.fiber().is_marked() {
                    drop(catch(|| cx.exit()));
                }
                contest.note_unwind(payload);
                Verdict::Decided
            });
            contest.running.update(|running| running - 1);
            if matches!(verdict, Verdict::Decided) && !contest.decided.replace(true) {
                cx.mark_other_arms(nursery);
            }
            if contest.is_over() {
                contest.waker.take().into_iter().for_each(|waker| waker.wake());
            }
        });
        if let Err(refusal) = started {
            if refusal != Error::Cancelled {
                contest.note_unwind(Box::new(format!("cannot start an arm: {refusal}")));
            }
            contest.decided.set(true);
        }
    }

    /// Waits until the contest is over.
    pub fn wait(&mut self) {
        let site = self.nursery.site();
        self.cx.wait_at(site, self.contest.over());
    }
}
