//! Where a save found each arm, and how replay knows when it has come there.
//!
//! An arm's *bookmark* is the record that it was in. One with a name is found by that. A pause has
//! none, so it is counted from the last part before it:
//!
//! ```text
//!   "greet"   1 s   "ask"   1 s   3 s   [1 s]        the second pause of 1 s after "ask"
//! ```
//!
//! A new part after "ask" ends the count. It might as well lie beyond a pause that a patch has
//! removed, and to skip it would then lose its effect.

use super::past::{Past, Saved, SavedPart, Use};
use super::record::{Arm, Pause, Suspension};
use crate::skip::SavedRegion;
use crate::time::difference;

/// What follows a record in its arm.
#[derive(Clone, Copy, Default)]
pub(super) struct After {
    next: Option<u32>,
    /// How many finished pauses are like the bookmark.
    like_pauses: u32,
    parts: u32,
}

/// How far replay has come towards a bookmark that is a pause.
#[derive(Clone, Copy, Default)]
pub(in crate::save) struct Progress {
    /// What follows the last record that was found.
    after: After,
    /// How many parts have had no record since then.
    new_parts: u32,
}

#[derive(Default)]
pub(super) struct SavedArm {
    /// The position of the fork that it belongs to.
    fork: Option<u32>,
    /// Whether it lost a race, or an arm around it did.
    pub has_lost: bool,
    is_removed: bool,
    pub clocks: Option<Box<[u64; 5]>>,
    pub regions: Vec<SavedRegion>,
    bookmark: Option<u32>,
    is_reached: bool,
    progress: Progress,
    /// Whether a pause like the bookmark came before the last part too. Then a new name in that
    /// part's place may be the next of a series, and no new name for it.
    is_in_series: bool,
}

impl SavedArm {
    pub fn of(fork: usize, has_lost: bool) -> Self {
        Self { fork: Some(fork as u32), has_lost, ..Self::default() }
    }

    #[inline]
    pub fn move_past(&mut self, position: usize, after: After) {
        self.progress = Progress { after, new_parts: 0 };
        self.is_reached |= self.bookmark == Some(position as u32);
    }
}

/// Finds each arm's bookmark, and what follows each record.
pub(super) fn link(records: &mut [Saved], arms: &mut [SavedArm], version: u32) {
    for position in (0..records.len()).rev() {
        let Some(arm) = arms.get_mut(records[position].arm as usize) else { continue };
        records[position].after = arm.progress.after;
        let record = &records[position];
        let is_open = matches!(record.part, SavedPart::Section { .. });
        if arm.bookmark.is_none() && (is_open || record.suspension.is_some()) {
            arm.bookmark = Some(position as u32);
        }
        let after = &mut arm.progress.after;
        after.next = Some(position as u32);
        let bookmark = arm.bookmark.and_then(|it| pause_of(&records[it as usize]));
        match record.part {
            SavedPart::Pauses { pause, finished } if Some(pause) == bookmark => {
                after.like_pauses += finished as u32;
                // A series of version 1 had one name, and so must be renamed.
                arm.is_in_series |= after.parts > 0 && version > 1;
            }
            SavedPart::Pauses { .. } => {}
            _ => after.parts += 1,
        }
    }
}

fn pause_of(record: &Saved) -> Option<Pause> {
    match record.part {
        SavedPart::Pauses { pause, .. } => Some(pause),
        _ => None,
    }
}

/// Arms.
impl Past {
    fn with_arm<T>(&self, arm: Arm, user: impl FnOnce(&SavedArm) -> T) -> Option<T> {
        self.contents.borrow().arms.get(arm as usize).map(user)
    }

    /// Its position.
    #[inline]
    pub fn bookmark(&self, arm: Arm) -> Option<usize> {
        self.with_arm(arm, |arm| arm.bookmark)?.map(|position| position as usize)
    }

    pub fn is_reached(&self, arm: Arm) -> bool {
        self.with_arm(arm, |arm| arm.is_reached).unwrap_or(false)
    }

    pub fn has_lost(&self, arm: Arm) -> bool {
        self.with_arm(arm, |arm| arm.has_lost).unwrap_or(false)
    }

    /// The position of the fork that the arm belongs to.
    pub fn fork_of(&self, arm: Arm) -> Option<usize> {
        self.with_arm(arm, |arm| arm.fork)?.map(|position| position as usize)
    }

    /// The arm's skippable region that had `depth` others around it.
    pub fn region(&self, arm: Arm, depth: usize) -> Option<SavedRegion> {
        self.with_arm(arm, |arm| arm.regions.get(depth).copied())?
    }

