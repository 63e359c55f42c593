//! Looks ahead of the bookmarks, for a finished part that a patch has moved to another section.
//!
//! A name means something only in its section, so such a part would run again. Nor can it be given
//! the old record: the patch may as well have removed the part, and the other be a namesake. So the
//! load is refused.
//!
//! A survey is one trial that goes on past the bookmarks, and takes one lap of each loop. It ends
//! where it needs a result that the save does not have. Where names are checked, it makes that
//! result up and goes on. A shipped game does not, since any removal brings a survey, and a
//! made-up result can make sound code panic or loop.

use std::collections::{BTreeMap, BTreeSet};

use super::cursor::Cursor;
use super::parts::Lookup;
use crate::label::Excerpt;
use crate::save::journal::{Past, SavedPart, Use};
use crate::save::report::LoadReport;
use crate::scheduler::Cx;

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
    /// Ends a survey that may be in a recursion with no end.
    #[inline]
    pub(super) fn limit_survey<W>(&self, cx: &Cx<'_, W>) {
        if self.is_surveying() && cx.current.has_used_half_its_stack() {
            self.fail("a survey", "it is too deep");
        }
    }

    /// Notes a part that the script says it still has, by another name.
    pub fn survey_old_name(&self, name: &str) {
        if self.is_surveying() && !self.is_in_new_section {
            self.run.replay().findings.borrow_mut().survey.recorded.insert(self.path_to(name));
        }
    }

    /// For the end of an endless loop, which only a survey comes to.
    #[track_caller]
    pub fn survey_beyond<W>(&self, cx: &mut Cx<'_, W>, name: &str) {
        if self.is_surveying() && self.run.replay().plan.borrow().stand_in.is_none() {
            self.miss_result(cx, name);
        }
    }

    /// Notes a part. One that was under way is skipped, unless it is a section.
    #[cold]
    pub(super) fn survey(&self, past: &Past, name: &str, found: Option<usize>) -> Lookup {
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
