//! Failures that nobody received, on their way to a handler.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::failure::Failure;
use super::fibers::Fibers;
use super::group::{Group, HandlerSearch};
use super::record::{Fiber, Flags};
use crate::error::{Error, discard};

/// A fiber that spawns without end is refused a million times a frame.
const REFUSALS_PER_FRAME: usize = 64;

type Handler = Rc<RefCell<dyn FnMut(&Failure)>>;

struct Report {
    failure: Failure,
    group: Group,
    /// The fiber that the error ended, if a waiter may yet receive it. It is held.
    ended: Option<Fiber>,
}

impl Report {
    fn is_received(&self) -> bool {
        self.ended.as_ref().is_some_and(|it| it.flags().contains(Flags::RECEIVED))
    }
}

/// The failures that were pending at some moment.
pub(super) struct Undelivered {
    failures: Vec<(Failure, Group)>,
    frame: u64,
}

#[derive(Default)]
pub(super) struct Reports {
    pending: RefCell<VecDeque<Report>>,
    handler: RefCell<Option<Handler>>,
    /// How many fibers have been refused since the last delivery.
    refusals: Cell<usize>,
    /// The frame of the last delivery.
    frame: Cell<u64>,
}

impl Reports {
    pub fn set_handler(&self, handler: impl FnMut(&Failure) + 'static) {
        drop(self.handler.replace(Some(Rc::new(RefCell::new(handler)))));
    }

    pub fn forget_handler(&self) {
        discard(self.handler.take());
    }

    pub fn push(&self, failure: Failure, group: Group) {
        self.pending.borrow_mut().push_back(Report { failure, group, ended: None });
    }

    /// Reports the error that ended a fiber, unless someone receives it first.
    #[cold]
    pub fn push_ending(&self, fiber: &Fiber, group: Group) {
        let error = fiber.extras().outcome.error();
        if let Error::Limit(text) = &error {
            self.refusals.update(|count| count + 1);
            if self.refusals.get() == REFUSALS_PER_FRAME + 1 {
                let error = Error::Limit(format!("{text} (the rest of this frame's are left out)"));
                return self.push(Failure::new(fiber.label(), error), group);
            }
            if self.refusals.get() > REFUSALS_PER_FRAME {
                return;
            }
        }
        fiber.add_holder();
        let failure = Failure::new(fiber.label(), error);
        let ended = Some(fiber.clone());
        self.pending.borrow_mut().push_back(Report { failure, group, ended });
    }

    /// Drops the reports that would not be delivered, and so lets go of their groups.
    pub fn forget_received(&self, fibers: &Fibers) {
        let (received, rest): (VecDeque<_>, _) =
            self.pending.take().into_iter().partition(Report::is_received);
        self.pending.replace(rest);
        received.iter().flat_map(|report| &report.ended).for_each(|fiber| fibers.release(fiber));
    }

    pub fn undelivered(&self) -> Undelivered {
        let pending = self.pending.borrow();
        let wanted = pending.iter().filter(|report| !report.is_received());
        let failures = wanted.map(|it| (it.failure.clone(), it.group.clone())).collect();
        Undelivered { failures, frame: self.frame.get() }
    }

    /// Replaces those that are pending.
    pub fn put_back(&self, undelivered: &Undelivered, fibers: &Fibers) {
        let discarded = self.pending.take();
        discarded.iter().flat_map(|report| &report.ended).for_each(|fiber| fibers.release(fiber));
        discard(discarded);
        undelivered.failures.iter().for_each(|it| self.push(it.0.clone(), it.1.clone()));
        self.frame.set(undelivered.frame);
    }

    /// Whether there has been a delivery at the end of `frame`.
    pub fn has_ended(&self, frame: u64) -> bool {
        self.frame.get() == frame
    }

    pub fn end_frame(&self, frame: u64, fibers: &Fibers) {
        self.frame.set(frame);
        self.deliver(fibers);
    }

    /// Calls the handlers. Failures that they cause wait for the next delivery,
    /// and so do the rest if one panics.
    pub fn deliver(&self, fibers: &Fibers) {
        self.refusals.set(0);
        let count = self.pending.borrow().len();
        let mut search = HandlerSearch::default();
        let next = || self.pending.borrow_mut().pop_front();
        for report in std::iter::from_fn(next).take(count) {
            let (is_received, Report { failure, group, ended }) = (report.is_received(), report);
            if let Some(fiber) = ended {
                fibers.release(&fiber);
            }
            if !is_received {
                let handler = self.handler.borrow().clone();
                match (search.nearest(&group), handler) {
                    (Some(nearest), _) => nearest.call_handler(&failure),
                    (None, Some(handler)) => handler.borrow_mut()(&failure),
                    (None, None) => crate::host::print(format_args!("sinew: {failure}")),
                }
            }
            discard(failure);
        }
    }
}
