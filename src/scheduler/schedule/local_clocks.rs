//! The five clocks as some groups see them, and the timers that are set on them.
//!
//! Each is a linear function of a clock of its timeline. Timers keep their
//! deadlines in local time, so a pause or a change of scale moves none of them:
//! it moves only the timeline's check on the first.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::queue::Entry;
use super::timeline::Timeline;
use crate::collections::{Tree, push_and_prune};
use crate::scheduler::ids::{ClocksId, FiberId};
use crate::time::{Clock, NEVER, Pace, Timer, TimerId, Wheel};

/// Keeps a product of scales finite.
const MAX_SCALE: f64 = 1e18;

/// How clocks run, compared with those around them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Rate {
    /// Whether their fibers have no turns.
    pub is_paused: bool,
    /// Whether they stand still. Only paused ones do.
    pub is_stopped: bool,
    pub scale: f64,
    /// Whether game time follows real time, and ignores the scales around it.
    pub is_unscaled: bool,
}

impl Default for Rate {
    fn default() -> Self {
        Self { is_paused: false, is_stopped: false, scale: 1.0, is_unscaled: false }
    }
}

impl Rate {
    pub(super) fn inside(self, outer: Self) -> Self {
        let outer_scale = if self.is_unscaled { 1.0 } else { outer.scale };
        Self {
            is_paused: self.is_paused || outer.is_paused,
            is_stopped: self.is_stopped || outer.is_stopped,
            scale: (self.scale * outer_scale).min(MAX_SCALE),
            is_unscaled: self.is_unscaled || outer.is_unscaled,
        }
    }

    fn on(self, clock: Clock) -> f64 {
        if self.is_stopped {
            0.0
        } else if clock.obeys_scale() {
            self.scale
        } else {
            1.0
        }
    }

    /// The timeline's clock that drives `clock`.
    #[inline]
    fn source(self, clock: Clock) -> Clock {
        if self.is_unscaled && clock == Clock::Game { Clock::Real } else { clock }
    }
}

/// All that decides what a set of local clocks reads.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub own_rate: Rate,
    pub rate: Rate,
    pub paces: [Pace; 5],
}

impl Setting {
    /// Numbers that are the same for any two that read and run alike.
    pub fn fingerprint(self) -> impl Iterator<Item = u64> {
        let Rate { is_paused, is_stopped, scale, is_unscaled } = self.own_rate;
        let own = [is_paused.into(), is_stopped.into(), scale.to_bits(), is_unscaled.into()];
        own.into_iter().chain(Clock::ALL.map(|clock| self.paces[clock as usize].intercept()))
    }
}

/// Whose timer it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Alarm {
    pub fiber: FiberId,
    /// A `Purpose`, packed so that a timer takes three words.
    purpose: u32,
}

pub(super) enum Purpose {
    Wait(Clock),
    Timeout { depth: u32 },
}

impl Alarm {
    const CLOCKS: u32 = Clock::ALL.len() as u32;

    #[inline]
    pub fn new(fiber: FiberId, purpose: Purpose) -> Self {
        match purpose {
            Purpose::Wait(clock) => Self { fiber, purpose: clock as u32 },
            Purpose::Timeout { depth } => Self { fiber, purpose: Self::CLOCKS + depth },
        }
    }

    #[inline]
    pub fn purpose(self) -> Purpose {
        match Clock::ALL.get(self.purpose as usize) {
            Some(&clock) => Purpose::Wait(clock),
            None => Purpose::Timeout { depth: self.purpose - Self::CLOCKS },
        }
    }
}

struct Timers {
    wheel: Wheel<Alarm>,
    /// No timer is earlier than this, as far as the timeline's check knows.
    checked_from: u64,
    check: Option<TimerId>,
}

pub(super) struct LocalClocks {
    id: ClocksId,
    timeline: Rc<Timeline>,
    pub tree: Tree<ClocksId>,
    /// Its own rate, combined with those of the clocks around it.
    rate: Cell<Rate>,
    paces: [Cell<Pace>; 5],
    timers: [OnceCell<Box<RefCell<Timers>>>; 5],
    /// The fibers whose turn came during the pause, each with when that was.
    held: RefCell<Vec<(u64, Entry)>>,
}

