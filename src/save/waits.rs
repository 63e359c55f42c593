//! A script's waits: each begins afresh, or goes on with what a save had left of it.

use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cursor::{Cursor, OpenWait};
use super::journal::Progress;
use super::record::{Suspension, WaitKind};
use super::roster::ScriptId;
use super::turn::wait_for_turn;
use super::value::encode;
use crate::emitter::Emitter;
use crate::flow::tween::tween_span;
use crate::scheduler::place::{Listing, Place, suspend_as};
use crate::scheduler::{Cx, Reason};
use crate::time::{Clock, Deadline, NEVER, Nanos, Ramp, Span, slack};
use crate::wait::{Timed, end_of};

/// When the whole of a span is up.
#[inline]
fn due(span: Span) -> Option<Deadline> {
    Some(Deadline { clock: span.clock, at: span.start.saturating_add(span.length) })
}

/// What is left of a saved wait of this `length`, and when that ends.
fn remainder<W>(
    cursor: &Cursor<'_>,
    cx: &Cx<'_, W>,
    (clock, length): (Clock, u64),
    left: i64,
) -> (Span, Deadline) {
    // A wait that is carried into may begin as early as the last one ended.
    let (early, longest) = match clock.counts() {
        true => (0, length),
        false => (slack(length), length.saturating_add(slack(NEVER))),
    };
    let start = cursor.turns.resumed_from(cx, clock).saturating_add_signed(left.min(0));
    let left = if length == NEVER { NEVER } else { left.max(0).cast_unsigned().min(longest) };
    let span = Span { clock, start, length: left };
    let at = span.start.checked_add(left).filter(|&at| at != NEVER);
    (span, Deadline { clock, at: at.map_or(NEVER, |at| at.saturating_sub(early)) })
}

#[inline(always)]
#[track_caller]
pub(super) fn timed<W>(cursor: &mut Cursor<'_>, cx: &mut Cx<'_, W>, timed: Timed) {
    let (kind, length) = match timed {
        Timed::Frames(0) => return cx.wait_timed(timed),
        Timed::Frames(count) => (WaitKind::Frames, count),
        Timed::Game(nanos) => (WaitKind::Seconds, nanos),
        Timed::Real(nanos) => (WaitKind::RealSeconds, nanos),
    };
    if cursor.counts(kind, length) || begin_timed(cursor, cx, timed, (kind, length)) {
        cx.wait_timed(timed);
        cursor.count_wait();
    }
}

/// Does the whole wait, unless it is one to be counted: then it says so.
#[inline(never)]
#[track_caller]
fn begin_timed<W>(
    cursor: &mut Cursor<'_>,
    cx: &mut Cx<'_, W>,
    timed: Timed,
    (kind, length): (WaitKind, u64),
) -> bool {
    let Some(OpenWait { position, saved }) = cursor.begin_wait(cx, kind, length) else {
        return false;
    };
    match saved {
        Some(saved) => go_on_sleeping(cursor, cx, position, timed, saved),
        // An alarm does not say how late its wait ended.
        None if !cx.fiber().carries_time() && cursor.start_counting(cx, position) => return true,
        None => {
            cursor.suspend_in(cx, position, due(timed.span(cx.fiber())));
            cx.wait_timed(timed);
        }
    }
    cursor.finish_wait(position);
    false
}

#[cold]
#[track_caller]
fn go_on_sleeping<W>(
    cursor: &Cursor<'_>,
    cx: &mut Cx<'_, W>,
    position: usize,
    timed: Timed,
    Suspension { place, left }: Suspension,
) {
    let is_loading = cursor.turns.pass_gate(cx, Some(place));
    let (clock, length) = timed.resolve(place.home);
    let (span, end) = remainder(cursor, cx, (clock, length), left);
    let is_one_frame = clock.counts() && length == 1;
    cursor.suspend_in(cx, position, due(span));
    if is_loading && place.listing != Listing::Parked {
        suspend_as(&mut cx.current, place.listing, Reason::Frame);
        if is_one_frame {
            return;
        }
    }
    if !cx.fiber().has_reached(end) {
        cx.current.begin(timed.reason());
        cx.current.sleep_until(end);
    }
    cx.fiber().end_span(span);
}

#[track_caller]
pub(super) fn tween<W>(
    cursor: &mut Cursor<'_>,
    cx: &mut Cx<'_, W>,
    length: Nanos,
    step: impl FnMut(&mut W, f32),
) {
    let Some(OpenWait { position, saved }) = cursor.begin_wait(cx, WaitKind::Tween, length) else {
        return;
    };
    let (ramp, span) = match saved {
        None => {
            let span = tween_span(cx.fiber(), length);
            cursor.suspend_in(cx, position, due(span));
            (Ramp::new(span), span)
        }
        Some(Suspension { place, left }) => {
            let is_loading = cursor.turns.pass_gate(cx, Some(place));
            let (clock, length) = Timed::Game(length).resolve(place.home);
            let (span, end) = remainder(cursor, cx, (clock, length), left);
            cursor.suspend_in(cx, position, due(span));
            if is_loading {
                wait_for_turn(cx, place, Reason::Tween);
            }
            (
                Ramp::ending(
                    end,
                    span.start.wrapping_add(span.length).wrapping_sub(length),
                    length,
                ),
                span,
            )
        }
    };
    cx.current.begin(Reason::Tween);
    cx.follow_ramp(ramp, span, step);
    cursor.finish_wait(position);
}

