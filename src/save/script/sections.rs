//! Parts with a journal of their own: sections and loops.

use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ChangesNoLocal, Script};
use crate::error::catch;
use crate::label::Name;
use crate::save::format::MAX_DEPTH;
use crate::save::journal::{Journal, Part, Past, SavedPart};
use crate::save::replay::{CHANGED_KIND, Cursor, Lookup, Mode, Naming, NoRecord};
use crate::save::value::{Bytes, Encoded, only_value};

/// Sections and loops.
impl<W: 'static> Script<'_, '_, W> {
    /// Runs `body`, whose parts have names apart from those around it. Once it ends, only its
    /// result is kept, and a load does not call it again.
    #[track_caller]
    pub fn section<T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T + ChangesNoLocal,
    ) -> T {
        let name = name.as_ref();
        let past = match self.cursor.look_up(self.cx, name, Naming::Unique) {
            Lookup::Behind => return self.new_section(name, body),
            Lookup::Ahead | Lookup::Found(SavedPart::Unfinished(..), _) => None,
            Lookup::Found(SavedPart::Section { past, state: None }, _) => Some(past),
            Lookup::Found(part, _) => return self.cursor.recall(name, part),
        };
        self.enter(name, past, None, |s, _| {
            let value = body(s);
            s.cursor.come_to_end(s.cx);
            value
        })
    }

    /// Runs `lap` until it breaks, each time with the state that the last gave. Each lap is a
    /// [section](Self::section), and only the present one is kept, so the save does not grow.
    ///
    /// ```
    /// # use std::ops::ControlFlow::{Break, Continue};
    /// fn harvest(s: &mut sinew::save::Script<u32>) {
    ///     s.repeat("days", 1, |s, day: u32| {
    ///         s.wait_seconds(600.0);
    ///         s.act("reap", |grain| *grain += day);
    ///         if day < 30 { Continue(day + 1) } else { Break(()) }
    ///     })
    /// }
    /// ```
    #[track_caller]
    pub fn repeat<State: Serialize + DeserializeOwned, T: Serialize + DeserializeOwned>(
        &mut self,
        name: impl AsRef<str>,
        state: State,
        lap: impl Fn(&mut Script<'_, '_, W>, State) -> ControlFlow<T, State>,
    ) -> T {
        let name = name.as_ref();
        let lookup = self.cursor.look_up(self.cx, name, Naming::Unique);
        self.repeat_after(lookup, name, state, lap)
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn repeat_after<
        State: Serialize + DeserializeOwned,
        T: Serialize + DeserializeOwned,
    >(
        &mut self,
        lookup: Lookup,
        name: &str,
        first: State,
        lap: impl Fn(&mut Script<'_, '_, W>, State) -> ControlFlow<T, State>,
    ) -> T {
        let (past, saved_state): (_, Option<Bytes>) = match lookup {
            Lookup::Behind if self.cursor.is_surveying() => {
                self.survey_lap(name, first, &lap);
                return self.cursor.skip(self.cx, name);
            }
            Lookup::Behind => return self.cursor.skip(self.cx, name),
            Lookup::Ahead | Lookup::Found(SavedPart::Unfinished(..), _) => (None, None),
            Lookup::Found(SavedPart::Section { past, state }, _) if state.is_some() => {
                (Some(past), state)
            }
            Lookup::Found(SavedPart::Section { .. }, _) => self.cursor.fail(name, CHANGED_KIND),
            Lookup::Found(part, _) => return self.cursor.recall(name, part),
        };
        let outer = self.cursor.inner();
        let mut state = saved_state.as_ref().map_or(first, |saved| outer.decode(name, saved));
        let encoded = saved_state.map_or_else(|| outer.encode(name, &state), Ok);
        state = outer.as_replayed(name, state, &encoded);
        self.enter(name, past, Some(encoded), |s, position| {
            loop {
                let flow = lap(s, state);
                s.cursor.come_to_end(s.cx);
                state = match flow {
                    ControlFlow::Break(value) => return value,
                    _ if s.cursor.is_surveying() => return s.cursor.skip(s.cx, name),
                    ControlFlow::Continue(state) => state,
                };
                let Cursor { run, journal, path, depth, .. } = s.cursor;
                s.cursor = Cursor::new(run, journal, path, depth);
                journal.clear();
                let encoded = outer.encode(name, &state);
                state = outer.as_replayed(name, state, &encoded);
                if let Part::Section { state, .. } = &mut outer.journal.at(position).part {
                    *state = Some(encoded);
                }
            }
        })
    }

    /// Looks into a loop that has not begun.
    #[cold]
    #[inline(never)]
    fn survey_lap<State, T>(
        &mut self,
        name: &str,
        first: State,
        lap: &impl Fn(&mut Script<'_, '_, W>, State) -> ControlFlow<T, State>,
    ) {
        self.new_section(name, |s| drop(lap(s, first)));
    }

    /// Runs a section that the save was in, or one that is ahead. `body` is given the position of
    /// its record.
    ///
    /// It is inlined, as its callers are, since an unwind pays for each frame that has a destructor.
    #[inline(always)]
    #[track_caller]
    fn enter<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        past: Option<Rc<Past>>,
        state: Option<Encoded>,
        body: impl FnOnce(&mut Script<'_, '_, W>, usize) -> T,
    ) -> T {
        if past.is_none() {
            self.cursor.go_live(self.cx);
        }
        let (journal, path, position) = self.add_section(name, past.clone(), state);
        let mut cursor = Cursor::new(self.cursor.run, &journal, &path, self.cursor.depth + 1);
        if let Some(past) = &past {
            cursor = cursor.seeking(past, 0);
        }
        let mut inner = Script { cx: self.cx, cursor };
        inner.name_fiber(None);
        let value = body(&mut inner, position);
        drop(inner);
        self.leave(&journal, position, name, value)
    }

    fn leave<T: Serialize + DeserializeOwned>(
        &self,
        inner: &Journal,
        position: usize,
        name: &str,
        value: T,
    ) -> T {
        self.name_fiber(None);
        if inner.read().has_catch_up {
            self.cursor.journal.note_catch_up(position);
        }
        self.cursor.finish(position, name, value)
    }

    /// Runs a section that a patch has put behind the bookmark, or around it. Its parts may have
    /// records in the section around it.
    #[cold]
    #[track_caller]
    fn new_section<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let past = self.cursor.past.expect("it is behind a bookmark");
        let arm = self.cursor.past_arm;
        let progress = past.progress(arm);
        let finds = past.finds();
        let findings = &self.cursor.run.replay().findings;
        let owed = findings.borrow().report.caught_up.len();
        let skipped = findings.borrow().report.skipped.len();

        let (journal, path, position) = self.add_section(name, Some(past.clone()), None);
        let mut cursor = self.cursor.inner();
        cursor.journal = &journal;
        cursor.arm = 0;
        cursor.path = &path;
        cursor.depth += 1;
        cursor.is_in_new_section = true;
        cursor.is_wrapped = true;
        cursor.may_skip_section |= only_value::<T>().is_some();
        let mut inner = Script { cx: self.cx, cursor };
        inner.name_fiber(None);
        let result = catch(|| body(&mut inner));
        drop(inner);
        let value = result.unwrap_or_else(|payload| {
            only_value()
                .filter(|_| payload.is::<NoRecord>())
                .unwrap_or_else(|| resume_unwind(payload))
        });

        let value = self.leave(&journal, position, name, value);
        if self.cursor.is_behind() {
            if past.finds() == finds {
                past.note_new_part(arm, progress);
                findings.borrow_mut().report.skipped.truncate(skipped);
            }
            self.cursor.report_skipped(name);
            if findings.borrow().report.caught_up.len() > owed {
                self.cursor.journal.set(position, Part::Owed(self.cursor.encode(name, &value)));
            }
        }
        value
    }

    /// Gives its journal, its path and the position of its record.
    fn add_section(
        &self,
        name: &str,
        past: Option<Rc<Past>>,
        state: Option<Encoded>,
    ) -> (Rc<Journal>, Name, usize) {
        let cursor = &self.cursor;
        debug_assert!(cursor.mode() != Mode::Lost, "an arm that has lost stops before a section");
        if cursor.depth == MAX_DEPTH {
            cursor.fail(name, format_args!("sections nest over {MAX_DEPTH} deep; use `repeat`"));
        }
        let journal =
            if cursor.run.is_saved() { Journal::with_past(past) } else { Journal::forgetful() };
        let journal = Rc::new(journal);
        let position = cursor.add(name, Part::Section { inner: journal.clone(), state });
        (journal, cursor.path_to(name).into(), position)
    }
}
