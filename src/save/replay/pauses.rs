//! The same for pauses, which have no names. Like pauses in a row share one record.

use std::cell::Cell;
use std::rc::Rc;

use super::Search;
use super::cursor::{Cursor, Mode};
use super::run::stop_here;
use crate::save::journal::{Part, Past, Pause, Pending, Suspension};
use crate::save::value::Bytes;
use crate::scheduler::Cx;

/// A row counts its pauses apart from the journal once it has had this many.
const LONG_ROW: u64 = 4;

/// The pauses that an arm has just had.
pub(super) struct Row {
    pause: Pause,
    position: usize,
    /// How many have begun.
    length: u64,
    /// See [`Pending::Row`].
    counter: Option<Rc<Cell<u64>>>,
}

/// A pause that is not over.
pub(in crate::save) struct OpenPause {
    pub position: usize,
    pub saved: Option<Suspension>,
}

/// What the past says of a pause.
enum PastPause {
    Over,
    Unfinished(Suspension),
    New,
}

impl Cursor<'_> {
    /// `None` if the pause was over before the save.
    #[inline]
    #[track_caller]
    pub fn begin_pause<W>(&mut self, cx: &mut Cx<'_, W>, pause: Pause) -> Option<OpenPause> {
        let position = self.join_row(pause);
        let past = self.past.filter(|_| self.mode() != Mode::Live);
        match past.map_or(PastPause::New, |past| self.look_for_pause(past, cx, pause)) {
            PastPause::Over => {
                self.finish_pause(position);
                None
            }
            PastPause::Unfinished(saved) => Some(OpenPause { position, saved: Some(saved) }),
            PastPause::New => {
                self.go_live(cx);
                Some(OpenPause { position, saved: None })
            }
        }
    }

    #[track_caller]
    fn look_for_pause<W>(&self, past: &Past, cx: &mut Cx<'_, W>, pause: Pause) -> PastPause {
        self.limit_survey(cx);
        if self.mode() == Mode::Seeking {
            let may_miss_parts = !self.is_wrapped && self.search() == Search::Loose;
            if let Some(saved) = past.seek_pause(self.past_arm, pause, may_miss_parts) {
                past.must_match.update(|must_match| must_match || self.is_wrapped);
                return PastPause::Unfinished(saved);
            }
        }
        if self.is_behind() {
            self.spend_skip("a pause");
            return PastPause::Over;
        }
        match past.next_pause(self.past_arm, pause) {
            Some(None) => PastPause::Over,
            _ if self.mode() == Mode::Lost => stop_here(cx),
            Some(Some(saved)) => PastPause::Unfinished(saved),
            None => PastPause::New,
        }
    }

    /// Gives the position of the row's record.
    #[inline(always)]
    fn join_row(&mut self, pause: Pause) -> usize {
        match &mut self.row {
            Some(row) if row.pause == pause && row.counter.is_none() => {
                row.length += 1;
                row.position
            }
            _ => {
                self.end_row();
                let part = Part::Pauses { pause, finished: 0 };
                let position = self.journal.add(self.arm, Bytes::from_slice(&[]), part);
                self.row.insert(Row { pause, position, length: 1, counter: None }).position
            }
        }
    }

    #[inline]
    pub fn finish_pause(&self, position: usize) {
        self.finish_pauses(position, 1);
    }

    #[inline]
    fn finish_pauses(&self, position: usize, count: u64) {
        let record = &mut *self.journal.at(position);
        record.pending = None;
        if let Part::Pauses { finished, .. } = &mut record.part {
            *finished += count;
        }
    }

    /// For when anything but a like pause comes next.
    #[inline(always)]
    pub fn end_row(&mut self) {
        if self.row.is_some()
            && let Some(Row { position, counter: Some(counter), .. }) = self.row.take()
        {
            self.finish_pauses(position, counter.get());
        }
    }
}

/// Long rows.
impl Cursor<'_> {
    /// Whether this pause needs only to be counted.
    #[inline(always)]
    pub fn counts(&self, pause: Pause) -> bool {
        self.row.as_ref().is_some_and(|row| row.counter.is_some() && row.pause == pause)
    }

    /// For a pause that has begun. Says whether its row is long enough.
    #[inline(always)]
    pub fn start_counting<W>(&mut self, cx: &Cx<'_, W>) -> bool {
        let Some(row) = self.row.as_mut().filter(|row| row.length > LONG_ROW) else { return false };
        // A checkpoint needs to know when each pause ends.
        let may_count = !cx.fiber().kernel().is_rewindable();
        if may_count {
            let finished = row.counter.insert(Rc::default()).clone();
            let pending = Pending::Row { start: cx.fiber().wait_start(), finished };
            self.journal.at(row.position).pending = Some(pending);
        }
        may_count
    }

    #[inline(always)]
    pub fn count_pause(&self) {
        if let Some(Row { counter: Some(counter), .. }) = &self.row {
            counter.update(|count| count + 1);
        }
    }
}
