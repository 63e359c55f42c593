//! A checkpoint as the game holds it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rpds::RedBlackTreeMapSync;

use crate::label::Excerpt;
use crate::save::format::Fingerprint;
use crate::scheduler::place::GroupId;

/// A moment that its scheduler can [go back to](crate::Scheduler::restore). Clones are cheap.
///
/// Its checksum and its differences hold for as long as it is kept, though the scheduler soon
/// forgets how to go back to it.
#[derive(Clone)]
pub struct Checkpoint(pub(super) Arc<Contents>);

pub(super) struct Contents {
    /// No other checkpoint has both of these.
    pub scheduler: u64,
    pub number: u64,
    pub frame: u64,
    /// What belongs to no family or group.
    pub general: [(&'static str, u64); 3],
    pub summaries: Summaries,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Family(u64),
    Group(GroupId),
}

/// The fingerprints of a family or a group.
pub(super) struct Summary {
    title: Title,
    /// Each has a path, which is empty for the thing itself.
    parts: Vec<(String, u64)>,
    total: u64,
    /// Of a group: how many fibers are in it or below it.
    pub occupants: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Title {
    Script { id: u64, name: crate::label::Name },
    Stackless { number: u64, name: Option<crate::label::Name> },
    Group(String),
}

impl Summary {
    pub fn new(title: Title, parts: Vec<(String, u64)>) -> Self {
        let sum = parts.iter().fold(0_u64, |sum, part| sum.wrapping_add(part.1));
        let total = Fingerprint::default().number(sum).number(title.number()).finish();
        Self { title, parts, total, occupants: 0 }
    }
}

impl Title {
    /// What it is known by in every run of the game. A name may hold an address or an entity's id.
    pub fn number(&self) -> u64 {
        match *self {
            Self::Script { id, .. } => 2 * id,
            Self::Stackless { number, .. } => 2 * number + 1,
            Self::Group(_) => u64::MAX,
        }
    }
}

/// A copy shares all with the original that has not changed since.
#[derive(Clone, Default)]
pub(super) struct Summaries {
    by_key: RedBlackTreeMapSync<Key, Arc<Summary>>,
    sum: u64,
}

impl Summaries {
    pub fn get(&self, key: Key) -> Option<&Summary> {
        self.by_key.get(&key).map(|summary| &**summary)
    }

    pub fn set(&mut self, key: Key, summary: Option<Arc<Summary>>) {
        let old = self.by_key.get(&key).map(|old| old.total);
        self.sum = self.sum.wrapping_sub(old.unwrap_or(0));
        match summary {
            Some(summary) => {
                self.sum = self.sum.wrapping_add(summary.total);
                self.by_key.insert_mut(key, summary);
            }
            None if old.is_some() => _ = self.by_key.remove_mut(&key),
            None => {}
        }
    }

    /// By title and path.
    fn sums(&self) -> BTreeMap<(&Title, &str), u64> {
        let mut sums = BTreeMap::<_, u64>::new();
        for summary in self.by_key.values() {
            for (path, fingerprint) in &summary.parts {
                let sum = sums.entry((&summary.title, path.as_str())).or_default();
                *sum = sum.wrapping_add(*fingerprint);
            }
        }
        sums
    }
}

impl Checkpoint {
    /// A number that is equal for equal games, on any platform, however often each has gone back.
    /// Combine it with a checksum of the world.
    ///
    /// It covers the clocks; each script's results, unread events and waits; the groups that have
    /// fibers; and the order of turns. Of a crowd it covers the count, since Sinew cannot look
    /// inside a member or a closure.
    pub fn checksum(&self) -> u64 {
        let general = self.0.general.map(|(_, fingerprint)| fingerprint);
        Fingerprint::default().numbers(general).number(self.0.summaries.sum).finish()
    }

    /// Says where this and `other` differ, a line for each place. `None` if their checksums are
    /// equal. They may come from two schedulers.
    ///
    /// ```text
    /// script `fighter` (id 1), part `moves / hit`
    /// ```
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.checksum() == other.checksum() {
            return None;
        }
        let own = self.0.summaries.sums();
        let others = other.0.summaries.sums();
        let only_others = others.keys().filter(|&key| !own.contains_key(key));
        let differing = own.iter().filter(|&(key, sum)| others.get(key) != Some(sum));
        let mut places: Vec<_> = differing.map(|(key, _)| key).chain(only_others).collect();
        places.sort();

        let general = std::iter::zip(self.0.general, other.0.general);
        let general = general.filter(|(own, other)| own != other).map(|(own, _)| own.0.to_owned());
        let lines = places.into_iter().map(|&(title, path)| describe(title, path)).chain(general);
        Some(lines.collect::<Vec<_>>().join("\n"))
    }
}

fn describe(title: &Title, path: &str) -> String {
    let title = match title {
        Title::Script { id, name } => format!("script `{}` (id {id})", Excerpt(name)),
        Title::Stackless { name: Some(name), .. } => format!("fiber `{}`", Excerpt(name)),
        Title::Stackless { name: None, number } => format!("fiber {number} with no stack"),
        Title::Group(name) => format!("group `{}`", Excerpt(name)),
    };
    if path.is_empty() { title } else { format!("{title}, part `{}`", Excerpt(path)) }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Checkpoint(frame {}, checksum {:016x})", self.0.frame, self.checksum())
    }
}
