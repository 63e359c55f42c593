//! Firings that a fork's arms have passed to their caller, before that has had its turn.
//!
//! No part is waiting for them, and only a part knows an emitter and the type of its payloads. So
//! they are saved with the section's last `wait_for_event` on that emitter. When replay comes to
//! that part, it finds the emitter.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::past::Past;
use super::record::Arm;
use crate::cursors::Cursors;
use crate::save::value::{Bytes, Encoded};
use crate::scheduler::FiberKey;

/// Gives the payloads that a fiber has yet to hear, and whether a pause keeps any more from coming.
/// `None` if the emitter is gone.
pub(in crate::save) type ReadCursor = Box<dyn Fn(&Cursors) -> Option<(Vec<Encoded>, bool)>>;

/// An emitter that an arm has waited on.
pub(in crate::save) struct Heard {
    /// Of the last record that did.
    pub position: usize,
    pub read: ReadCursor,
}

/// The fiber of a caller, once replay has brought it to the end of its fork.
pub(in crate::save) type Caller = Rc<Cell<Option<FiberKey>>>;

/// What one caller has of one emitter.
pub(in crate::save) struct Passed<Payload = Bytes> {
    pub caller: Arm,
    pub payloads: Vec<Payload>,
    pub is_paused: bool,
}

/// All of it, for one section.
#[derive(Default)]
pub(super) struct AllPassed {
    /// By the position of the part that knows the emitter.
    pub by_part: BTreeMap<usize, Vec<Passed>>,
    callers: BTreeMap<Arm, Caller>,
}

impl Past {
    /// What was saved with the arm's part of this name, if anything.
    #[inline]
    pub fn take_passed(&self, arm: Arm, name: &[u8]) -> Option<Vec<Passed>> {
        self.contents.borrow().passed.as_ref()?;
        let position = self.find(Some(arm), name).or_else(|| self.find(None, name))?;
        self.contents.borrow_mut().passed.as_mut()?.by_part.remove(&position)
    }

    /// A part and the caller that it has firings for may be replayed in either order.
    pub fn caller(&self, arm: Arm) -> Caller {
        let passed = &mut self.contents.borrow_mut().passed;
        passed.as_mut().map(|it| it.callers.entry(arm).or_default().clone()).unwrap_or_default()
    }
}
