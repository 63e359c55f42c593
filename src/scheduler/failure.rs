//! Failures that nobody received, and their way to a handler.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use super::core::{Core, FiberRef};
use super::group::Group;
use super::inbox::{Message, Remote};
use crate::collections::Index;
use crate::error::{Error, discard};
use crate::label::Label;
use crate::time::Clock;

/// A fiber that spawns without end is refused a million times a frame.
const REFUSALS_PER_FRAME: usize = 64;

/// An error, and the fiber that it came from. Error handlers get these.
#[derive(Clone, Debug)]
pub struct Failure {
    label: Label,
    error: Error,
}

impl Failure {
    /// The fiber's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.label.name.as_deref()
    }

    /// The line that spawned the fiber.
    pub fn spawn_site(&self) -> &'static Location<'static> {
        self.label.site
    }

    /// What went wrong.
    pub fn error(&self) -> &Error {
        &self.error
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.label, self.error)
    }
}

type Handler = Rc<RefCell<dyn FnMut(&Failure)>>;

struct Pending {
    failure: Failure,
    group: Group,
    /// The ended fiber, if a waiter may yet receive the error. It is held.
    ended: Option<Index>,
}

#[derive(Default)]
pub(super) struct Reports {
    pending: RefCell<VecDeque<Pending>>,
    pub handler: RefCell<Option<Handler>>,
    /// How many fibers have been refused since the last report.
    refusals: Cell<usize>,
    /// The last frame whose end was reached.
    ended_frame: Cell<u64>,
}

/// Reports an error in a fiber's name, from any thread and even after its end.
pub(crate) struct Witness {
    remote: Remote,
    pub(super) label: Label,
    pub(super) group: Group,
}

impl Witness {
    pub fn report(self, error: Error) {
        self.remote.clone().post(Message::Report(Box::new((self, error))));
    }
}

impl FiberRef<'_> {
    pub(crate) fn witness(self) -> Witness {
        Witness {
            remote: self.core.inbox.remote.clone(),
            label: self.label(),
            group: self.own_group(),
        }
    }

    pub(crate) fn label(self) -> Label {
        self.record.label.borrow().clone()
    }

    /// Sends an error to the handler at the end of the frame.
    pub(crate) fn report(self, error: Error) {
        self.core.reports.push(self.label(), self.own_group(), error, None);
    }

    /// Reports the error that ended the fiber, unless someone receives it first.
    #[cold]
    pub(super) fn report_unless_received(self, error: &Error) {
        let reports = &self.core.reports;
        if let Error::Limit(text) = error {
            reports.refusals.update(|count| count + 1);
            if reports.refusals.get() == REFUSALS_PER_FRAME + 1 {
                self.report(Error::Limit(format!(
                    "{text} (the rest of this frame's are left out)"
                )));
            }
            if reports.refusals.get() > REFUSALS_PER_FRAME {
                return;
            }
        }
        self.hold();
        reports.push(self.label(), self.own_group(), error.clone(), Some(self.index));
    }
}

impl Reports {
    pub fn push(&self, label: Label, group: Group, error: Error, ended: Option<Index>) {
        let failure = Failure { label, error };
        self.pending.borrow_mut().push_back(Pending { failure, group, ended });
    }
}

impl Core {
    pub(super) fn report_at_end_of_frame(&self) {
        self.reports.ended_frame.set(self.clocks.now(Clock::Frames));
        self.report_failures();
    }

    /// For a host that runs some phases and not the last.
    pub(super) fn report_if_frame_never_ended(&self) {
        if self.reports.ended_frame.get() != self.clocks.now(Clock::Frames) {
            self.report_at_end_of_frame();
        }
    }

    /// Calls the handlers. Failures that they cause wait for the next report,
    /// and so do the rest if one panics.
    pub(super) fn report_failures(&self) {
        let reports = &self.reports;
        reports.refusals.set(0);
        let count = reports.pending.borrow().len();
        let next = || reports.pending.borrow_mut().pop_front();
        for Pending { failure, group, ended } in std::iter::from_fn(next).take(count) {
            let received = ended.map(|index| self.fiber(index)).is_some_and(|fiber| {
                let received = fiber.record.received.get();
                fiber.release();
                received
            });
            if !received && !group.handle(&failure) {
                let handler = reports.handler.borrow().clone();
                match handler {
                    Some(handler) => handler.borrow_mut()(&failure),
                    None => crate::host::print(format_args!("sinew: {failure}")),
                }
            }
            discard(failure);
        }
    }
}
