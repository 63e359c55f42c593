//! The skippable and unskippable parts of a script.
//!
//! A fiber is in a chain of regions, which its arms and branches share. The chain
//! decides its *placement*: whether it runs in real frames, or on a skip's timeline.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::collections::push_and_prune;
use crate::scheduler::ids::{FiberKey, SkipId};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Placement {
    #[default]
    Watched,
    Skipped(SkipId),
    /// On a skip's timeline, where its waits take their real time.
    Unskippable(SkipId),
}

impl Placement {
    pub fn skip(self) -> Option<SkipId> {
        match self {
            Self::Watched => None,
            Self::Skipped(skip) | Self::Unskippable(skip) => Some(skip),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// As the region around it is: not being skipped, or ended.
    Inherit,
    Skipped(SkipId),
    Unskippable,
}

pub(crate) struct Region {
    outer: Option<Rc<Region>>,
    owner: FiberKey,
    /// The owner's children that were born later than this are inside the region.
    opened: u64,
    /// The fibers inside it that are not the owner's descendants. Some may have ended.
    guests: RefCell<Vec<FiberKey>>,
    mode: Cell<Mode>,
    placement: Cell<Placement>,
    /// The last change that `placement` takes into account.
    revision: Cell<u64>,
}

impl Region {
    pub fn new(outer: Option<Rc<Self>>, owner: FiberKey, opened: u64) -> Rc<Self> {
        let placement = outer.as_ref().map_or(Placement::Watched, |it| it.placement()).into();
        let (mode, revision) = (Mode::Inherit.into(), opened.into());
        Rc::new(Self {
            outer,
            owner,
            opened,
            guests: RefCell::default(),
            mode,
            placement,
            revision,
        })
    }

    pub fn outer(&self) -> Option<&Rc<Self>> {
        self.outer.as_ref()
    }

    pub fn owner(&self) -> FiberKey {
        self.owner
    }

    pub fn opened(&self) -> u64 {
        self.opened
    }

    pub fn guests(&self) -> Vec<FiberKey> {
        self.guests.borrow().clone()
    }

    /// Adds a guest to this region and those around it.
    pub fn add_guest(&self, guest: FiberKey, is_alive: impl Fn(FiberKey) -> bool) {
        for region in std::iter::successors(Some(self), |region| region.outer.as_deref()) {
            push_and_prune(&mut region.guests.borrow_mut(), guest, |&key| is_alive(key));
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode.get()
    }

    pub fn placement(&self) -> Placement {
        self.placement.get()
    }

    /// Says whether the placement changed. If so, the regions inside need `revise`.
    pub fn set_mode(&self, mode: Mode, revision: u64) -> bool {
        let before = self.placement();
        self.mode.set(mode);
        self.derive_placement(revision);
        self.placement() != before
    }

    /// Takes in the change that was made, at `revision`, to a region around this one.
    pub fn revise(&self, revision: u64) -> Placement {
        let chain = std::iter::successors(Some(self), |region| region.outer.as_deref());
        let stale: Vec<_> = chain.take_while(|region| region.revision.get() != revision).collect();
        for region in stale.into_iter().rev() {
            region.derive_placement(revision);
        }
        self.placement()
    }

    fn derive_placement(&self, revision: u64) {
        let outer = self.outer.as_ref().map_or(Placement::Watched, |outer| outer.placement());
        self.revision.set(revision);
        self.placement.set(match self.mode() {
            Mode::Inherit => outer,
            Mode::Skipped(own) => Placement::Skipped(outer.skip().unwrap_or(own)),
            Mode::Unskippable => outer.skip().map_or(Placement::Watched, Placement::Unskippable),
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