/// Time.
impl LocalClocks {
    pub fn root(timeline: Rc<Timeline>) -> Self {
        Self {
            id: ClocksId::default(),
            timeline,
            tree: Tree::default(),
            rate: Cell::default(),
            paces: Default::default(),
            timers: Default::default(),
            held: RefCell::default(),
        }
    }

    /// Clocks that read and run as these do, as far as `timeline` has come.
    pub fn copy(&self, id: ClocksId, timeline: Rc<Timeline>) -> Self {
        let pace = |clock: Clock| {
            self.pace(clock).transplanted(timeline.clocks().now(self.rate().source(clock))).into()
        };
        Self { id, rate: self.rate.clone(), paces: Clock::ALL.map(pace), ..Self::root(timeline) }
    }

    #[inline]
    pub fn timeline(&self) -> &Rc<Timeline> {
        &self.timeline
    }

    #[inline]
    pub fn rate(&self) -> Rate {
        self.rate.get()
    }

    #[inline]
    pub fn now(&self, clock: Clock) -> u64 {
        self.pace(clock).local(self.base(clock))
    }

    /// The rate at which the clock made its last move.
    #[inline]
    pub fn last_rate(&self, clock: Clock) -> f64 {
        self.pace(clock).last_rate(self.base(clock))
    }

    /// The clock's last move, in seconds.
    #[inline]
    pub fn delta(&self, clock: Clock) -> f64 {
        self.timeline.clocks().delta(self.rate().source(clock)) * self.last_rate(clock)
    }

    /// For a new group: the rate that it is given now counts for this frame too.
    pub fn forget_past(&self, clock: Clock) {
        let pace = Pace::starting(self.base(clock), self.now(clock), self.rate().on(clock));
        self.paces[clock as usize].set(pace);
    }

    pub fn set_rate(&self, rate: Rate) {
        let before = self.rate();
        let readings = Clock::ALL.map(|clock| self.now(clock));
        self.stop_checks();
        self.rate.set(rate);
        for (clock, now) in Clock::ALL.into_iter().zip(readings) {
            let mut pace = self.pace(clock);
            if rate.source(clock) == before.source(clock) {
                pace.set_rate(self.base(clock), rate.on(clock))
            } else {
                pace = Pace::starting(self.base(clock), now, rate.on(clock))
            }
            if before.is_stopped && clock.obeys_scale() {
                // Its last frame is the one before the pause, in which time did pass.
                pace.backdate_rate();
            }
            self.paces[clock as usize].set(pace);
        }
        self.start_checks();
    }

    pub fn paces(&self) -> [Pace; 5] {
        Clock::ALL.map(|clock| self.pace(clock))
    }

    /// The checks must be stopped.
    pub fn put_back(&self, rate: Rate, paces: [Pace; 5]) {
        self.rate.set(rate);
        self.paces.iter().zip(paces).for_each(|(own, pace)| own.set(pace));
    }

    /// For when the timeline has gone back. Clocks that were made later begin again, as new ones
    /// inside `outer` would.
    pub fn rewind(&self, outer: Option<&Self>) {
        for clock in Clock::ALL {
            if let Some(outer) = outer.filter(|_| self.pace(clock).is_later_than(self.base(clock)))
            {
                let pace =
                    Pace::starting(self.base(clock), outer.now(clock), self.rate().on(clock));
                self.paces[clock as usize].set(pace);
            }
        }
        self.for_each_wheel(|clock, timers| timers.wheel.rewind(self.now(clock)));
    }

    #[inline]
    fn pace(&self, clock: Clock) -> Pace {
        self.paces[clock as usize].get()
    }

    #[inline]
    fn base(&self, clock: Clock) -> u64 {
        self.timeline.clocks().now(self.rate().source(clock))
    }
}

/// Timers.
impl LocalClocks {
    #[inline]
    pub fn add_timer(&self, clock: Clock, timer: Timer<Alarm>) -> TimerId {
        let timers = &mut *self.timers(clock).borrow_mut();
        if timer.deadline < timers.checked_from {
            self.check_from(clock, timers, timer.deadline);
        }
        self.count_timers(clock, 1);
        timers.wheel.insert(timer)
    }

