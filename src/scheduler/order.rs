//! Of arms that are ready together, the first listed resumes first.
//!
//! Arms are queued like any other fiber. When one's turn comes, it looks back
//! through its family in listed order (a parent counts as after its arms) and
//! lets those that are also due go first. Each arm that it passes is stamped,
//! so a family of any size is walked once however its arms were queued.

use super::core::FiberRef;
use super::phase::Phase;
use super::record::Flags;
use crate::collections::Index;

impl FiberRef<'_> {
    /// If earlier arms are due, puts them and this one at the head of the queue.
    pub(super) fn yields_to_earlier_arms(self, phase: Phase) -> bool {
        let epoch = self.core.arm_epoch.get();
        let fresh = |fiber: &Self| fiber.record.ordered_at.replace(epoch) != epoch;
        let mut earlier = std::iter::successors(Some(self), |fiber| fiber.previous_arm())
            .take_while(fresh)
            .skip(1)
            .filter(|fiber| fiber.is_due(phase))
            .peekable();
        if earlier.peek().is_none() {
            return false;
        }
        let mut ready = self.core.lane(phase).ready.borrow_mut();
        std::iter::once(self)
            .chain(earlier)
            .for_each(|arm| ready.push_front(arm.entry(arm.record.stack())));
        true
    }

    fn previous_arm(self) -> Option<Self> {
        let arm = |index: Option<Index>| {
            Some(self.core.fiber(index?)).filter(|fiber| fiber.record.flags.any(Flags::IS_ARM))
        };
        let sibling = |fiber: Self| arm(fiber.record.tree.siblings.prev());
        arm(self.record.tree.children.last()).or_else(|| {
            std::iter::successors(arm(Some(self.index)), |fiber| arm(fiber.record.tree.parent()))
                .find_map(sibling)
        })
    }
}
