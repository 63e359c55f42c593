//! Read-only views of a scheduler.
//!
//! For their sake, a wait stores its line, its kind, the time and the depth of its stack, and a
//! switch is counted. Nothing else here costs a frame anything until it is called.

mod fiber_info;
pub mod history;
mod print;
mod row;
mod stats;
mod stuck;

use std::backtrace::Backtrace;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use crate::scheduler::{
    Group, GroupFacts, Handle, Kernel, Scheduler, SchedulerRef, Watch, backtrace,
};
use crate::time::{NEVER, Seconds, positive_length};
pub use fiber_info::FiberInfo;
pub use row::SnapshotRow;
pub use stats::Stats;

/// The groups, states and fibers of a scheduler at one moment, and what each
/// fiber waits for.
///
/// It prints as a tree. Four or more siblings that differ only in the digits of
/// their names fold into one line with a count.
///
/// ```text
/// root
///   enemies [paused]
///     1200 x guard (src/ai.rs:31) waits for time, 0.2 to 1.5 s left, at src/ai.rs:48, 0.5 to 1.8 s so far; stack 0.4/1024 KiB
///   boss (src/boss.rs:12) waits for an emitter (alarm) at src/boss.rs:77, 41 s so far; stack 1.1/1024 KiB
/// ```
///
/// A fiber is shown by its name, or else by that of its function. A script is shown by its part.
/// A wait that is [known never to end](FiberInfo::is_stuck) is marked `[stuck: ...]`.
pub struct Snapshot {
    /// Each comes after its parent. The first is the top group.
    rows: Vec<Row>,
}

struct Row {
    item: Item,
    children: Vec<usize>,
}

#[allow(clippy::large_enum_variant, reason = "most items are fibers")]
enum Item {
    Group(GroupFacts),
    Fiber(FiberInfo),
}

impl Snapshot {
    #[track_caller]
    fn of(kernel: &Rc<Kernel>, top: &Group) -> Self {
        let mut rows = Vec::<Row>::new();
        let mut add = |parent: Option<usize>, item| {
            let row = rows.len();
            rows.push(Row { item, children: Vec::new() });
            if let Some(parent) = parent {
                rows[parent].children.push(row);
            }
            row
        };
        let mut group_rows = HashMap::new();
        let mut fiber_rows = HashMap::new();
        for (group, members) in Watch::all_in(kernel, top) {
            let id = group.id;
            let parent = group.parent.and_then(|parent| group_rows.get(&parent).copied());
            let group_row =
                parent.filter(|_| group.hidden).unwrap_or_else(|| add(parent, Item::Group(group)));
            group_rows.insert(id, group_row);
            // A child goes under its parent, unless they are in different groups.
            for info in members.into_iter().map(FiberInfo::new) {
                let id = info.facts.id;
                let parent = info.facts.parent;
                let parent =
                    parent.and_then(|parent| fiber_rows.get(&(group_row, parent)).copied());
                fiber_rows
                    .insert((group_row, id), add(parent.or(Some(group_row)), Item::Fiber(info)));
            }
        }
        let mut snapshot = Self { rows };
        // A thread may have fired an emitter, and then dropped the last other clone.
        if !kernel.has_mail() {
            snapshot.mark_stuck();
        }
        snapshot
    }

    fn mark_stuck(&mut self) {
        let facts: Vec<_> = self.fibers().map(|fiber| &fiber.facts).collect();
        let mut verdicts = stuck::find(&facts).into_iter();
        for row in &mut self.rows {
            if let Item::Fiber(fiber) = &mut row.item {
                fiber.stuck = verdicts.next().flatten();
            }
        }
    }

    /// Every fiber in the snapshot: group by group, oldest first.
    pub fn fibers(&self) -> impl Iterator<Item = &FiberInfo> {
        self.rows.iter().filter_map(|row| match &row.item {
            Item::Fiber(fiber) => Some(fiber),
            Item::Group(_) => None,
        })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<W> SchedulerRef<W> {
    /// What every fiber is waiting for. Print it.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_of(self.root())
    }

    /// A snapshot of one group, such as that of an entity that is stuck.
    ///
    /// # Panics
    ///
    /// If the group belongs to another scheduler.
    #[track_caller]
    pub fn snapshot_of(&self, group: &Group) -> Snapshot {
        Snapshot::of(self.runtime().kernel(), group)
    }
}

impl<W> Scheduler<W> {
    /// Tells the error handler of each fiber that holds the frame for longer
    /// than `limit` in one turn. The fiber goes on.
    ///
    /// This reads the system clock twice a turn. Infinity, the default, turns it off.
    ///
    /// # Panics
    ///
    /// Unless `limit` is positive.
    #[track_caller]
    pub fn report_slow_fibers(&self, limit: impl Seconds) {
        let limit = positive_length(limit, "a limit on a turn");
        let limit = (limit != NEVER).then(|| Duration::from_nanos(limit));
        self.report_turns_over(limit);
    }
}

impl<T: 'static> Handle<T> {
    /// See [`FiberInfo::backtrace`].
    pub fn backtrace(&self) -> Option<Backtrace> {
        backtrace(self.fiber())
    }
}
