//! Each fiber's own time, and its alarms.
//!
//! A fiber's time is that of its local clocks, plus an offset. The offset is zero
//! until the fiber moves to clocks that read differently, as it does when it leaves a
//! timeline that has run ahead; it keeps the fiber's time from jumping then.

use std::cell::RefCell;
use std::rc::Rc;

use super::clock_tree::ClockTree;
use super::local_clocks::{Alarm, Purpose};
use super::timeline::Timeline;
use crate::scheduler::ids::ClocksId;
use crate::scheduler::record::{Fiber, Moment, Record, Timeout};
use crate::time::{Clock, Deadline, NEVER, Nanos, Timer, difference, slack};

pub(crate) struct Timing {
    pub(super) tree: ClockTree,
    /// Kept for its memory.
    pub(super) due: RefCell<Vec<Timer<Alarm>>>,
}

#[inline]
fn shift(time: u64, by: i64) -> u64 {
    time.saturating_add_signed(by).min(NEVER - 1)
}

#[inline]
fn offset(fiber: &Record, clock: Clock) -> i64 {
    fiber.offsets().map_or(0, |offsets| offsets[clock as usize])
}

/// Time.
impl Timing {
    pub(super) fn new(real: Rc<Timeline>) -> Self {
        Self { tree: ClockTree::new(real), due: RefCell::default() }
    }

    #[inline]
    pub fn now(&self, fiber: &Record, clock: Clock) -> u64 {
        let now = self.tree.read(fiber.clocks()).now(clock);
        fiber.offsets().map_or(now, |offsets| shift(now, offsets[clock as usize]))
    }

    /// How many seconds the fiber's last frame took on its clock.
    #[inline]
    pub fn delta(&self, fiber: &Record) -> f32 {
        self.tree.read(fiber.clocks()).delta(fiber.home().time_clock())
    }

    #[inline]
    pub fn moment(&self, fiber: &Record) -> Moment {
        let home = fiber.home();
        Moment {
            time: self.now(fiber, home.time_clock()),
            frames: self.now(fiber, home.frame_clock()),
            delta: self.delta(fiber),
            home,
            may_jump: self.other_timeline(fiber).is_some_and(|it| it.has_no_audience()),
        }
    }

    /// The fiber's timeline, unless that is the real one.
    #[inline(always)]
    pub fn other_timeline(&self, fiber: &Record) -> Option<Rc<Timeline>> {
        if self.tree.has_copies() { self.timeline_of_copy(fiber.clocks()) } else { None }
    }

    #[cold]
    fn timeline_of_copy(&self, clocks: ClocksId) -> Option<Rc<Timeline>> {
        (self.tree.original(clocks) != clocks).then(|| self.tree.get(clocks).timeline().clone())
    }

    #[inline]
    pub fn is_paused(&self, clocks: ClocksId) -> bool {
        self.tree.get(clocks).rate().is_paused
    }

    /// How many sets of local clocks there are, apart from the root's.
    pub fn local_clocks(&self) -> usize {
        self.tree.len() - 1
    }

    /// The scale that the clocks have been given, and the one that they run at.
    pub fn scales(&self, clocks: ClocksId) -> (f64, f64) {
        (self.tree.own_rate(clocks).scale, self.tree.get(clocks).rate().scale)
    }

    /// Whether the fiber's clock has reached `deadline`. It has not if a timeout
    /// ran out before then, though in the same frame.
    #[inline]
    pub fn has_reached(&self, fiber: &Record, deadline: Deadline) -> bool {
        self.now(fiber, deadline.clock) >= deadline.at
            && !(fiber.stops.has_expired() && self.is_overtaken(fiber, deadline))
    }

    #[cold]
    fn is_overtaken(&self, fiber: &Record, Deadline { clock, at }: Deadline) -> bool {
        let late_by = difference(self.now(fiber, clock), at);
        let group_now = self.group_now(fiber, clock);
        let mut is_overtaken = false;
        fiber.extras().scopes.for_each_timeout(|timeout, has_run_out| {
            let tie = timeout.at.saturating_add(timeout.tolerance);
            is_overtaken |=
                has_run_out && timeout.clock == clock && difference(group_now, tie) > late_by;
        });
        is_overtaken
    }

    fn group_now(&self, fiber: &Record, clock: Clock) -> u64 {
        self.tree.read(self.tree.original(fiber.clocks())).now(clock)
    }
}

/// Alarms.
impl Timing {
    /// `began` orders it among timers with the same deadline.
    #[inline]
    pub(super) fn set_alarm(&self, fiber: &Fiber, Deadline { clock, at }: Deadline, began: u64) {
        if at != NEVER {
            let value = Alarm::new(fiber.id(), Purpose::Wait(clock));
            let timer = Timer { deadline: shift(at, -offset(fiber, clock)), began, value };
            fiber.alarm(clock).set(Some(self.tree.get(fiber.clocks()).add_timer(clock, timer)));
        }
    }

