//! What groups were before each change, in a scheduler that can be rewound.
//!
//! There every group has clocks of its own from the start, so a change moves no fiber.

use super::Groups;
use crate::collections::Tree;
use crate::scheduler::group::{Controls, Group, WeakGroup};
use crate::scheduler::ids::GroupId;
#[cfg(feature = "save")]
use crate::scheduler::record::Fiber;
use crate::scheduler::schedule::{Schedule, Setting};

/// A group, and all that can change of it.
pub(crate) struct EarlierGroup {
    group: WeakGroup,
    is_cancelled: bool,
    pauses: u64,
    /// For the root, this is not in its setting.
    scale: f64,
    setting: Setting,
}

impl EarlierGroup {
    pub fn group(&self) -> Option<Group> {
        self.group.upgrade()
    }

    pub fn fingerprint(self) -> impl Iterator<Item = u64> {
        self.setting.fingerprint().chain([self.is_cancelled.into()])
    }
}

impl Groups {
    pub fn present(&self, id: GroupId, schedule: &Schedule) -> EarlierGroup {
        let node = self.node(id);
        let setting = schedule.setting(self.clocks(id));
        let is_root = id == GroupId::default();
        EarlierGroup {
            group: node.weak.clone(),
            is_cancelled: node.is_cancelled.get(),
            pauses: node.pauses.get(),
            scale: if is_root { schedule.real().clocks().scale() } else { setting.own_rate.scale },
            setting,
        }
    }

    /// For before `controls` take effect. During a rewind they do not, until that is over.
    #[cold]
    pub(super) fn note_change(&self, top: GroupId, controls: Controls, schedule: &Schedule) {
        let before = self.present(top, schedule);
        let rate = before.setting.own_rate;
        let is_rescaled = controls.scale != before.scale;
        let is_inherited = controls.is_cancelled && !before.is_cancelled
            || (controls.pauses > 0) != rate.is_paused
            || (controls.pauses > controls.freezes) != rate.is_stopped
            || controls.is_unscaled != rate.is_unscaled
            || (is_rescaled && top != GroupId::default());
        let mut earlier = self.earlier.borrow_mut();
        if is_inherited && !schedule.changes.is_rewinding() {
            let note = |id| {
                earlier.push(self.present(id, schedule));
                true
            };
            Tree::walk(top, |id| self.tree(id), note);
        } else if is_rescaled || controls.pauses != before.pauses || schedule.changes.is_rewinding()
        {
            earlier.push(before);
        }
    }

    /// Oldest first.
    pub fn take_earlier(&self) -> Vec<EarlierGroup> {
        self.earlier.take()
    }

    pub fn for_each_changed(&self, mut visit: impl FnMut(&Group)) {
        let groups: Vec<_> = self.earlier.borrow().iter().filter_map(EarlierGroup::group).collect();
        groups.iter().for_each(&mut visit);
    }

    /// For within [`Schedule::rewind_clocks`]. Its pauses have yet to be settled.
    pub fn put_back(&self, group: &Group, earlier: &EarlierGroup, schedule: &Schedule) {
        let id = self.id(group, schedule);
        let node = self.node(id);
        node.is_cancelled.set(earlier.is_cancelled);
        node.pauses.set(earlier.pauses);
        schedule.put_back_setting(node.clocks.get(), earlier.setting);
        group.put_back(earlier.is_cancelled, earlier.scale, earlier.setting.own_rate.is_unscaled);
    }

    /// A fiber that a rewind has made joined last, and ranks as the one that it stands in for.
    #[cold]
    pub(super) fn sort_members(&self, id: GroupId, schedule: &Schedule) {
        let mut members: Vec<_> = self.members(id, schedule).collect();
        members.sort_by_key(|fiber| fiber.seniority());
        let list = &self.node(id).members;
        for fiber in members {
            list.remove(&fiber.members, |id| schedule.fibers.members(id));
            list.push(fiber.id(), &fiber.members, |id| schedule.fibers.members(id));
        }
    }

    /// Puts a fiber where another of its group is among the members.
    #[cfg(feature = "save")]
    pub fn put_before(&self, fiber: &Fiber, other: &Fiber, schedule: &Schedule) {
        let list = &self.node(fiber.group()).members;
        list.remove(&fiber.members, |id| schedule.fibers.members(id));
        list.insert_before(other.id(), fiber.id(), |id| schedule.fibers.members(id));
    }

    /// How many pauses the scheduler last heard of.
    pub fn pauses(&self, id: GroupId) -> u64 {
        self.node(id).pauses.get()
    }
}
