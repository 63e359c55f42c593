//! A script's `race` and `all`.
//!
//! One that was under way at the save gets its arms again. One that was over is replayed on
//! the caller's own stack, so its result need not be recorded.

use std::panic::resume_unwind;

use super::cursor::{Cursor, OpenWait};
use super::journal::{Part, Record};
use super::record::{ForkKind, Key, Strand, Suspension};
use super::turn::EndOfLoser;
use super::waits::enter_sleep;
use crate::error::catch;
use crate::scheduler::Cx;
use crate::wait::items::Either;

pub(super) struct Fork<'a> {
    cursor: Cursor<'a>,
    position: usize,
    left: Strand,
    finished: [bool; 2],
    saved: Option<Suspension>,
}

pub(super) trait Arm<W, T>: FnOnce(&mut Cx<'_, W>, Cursor<'_>) -> T {}

impl<W, T, F: FnOnce(&mut Cx<'_, W>, Cursor<'_>) -> T> Arm<W, T> for F {}

impl<'a> Fork<'a> {
    #[track_caller]
    pub fn begin<W>(cursor: &mut Cursor<'a>, cx: &mut Cx<'_, W>, kind: ForkKind) -> Self {
        let cursor = cursor.branch(cx);
        let (journal, strand) = (cursor.journal, cursor.strand);
        let position = journal.claim(Key::Fork(strand, kind), strand).unwrap_or_else(|| {
            cursor.go_live(cx);
            let fork = Part::Fork { kind, left: journal.new_strands(), finished: [false; 2] };
            journal.add(Record::new(strand, fork))
        });
        let saved = cursor.take_suspension(position);
        let record = journal.at(position);
        let Part::Fork { left, finished, .. } = record.part else { unreachable!("it is a fork") };
        Self { cursor, position, left, finished, saved }
    }

    #[track_caller]
    pub fn race<W: 'static, A, B>(
        self,
        cx: &mut Cx<'_, W>,
        left: impl Arm<W, A>,
        right: impl Arm<W, B>,
    ) -> Either<A, B> {
        let winner = match self.finished {
            [true, _] => {
                self.replay_loser(cx, 1, right);
                Either::Left(left(cx, self.cursor_of(0)))
            }
            [_, true] => {
                self.replay_loser(cx, 0, left);
                Either::Right(right(cx, self.cursor_of(1)))
            }
            _ if self.cursor.is_loser => self.replay_losers(cx, left, right),
            _ => {
                self.open(cx);
                return self.close(cx.race(self.arm(0, left), self.arm(1, right)));
            }
        };
        self.rejoin(cx, winner)
    }

    #[track_caller]
    pub fn all<W: 'static, A, B>(
        self,
        cx: &mut Cx<'_, W>,
        left: impl Arm<W, A>,
        right: impl Arm<W, B>,
    ) -> (A, B) {
        if self.finished == [true; 2] {
            let values = (left(cx, self.cursor_of(0)), right(cx, self.cursor_of(1)));
            return self.rejoin(cx, values);
        }
        if self.cursor.is_loser {
            self.replay_losers(cx, left, right);
        }
        self.open(cx);
        self.close(cx.all(self.arm(0, left), self.arm(1, right)))
    }

    fn cursor_of(&self, side: usize) -> Cursor<'a> {
        let mut cursor = self.cursor;
        cursor.strand = self.left + side as Strand;
        cursor
    }

    fn open<W>(&self, cx: &mut Cx<'_, W>) {
        if let Some(saved) = self.saved {
            cx.fiber().settle_in(saved.place);
        }
        self.cursor.suspend_in(cx, self.position, None);
    }

    fn arm<W, T>(&self, side: usize, arm: impl Arm<W, T>) -> impl FnOnce(&mut Cx<'_, W>) -> T {
        move |cx| {
            let value = arm(cx, self.cursor_of(side));
            // A patch must not let a load decide a race.
            if !self.finished[side] {
                self.cursor.go_live(cx);
            }
            if let Part::Fork { finished, .. } = &mut self.cursor.journal.at(self.position).part {
                finished[side] = true;
            }
            value
        }
    }

    fn close<T>(&self, value: T) -> T {
        self.cursor.journal.at(self.position).pending = None;
        value
    }

    /// If the save came between the last arm's end and its caller's turn, waits for that.
    #[track_caller]
    fn rejoin<W, T>(&self, cx: &mut Cx<'_, W>, value: T) -> T {
        if self.saved.is_some() {
            enter_sleep(
                &self.cursor,
                cx,
                OpenWait { position: self.position, saved: self.saved },
                true,
            );
        }
        self.close(value)
    }

    /// For a fork that was cut short with the arm that it is in.
    fn replay_losers<W, A, B>(
        &self,
        cx: &mut Cx<'_, W>,
        left: impl Arm<W, A>,
        right: impl Arm<W, B>,
    ) -> ! {
        self.replay_loser(cx, 0, left);
        self.replay_loser(cx, 1, right);
        resume_unwind(Box::new(EndOfLoser))
    }

    /// Claims the parts that it finished, so that no later part is taken for one of them.
    fn replay_loser<W, T>(&self, cx: &mut Cx<'_, W>, side: usize, arm: impl Arm<W, T>) {
        let mut cursor = self.cursor_of(side);
        cursor.is_loser = true;
        if cursor.journal.may_have_names_in(cursor.strand)
            && let Err(payload) = catch(|| arm(cx, cursor))
            && !payload.is::<EndOfLoser>()
        {
            resume_unwind(payload);
        }
    }
}
