//! The families that are running, and which of them no longer match their images.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use smallvec::SmallVec;

use super::image::Image;
use super::stackless::{Newcomer, Newcomers, Original};
use crate::save::journal::NotedFibers;
use crate::save::running::{RunningScripts, ScriptId};
use crate::scheduler::place::{Listing, View};
use crate::scheduler::{FiberKey, FiberRef};

/// What a family is known by, through any number of restores.
pub(super) type Seniority = u64;

pub(super) enum Kind {
    Script(ScriptId),
    Stackless { number: u64, original: Box<dyn Original> },
}

pub(super) struct Family {
    /// It may have ended.
    pub root: FiberKey,
    pub kind: Kind,
    /// As of the newest checkpoint, unless it is younger than that.
    pub image: Option<Rc<Image>>,
    pub fibers: Members,
}

/// The fibers that an image's notes are about, by the positions of those.
#[derive(Default)]
pub(super) struct Members {
    fibers: NotedFibers,
    /// In the order of their fibers.
    positions: SmallVec<[usize; 2]>,
}

impl Members {
    pub fn new(fibers: NotedFibers) -> Self {
        let mut positions: SmallVec<_> = (0..fibers.len()).collect();
        positions.sort_unstable_by_key(|&position| fibers[position]);
        Self { fibers, positions }
    }

    pub fn at(&self, position: usize) -> Option<FiberKey> {
        *self.fibers.get(position)?
    }

    fn position(&self, fiber: FiberKey) -> Option<usize> {
        let found = self.positions.binary_search_by_key(&Some(fiber), |&it| self.fibers[it]);
        Some(self.positions[found.ok()?])
    }
}

/// A fiber, whichever one stands in for it: its family, and the position of its note.
#[derive(Clone, Copy)]
pub(super) struct Member(pub Seniority, usize);

/// The fibers that are due for something, in order.
#[derive(Default)]
pub(super) struct Agenda {
    pub queued: Vec<(Member, Listing)>,
    pub cancelled: Vec<Member>,
}

#[derive(Default)]
pub(super) struct Families {
    pub all: BTreeMap<Seniority, Family>,
    /// Those that may differ from their images.
    pub changed: BTreeSet<Seniority>,
    /// No script with a lower id is new.
    pub next_script: u64,
}

impl Families {
    /// Brings `all` and `changed` up to date.
    pub fn look(&mut self, view: View<'_>, scripts: &RunningScripts) {
        if !view.is_noting_changes() {
            self.changed.extend(self.all.keys());
            self.next_script = 0;
        }
        if scripts.have_new_fibers.take() {
            self.next_script = 0;
        }
        for (&id, (_, fiber)) in scripts.all().range(ScriptId(self.next_script)..) {
            self.add(fiber.fiber(), Kind::Script(id));
        }
        self.next_script = scripts.next_id.get();
        let kernel = view.kernel();
        for Newcomer { number, fiber, original } in kernel.extension::<Newcomers>().list.take() {
            kernel.with_fiber(fiber, |fiber| self.add(fiber, Kind::Stackless { number, original }));
        }
        self.changed.append(&mut view.take_changed_families());
        self.note_unsettled(view);
    }

    fn add(&mut self, fiber: FiberRef<'_>, kind: Kind) {
        let new = || Family { root: fiber.key(), kind, image: None, fibers: Members::default() };
        self.all.entry(fiber.seniority()).or_insert_with(new).root = fiber.key();
        self.changed.insert(fiber.seniority());
    }

    /// Those that are ready or cancelled. The kernel notes neither that, nor always what follows.
    pub fn note_unsettled(&mut self, view: View<'_>) {
        view.for_each_listing(|fiber, listing| {
            if !listing.is_steady() {
                self.changed.insert(fiber.seniority());
            }
        });
        for key in view.cancelled() {
            self.changed.extend(view.kernel().with_fiber(key, |fiber| fiber.seniority()));
        }
    }

    /// Every family must have its image.
    pub fn agenda(&self, view: View<'_>) -> Agenda {
        let mut agenda = Agenda::default();
        view.for_each_listing(|fiber, listing| {
            agenda.queued.extend(self.member(fiber).map(|member| (member, listing)));
        });
        let member = |key| view.kernel().with_fiber(key, |fiber| self.member(fiber))?;
        agenda.cancelled.extend(view.cancelled().into_iter().filter_map(member));
        agenda
    }

    fn member(&self, fiber: FiberRef<'_>) -> Option<Member> {
        let position = self.all.get(&fiber.seniority())?.fibers.position(fiber.key())?;
        Some(Member(fiber.seniority(), position))
    }

    pub fn fiber(&self, Member(family, position): Member) -> Option<FiberKey> {
        self.all.get(&family)?.fibers.at(position)
    }

    /// See [`Image::number`].
    pub fn number(&self, Member(family, _): Member) -> Option<u64> {
        Some(self.all.get(&family)?.image.as_ref()?.number)
    }
}