    /// Withdraws the alarms of the fiber's wait.
    #[inline]
    pub fn clear_alarms(&self, fiber: &Record) {
        fiber.for_each_alarm(|clock, timer| {
            self.tree.get(fiber.clocks()).remove_timer(clock, timer);
            fiber.alarm(clock).set(None);
        });
    }

    /// Has them rank among timers with the same deadline as if they had been set then.
    pub(super) fn backdate_alarms(&self, fiber: &Record, began: u64) {
        let clocks = self.tree.get(fiber.clocks());
        fiber.for_each_alarm(|clock, id| {
            let timer = Timer { began, ..clocks.remove_timer(clock, id) };
            fiber.alarm(clock).set(Some(clocks.add_timer(clock, timer)));
        });
    }

    /// A timeout for the scope that is about to open.
    #[inline]
    pub fn start_timeout(&self, fiber: &Fiber, clock: Clock, length: Nanos, began: u64) -> Timeout {
        let clocks = self.tree.get(self.tree.original(fiber.clocks()));
        let at = Deadline::after(clock, clocks.now(clock), length).at;
        let depth = fiber.extras().scopes.depth() + 1;
        let value = Alarm::new(fiber.id(), Purpose::Timeout { depth });
        let timer =
            (at != NEVER).then(|| clocks.add_timer(clock, Timer { deadline: at, began, value }));
        Timeout { clock, at, tolerance: 2 * slack(length), timer }
    }

    #[inline]
    pub fn stop_timeout(&self, fiber: &Record, timeout: Timeout) {
        if let Some(timer) = timeout.timer {
            self.tree.get(self.tree.original(fiber.clocks())).remove_timer(timeout.clock, timer);
        }
    }

    /// The alarm of a wait that has only one. Its deadline counts from now.
    pub fn alarm(&self, fiber: &Record) -> Option<(Clock, Timer<()>)> {
        let clocks = self.tree.get(fiber.clocks());
        let mut alarm = None;
        fiber.for_each_alarm(|clock, id| {
            let Timer { deadline, began, .. } = clocks.timer(clock, id);
            let deadline = deadline.saturating_sub(clocks.now(clock));
            alarm = Some((clock, Timer { deadline, began, value: () }));
        });
        alarm
    }

    /// What is left of the fiber's wait, and of its soonest timeout. Time comes before frames.
    pub fn remaining(&self, fiber: &Record) -> [Option<(Clock, u64)>; 2] {
        let mut waits = Vec::new();
        let mut timeouts = Vec::new();
        fiber.for_each_alarm(|clock, timer| {
            let clocks = self.tree.get(fiber.clocks());
            waits.push((
                clock,
                clocks.timer(clock, timer).deadline.saturating_sub(clocks.now(clock)),
            ));
        });
        if let Some(extras) = fiber.extras_if_any() {
            extras.scopes.for_each_timeout(|&mut Timeout { clock, at, .. }, _| {
                let left = at.saturating_sub(self.group_now(fiber, clock));
                timeouts.extend((at != NEVER).then_some((clock, left)));
            });
        }
        [waits, timeouts].map(|all| all.into_iter().min_by_key(|&(it, left)| (it.counts(), left)))
    }

    /// Puts the fiber on other clocks. Its time goes on from where it was, and its
    /// alarms keep what was left of them.
    pub(super) fn transfer(&self, fiber: &Fiber, to: ClocksId) {
        let old = self.tree.get(fiber.clocks());
        let new = self.tree.get(to);
        let jumps = Clock::ALL.map(|clock| difference(new.now(clock), old.now(clock)));
        fiber.for_each_alarm(|clock, id| {
            let timer = old.remove_timer(clock, id);
            let deadline = shift(timer.deadline, jumps[clock as usize]);
            fiber.alarm(clock).set(Some(new.add_timer(clock, Timer { deadline, ..timer })));
        });
        fiber
            .set_offsets(Clock::ALL.map(|it| offset(fiber, it).saturating_sub(jumps[it as usize])));

        let [old, new] = [fiber.clocks(), to].map(|id| self.tree.original(id));
        fiber.set_clocks(to);
        let Some(extras) = fiber.extras_if_any().filter(|_| old != new) else { return };
        let old = self.tree.get(old);
        let new = self.tree.get(new);
        extras.scopes.for_each_timeout(|Timeout { clock, at, timer, .. }, _| {
            if *at != NEVER {
                *at = shift(*at, difference(new.now(*clock), old.now(*clock)));
            }
            if let Some(id) = timer {
                *id =
                    new.add_timer(*clock, Timer { deadline: *at, ..old.remove_timer(*clock, *id) });
            }
        });
    }
}
