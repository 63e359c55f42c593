//! A snapshot as a tree of text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Formatter};

use super::stuck::Stuck;
use super::{FiberInfo, Item, Snapshot};
use crate::label::{Escaped, Site};
use crate::names::{Line, Origin, is_users};
use crate::scheduler::{FiberFacts, GroupFacts, Phase};
use crate::time::{Clock, to_seconds};

const FOLD_FROM: usize = 4;
const MAX_INDENT: usize = 32;
const MOST_ORIGINS: usize = 4;

/// What rows must share to be folded. Names are compared without their digits.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Group(String, [bool; 2], u64),
    Fiber(
        String,
        Site,
        Option<&'static str>,
        Option<Site>,
        Phase,
        [bool; 3],
        Option<&'static str>,
        Option<Stuck>,
    ),
}

/// The name with `#` for each run of digits.
fn stem(name: &str) -> String {
    let mut chars: Vec<_> =
        name.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }).collect();
    chars.dedup_by(|a, b| (*a, *b) == ('#', '#'));
    chars.into_iter().collect()
}

impl Item {
    fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Group(group) => Cow::Borrowed(&group.name),
            Self::Fiber(fiber) => fiber.facts.title.to_string().into(),
        }
    }

    fn likeness(&self) -> Likeness {
        let stem = stem(&self.name());
        match self {
            Self::Group(group) => {
                Likeness::Group(stem, [group.paused, group.cancelled], group.scale.to_bits())
            }
            Self::Fiber(fiber) => Likeness::Fiber(
                stem,
                fiber.spawn_site(),
                fiber.waits_for(),
                fiber.wait_site(),
                fiber.facts.home,
                [fiber.facts.paused, fiber.facts.cancelled, fiber.facts.woken],
                fiber.facts.awaited_work,
                fiber.stuck,
            ),
        }
    }
}

impl Snapshot {
    /// Writes rows that are alike as one line.
    pub(super) fn write_line(&self, f: &mut Formatter<'_>, rows: &[usize]) -> fmt::Result {
        if rows.len() > 1 {
            write!(f, "{} x ", rows.len())?;
        }
        let name = self.rows[rows[0]].item.name();
        if rows[1..].iter().all(|&row| self.rows[row].item.name() == name) {
            write!(f, "{}", Escaped(&name))?
        } else {
            write!(f, "{}", Escaped(&stem(&name)))?
        }
        let fibers = rows.iter().filter_map(|&row| match &self.rows[row].item {
            Item::Fiber(fiber) => Some(&fiber.facts),
            Item::Group(_) => None,
        });
        match &self.rows[rows[0]].item {
            Item::Group(group) => write_group(f, group),
            Item::Fiber(first) => write_fibers(f, first, &fibers.collect::<Vec<_>>()),
        }
    }

    /// The children of all of `rows`, as the lines that they will make.
    fn fold_children(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let mut sets = Vec::<Vec<usize>>::new();
        let mut known = HashMap::new();
        for &child in rows.iter().flat_map(|&row| &self.rows[row].children) {
            let set = *known.entry(self.rows[child].item.likeness()).or_insert(sets.len());
            sets.resize_with(sets.len().max(set + 1), Vec::new);
            sets[set].push(child);
        }
        let lines = |set: Vec<usize>| match set.len() {
            FOLD_FROM.. => vec![set],
            _ => set.into_iter().map(|row| vec![row]).collect(),
        };
        sets.into_iter().flat_map(lines).collect()
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = vec![(0, vec![0])];
        while let Some((depth, rows)) = lines.pop() {
            write!(f, "{:1$}", "", 2 * depth.min(MAX_INDENT))?;
            self.write_line(f, &rows)?;
            writeln!(f)?;
            lines.extend(self.fold_children(&rows).into_iter().rev().map(|rows| (depth + 1, rows)));
        }
        Ok(())
    }
}

fn write_group(f: &mut Formatter<'_>, group: &GroupFacts) -> fmt::Result {
    if group.scale != 1.0 {
        write!(f, " [time x{}]", group.scale as f32)?;
    }
    match &group.paused_by {
        Some(outer) => write!(f, " [paused by {}]", Escaped(outer))?,
        None => f.write_str(if group.paused { " [paused]" } else { "" })?,
    }
    f.write_str(if group.cancelled { " [cancelled]" } else { "" })
}

