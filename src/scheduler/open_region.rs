//! A region as the fiber that opened it holds it.

use std::rc::Rc;

use super::fiber_ref::FiberRef;
use super::mail::Trigger;
use super::record::{Mode, Region, ScopeKind};

/// Keeps the running fiber in a region until dropped.
pub(crate) struct OpenRegion<'a> {
    owner: FiberRef<'a>,
    region: Rc<Region>,
}

impl<'a> OpenRegion<'a> {
    pub fn skippable(owner: FiberRef<'a>) -> Self {
        let (extras, opened) = (owner.fiber.extras(), owner.kernel.schedule.sequence.next());
        let region = Region::new(extras.skip.region(), owner.fiber.key(), opened);
        extras.skip.set_region(Some(region.clone()));
        extras.scopes.open(opened, ScopeKind::Skip(region.clone()));
        Self { owner, region }
    }

    pub fn unskippable(owner: FiberRef<'a>) -> Self {
        let open = Self::skippable(owner);
        owner.kernel.skips.set_mode(&open.region, Mode::Unskippable, &owner.kernel.schedule);
        open
    }

    /// Skips the region from any thread.
    pub fn trigger(&self) -> Trigger {
        let address = self.owner.kernel.inbox.address().clone();
        Trigger::new(address, self.region.owner(), self.region.opened())
    }

    pub fn set_skipped(&self, is_skipped: bool) {
        let kernel = self.owner.kernel;
        match is_skipped {
            true => kernel.skips.begin(&self.region, &kernel.schedule),
            false => kernel.skips.end(&self.region, &kernel.schedule),
        }
    }
}

impl Drop for OpenRegion<'_> {
    fn drop(&mut self) {
        // The branches that outlive the region go on as the one around it does.
        self.set_skipped(false);
        let extras = self.owner.fiber.extras();
        extras.scopes.close();
        extras.skip.set_region(self.region.outer().cloned());
    }
}
