//! The groups that a save can name, and who keeps each alive.

use std::collections::{BTreeMap, BTreeSet};

use super::View;
use crate::scheduler::group::Group;
use crate::scheduler::ids::{FiberKey, GroupId};
use crate::scheduler::record::Fiber;

/// A group inside the root that the game made, and has not cancelled.
pub(crate) struct UsableGroup {
    pub id: GroupId,
    pub parent: GroupId,
    pub group: Group,
    /// Whether it would still be there without the fibers that were asked about.
    pub is_kept: bool,
}

impl View<'_> {
    /// Parents first, and older groups before younger. `is_leaving` is asked about fibers with no
    /// parent, and answers for their children too.
    pub fn groups(self, is_leaving: impl Fn(FiberKey) -> bool) -> Vec<UsableGroup> {
        let groups = &self.0.groups;
        let inner_groups = self.count_inner_groups(GroupId::default());
        let mut all = Vec::new();
        let mut kept_by_inner = BTreeSet::new();
        for (id, parent, group) in groups.usable().into_iter().rev() {
            let Some(parent) = parent.filter(|_| !group.is_hidden()) else { continue };
            let mut members = groups.members(id, &self.0.schedule);
            let is_kept = kept_by_inner.contains(&id)
                || self.spare_handles(id, &group, &inner_groups) > 1
                || members.any(|fiber| !is_leaving(self.eldest(fiber).key()));
            if is_kept {
                kept_by_inner.insert(parent);
            }
            all.push(UsableGroup { id, parent, group, is_kept });
        }
        all.reverse();
        all
    }

    /// The group and each around it but the root, with the id of its parent. Nothing for a
    /// group of another scheduler.
    pub fn ancestry(self, group: &Group) -> impl Iterator<Item = (GroupId, &Group)> {
        let is_own = group.address() == self.0.inbox.address();
        let parents = group.lineage().skip(1).filter(move |_| is_own);
        parents.map(move |parent| self.0.groups.id(parent, &self.0.schedule)).zip(group.lineage())
    }

    /// Whether anyone has a handle on the group, apart from the scheduler and the caller's one.
    pub fn is_held(self, group: &Group) -> bool {
        let id = self.0.groups.id(group, &self.0.schedule);
        self.spare_handles(id, group, &self.count_inner_groups(id)) > 1
    }

    fn count_inner_groups(self, top: GroupId) -> BTreeMap<GroupId, usize> {
        let mut counts = BTreeMap::new();
        let facts = self.0.groups.facts(top, &self.0.schedule);
        for parent in facts.iter().filter_map(|group| group.parent) {
            *counts.entry(parent).or_default() += 1;
        }
        counts
    }

    /// Those that neither its members nor its inner groups account for.
    fn spare_handles(self, id: GroupId, group: &Group, inner: &BTreeMap<GroupId, usize>) -> usize {
        let for_members = usize::from(self.0.groups.members(id, &self.0.schedule).next().is_some());
        let for_inner_groups = inner.get(&id).copied().unwrap_or(0);
        group.handles().saturating_sub(for_members + for_inner_groups)
    }

    fn eldest(self, mut fiber: Fiber) -> Fiber {
        while let Some(parent) = self.0.schedule.fibers.parent(&fiber) {
            fiber = parent;
        }
        fiber
    }
}

/// Refers to a group without keeping it.
pub(crate) struct WeakGroup(crate::scheduler::group::WeakGroup);

impl WeakGroup {
    pub fn new(group: &Group) -> Self {
        Self(group.downgrade())
    }

    pub fn upgrade(&self) -> Option<Group> {
        self.0.upgrade()
    }
}