    /// What they read, if the arm carried time.
    pub fn clocks(&self, arm: Arm) -> Option<[u64; 5]> {
        self.with_arm(arm, |arm| arm.clocks.as_deref().copied())?
    }

    /// If the record is a fork, excuses replay from coming to what was in its arms.
    pub fn remove_arms_of(&self, position: usize) {
        let contents = &mut *self.contents.borrow_mut();
        let SavedPart::Fork(_, first_arm) = contents.records[position].part else { return };
        for number in first_arm as usize..contents.arms.len() {
            let Some(fork) = contents.arms[number].fork.map(|it| it as usize) else { continue };
            let is_inside = contents.arms[contents.records[fork].arm as usize].is_removed;
            contents.arms[number].is_removed |= fork == position || is_inside;
        }
    }

    /// Whether replay is expected to come to the arm's records.
    pub fn is_wanted(&self, arm: Arm) -> bool {
        self.with_arm(arm, |arm| !arm.has_lost && !arm.is_removed).unwrap_or(false)
    }

    /// The position of the first part after the last that was found in the arm.
    pub(super) fn next_part(&self, arm: Arm) -> Option<usize> {
        let records = self.records();
        let first = self.contents.borrow().arms.get(arm as usize)?.progress.after.next;
        let positions = std::iter::successors(first, |&it| records[it as usize].after.next);
        let is_part = |&it: &usize| records[it].is_named() && !records[it].is_spent();
        positions.map(|position| position as usize).find(is_part)
    }

    pub fn progress(&self, arm: Arm) -> Progress {
        self.with_arm(arm, |arm| arm.progress).unwrap_or_default()
    }

    /// Notes a part that has no record, and forgets whatever was inside it. `before` is the
    /// progress when it began.
    pub fn note_new_part(&self, arm: Arm, before: Progress) {
        let progress = Progress { new_parts: before.new_parts.saturating_add(1), ..before };
        if let Some(arm) = self.contents.borrow_mut().arms.get_mut(arm as usize) {
            arm.progress = progress;
        }
    }
}

/// Pauses.
impl Past {
    /// Gives the bookmark, if this pause is it. With `may_miss_parts`, the parts just before it
    /// may have been removed, moved or renamed.
    pub fn seek_pause(&self, arm: Arm, pause: Pause, may_miss_parts: bool) -> Option<Suspension> {
        let contents = &mut *self.contents.borrow_mut();
        let arm = contents.arms.get_mut(arm as usize)?;
        let bookmark = &mut contents.records[arm.bookmark? as usize];
        let Progress { after, new_parts } = &mut arm.progress;
        let may_be_renamed = if arm.is_in_series { 0 } else { after.parts };
        let is_counted = (may_miss_parts || after.parts == 0) && *new_parts <= may_be_renamed;
        if !is_counted || arm.is_reached || pause_of(bookmark) != Some(pause) {
            return None;
        }
        if after.like_pauses > 0 {
            after.like_pauses -= 1;
            return None;
        }
        arm.is_reached = true;
        bookmark.used = Use::Taken;
        bookmark.suspension
    }

    /// The pauses of an arm that replay has yet to begin, with like ones in a row as one. `None` if
    /// it has any part.
    pub fn only_pauses(&self, arm: Arm) -> Option<Vec<Pause>> {
        let records = self.records();
        let first = self.with_arm(arm, |arm| arm.progress.after.next)?;
        let positions = std::iter::successors(first, |&it| records[it as usize].after.next);
        let mut pauses: Vec<_> =
            positions.map(|it| pause_of(&records[it as usize])).collect::<Option<_>>()?;
        pauses.dedup();
        Some(pauses)
    }

    /// Takes one pause from the arm's next record, if that is of this kind, whatever its length.
    /// Gives `Some(None)` if it was over.
    pub fn next_pause(&self, arm: Arm, pause: Pause) -> Option<Option<Suspension>> {
        let contents = &mut *self.contents.borrow_mut();
        let next = &mut contents.arms.get_mut(arm as usize)?.progress.after.next;
        let record = &mut contents.records[(*next)? as usize];
        let SavedPart::Pauses { pause: old, finished } = &mut record.part else { return None };
        if old.kind != pause.kind {
            return None;
        }
        if *finished > 0 {
            *finished -= 1;
            if *finished == 0 && record.suspension.is_none() {
                *next = record.after.next;
            }
            return Some(None);
        }
        let Suspension { turn, left } = record.suspension?;
        let left = left.saturating_add(difference(pause.length, old.length));
        record.used = Use::Taken;
        *next = None;
        Some(Some(Suspension { turn, left }))
    }
}