    #[inline]
    pub fn remove_timer(&self, clock: Clock, id: TimerId) -> Timer<Alarm> {
        let timers = &mut *self.timers(clock).borrow_mut();
        self.count_timers(clock, -1);
        // The root's clocks are never freed, so their check can stay and serve the next timer.
        if timers.wheel.len() == 1 && self.id != ClocksId::default() {
            self.withdraw_check(clock, timers);
        }
        timers.wheel.remove(id)
    }

    pub fn timer(&self, clock: Clock, id: TimerId) -> Timer<Alarm> {
        self.timers(clock).borrow().wheel.get(id)
    }

    /// For when the timeline's check comes up. Adds the timers that are due to
    /// `due`, with their deadlines in the timeline's time.
    pub fn expire(&self, clock: Clock, due: &mut Vec<Timer<Alarm>>) {
        let timers = &mut *self.timers(clock).borrow_mut();
        let start = due.len();
        timers.check = None;
        timers.wheel.expire(self.now(clock), due);
        self.count_timers(clock, -((due.len() - start) as isize));
        self.check_from(clock, timers, timers.wheel.earliest().unwrap_or(NEVER));
        let pace = self.pace(clock);
        for timer in &mut due[start..] {
            timer.deadline = pace.base(timer.deadline).unwrap_or(0);
        }
    }

    /// Has the timeline forget these timers, while the pace at which they count down changes.
    pub fn stop_checks(&self) {
        self.for_each_wheel(|clock, timers| {
            self.withdraw_check(clock, timers);
            self.count_timers(clock, -(timers.wheel.len() as isize));
        });
    }

    pub fn start_checks(&self) {
        self.for_each_wheel(|clock, timers| {
            self.count_timers(clock, timers.wheel.len() as isize);
            self.check_from(clock, timers, timers.wheel.earliest().unwrap_or(NEVER));
        });
    }

    pub fn shrink(&self) {
        self.for_each_wheel(|_, timers| timers.wheel.shrink());
    }

    #[inline]
    fn timers(&self, clock: Clock) -> &RefCell<Timers> {
        self.timers[clock as usize].get_or_init(|| {
            let wheel = Wheel::new(clock.wheel_shift());
            Box::new(Timers { wheel, checked_from: NEVER, check: None }.into())
        })
    }

    fn for_each_wheel(&self, mut visit: impl FnMut(Clock, &mut Timers)) {
        for clock in Clock::ALL {
            if let Some(timers) = self.timers[clock as usize].get() {
                visit(clock, &mut timers.borrow_mut());
            }
        }
    }

    #[inline]
    fn count_timers(&self, clock: Clock, change: isize) {
        if self.pace(clock).rate() > 0.0 {
            self.timeline.count_timers(change);
        }
    }

    #[inline(never)]
    fn check_from(&self, clock: Clock, timers: &mut Timers, deadline: u64) {
        self.withdraw_check(clock, timers);
        timers.checked_from = deadline;
        let add = |at| self.timeline.add_check(self.rate().source(clock), at, (self.id, clock));
        timers.check = self.pace(clock).base(deadline).map(add);
    }

    fn withdraw_check(&self, clock: Clock, timers: &mut Timers) {
        timers.checked_from = NEVER;
        if let Some(check) = timers.check.take() {
            self.timeline.remove_check(self.rate().source(clock), check);
        }
    }
}

/// Held fibers.
impl LocalClocks {
    pub fn hold(&self, since: u64, entry: Entry) {
        push_and_prune(&mut self.held.borrow_mut(), (since, entry), |(_, entry)| {
            entry.is_current()
        });
    }

    /// One that has moved to other clocks since is left out.
    pub fn take_held(&self, into: &mut Vec<(u64, Entry)>) {
        let mut held = self.held.borrow_mut();
        into.extend(held.drain(..).filter(|(_, it)| it.is_current() && it.clocks() == self.id));
    }
}
