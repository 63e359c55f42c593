//! Where one arm of a script is, in its journal and in its past.

use std::fmt::Display;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;

use super::pauses::Row;
use super::run::{Failed, Run, stop_here};
use super::{Goal, Search, Stage};
use crate::error::{catch, discard};
use crate::label::{Excerpt, Name};
use crate::save::journal::{Arm, Journal, NO_ARM, Past, Pending};
use crate::scheduler::Cx;
use crate::time::Deadline;

/// What an arm does about a part. In every mode, one that has finished only gives its result.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Mode {
    /// It runs the part.
    Live,
    /// It has yet to reach its bookmark, so it skips the part.
    Seeking,
    /// It has no bookmark, so it goes live at the first part that has not finished.
    Resuming,
    /// It had returned, so it skips the part.
    Over,
    /// It had lost its race, so it stops there. It is replayed only to take its own records.
    Lost,
    /// It is in a survey, so it skips the part, even beyond its bookmark.
    Surveying,
}

/// See [`Cursor::ask_world`].
pub(in crate::save) struct Gone {
    _token: Arc<()>,
}

pub(in crate::save) struct Cursor<'a> {
    pub run: &'a Run,
    pub journal: &'a Journal,
    pub arm: Arm,
    /// The script's name, and those of the sections that it is in.
    pub path: &'a Name,
    /// How many sections it is in.
    pub depth: u32,
    /// How many skippable regions the arm has open in this section.
    pub regions: usize,
    /// The same for pauses of groups.
    pub group_pauses: usize,

    pub past: Option<&'a Rc<Past>>,
    /// Its number in that.
    pub past_arm: Arm,
    /// Holds only until replay is over, if it is `Seeking` or `Resuming`.
    pub(super) mode: Mode,
    /// Whether a patch has added the section, so that its past is that of the one around it.
    pub is_in_new_section: bool,
    /// The same for a section or a fork.
    pub is_wrapped: bool,
    /// Whether a new section with no result is around it, so that all of that can be skipped.
    pub may_skip_section: bool,

    pub(super) row: Option<Row>,
}

/// Making one.
impl<'a> Cursor<'a> {
    /// For a section that has no past.
    pub fn new(run: &'a Run, journal: &'a Journal, path: &'a Name, depth: u32) -> Self {
        Self {
            run,
            journal,
            arm: 0,
            path,
            depth,
            regions: 0,
            group_pauses: 0,
            past: None,
            past_arm: NO_ARM,
            mode: Mode::Live,
            is_in_new_section: false,
            is_wrapped: false,
            may_skip_section: false,
            row: None,
        }
    }

    /// One that goes on from here, looking for the same bookmark.
    pub fn inner(&self) -> Self {
        let is_reached = self.past.is_some_and(|past| past.is_reached(self.past_arm));
        Self {
            mode: self.mode(),
            may_skip_section: self.may_skip_section && self.is_behind() && !is_reached,
            row: None,
            ..*self
        }
    }

    /// The same, as another arm of the past.
    pub fn as_arm(&self, past_arm: Arm, mode: Mode) -> Self {
        Self { past_arm, mode, regions: 0, group_pauses: 0, is_wrapped: false, ..self.inner() }
    }

    /// Has it look for the bookmark of an arm that the save was in.
    #[inline]
    pub fn seeking(mut self, past: &'a Rc<Past>, past_arm: Arm) -> Self {
        self.past = Some(past);
        self.past_arm = past_arm;
        self.mode = Mode::Seeking;
        if self.run.replay().plan.borrow().is_survey {
            self.mode = Mode::Surveying;
        } else if past.bookmark(past_arm).is_none() || self.search() == Search::GivenUp {
            self.mode = Mode::Resuming;
            past.must_match.set(true);
        }
        self
    }
}

