//! The link between fibers and the timer wheels.
//!
//! There is one wheel for each clock, however many groups there are. An alarm
//! keeps its deadline in its group's time, and is moved in the wheel when the
//! group's rate changes. So an idle group costs a frame nothing.

use std::cell::RefCell;

use super::core::{Core, FiberRef};
use crate::collections::Index;
use crate::stack::prefetch;
use crate::time::{Clock, Timer, TimerKey, Wheel};

/// Buckets of 8.4 ms, so a turn of a wheel is 17 s.
const NANOS_SHIFT: u32 = 23;

/// A fiber, and a position in its alarms.
type Target = (Index, u32);

pub(super) struct Timers {
    wheels: [RefCell<Wheel<Target>>; 5],
    due: RefCell<Vec<Timer<Target>>>,
}

impl Default for Timers {
    fn default() -> Self {
        let wheel = |clock: Clock| Wheel::new(if clock.counts() { 0 } else { NANOS_SHIFT }).into();
        Self { wheels: Clock::ALL.map(wheel), due: RefCell::default() }
    }
}

impl Timers {
    pub fn len(&self) -> usize {
        self.wheels.iter().map(|wheel| wheel.borrow().len()).sum()
    }
}

#[derive(Clone, Copy)]
enum Setting {
    /// In the wheel, with this key.
    Set(TimerKey),
    /// Its clock stands still, or would never get there.
    Stalled,
    Rung,
}

/// A fiber's alarms form a stack: those of its timeouts, then those of its wait.
#[derive(Clone, Copy)]
pub(super) struct Alarm {
    /// In the group's time.
    pub at: u64,
    began: u64,
    setting: Setting,
    pub clock: Clock,
    pub is_timeout: bool,
}

impl Core {
    pub(super) fn expire(&self, clock: Clock) {
        let mut due = self.timers.due.borrow_mut();
        self.timers.wheels[clock as usize].borrow_mut().expire(self.clocks.now(clock), &mut due);
        for (turn, timer) in due.iter().enumerate() {
            if let Some(later) = due.get(turn + 8) {
                let record = std::ptr::from_ref(&self.records[later.value.0]).addr();
                (0..5).for_each(|line| prefetch(record + line * 64));
            }
            let (index, position) = timer.value;
            self.fiber(index).ring(position as usize);
        }
        due.clear();
    }
}

impl FiberRef<'_> {
    #[inline]
    pub(super) fn push_alarm(self, clock: Clock, at: u64, is_timeout: bool) {
        let mut alarms = self.record.alarms.borrow_mut();
        let began = self.core.next_id();
        let mut alarm = Alarm { at, began, setting: Setting::Stalled, clock, is_timeout };
        self.set(&mut alarm, alarms.len());
        alarms.push(alarm);
    }

    /// Withdraws the last alarm, if it is of this kind.
    #[inline]
    pub(super) fn pop_alarm(self, is_timeout: bool) -> bool {
        let mut alarms = self.record.alarms.borrow_mut();
        let Some(&alarm) = alarms.last().filter(|alarm| alarm.is_timeout == is_timeout) else {
            return false;
        };
        self.unset(&alarm);
        alarms.pop();
        true
    }

    /// Moves the alarms to suit the group's new rate.
    pub(super) fn reset_alarms(self) {
        for (position, alarm) in self.record.alarms.borrow_mut().iter_mut().enumerate() {
            if !matches!(alarm.setting, Setting::Rung) {
                self.unset(alarm);
                self.set(alarm, position);
            }
        }
    }

    #[inline]
    fn set(self, alarm: &mut Alarm, position: usize) {
        let deadline = self.core.pace(self.record.group.get(), alarm.clock).base(alarm.at);
        alarm.setting = deadline.map_or(Setting::Stalled, |deadline| {
            let timer =
                Timer { deadline, began: alarm.began, value: (self.index, position as u32) };
            Setting::Set(self.core.timers.wheels[alarm.clock as usize].borrow_mut().insert(timer))
        });
    }

    #[inline]
    fn unset(self, alarm: &Alarm) {
        if let Setting::Set(key) = alarm.setting {
            self.core.timers.wheels[alarm.clock as usize].borrow_mut().remove(key);
        }
    }

    #[inline]
    fn ring(self, position: usize) {
        let mut alarms = self.record.alarms.borrow_mut();
        alarms[position].setting = Setting::Rung;
        if alarms[position].is_timeout {
            self.expire_timeout(position);
        }
        self.rouse();
    }
}
