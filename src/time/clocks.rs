//! The scheduler's five clocks.

use std::cell::Cell;

use super::{NEVER, Nanos, Pace, slack};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Clock {
    /// Nanoseconds that obey the time scale.
    #[default]
    Game,
    /// Nanoseconds as the host gave them.
    Real,
    /// Nanoseconds of fixed steps.
    Fixed,
    /// Ticks.
    Frames,
    /// Fixed steps.
    Steps,
}

impl Clock {
    pub const ALL: [Self; 5] = [Self::Game, Self::Real, Self::Fixed, Self::Frames, Self::Steps];

    /// Whether it counts frames or steps, not nanoseconds.
    #[inline]
    pub fn counts(self) -> bool {
        matches!(self, Self::Frames | Self::Steps)
    }

    pub fn obeys_scale(self) -> bool {
        matches!(self, Self::Game | Self::Fixed)
    }
}

/// A reading that a wait is for.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub clock: Clock,
    pub at: u64,
}

impl Deadline {
    #[inline]
    pub fn after(clock: Clock, now: u64, length: u64) -> Self {
        let early = if clock.counts() { 0 } else { slack(length) };
        let at = now.checked_add(length).filter(|&at| at != NEVER);
        Self { clock, at: at.map_or(NEVER, |at| at - early) }
    }
}

pub(crate) struct Clocks {
    now: [Cell<u64>; 5],
    /// The last move of each clock, in seconds.
    delta: [Cell<f64>; 5],
    /// Game time before the time scale.
    unscaled: Cell<Nanos>,
    scale: Cell<Pace>,
    /// The game time that fixed steps have covered or dropped.
    stepped: Cell<Nanos>,
    pub max_delta: Cell<Nanos>,
    pub fixed_step: Cell<Nanos>,
    pub max_steps: Cell<u32>,
    pub dropped_steps: Cell<u64>,
}

impl Default for Clocks {
    fn default() -> Self {
        Self {
            now: Default::default(),
            delta: Default::default(),
            unscaled: Cell::new(0),
            scale: Cell::default(),
            stepped: Cell::new(0),
            max_delta: Cell::new(NEVER),
            fixed_step: Cell::new(20_000_000),
            max_steps: Cell::new(16),
            dropped_steps: Cell::new(0),
        }
    }
}

impl Clocks {
    #[inline]
    pub fn now(&self, clock: Clock) -> u64 {
        self.now[clock as usize].get()
    }

    #[inline]
    pub fn delta(&self, clock: Clock) -> f64 {
        self.delta[clock as usize].get()
    }

    pub fn set_scale(&self, scale: f64) {
        let mut pace = self.scale.get();
        pace.set_rate(self.unscaled.get(), scale);
        self.scale.set(pace);
    }

    pub fn begin_frame(&self, real: Nanos, game: Nanos) {
        self.unscaled.update(|time| time.saturating_add(game.min(self.max_delta.get())));
        let scaled = self.scale.get().local(self.unscaled.get());
        self.add(Clock::Game, scaled - self.now(Clock::Game));
        self.add(Clock::Real, real);
        self.add(Clock::Frames, 1);
    }

    pub fn begin_step(&self) {
        self.add(Clock::Fixed, self.fixed_step.get());
        self.add(Clock::Steps, 1);
    }

    /// How many fixed steps game time has earned since the last call. Those
    /// over the limit are dropped.
    pub fn take_steps(&self) -> u32 {
        let (game, step) = (self.now(Clock::Game), self.fixed_step.get());
        let reach = game.saturating_add(slack(game).min(step / 16));
        let earned = reach.saturating_sub(self.stepped.get()) / step;
        self.stepped.update(|stepped| stepped + earned * step);
        let taken = earned.min(self.max_steps.get().into());
        self.dropped_steps.update(|dropped| dropped + (earned - taken));
        taken as u32
    }

    /// Forgets the steps owed, for a host that counts its own.
    pub fn waive_steps(&self) {
        self.stepped.set(self.now(Clock::Game));
    }

    fn add(&self, clock: Clock, amount: u64) {
        self.now[clock as usize].update(|now| now.saturating_add(amount).min(NEVER - 1));
        self.delta[clock as usize].set(super::to_seconds(amount));
    }
}
