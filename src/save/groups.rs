//! Groups in a save. One is known by its name, and by those of the groups around it.
//!
//! A group is *the game's* if it would still be there without the scripts. A load uses only those,
//! and makes the rest anew, so that it does the same in this process as in a new one.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use super::format::{GroupKind, GroupTable, SavedGroup};
use super::running::ById;
use crate::label::Excerpt;
use crate::scheduler::Group;
use crate::scheduler::place::{GroupId, UsableGroup, View, WeakGroup};

/// A scheduler's groups, parents first.
#[derive(Default)]
pub(super) struct AllGroups(Vec<UsableGroup>);

impl AllGroups {
    pub fn new(view: View<'_>, scripts: &ById) -> Self {
        let fibers: BTreeSet<_> = scripts.values().map(|(_, fiber)| fiber.fiber().key()).collect();
        Self(view.groups(|fiber| fibers.contains(&fiber)))
    }

    /// Each with how many come before it that have its parent and its name. The game's come first.
    fn numbered(&self) -> Vec<(&UsableGroup, u64)> {
        let mut numbered: Vec<_> = self.0.iter().map(|group| (group, 0)).collect();
        let mut counts = BTreeMap::new();
        for is_kept in [true, false] {
            for (group, namesakes) in numbered.iter_mut().filter(|it| it.0.is_kept == is_kept) {
                let count = counts.entry((group.parent, group.group.name())).or_insert(0);
                *namesakes = *count;
                *count += 1;
            }
        }
        numbered
    }

    /// The groups in `used`, and those around them.
    pub fn table(&self, mut used: BTreeSet<GroupId>) -> GroupTable<'_> {
        for UsableGroup { id, parent, .. } in self.0.iter().rev() {
            if used.contains(id) {
                used.insert(*parent);
            }
        }
        let mut table = GroupTable::default();
        for (UsableGroup { id, parent, group, .. }, namesakes) in self.numbered() {
            if used.contains(id) {
                table.groups.push(SavedGroup {
                    parent: table.numbers.get(parent).copied().unwrap_or(0),
                    name: group.name(),
                    namesakes,
                    scale: group.time_scale(),
                    kind: GroupKind::new(group.is_unscaled(), group.owner()),
                });
                table.numbers.insert(*id, table.groups.len() as u64);
            }
        }
        table
    }

    /// The root, and then each saved group: the game's own, with its id, or else a new one.
    /// Each parent's number must be in range.
    /// `by_owner` is asked first, with the parent, for a group that had an owner.
    pub fn resolve(
        &self,
        view: View<'_>,
        root: &Group,
        saved: &[SavedGroup<'_>],
        mut by_owner: impl FnMut(u64, &Group) -> Option<Group>,
    ) -> Vec<(Group, Option<GroupId>)> {
        let kept = self.numbered().into_iter().filter(|(group, _)| group.is_kept);
        let by_name: BTreeMap<_, _> =
            kept.map(|(it, namesakes)| ((it.parent, it.group.name(), namesakes), it)).collect();
        let mut resolved = vec![(root.clone(), Some(GroupId::default()))];
        for saved in saved {
            let (parent, parent_id) = &resolved[saved.parent as usize];
            if let Some(group) = saved.kind.owner().and_then(|owner| by_owner(owner, parent)) {
                let id = view.group_id(&group);
                resolved.push((group, Some(id)));
                continue;
            }
            let own = parent_id.and_then(|id| by_name.get(&(id, saved.name, saved.namesakes)));
            resolved.push(own.map(|own| (own.group.clone(), Some(own.id))).unwrap_or_else(|| {
                let group = parent.child(saved.name.to_owned());
                restore(&group, saved);
                (group, None)
            }));
        }
        resolved
    }

    /// For after a load. A group that seemed the game's may have been held only by a local of a
    /// script that is now gone.
    pub fn restore_orphans(&self, used: &BTreeMap<GroupId, &SavedGroup<'_>>) {
        for orphan in self.0.iter().filter(|group| !group.is_kept) {
            used.get(&orphan.id).inspect(|saved| restore(&orphan.group, saved));
        }
    }
}

fn restore(group: &Group, saved: &SavedGroup<'_>) {
    group.set_time_scale(saved.scale);
    group.set_unscaled(saved.kind.is_unscaled());
}

/// The groups that scripts have started in, by parent and name, to find two that a load could mix up.
#[derive(Default)]
pub(super) struct GroupNames {
    known: RefCell<BTreeMap<(GroupId, String), WeakGroup>>,
    prune_at: Cell<usize>,
}

impl GroupNames {
    pub fn check(&self, view: View<'_>, group: &Group) -> Result<(), String> {
        let mut known = self.known.borrow_mut();
        for (parent, group) in view.ancestry(group).filter(|(_, it)| it.owner().is_none()) {
            let key = (parent, group.name().to_owned());
            match known.get(&key).and_then(WeakGroup::upgrade) {
                Some(other) if other == *group => break,
                Some(other) if !other.is_cancelled() && view.is_held(&other) => {
                    return Err(format!(
                        "two groups called `{}` have scripts in them, and a load could put one in \
                         the wrong group; give each a name of its own, such as one with its \
                         entity's lasting id",
                        Excerpt(group.name())
                    ));
                }
                _ => drop(known.insert(key, WeakGroup::new(group))),
            }
        }
        if known.len() > self.prune_at.get() {
            known.retain(|_, group| group.upgrade().is_some());
            self.prune_at.set(2 * known.len());
        }
        Ok(())
    }
}
