//! Waits for time and frames. Each begins afresh, or goes on with what a save had left of it.

use std::fmt::Debug;

use super::Script;
use crate::flow::tween::tween_span;
use crate::save::journal::{Pause, PauseKind, Suspension};
use crate::save::replay::{OpenPause, wait_for_turn};
use crate::scheduler::place::{Queued, suspend_as};
use crate::scheduler::{Cx, Reason};
use crate::time::{Clock, Deadline, NEVER, Ramp, Seconds, Span, slack, wait_length};
use crate::wait::Timed;

/// Pauses: waits for time and frames, which need no name.
impl<W: 'static> Script<'_, '_, W> {
    /// See [`Cx::next_frame`].
    #[inline(always)]
    #[track_caller]
    pub fn next_frame(&mut self) {
        self.wait_frames(1);
    }

    /// See [`Cx::wait_frames`].
    #[inline(always)]
    #[track_caller]
    pub fn wait_frames(&mut self, count: impl TryInto<u64> + Copy + Debug) {
        self.pause(Timed::frames(count));
    }

    /// See [`Cx::wait_seconds`].
    #[inline]
    #[track_caller]
    pub fn wait_seconds(&mut self, length: impl Seconds) {
        self.pause(Timed::Game(wait_length(length)));
    }

    /// See [`Cx::wait_realtime`]. No time passes between a save and its load.
    #[track_caller]
    pub fn wait_realtime(&mut self, length: impl Seconds) {
        self.pause(Timed::Real(wait_length(length)));
    }

    /// See [`Cx::tween`].
    #[track_caller]
    pub fn tween(&mut self, length: impl Seconds, apply: impl Fn(&mut W, f32)) {
        let length = wait_length(length);
        let pause = Pause { kind: PauseKind::Tween, length };
        let Some(OpenPause { position, saved }) = self.cursor.begin_pause(self.cx, pause) else {
            return;
        };
        let (ramp, span) = match saved {
            Some(saved) => self.go_on_tweening(position, length, saved),
            None => {
                let span = tween_span(self.cx.fiber(), length);
                self.cursor.suspend_in(self.cx, position, due(span));
                (Ramp::new(span), span)
            }
        };
        self.cx.current.begin(Reason::Tween);
        self.cx.follow_ramp(ramp, span, apply);
        self.cursor.finish_pause(position);
    }
}

impl<W> Script<'_, '_, W> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn pause(&mut self, timed: Timed) {
        let pause = match timed {
            Timed::Frames(0) => return self.cx.wait_timed(timed),
            Timed::Frames(length) => Pause { kind: PauseKind::Frames, length },
            Timed::Game(length) => Pause { kind: PauseKind::Seconds, length },
            Timed::Real(length) => Pause { kind: PauseKind::RealSeconds, length },
        };
        if self.cursor.counts(pause) || self.pause_or_start_counting(timed, pause) {
            self.cx.wait_timed(timed);
            self.cursor.count_pause();
        }
    }

    /// Does the whole pause, unless it is one to be counted: then it says so.
    #[inline(never)]
    #[track_caller]
    fn pause_or_start_counting(&mut self, timed: Timed, pause: Pause) -> bool {
        let Some(OpenPause { position, saved }) = self.cursor.begin_pause(self.cx, pause) else {
            return false;
        };
        match saved {
            Some(saved) => self.go_on_sleeping(position, timed, saved),
            // An alarm does not say how late its wait ended.
            None if !self.cx.fiber().carries_time() && self.cursor.start_counting(self.cx) => {
                return true;
            }
            None => {
                self.cursor.suspend_in(self.cx, position, due(timed.span(self.cx.fiber())));
                self.cx.wait_timed(timed);
            }
        }
        self.cursor.finish_pause(position);
        false
    }

    #[cold]
    #[track_caller]
    fn go_on_sleeping(&mut self, position: usize, timed: Timed, saved: Suspension) {
        let Self { cx, cursor } = self;
        cursor.run.pass_gate(cx, Some(saved.turn));
        let (clock, length) = timed.resolve(saved.turn.home);
        let (span, end) = remainder(cx, clock, length, cursor.run.time_left(cx, clock, saved));
        cursor.suspend_in(cx, position, due(span));
        if saved.turn.queued != Queued::No {
            suspend_as(&mut cx.current, saved.turn.queued, Reason::Frame);
            if clock.counts() && length == 1 {
                return;
            }
        }
        // A patch may have made it too short to have any left. It still ends in a tick.
        if !cx.fiber().has_reached(end) {
            cx.current.begin(timed.reason());
            cx.current.sleep_until(end);
        }
        cursor.run.go_live(cx);
        cx.fiber().end_span(span);
    }

    /// Returns when the tween is next to be applied.
    #[cold]
    #[track_caller]
    fn go_on_tweening(&mut self, position: usize, length: u64, saved: Suspension) -> (Ramp, Span) {
        let Self { cx, cursor } = self;
        cursor.run.pass_gate(cx, Some(saved.turn));
        let (clock, length) = Timed::Game(length).resolve(saved.turn.home);
        let (span, end) = remainder(cx, clock, length, cursor.run.time_left(cx, clock, saved));
        cursor.suspend_in(cx, position, due(span));
        // In a skip that nobody sees, a tween sleeps until its end, or until the skip's.
        let mut is_asleep = saved.turn.queued == Queued::No && !cx.fiber().has_reached(end);
        if !is_asleep {
            wait_for_turn(cx, saved.turn, Reason::Tween);
        }
        while is_asleep || (cx.fiber().moment().may_jump && !cx.fiber().has_reached(end)) {
            cx.current.begin(Reason::Tween);
            cx.current.sleep_until(end);
            is_asleep = false;
        }
        let start = span.start.wrapping_add(span.length).wrapping_sub(length);
        (Ramp::ending(end, start, length), span)
    }
}

/// When the whole of a span is up.
#[inline]
fn due(span: Span) -> Option<Deadline> {
    Some(Deadline { clock: span.clock, at: span.start.saturating_add(span.length) })
}

/// What is left of a saved pause of this `length`, and when that ends.
fn remainder<W>(cx: &Cx<'_, W>, clock: Clock, length: u64, left: i64) -> (Span, Deadline) {
    let early = if clock.counts() { 0 } else { slack(length) };
    // A pause that is carried into may begin as early as the last one ended.
    let longest = if clock.counts() { length } else { length.saturating_add(slack(NEVER)) };
    let start = cx.fiber().now(clock).saturating_add_signed(left.min(0));
    let left = if length == NEVER { NEVER } else { left.max(0).cast_unsigned().min(longest) };
    let at = start.checked_add(left).filter(|&at| at != NEVER);
    let end = Deadline { clock, at: at.map_or(NEVER, |at| at.saturating_sub(early)) };
    (Span { clock, start, length: left }, end)
}
