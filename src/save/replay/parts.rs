//! The one way by which a part with a name asks whether it has happened already, and says what
//! has become of it.

use std::panic::resume_unwind;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Stage;
use super::cursor::{Cursor, Mode};
use super::run::stop_here;
use crate::label::Excerpt;
use crate::save::journal::{Activity, Part, Past, SavedPart, Suspension, Use};
use crate::save::value::{
    Bytes, Encoded, Misfit, decode, encode_checked, is_unit, only_value, unit,
};
use crate::scheduler::Cx;

pub(in crate::save) const CHANGED_KIND: &str = "the save has another kind of part by this name, \
    so to go on might repeat an effect; keep its kind, or give it a new name and write \
    `s.removed(old)` before it";

/// The payload of the unwind that skips the rest of a new section.
pub(in crate::save) struct NoRecord;

/// How a part is known.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Naming {
    Unique,
    /// The same, but version 1 had only this for a name.
    OnceNameless(&'static [u8]),
    /// Sinew made the name up, so it may come again.
    Counted,
}

/// What the past says of a part.
pub(in crate::save) enum Lookup {
    /// It has no record, and is to run.
    Ahead,
    /// It has no record, and the player has passed it.
    Behind,
    Found(SavedPart, Option<Suspension>),
}

/// Looking.
impl Cursor<'_> {
    #[inline]
    #[track_caller]
    pub fn look_up<W>(&mut self, cx: &mut Cx<'_, W>, name: &str, naming: Naming) -> Lookup {
        self.end_row();
        let is_first_use = !self.run.is_checked() || self.journal.note_name(name);
        let lookup = self.past.map_or(Lookup::Ahead, |past| self.look_in(past, cx, name, naming));
        if !is_first_use && naming != Naming::Counted && matches!(lookup, Lookup::Ahead) {
            self.run.go_live(cx);
            self.fail(
                name,
                "this name has been used in this section already, so a save could not tell the \
                 two apart; put a key in the name, as in `format!(\"wolf {n}\")`, or put each \
                 in a `section` or in a lap of `repeat`",
            );
        }
        lookup
    }

    #[track_caller]
    fn look_in<W>(&self, past: &Past, cx: &mut Cx<'_, W>, name: &str, naming: Naming) -> Lookup {
        self.limit_survey(cx);
        let own = past.find(Some(self.past_arm), name.as_bytes()).or_else(|| match naming {
            Naming::OnceNameless(kind) => past.find(Some(self.past_arm), kind),
            _ => None,
        });
        let found = own.or_else(|| past.find(None, name.as_bytes()));
        let is_over = |&position: &usize| past.at(position).is_over();
        let usable = match self.mode() {
            Mode::Live => found.filter(is_over),
            Mode::Resuming => found,
            Mode::Seeking => {
                found.filter(|it| is_over(it) || past.bookmark(self.past_arm) == found)
            }
            Mode::Over => found.inspect(|&position| self.expect_over(past, position, name)),
            Mode::Lost => Some(self.own_or_stop(past, cx, name, own, found)),
            Mode::Surveying => return self.survey(past, name, found),
        };
        let Some(position) = usable else {
            return if self.is_behind() { Lookup::Behind } else { Lookup::Ahead };
        };
        if self.is_wrapped && !is_over(&position) {
            past.must_match.set(true);
        }
        let is_lent = self.is_in_new_section && is_over(&position) && naming == Naming::Unique;
        let used = if is_lent { Use::Lent } else { Use::Taken };
        let (part, suspension) = past.take(position, self.past_arm, used);
        Lookup::Found(part, suspension)
    }

    fn expect_over(&self, past: &Past, position: usize, name: &str) {
        let record = past.at(position);
        let is_from_loser = record.arm != self.past_arm && past.has_lost(record.arm);
        if !record.is_over() || is_from_loser {
            drop(record);
            self.fail(
                name,
                "it is in an arm that had returned when the game was saved, but was in one that \
                 had not; keep the arms of a fork in their order",
            );
        }
    }

    /// For an arm that had lost: the record of a part that it got through, or of a fork.
    #[track_caller]
    fn own_or_stop<W>(
        &self,
        past: &Past,
        cx: &mut Cx<'_, W>,
        name: &str,
        own: Option<usize>,
        found: Option<usize>,
    ) -> usize {
        let Some(position) = own else {
            let others = found.filter(|&it| past.at(it).used == Use::None);
            others.inspect(|&position| past.set_use(position, Use::WantedByLoser));
            stop_here(cx)
        };
        let is_fork = matches!(past.at(position).part, SavedPart::Fork(..));
        if !is_fork && !past.at(position).is_over() {
            past.set_use(position, Use::Removed);
            self.add(name, Part::Unfinished(Activity::Step));
            stop_here(cx);
        }
        position
    }
}

