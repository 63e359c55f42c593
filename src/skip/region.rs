//! The skippable and unskippable parts of a fiber's code.
//!
//! A fiber is in a chain of regions, which its arms, branches and states share. Its tag is the id
//! of the innermost. The chain decides its *skip state*: whether it runs in real frames, or on a
//! scene's timeline.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::collections::push_and_prune;
use crate::scheduler::{FiberKey, FiberRef, Kernel};

/// When it opened, so that the fibers born later are inside it.
pub(super) type RegionId = u64;

/// A scene is known by the region that was skipped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SkipState {
    Watched,
    Skipped(RegionId),
    /// On a scene's timeline, where its waits take their real time.
    Unskippable(RegionId),
}

impl SkipState {
    pub fn scene(self) -> Option<RegionId> {
        match self {
            Self::Watched => None,
            Self::Skipped(scene) | Self::Unskippable(scene) => Some(scene),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// As the region around it is: not being skipped, or ended.
    Inherit,
    /// Until its end.
    Skipped,
    /// For as long as the player holds a key.
    Held,
    Unskippable,
}

pub(super) struct Region {
    pub id: RegionId,
    /// Scenes are served in the order of this. It is the id, unless a load has said otherwise.
    pub rank: Cell<u64>,
    pub owner: FiberKey,
    pub outer: Option<Rc<Region>>,
    /// The fibers inside it that are not the owner's descendants. Some may have ended.
    guests: RefCell<Vec<FiberKey>>,
    mode: Cell<Mode>,
    skip_state: Cell<SkipState>,
    /// The last change that `skip_state` takes into account.
    revision: Cell<u64>,
}

impl Region {
    pub fn new(id: RegionId, owner: FiberKey, outer: Option<Rc<Self>>) -> Rc<Self> {
        let skip_state = outer.as_ref().map_or(SkipState::Watched, |outer| outer.skip_state());
        Rc::new(Self {
            id,
            rank: Cell::new(id),
            owner,
            outer,
            guests: RefCell::default(),
            mode: Cell::new(Mode::Inherit),
            skip_state: Cell::new(skip_state),
            revision: Cell::new(id),
        })
    }

    /// This region, then each around it.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |region| region.outer.as_deref())
    }

    /// Adds a guest to this region and those around it.
    pub fn add_guest(&self, guest: FiberKey, kernel: &Kernel) {
        let is_alive = |&key: &FiberKey| kernel.with_fiber(key, |_| ()).is_some();
        for region in self.chain() {
            push_and_prune(&mut region.guests.borrow_mut(), guest, is_alive);
        }
    }

    /// Visits each fiber in an open region, its owner last.
    pub fn visit_fibers(&self, kernel: &Kernel, mut visit: impl FnMut(FiberRef<'_>)) {
        kernel.with_fiber(self.owner, |owner| owner.visit_descendants(self.id, &mut visit));
        for &key in self.guests.borrow().iter() {
            kernel.with_fiber(key, |guest| {
                visit(guest);
                guest.visit_descendants(0, &mut visit);
            });
        }
        kernel.with_fiber(self.owner, visit);
    }

    pub fn mode(&self) -> Mode {
        self.mode.get()
    }

    pub fn skip_state(&self) -> SkipState {
        self.skip_state.get()
    }

    /// Says whether the skip state changed. If so, the regions inside need `revise`.
    pub fn set_mode(&self, mode: Mode, revision: u64) -> bool {
        let before = self.skip_state();
        self.mode.set(mode);
        self.derive_placement(revision);
        self.skip_state() != before
    }

    /// Takes in the change that was made, at `revision`, to a region around this one. Visits
    /// the regions that had not yet done so.
    pub fn revise(&self, revision: u64, mut visit: impl FnMut(&Self)) {
        let stale: Vec<_> = self.chain().take_while(|it| it.revision.get() != revision).collect();
        for region in stale.into_iter().rev() {
            region.derive_placement(revision);
            visit(region);
        }
    }

    /// A region that is skipped inside a scene stays on that scene's timeline.
    fn derive_placement(&self, revision: u64) {
        let outer = self.outer.as_ref().map_or(SkipState::Watched, |outer| outer.skip_state());
        self.revision.set(revision);
        self.skip_state.set(match self.mode() {
            Mode::Inherit => outer,
            Mode::Skipped | Mode::Held => SkipState::Skipped(outer.scene().unwrap_or(self.id)),
            Mode::Unskippable => outer.scene().map_or(SkipState::Watched, SkipState::Unskippable),
        });
    }
}

/// A loop, since recursion down a long chain could overflow the stack.
impl Drop for Region {
    fn drop(&mut self) {
        while let Some(mut outer) = self.outer.take().and_then(Rc::into_inner) {
            self.outer = outer.outer.take();
        }
    }
}
