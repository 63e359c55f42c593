//! A wait for time that others can read and change.

use std::fmt;
use std::sync::Arc;

use super::protocol::{Described, Wait, Waiting};
use crate::names::Origin;
use crate::scheduler::{Subject, Waker};
use crate::sync::Mutex;
use crate::time::{NEVER, Nanos, Seconds, Span, change_in_length, to_seconds, wait_length};

/// A countdown that one fiber waits for, and that anyone can read, extend or shorten. Clones are
/// one timer.
///
/// ```
/// # use sinew::{Cx, Timer};
/// # fn fireball(_: &mut Cx<Mage>) {}
/// struct Mage {
///     is_casting: bool,
///     cooldown: Timer,
/// }
///
/// fn ability(cx: &mut Cx<Mage>) {
///     loop {
///         cx.wait_until(|mage| mage.is_casting);
///         fireball(cx);
///         cx.wait_for(cx.peek().cooldown.run(4.0));
///     }
/// }
///
/// fn on_kill(mage: &Mage) {
///     mage.cooldown.shorten(1.0);
/// }
///
/// fn width_of_bar(mage: &Mage) -> f32 {
///     120.0 * mage.cooldown.progress()
/// }
/// ```
///
/// It runs on the clock of the fiber that waits, so it obeys that fiber's pauses, scales and
/// skips. That fiber brings it up to date, with a turn in each frame. When the wait ends, or is
/// cancelled, the timer is idle.
#[derive(Clone)]
pub struct Timer(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    origin: Origin,
}

#[derive(Default)]
struct State {
    /// How many waits have begun. The timer shows the last.
    runs: u64,
    /// Both are zero while it is idle.
    length: Nanos,
    elapsed: Nanos,
    /// `None` while it is idle.
    waker: Option<Waker>,
    /// The number and the last length of each wait that a later one has replaced, until it looks.
    replaced: Vec<(u64, Nanos)>,
}

impl State {
    fn take_replaced(&mut self, number: u64) -> Option<Nanos> {
        let position = self.replaced.iter().position(|&(run, _)| run == number)?;
        Some(self.replaced.swap_remove(position).1)
    }
}

impl Timer {
    /// An idle timer.
    #[track_caller]
    pub fn new() -> Self {
        Self(Arc::new(Shared { state: Mutex::default(), origin: Origin::here() }))
    }

    /// The wait of [`Cx::wait_seconds`](crate::Cx::wait_seconds), as a value that this timer shows.
    /// If the timer is showing another, that goes on unseen.
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[must_use = "the timer runs only while a fiber waits for this; pass it to `Cx::wait_for`"]
    #[track_caller]
    pub fn run<W, Length: Seconds>(
        &self,
        length: Length,
    ) -> impl Wait<W, Output = ()> + use<W, Length> {
        let mut run = Run { shared: self.0.clone(), length: wait_length(length), begun: None };
        Described::new("a timer", move |waiting| run.check(waiting))
    }

    /// The seconds that are left: zero if it is idle.
    pub fn remaining(&self) -> f32 {
        match &*self.0.state.lock() {
            State { length: NEVER, .. } => f32::INFINITY,
            state => to_seconds(state.length.saturating_sub(state.elapsed)) as f32,
        }
    }

    /// How much of its length has passed, from 0 to 1. It is 1 if it is idle.
    pub fn progress(&self) -> f32 {
        let State { length, elapsed, .. } = *self.0.state.lock();
        if elapsed < length { (elapsed as f64 / length as f64) as f32 } else { 1.0 }
    }

    /// Has the wait end later. An idle timer stays idle.
    ///
    /// # Panics
    ///
    /// If `by` is negative or NaN.
    #[track_caller]
    pub fn extend(&self, by: impl Seconds) {
        let by = change_in_length(by);
        self.change(|state| state.length.saturating_add(by));
    }

    /// Has the wait end sooner: at once, if no more than this is left.
    ///
    /// # Panics
    ///
    /// If `by` is negative or NaN.
    #[track_caller]
    pub fn shorten(&self, by: impl Seconds) {
        let by = change_in_length(by);
        self.change(|state| match state.length {
            NEVER if by != NEVER => NEVER,
            length => length.saturating_sub(by).max(state.elapsed.min(length)),
        });
    }

    fn change(&self, new_length: impl FnOnce(&State) -> Nanos) {
        let mut state = self.0.state.lock();
        let Some(waker) = state.waker.clone() else { return };
        state.length = new_length(&state);
        drop(state);
        waker.wake();
    }
}

/// One wait. Dropping it leaves the timer idle.
struct Run {
    shared: Arc<Shared>,
    /// As it was last seen.
    length: Nanos,
    /// Its number among the timer's runs, and where it started.
    begun: Option<(u64, Span)>,
}

impl Run {
    fn check<W>(&mut self, waiting: &mut Waiting<'_, W>) -> Option<()> {
        let fiber = waiting.fiber;
        let mut state = self.shared.state.lock();
        let is_first_look = self.begun.is_none();
        let (number, span) = *self.begun.get_or_insert_with(|| {
            let before = (state.runs, state.length);
            if state.waker.replace(fiber.waker()).is_some() {
                state.replaced.push(before);
            }
            state.runs += 1;
            state.length = self.length;
            fiber.note_subject(Subject::Thing(self.shared.origin.clone()));
            (state.runs, fiber.begin_span(fiber.home().time_clock(), self.length))
        });
        if state.runs == number {
            self.length = state.length;
            state.elapsed = fiber.now(span.clock).saturating_sub(span.start);
        } else if let Some(length) = state.take_replaced(number) {
            self.length = length;
        }
        // In a skip that nobody sees, it sleeps until its end.
        if !fiber.moment().may_jump || self.length == 0 {
            waiting.check_next_frame();
        }
        // No time at all still takes a frame, and leaves none over.
        if span.length == 0 && self.length == 0 {
            return (!is_first_look).then_some(());
        }
        let span = Span { length: self.length, ..span };
        waiting.reached(span.end()).then(|| fiber.end_span(span))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        let Some((number, _)) = self.begun else { return };
        if state.take_replaced(number).is_none() && number == state.runs {
            state.length = 0;
            state.elapsed = 0;
            state.waker = None;
        }
    }
}

impl Default for Timer {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timer").field("remaining", &self.remaining()).finish()
    }
}