/// Results.
impl Cursor<'_> {
    #[inline]
    pub fn add(&self, name: &str, part: Part) -> usize {
        self.journal.add(self.arm, Bytes::from_slice(name.as_bytes()), part)
    }

    /// A short cut through `look_up` and `recall`, for a finished part whose record comes next.
    #[inline(never)]
    pub fn recall_next<T: DeserializeOwned>(&mut self, past: &Past, name: &str) -> Option<T> {
        if self.is_in_new_section || self.is_surveying() {
            return None;
        }
        let (saved_name, value) = past.take_next(self.past_arm, name.as_bytes())?;
        self.end_row();
        if self.run.is_checked() {
            self.journal.note_name(name);
        }
        let result = self.decode(name, &value);
        self.journal.add(self.arm, saved_name, Part::Finished(Ok(value)));
        Some(result)
    }

    /// The result of a part that had finished.
    pub fn recall<T: DeserializeOwned>(&self, name: &str, part: SavedPart) -> T {
        let (value, has_catch_up) = match part {
            SavedPart::Finished { value, has_catch_up } => (value, has_catch_up),
            SavedPart::Fork(fork, _) if fork.is_over() && size_of::<T>() == 0 => (unit(), false),
            _ => self.fail(name, CHANGED_KIND),
        };
        let result = self.decode(name, &value);
        let position = self.add(name, Part::Finished(Ok(value)));
        if has_catch_up {
            self.journal.note_catch_up(position);
        }
        result
    }

    pub fn decode<T: DeserializeOwned>(&self, name: &str, value: &Bytes) -> T {
        decode(value).unwrap_or_else(|why| {
            let cause = format_args!(
                "its saved value is not a `{}`: {why}; keep the type readable, as with \
                 `#[serde(default)]` on a new field",
                std::any::type_name::<T>()
            );
            self.fail(name, cause)
        })
    }

    #[inline]
    pub fn encode<T: Serialize + DeserializeOwned>(&self, name: &str, value: &T) -> Encoded {
        if is_unit::<T>() || !self.run.is_saved() {
            return Ok(unit());
        }
        let encoded = encode_checked(value);
        if let Err(why @ Misfit::Unordered(_)) = &encoded {
            self.fail(name, format_args!("its value cannot be saved: {why}"));
        }
        encoded
    }

    #[inline]
    pub fn finish<T: Serialize + DeserializeOwned>(
        &self,
        position: usize,
        name: &str,
        value: T,
    ) -> T {
        let encoded = self.encode(name, &value);
        let value = self.as_replayed(name, value, &encoded);
        self.journal.set(position, Part::Finished(encoded));
        self.trace(name);
        value
    }

    /// With rollback a script gets only what a replay would give it, so that a field that serde
    /// skips cannot differ between two players.
    #[inline]
    pub fn as_replayed<T: DeserializeOwned>(&self, name: &str, value: T, encoded: &Encoded) -> T {
        match encoded {
            Ok(bytes) if size_of::<T>() > 0 && self.run.is_rewindable() => self.decode(name, bytes),
            _ => value,
        }
    }

    /// Tells the rig that the part has run.
    #[inline]
    pub fn trace(&self, name: &str) {
        if let Some(scripts) = self.run.scripts.as_ref().filter(|it| it.are_tested.get())
            && let Some(trace) = &mut *scripts.trace.borrow_mut()
        {
            trace.push(self.path_to(name));
        }
    }
}

/// Parts that a patch has put behind the bookmark.
impl Cursor<'_> {
    /// Skips one, and gives its result if its type leaves no doubt of that.
    #[cold]
    #[track_caller]
    pub fn skip<W, T: DeserializeOwned>(&self, cx: &mut Cx<'_, W>, name: &str) -> T {
        let made_up = || self.run.replay().plan.borrow().stand_in.map(|it| it.make());
        let value = only_value().or_else(|| {
            made_up()?.or_else(|| {
                self.fail(name, self.why_result_is_needed(name));
            })
        });
        let value = value.unwrap_or_else(|| self.miss_result(cx, name));
        self.skip_as(name, Part::Finished(Ok(unit())));
        value
    }

    /// Skips one that has nothing inside it, and records it so.
    pub fn skip_as(&self, name: &str, part: Part) {
        self.add(name, part);
        self.report_skipped(name);
        self.past.inspect(|past| past.note_new_part(self.past_arm, past.progress(self.past_arm)));
    }

    pub fn report_skipped(&self, name: &str) {
        self.spend_skip(name);
        if self.run.stage() == Stage::Replaying {
            self.run.replay().findings.borrow_mut().report.skipped.push(self.path_to(name));
        }
    }

    /// For one whose result is needed.
    #[cold]
    #[track_caller]
    pub fn miss_result<W>(&self, cx: &mut Cx<'_, W>, name: &str) -> ! {
        let cause = self.why_result_is_needed(name);
        if self.mode() == Mode::Seeking {
            let missing = &mut self.run.replay().findings.borrow_mut().missing_results;
            missing.entry(self.goal()).or_insert_with(|| self.complaint(name, &cause));
        }
        if self.may_skip_section {
            resume_unwind(Box::new(NoRecord));
        }
        if self.mode() == Mode::Seeking {
            self.miss_bookmark(cx);
        }
        self.fail(name, cause)
    }

    fn why_result_is_needed(&self, name: &str) -> String {
        format!(
            "the save has no record of it, and the script needs its result; if it had another \
             name, write `s.renamed(old, \"{}\")` before it; if it is new, put it and the code \
             that uses its result in a `section` that returns `()`",
            Excerpt(name)
        )
    }
}
