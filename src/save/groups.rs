//! Groups in a save. One is known by its name, and by those of the groups around it.

use std::collections::{BTreeMap, BTreeSet};

use super::format;
use crate::scheduler::Group;
use crate::scheduler::place::{GroupId, Survey};

/// A scheduler's groups that can be used, parents first.
pub(super) struct Census(Vec<Counted>);

struct Counted {
    id: GroupId,
    parent: GroupId,
    namesakes: u64,
    group: Group,
}

impl Census {
    pub fn take(survey: Survey<'_>) -> Self {
        let (all, mut counts) = (survey.groups(), BTreeMap::new());
        let mut inner = Vec::new();
        for (id, parent, group) in &all {
            let Some(parent) = *parent else { continue };
            let count = counts.entry((parent, group.name())).or_insert(0);
            inner.push(Counted { id: *id, parent, namesakes: *count, group: group.clone() });
            *count += 1;
        }
        Self(inner)
    }

    /// Describes the groups in `used` and those around them. Gives each one's number too.
    pub fn describe(
        &self,
        mut used: BTreeSet<GroupId>,
    ) -> (Vec<format::Group<'_>>, BTreeMap<GroupId, u64>) {
        for Counted { id, parent, .. } in self.0.iter().rev() {
            if used.contains(id) {
                used.insert(*parent);
            }
        }
        let (mut described, mut numbers) = (Vec::new(), BTreeMap::new());
        for Counted { id, parent, namesakes, group } in
            self.0.iter().filter(|it| used.contains(&it.id))
        {
            described.push(format::Group {
                parent: numbers.get(parent).copied().unwrap_or(0),
                name: group.name(),
                namesakes: *namesakes,
                scale: group.time_scale(),
                is_unscaled: group.is_unscaled(),
            });
            numbers.insert(*id, described.len() as u64);
        }
        (described, numbers)
    }

    /// The root, and then each saved group: the game's own if it has one, or else a new one.
    /// Each parent's number must be in range.
    pub fn resolve(&self, root: &Group, saved: &[format::Group<'_>]) -> Vec<Group> {
        let by_path: BTreeMap<_, _> =
            self.0.iter().map(|it| ((it.parent, it.group.name(), it.namesakes), it)).collect();
        let mut resolved = vec![(Some(GroupId::default()), root.clone())];
        for &format::Group { parent, name, namesakes, scale, is_unscaled } in saved {
            let (parent_id, parent) = &resolved[parent as usize];
            let found = parent_id.and_then(|parent| by_path.get(&(parent, name, namesakes)));
            resolved.push(found.map(|it| (Some(it.id), it.group.clone())).unwrap_or_else(|| {
                let group = parent.child(name.to_owned());
                group.set_time_scale(scale);
                group.set_unscaled(is_unscaled);
                (None, group)
            }));
        }
        resolved.into_iter().map(|(_, group)| group).collect()
    }
}