fn write_fibers(f: &mut Formatter<'_>, first: &FiberInfo, all: &[&FiberFacts]) -> fmt::Result {
    write!(f, " ({})", Line(first.spawn_site()))?;
    let members: Option<usize> = all.iter().map(|facts| facts.count).sum();
    match first.waits_for() {
        _ if let Some(members) = members => {
            write!(f, " is a crowd of {members}{}", if all.len() > 1 { " in all" } else { "" })?;
        }
        Some(wait) => write!(f, " waits for {}", Escaped(wait))?,
        None => f.write_str(" is running")?,
    }
    if let Some((title, site)) = shared(all, |facts| &facts.awaited_fiber) {
        write!(f, " ({}, {})", Escaped(title), Line(site))?;
    }
    if let Some(work) = first.facts.awaited_work {
        write!(f, " ({work})")?;
    }
    if all[1..].iter().all(|facts| origins(facts).eq(origins(all[0]))) {
        origins(all[0]).take(MOST_ORIGINS).try_for_each(|origin| write!(f, " ({origin})"))?;
    }
    if let Some(phase) = shared(all, |facts| &facts.awaited_phase) {
        write!(f, " ({phase:?})")?;
    }
    if let Some(left) = span(all.iter().filter_map(|facts| facts.remaining)) {
        write!(f, ", {left} left,")?;
    }
    if let Some(site) = first.wait_site().filter(|_| members.is_none()) {
        if is_users(site) {
            write!(f, " at {}", Line(site))?;
        }
        if let Some(ages) = span(all.iter().map(|facts| (Clock::Real, facts.age))) {
            write!(f, ", {ages} so far")?;
        }
    }
    if let Some(left) = span(all.iter().filter_map(|facts| facts.timeout)) {
        write!(f, "; times out in {left}")?;
    }
    if first.facts.home != Phase::Update {
        write!(f, "; in {:?}", first.facts.home)?;
    }
    let deepest = all.iter().max_by_key(|facts| facts.stack_used).unwrap_or(&all[0]);
    match deepest.stack_size / 1024 {
        0 => f.write_str("; no stack")?,
        size => write!(f, "; stack {:.1}/{size} KiB", deepest.stack_used as f64 / 1024.0)?,
    }
    if let Some(stuck) = first.stuck {
        write!(f, " [stuck: {}]", stuck.describe())?;
    }
    f.write_str(if first.facts.woken { " [woken]" } else { "" })?;
    f.write_str(if first.facts.paused { " [paused]" } else { "" })?;
    f.write_str(if first.facts.cancelled { " [cancelled]" } else { "" })
}

fn origins(fiber: &FiberFacts) -> impl Iterator<Item = &Origin> {
    fiber.sources.iter().map(|source| &source.origin).filter(|origin| origin.is_telling())
}

/// A fact that every fiber of a line has in common.
fn shared<'a, T: PartialEq>(
    all: &[&'a FiberFacts],
    fact: impl Fn(&'a FiberFacts) -> &'a Option<T>,
) -> Option<&'a T> {
    fact(all[0]).as_ref().filter(|_| all.iter().all(|facts| fact(facts) == fact(all[0])))
}

/// "1.5 s", "0.2 to 1.5 s" or "3 frames", in the unit of the first.
fn span(mut lengths: impl Iterator<Item = (Clock, u64)>) -> Option<String> {
    let (clock, first) = lengths.next()?;
    let (least, most) = (lengths.filter(|(other, _)| other.counts() == clock.counts()))
        .fold((first, first), |(least, most), (_, left)| (least.min(left), most.max(left)));
    let number = |length| {
        if clock.counts() {
            length as f64
        } else {
            (to_seconds(length) * 100.0).round().max(length.min(1) as f64) / 100.0
        }
    };
    let unit = match (clock.counts(), most) {
        (true, 1) => "frame",
        (true, _) => "frames",
        (false, _) => "s",
    };
    let least = number(least);
    let most = number(most);
    Some(if least == most { format!("{most} {unit}") } else { format!("{least} to {most} {unit}") })
}
