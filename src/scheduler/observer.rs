//! What watches a turn: the report of slow fibers, `tracing`, and an engine's plugin.

use std::cell::{Cell, OnceCell};
use std::time::Duration;

use super::ids::FiberKey;
use super::record::Record;
use crate::error::Error;
use crate::host::Instant;

/// It is called between turns, and calls what it is given once.
pub(super) type AroundTurns = dyn Fn(FiberKey, &mut dyn FnMut());

#[derive(Default)]
pub(super) struct Observer {
    slow_turn: Cell<Option<Duration>>,
    around_turns: OnceCell<Box<AroundTurns>>,
    is_in_a_turn: Cell<bool>,
}

impl Observer {
    #[cfg(feature = "bevy_0_20")]
    pub fn set_around_turns(&self, around: Box<AroundTurns>) {
        self.around_turns.get_or_init(|| around);
    }

    #[inline(always)]
    fn around_turns(&self) -> Option<&AroundTurns> {
        self.around_turns.get().filter(|_| cfg!(feature = "bevy_0_20")).map(Box::as_ref)
    }

    /// For the run loop alone, when no fiber is running.
    #[inline(always)]
    pub fn wrap(&self, fiber: FiberKey, mut turn: impl FnMut()) {
        let Some(around) = self.around_turns() else { return turn() };
        // The wrapper borrows the world, so memory safety rests on this.
        assert!(!self.is_in_a_turn.replace(true), "a turn is wrapped inside another");
        around(fiber, &mut turn);
        self.is_in_a_turn.set(false);
    }

    pub fn report_turns_over(&self, limit: Option<Duration>) {
        self.slow_turn.set(limit);
    }

    #[inline]
    pub fn is_timing(&self) -> bool {
        self.slow_turn.get().is_some()
    }

    /// Whether any turn is watched at all.
    pub fn is_on(&self) -> bool {
        #[cfg(feature = "tracing")]
        if tracing::level_filters::LevelFilter::current() >= tracing::Level::INFO {
            return true;
        }
        self.is_timing() || self.around_turns().is_some()
    }

    /// Gives the error to report, if `turn` is slow.
    pub fn time(&self, turn: impl FnOnce()) -> Option<Error> {
        let began = Instant::now();
        turn();
        let held = Instant::now() - began;
        let limit = self.slow_turn.get().filter(|&limit| held > limit)?;
        Some(Error::Limit(format!(
            "it held the frame for {held:.1?}, over the {limit:?} given to \
             `Scheduler::report_slow_fibers`; split the work with `Cx::spend`, or move it to \
             `Cx::background`"
        )))
    }
}

/// Runs `turn` in a span that names the fiber.
#[cfg(feature = "tracing")]
pub(super) fn in_span(fiber: &Record, turn: impl FnOnce()) {
    // A subscriber is user code, and its panic must not cost the fiber its turn.
    let span = crate::error::catch(|| {
        let label = fiber.label();
        let name = crate::label::Escaped(label.name.as_deref().unwrap_or("unnamed"));
        tracing::info_span!("fiber", name = %name, spawned_at = %label.site).entered()
    });
    turn();
    crate::error::discard(span);
}

#[cfg(not(feature = "tracing"))]
#[inline(always)]
pub(super) fn in_span(_: &Record, turn: impl FnOnce()) {
    turn();
}