/// Modes.
impl Cursor<'_> {
    #[inline]
    pub fn mode(&self) -> Mode {
        match self.mode {
            Mode::Seeking | Mode::Resuming if self.run.stage() != Stage::Replaying => Mode::Live,
            mode => mode,
        }
    }

    /// Whether it is at a point that the player has passed, or acts as if it were.
    pub fn is_behind(&self) -> bool {
        matches!(self.mode(), Mode::Seeking | Mode::Over | Mode::Surveying)
    }

    #[inline]
    pub fn is_surveying(&self) -> bool {
        self.mode == Mode::Surveying
    }

    pub fn goal(&self) -> Goal {
        (self.past.map_or(0, |past| past.number), self.past_arm)
    }

    #[inline]
    pub(super) fn search(&self) -> Search {
        self.run.replay().plan.borrow().searches.get(&self.goal()).copied().unwrap_or_default()
    }

    /// Returns in a tick, where things may happen.
    #[inline]
    #[track_caller]
    pub fn go_live<W>(&self, cx: &mut Cx<'_, W>) {
        if self.mode == Mode::Lost {
            stop_here(cx);
        }
        self.run.go_live(cx);
    }

    /// For the end of an arm, a section or a lap that had not ended in the save. A patch must not
    /// let a load end it.
    #[inline]
    #[track_caller]
    pub fn come_to_end<W>(&self, cx: &mut Cx<'_, W>) {
        match self.mode() {
            Mode::Seeking => self.miss_bookmark(cx),
            Mode::Surveying => {}
            _ => self.go_live(cx),
        }
    }

    /// Gives this attempt up.
    #[cold]
    #[track_caller]
    pub fn miss_bookmark<W>(&self, cx: &mut Cx<'_, W>) -> ! {
        let is_pause = |past: &Rc<Past>| {
            past.bookmark(self.past_arm).is_some_and(|position| !past.at(position).is_named())
        };
        let may_loosen = self.search() == Search::Exact && self.past.is_some_and(is_pause);
        let next = if may_loosen { Search::Loose } else { Search::GivenUp };
        self.run.replay().findings.borrow_mut().missed.insert(self.goal(), next);
        stop_here(cx)
    }

    /// Counts a part or a pause that has been skipped.
    #[inline]
    pub(super) fn spend_skip(&self, part: &str) {
        let Some(left) = self.run.skips_left.get().checked_sub(1) else {
            self.fail(
                part,
                "replay goes round a loop here, and does not come to where the save was made; \
                 write `s.renamed(old, new)` or `s.removed(old)` for the part that it was in",
            )
        };
        self.run.skips_left.set(left);
    }
}

/// Records and messages.
impl Cursor<'_> {
    /// Notes that the fiber is about to suspend in the record at `position`.
    #[inline(always)]
    pub fn suspend_in<W>(&self, cx: &Cx<'_, W>, position: usize, due: Option<Deadline>) {
        let start = cx.fiber().wait_start();
        self.journal.at(position).pending = Some(Pending::Once { start, due });
    }

    pub fn path_to(&self, part: &str) -> String {
        [self.path, " / ", part].concat()
    }

    /// Asks the world for a part's emitter or group. In a replay, whatever had that may have left
    /// the world since. The load then reports the part, if the error is still held at the bookmark.
    #[inline]
    pub fn ask_world<T>(&self, part: &str, ask: impl FnOnce() -> T) -> Result<T, Gone> {
        if self.run.stage() != Stage::Replaying {
            return Ok(ask());
        }
        // The world may not have it yet.
        if self.run.replay().plan.borrow().is_survey {
            return Err(Gone { _token: Arc::default() });
        }
        catch(ask).map_err(|panic| {
            discard(panic);
            let token = Arc::default();
            let entry = (Arc::downgrade(&token), self.path_to(part));
            self.run.replay().findings.borrow_mut().gone.push(entry);
            Gone { _token: token }
        })
    }

    pub(super) fn complaint(&self, part: &str, cause: impl Display) -> String {
        format!("script `{}`, part `{}`: {cause}", Excerpt(self.path), Excerpt(part))
    }

    /// Ends the script, or refuses the load.
    #[cold]
    pub fn fail(&self, part: &str, cause: impl Display) -> ! {
        assert!(self.run.is_saved(), "part `{}`: {cause}", Excerpt(part));
        resume_unwind(Box::new(Failed(self.complaint(part, cause))))
    }
}
