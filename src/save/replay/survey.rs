//! Looks ahead of the bookmarks, for a finished part that a patch has moved to another section.
//!
//! A name means something only in its section, so such a part would run again. Nor can it be given
//! the old record: the patch may as well have removed the part, and the other be a namesake. So the
//! load is refused.
//!
//! A survey is one trial to the script's end, with made-up results where there are no real ones. It
//! takes one lap of each loop, and sees no branch that those results do not lead to.

use std::collections::{BTreeMap, BTreeSet};

use super::Stage;
use super::cursor::Cursor;
use super::parts::Lookup;
use crate::label::Excerpt;
use crate::save::journal::{Past, SavedPart, Use};
use crate::save::report::LoadReport;

const SEPARATOR: &str = " / ";

/// The parts that a survey has come to, by their paths.
#[derive(Default)]
pub(in crate::save) struct Survey {
    /// Those with a record in their own section.
    recorded: BTreeSet<String>,
    /// The others, under their names.
    unrecorded: BTreeMap<String, Vec<String>>,
}

impl Survey {
    /// Why the load must be refused, if it must. `report` is that of the attempt that fits.
    pub fn objection(&self, report: &LoadReport) -> Option<String> {
        let behind: BTreeSet<_> = report.skipped.iter().map(String::as_str).collect();
        let is_ahead = |path: &&String| {
            !behind.contains(path.as_str()) && !splits(path).any(|it| behind.contains(it.0))
        };
        let mut unmet = report.ignored.iter().filter(|path| !self.recorded.contains(*path));
        let (section, name, namesake) = unmet.find_map(|path| {
            splits(path).find_map(|(section, name)| {
                Some((section, name, self.unrecorded.get(name)?.iter().find(is_ahead)?))
            })
        })?;
        let [section, name, namesake] = [section, name, namesake].map(Excerpt);
        Some(format!(
            "script `{section}`, part `{name}`: it had finished, and is gone from its section, and \
             `{namesake}` may be the same part, which would then run again; if it has moved, keep \
             it in its section; if that is another part, write `s.removed(\"{name}\")` where it was"
        ))
    }
}

/// Each way to read a path as a section and a name in it, since a name may hold the separator.
fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.match_indices(SEPARATOR).map(|(at, _)| (&path[..at], &path[at + SEPARATOR.len()..]))
}

impl Cursor<'_> {
    /// Notes a part. One that was under way is skipped, unless it is a section.
    #[cold]
    pub(super) fn survey(&self, past: &Past, name: &str, found: Option<usize>) -> Lookup {
        debug_assert!(self.run.stage() == Stage::Replaying, "a survey never passes a gate");
        let survey = &mut self.run.replay().findings.borrow_mut().survey;
        if found.is_some() && !self.is_in_new_section {
            survey.recorded.insert(self.path_to(name));
        } else {
            survey.unrecorded.entry(name.into()).or_default().push(self.path_to(name));
        }
        let is_usable = |&position: &usize| {
            let record = past.at(position);
            record.is_over() || matches!(record.part, SavedPart::Section { .. })
        };
        let Some(position) = found.filter(is_usable) else { return Lookup::Behind };
        let used = if self.is_in_new_section { Use::Lent } else { Use::Taken };
        let (part, suspension) = past.take(position, self.past_arm, used);
        Lookup::Found(part, suspension)
    }
}
