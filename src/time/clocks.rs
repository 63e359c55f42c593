//! The scheduler's five clocks.

use std::cell::Cell;

use super::{NEVER, Nanos, Pace, slack};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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

    /// For a timer wheel. Time goes in buckets of 8.4 ms, so a turn of a wheel is 17 s.
    pub fn wheel_shift(self) -> u32 {
        if self.counts() { 0 } else { 23 }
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

/// How long a frame was, as the host gave it.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameLength {
    pub real: Nanos,
    /// Before the cap and the time scale.
    pub game: Nanos,
}

/// Fixed steps count as stopped when none has come for this many steps of real time.
const STEPS_OVERDUE: u64 = 16;

#[derive(Clone)]
pub(crate) struct Clocks {
    now: [Cell<u64>; 5],
    /// The last move of each clock.
    moved: [Cell<u64>; 5],
    /// The last frame, and the one before it.
    frames: Cell<[FrameLength; 2]>,
    /// Game time before the time scale.
    unscaled: Cell<Nanos>,
    scale: Cell<Pace>,
    max_delta: Cell<Nanos>,
    fixed_step: Cell<Nanos>,
    max_steps: Cell<u32>,
    /// What fixed steps are counted on. It moves with game time, and a load can set it.
    step_time: Cell<Nanos>,
    /// How much of that the steps have covered or dropped.
    stepped: Cell<Nanos>,
    /// The steps that this frame has earned, and that have not begun.
    steps_left: Cell<u32>,
    dropped_steps: Cell<u64>,
    /// The real time of the last step.
    last_step: Cell<Nanos>,
}

impl Default for Clocks {
    fn default() -> Self {
        Self {
            now: Default::default(),
            moved: Default::default(),
            frames: Cell::default(),
            unscaled: Cell::new(0),
            scale: Cell::default(),
            max_delta: Cell::new(NEVER),
            fixed_step: Cell::new(20_000_000),
            max_steps: Cell::new(16),
            step_time: Cell::new(0),
            stepped: Cell::new(0),
            steps_left: Cell::new(0),
            dropped_steps: Cell::new(0),
            last_step: Cell::new(0),
        }
    }
}

/// Readings.
impl Clocks {
    #[inline]
    pub fn now(&self, clock: Clock) -> u64 {
        self.now[clock as usize].get()
    }

    /// The clock's last move, in seconds.
    #[inline]
    pub fn delta(&self, clock: Clock) -> f64 {
        super::to_seconds(self.moved[clock as usize].get())
    }

    /// The last frame, and the one before it.
    pub fn recent_frames(&self) -> [FrameLength; 2] {
        self.frames.get()
    }

    pub fn scale(&self) -> f64 {
        self.scale.get().rate()
    }

    pub fn steps_left(&self) -> u32 {
        self.steps_left.get()
    }

    pub fn dropped_steps(&self) -> u64 {
        self.dropped_steps.get()
    }

    /// How much of the next step game time has earned: from 0 to just under 1.
    pub fn step_fraction(&self) -> f32 {
        let earned = self.step_time.get().saturating_sub(self.stepped.get());
        ((earned as f64 / self.fixed_step.get() as f64) as f32).min(1.0_f32.next_down())
    }

    /// Whether real time goes by, and brings no fixed steps.
    pub fn have_steps_stopped(&self) -> bool {
        let moved = |clock: Clock| self.moved[clock as usize].get() > 0;
        let idle = self.now(Clock::Real) - self.last_step.get();
        (moved(Clock::Real) && !moved(Clock::Game) && idle > 0)
            || idle > self.fixed_step.get().saturating_mul(STEPS_OVERDUE)
    }

    /// How many frames of this length can pass, at least, before `clock` reaches `deadline`.
    pub fn frames_before(&self, clock: Clock, deadline: u64, length: FrameLength) -> u64 {
        let left = deadline.saturating_sub(self.now(clock)).saturating_sub(1);
        let game = (length.game.min(self.max_delta.get()) as f64 * self.scale()).ceil() as Nanos;
        let step = self.fixed_step.get();
        // Part of the first step may be earned already.
        let before_steps = |steps: u64| steps.saturating_sub(1).saturating_mul(step);
        let frames = match clock {
            Clock::Frames => Some(left),
            Clock::Real => left.checked_div(length.real),
            Clock::Game => left.checked_div(game),
            Clock::Steps => before_steps(left).checked_div(game),
            Clock::Fixed => before_steps(left / step).checked_div(game),
        };
        frames.unwrap_or(NEVER)
    }
}