/// Notes that the fiber is in the record at `position`. After a load, waits for its turn.
#[track_caller]
pub(super) fn enter_poll<W>(
    cursor: &Cursor<'_>,
    cx: &mut Cx<'_, W>,
    OpenWait { position, saved }: OpenWait,
    reason: Reason,
) {
    let place = saved.map(|it| it.place).filter(|&it| cursor.turns.pass_gate(cx, Some(it)));
    cursor.suspend_in(cx, position, None);
    if let Some(place) = place {
        wait_for_turn(cx, place, reason);
    }
}

/// The same for a wait that something wakes. It has a turn to wait for only if it was woken.
#[track_caller]
pub(super) fn enter_sleep<W>(
    cursor: &Cursor<'_>,
    cx: &mut Cx<'_, W>,
    wait: OpenWait,
    is_over: bool,
) {
    match wait.saved.map(|it| it.place) {
        Some(place) if place.listing == Listing::Parked && !is_over => {
            cursor.turns.pass_gate(cx, Some(place));
            cursor.suspend_in(cx, wait.position, None);
        }
        _ => enter_poll(cursor, cx, wait, Reason::Phase),
    }
}

#[track_caller]
pub(super) fn until<W>(cursor: &mut Cursor<'_>, cx: &mut Cx<'_, W>, holds: impl FnMut(&W) -> bool) {
    if let Some(wait @ OpenWait { position, .. }) = cursor.begin_wait(cx, WaitKind::Condition, 0) {
        enter_poll(cursor, cx, wait, Reason::Condition);
        cx.wait_until(holds);
        cursor.finish_wait(position);
    }
}

#[track_caller]
pub(super) fn for_script<W>(cursor: &mut Cursor<'_>, cx: &mut Cx<'_, W>, id: ScriptId) {
    if let Some(wait @ OpenWait { position, .. }) = cursor.begin_wait(cx, WaitKind::Script, id.0) {
        enter_sleep(cursor, cx, wait, false);
        if let Some(script) = cursor.turns.roster.find(id) {
            cx.wait_for(end_of(script));
        }
        cursor.finish_wait(position);
    }
}

/// Gives the payload. `position` is that of a part which has not finished.
#[track_caller]
pub(super) fn for_event<W, T: Serialize + DeserializeOwned + 'static>(
    cursor: &Cursor<'_>,
    cx: &mut Cx<'_, W>,
    position: usize,
    name: &str,
    emitter: impl FnOnce(&W) -> &Emitter<T>,
) -> T {
    let saved = cursor.take_suspension(position);
    let unheard = cursor.with_progress(position, |progress| match progress {
        Progress::Listening(unheard) => Some(unheard.clone()),
        _ => None,
    });
    let saved = saved.filter(|_| unheard.is_some());
    if saved.is_none() {
        cursor.go_live(cx);
    }
    // Before the gate, so that a failure here refuses the load.
    let unheard = unheard.map_or(Vec::new(), |unheard| unheard());
    let payloads: Vec<T> = unheard.iter().map(|payload| cursor.decode(name, payload)).collect();
    let emitter = emitter(cx.peek()).clone();

    let place = saved.map(|it| it.place).filter(|&it| cursor.turns.pass_gate(cx, Some(it)));
    let is_listed = |place: &Place| place.listing != Listing::Parked || !payloads.is_empty();
    let listed_place = place.filter(is_listed);
    let waiter = emitter.waiter_with(cx.fiber(), payloads);
    let (source, cursors) = (emitter.clone(), cx.fiber().cursors());
    let unheard = Rc::new(move || source.map_unheard(&cursors, encode));
    cursor.with_progress(position, |progress| *progress = Progress::Listening(unheard));
    let _stop_listening = StopListening { cursor, position };
    cursor.suspend_in(cx, position, None);
    if let Some(place) = listed_place {
        wait_for_turn(cx, place, Reason::Phase);
    }
    cx.wait_for(waiter)
}

/// Keeps a wait that is cut short from holding its emitter.
struct StopListening<'a> {
    cursor: &'a Cursor<'a>,
    position: usize,
}

impl Drop for StopListening<'_> {
    fn drop(&mut self) {
        let take = |progress: &mut Progress| std::mem::replace(progress, Progress::Unfinished);
        drop(self.cursor.with_progress(self.position, take));
        self.cursor.journal.at(self.position).pending = None;
    }
}
