//! Of arms that are ready together, the first listed resumes first.
//!
//! Arms are queued like any other fiber. *Listed order* takes a family from left
//! to right, each parent after its arms. An arm that becomes ready marks the path
//! up to its owner. When a fiber's turn comes, it looks for marks to its left and
//! under it, and lets the arms that it finds there go first.
//!
//! ```text
//!            owner                 The queue has E, then B. At E's turn, the mark
//!          /   |   \               on C is to its left and leads to B. So B goes
//!         A    C*   E* ◄─ turn     first, and A, which sleeps, is never visited.
//!              |
//!              B*
//! ```
//!
//! Each level remembers how far it has been cleared, so that a deep family is not
//! climbed again at every turn. A new mark behind that point starts a new epoch,
//! in which nothing counts as cleared.
//!
//! Most families are an owner and two arms. A glance settles those, and makes no marks. Arms that
//! only wait from frame to frame need not even that: see `calm_arms`.

use std::cell::{Cell, RefCell};

use super::queue::{Entry, Queue};
use crate::scheduler::fibers::Fibers;
use crate::scheduler::record::{Family, Fiber, Flags, Record};

/// How many older siblings a glance takes in.
const GLANCE: usize = 3;

#[derive(Default)]
pub(super) struct ArmOrder {
    epoch: Cell<u64>,
    /// The levels of a search that are still to do: a parent, the birth before which
    /// its arms count, and whether the parent counts too. Kept for its memory.
    levels: RefCell<Vec<(Fiber, u64, bool)>>,
}

fn family(fiber: &Record) -> &Family {
    &fiber.extras().family
}

fn caller(fibers: &Fibers, fiber: &Fiber) -> Option<Fiber> {
    fibers.parent(fiber).filter(|_| fiber.is_arm())
}

/// Whether a glance shows that no arm before `fiber` is due. If not, only a search can tell.
#[inline]
pub(super) fn is_clearly_first(
    fibers: &Fibers,
    fiber: &Record,
    is_due: impl Fn(&Record) -> bool,
) -> bool {
    if fiber.first_child().is_some() {
        return false;
    }
    if fiber.flags().contains(Flags::OWNS_ARMS) {
        // Its arms have ended, and no search will take their marks.
        family(fiber).forget_marks();
    }
    let Some(caller) = fiber.parent().filter(|_| fiber.is_arm()) else { return true };
    let mut older = family(fiber).tree.older_sibling();
    for _ in 0..GLANCE {
        let Some(sibling) = older.map(|id| fibers.peek(id)) else { break };
        if sibling.first_child().is_some() || is_due(&sibling) {
            return false;
        }
        older = family(&sibling).tree.older_sibling();
    }
    older.is_none() && !fibers.peek(caller).is_arm()
}

impl ArmOrder {
    /// Visits, in listed order, the arms before `fiber` that may be due in `queue`.
    pub fn find_earlier(
        &self,
        fibers: &Fibers,
        queue: &Queue,
        fiber: &Fiber,
        mut visit: impl FnMut(Fiber),
    ) {
        while let Some(entry) = queue.pop_ready_arm() {
            self.mark(fibers, entry);
        }
        let mut levels = self.levels.borrow_mut();
        let epoch = self.epoch.get();
        let mut next = Some((fiber.clone(), u64::MAX));
        while let Some((parent, before)) = next
            && family(&parent).cleared_before(epoch) < before
        {
            // The fiber itself may start more arms, so its own level is never clear for good.
            if before != u64::MAX {
                family(&parent).set_cleared_before(epoch, before);
            }
            next = caller(fibers, &parent).map(|caller| (caller, parent.birth()));
            levels.push((parent, before, false));
        }
        while let Some((parent, before, _)) = levels.last() {
            match family(parent).take_marked_before(*before) {
                Some(key) => {
                    if let Some(arm) = fibers.find(key) {
                        family(&arm).unmark();
                        levels.push((arm, u64::MAX, true));
                    }
                }
                None => {
                    if let Some((arm, _, true)) = levels.pop() {
                        visit(arm);
                    }
                }
            }
        }
    }

    fn mark(&self, fibers: &Fibers, entry: Entry) {
        let mut next = entry.is_current().then(|| entry.with_tag(()));
        while let Some(arm) = next
            && let Some(parent) = caller(fibers, &arm)
            && family(&arm).mark(arm.key(), family(&parent))
        {
            if arm.birth() < family(&parent).cleared_before(self.epoch.get()) {
                self.epoch.update(|epoch| epoch + 1);
            }
            next = Some(parent);
        }
    }
}