/// What a save keeps: where in a fixed step the game is, and how long its frames are.
#[cfg(feature = "save")]
impl Clocks {
    pub fn step_position(&self) -> [Nanos; 2] {
        [self.step_time.get(), self.stepped.get()]
    }

    pub fn set_step_position(&self, [time, stepped]: [Nanos; 2]) {
        self.step_time.set(time);
        self.stepped.set(stepped);
    }

    pub fn set_recent_frames(&self, frames: [FrameLength; 2]) {
        self.frames.set(frames);
    }
}

/// Settings.
impl Clocks {
    /// Takes over every reading and setting.
    pub fn copy_from(&self, other: &Self) {
        for clock in Clock::ALL.map(|clock| clock as usize) {
            self.now[clock].set(other.now[clock].get());
            self.moved[clock].set(other.moved[clock].get());
        }
        self.frames.set(other.frames.get());
        self.unscaled.set(other.unscaled.get());
        self.scale.set(other.scale.get());
        self.max_delta.set(other.max_delta.get());
        self.fixed_step.set(other.fixed_step.get());
        self.max_steps.set(other.max_steps.get());
        self.step_time.set(other.step_time.get());
        self.stepped.set(other.stepped.get());
        self.steps_left.set(other.steps_left.get());
        self.dropped_steps.set(other.dropped_steps.get());
        self.last_step.set(other.last_step.get());
    }

    pub fn set_scale(&self, scale: f64) {
        let mut pace = self.scale.get();
        if pace.rate() != scale {
            pace.set_rate(self.unscaled.get(), scale);
            self.scale.set(pace);
        }
    }

    pub fn set_max_delta(&self, cap: Nanos) {
        self.max_delta.set(cap);
    }

    pub fn set_fixed_step(&self, step: Nanos) {
        self.fixed_step.set(step);
    }

    pub fn set_max_steps(&self, steps: u32) {
        self.max_steps.set(steps);
    }
}

/// Moves.
impl Clocks {
    pub fn begin_frame(&self, length: FrameLength) {
        self.frames.update(|[last, _]| [length, last]);
        self.add_frames(1, length);
    }

    pub fn begin_step(&self) {
        self.steps_left.update(|left| left.saturating_sub(1));
        self.add_steps(1);
    }

    /// Lets frames and their steps go by at once. No timer may be due in them.
    pub fn pass_frames(&self, count: u64, length: FrameLength) {
        self.add_frames(count, length);
        self.add_steps(self.earn_steps().min(count.saturating_mul(self.max_steps.get().into())));
    }

    /// How many fixed steps game time has earned since the last call. Those
    /// over the limit are dropped.
    pub fn take_steps(&self) -> u32 {
        let earned = self.earn_steps();
        let taken = earned.min(self.max_steps.get().into());
        self.dropped_steps.update(|dropped| dropped + (earned - taken));
        self.steps_left.set(taken as u32);
        taken as u32
    }

    /// Forgets the steps owed, for a host that counts its own.
    pub fn waive_steps(&self) {
        self.stepped.set(self.step_time.get());
    }

    fn earn_steps(&self) -> u64 {
        let time = self.step_time.get();
        let step = self.fixed_step.get();
        let reach = time.saturating_add(slack(time).min(step / 16));
        let earned = reach.saturating_sub(self.stepped.get()) / step;
        self.stepped.update(|stepped| stepped + earned * step);
        earned
    }

    fn add_frames(&self, count: u64, length: FrameLength) {
        let game = length.game.min(self.max_delta.get()).saturating_mul(count);
        self.unscaled.update(|time| time.saturating_add(game));
        let scaled = self.scale.get().local(self.unscaled.get());
        let moved = scaled - self.now(Clock::Game);
        self.step_time.update(|time| time.saturating_add(moved));
        self.add(Clock::Game, moved);
        self.add(Clock::Real, length.real.saturating_mul(count));
        self.add(Clock::Frames, count);
    }

    fn add_steps(&self, count: u64) {
        if count > 0 {
            self.add(Clock::Fixed, self.fixed_step.get().saturating_mul(count));
            self.add(Clock::Steps, count);
            self.last_step.set(self.now(Clock::Real));
        }
    }

    fn add(&self, clock: Clock, amount: u64) {
        self.now[clock as usize].update(|now| now.saturating_add(amount).min(NEVER - 1));
        self.moved[clock as usize].set(amount);
    }
}
