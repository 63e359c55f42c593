//! Takes a scheduler back to an earlier moment of its own.
//!
//! The clocks go back, and the sequence does not. A fiber that has not changed keeps its timer and
//! its rank. One that has is replaced by a new fiber, which takes over the old one's numbers.

use std::collections::BTreeSet;

use super::{GroupId, View, WaitStart};
use crate::error::Error;
use crate::label::{Label, Site};
use crate::scheduler::failure::Failure;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::group::Group;
use crate::scheduler::groups::EarlierGroup;
use crate::scheduler::ids::FiberKey;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::mail::{Address, Waker};
use crate::scheduler::pause_guards::GuardId;
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Leftover, Status};
use crate::scheduler::reports::Undelivered;
use crate::scheduler::schedule::{Listing, Setting};
use crate::time::{Clock, Clocks};

/// A suspended fiber's time and rank. It stays true for as long as the fiber's family is not noted
/// as changed.
pub(crate) struct FiberPlace {
    pub group: Group,
    pub home: Phase,
    status: Status,
    pub listed_since: u64,
    /// What its clocks read when this was taken.
    readings: [u64; 5],
    offsets: [i64; 5],
    leftover: Option<Leftover>,
    /// Of its clocks, if they are on another timeline.
    setting: Option<Box<Setting>>,
}

impl FiberPlace {
    pub fn reading(&self, clock: Clock) -> u64 {
        self.readings[clock as usize]
    }

    pub fn is_on_real_timeline(&self) -> bool {
        self.setting.is_none()
    }

    /// Numbers that are the same for any two fibers that stand alike.
    pub fn fingerprint(&self) -> impl Iterator<Item = u64> {
        let status = match self.status {
            Status::Ready(phase, _) => 4 + phase as u64,
            Status::NextFrame(phase, _) => 8 + phase as u64,
            Status::Held { phase, is_owed } => 12 + phase as u64 + 4 * u64::from(is_owed),
            Status::Parked | Status::Running { .. } | Status::Ended(_) => 0,
        };
        let leftover = self.leftover.map_or([0; 2], |it| [it.ended, it.due]);
        let offsets = self.offsets.map(i64::cast_unsigned);
        [self.home as u64, status].into_iter().chain(leftover).chain(offsets)
    }
}

/// A family, to other threads.
pub(crate) struct FamilyAddress(Address, u64);

impl FamilyAddress {
    pub fn note_change(&self) {
        let seniority = self.1;
        self.0.call(move |recipient| recipient.note_change(seniority));
    }
}

impl FiberRef<'_> {
    pub fn seniority(self) -> u64 {
        self.fiber.seniority()
    }

    /// For a new fiber that has no arms yet.
    pub fn stand_in_for(self, seniority: u64) {
        self.fiber.extras().seniority.set(seniority);
    }

    pub fn site(self) -> Site {
        self.label().site
    }

    pub fn family_address(self) -> FamilyAddress {
        FamilyAddress(self.address().clone(), self.seniority())
    }

    pub fn place(self) -> FiberPlace {
        let Self { kernel: Kernel { schedule, .. }, fiber } = self;
        FiberPlace {
            group: self.own_group(),
            home: self.home(),
            status: fiber.status.get(),
            listed_since: schedule.listed_since(fiber),
            readings: Clock::ALL.map(|clock| self.now(clock)),
            offsets: fiber.offsets().unwrap_or_default(),
            leftover: fiber.extras().leftover.get(),
            setting: (!self.is_on_real_timeline()).then(|| schedule.setting(fiber.clocks()).into()),
        }
    }

    /// For a fiber that is on the right timeline, and has no timer.
    pub fn take_time_of(self, place: &FiberPlace) {
        let Self { kernel: Kernel { schedule, .. }, fiber } = self;
        if let Some(setting) = place.setting.as_ref().filter(|_| !self.is_on_real_timeline()) {
            schedule.put_back_setting(fiber.clocks(), **setting);
        }
        fiber.set_offsets(place.offsets);
        fiber.extras().leftover.set(place.leftover);
    }

    /// The same for one that may be on other clocks than the old one was.
    pub fn take_readings_of(self, place: &FiberPlace) {
        self.set_readings(place.readings);
        self.fiber.extras().leftover.set(place.leftover);
    }

    /// On another timeline, whose queues are not listed again: tells a fiber that is ready whether
    /// it is so only because its frame has come. A pause owes no turn to one that is.
    pub fn take_readiness_of(self, place: &FiberPlace) {
        let status = &self.fiber.status;
        let are_both_elsewhere = !self.is_on_real_timeline() && !place.is_on_real_timeline();
        if let (Status::Ready(..), Status::NextFrame(..)) = (status.get(), place.status)
            && are_both_elsewhere
        {
            status.put_back(place.status, status.serial());
        }
    }

    /// For a fiber that is in its wait again. One that was in a queue needs its [`Listing`] too.
    pub fn take_rank_of(self, place: &FiberPlace) {
        let Self { kernel: Kernel { schedule, .. }, fiber } = self;
        if matches!(place.status, Status::Parked | Status::Held { .. }) {
            schedule.backdate(fiber, place.status, place.listed_since);
        }
        if place.status == Status::Parked && !fiber.execution.has_stack() {
            schedule.sleep_since(fiber, place.listed_since);
        }
    }

    pub fn relist(self, listing: Listing) {
        self.kernel.schedule.relist(self.fiber, listing);
    }

    pub fn cancel(self) {
        self.kernel.schedule.cancel(self.fiber, crate::scheduler::Why::REPLACED.alone());
    }

    /// Puts those who wait for its end in the order of `rank`.
    pub fn sort_watchers(self, rank: impl FnMut(&Waker) -> u64) {
        self.fiber.extras().outcome.watchers().sort_sleepers(rank);
    }
}

impl WaitStart {
    pub fn fiber(self) -> FiberKey {
        self.fiber
    }
}

/// What a scheduler has, apart from its fibers and groups.
pub(crate) struct Moment {
    pub clocks: Clocks,
    last_phase: Option<Phase>,
    failures: Undelivered,
}

impl Kernel {
    /// For before the first fiber or group.
    pub fn make_rewindable(&self) {
        self.schedule.changes.make_rewindable();
        self.inbox.address().count_pause_guards();
    }

    /// Zero for a fiber of another scheduler.
    pub fn waiting_since(&self, waker: &Waker) -> u64 {
        let fiber = self.fiber_of(waker).and_then(|key| self.schedule.fibers.find(key));
        fiber.map_or(0, |fiber| self.schedule.listed_since(&fiber))
    }
}

/// Changes.
impl View<'_> {
    /// Whether every change since `note_changes_until` has been noted.
    pub fn is_noting_changes(self) -> bool {
        self.0.schedule.changes.is_noting()
    }

    /// Forgets the changes so far, and gives those of groups, oldest first.
    pub fn note_changes_until(self, frame: Option<u64>) -> Vec<EarlierGroup> {
        self.0.schedule.changes.take();
        self.0.schedule.changes.note_until(frame);
        self.0.groups.take_earlier()
    }

    /// The families that have been noted since the last call.
    pub fn take_changed_families(self) -> BTreeSet<u64> {
        self.0.schedule.changes.take()
    }

    pub fn for_each_changed_group(self, visit: impl FnMut(&Group)) {
        self.0.groups.for_each_changed(visit);
    }

    pub fn for_each_listing(self, mut visit: impl FnMut(FiberRef<'_>, Listing)) {
        let kernel = self.0;
        kernel.schedule.for_each_listing(|fiber, it| visit(FiberRef { kernel, fiber }, it));
    }

    pub fn moment(self) -> Moment {
        Moment {
            clocks: self.clocks().clone(),
            last_phase: self.0.turns.last_real_phase(),
            failures: self.0.reports.undelivered(),
        }
    }

    pub fn group_id(self, group: &Group) -> GroupId {
        self.0.groups.id(group, &self.0.schedule)
    }

    /// Numbers that are the same for any two groups whose time reads and runs alike.
    pub fn group_fingerprint(self, id: GroupId) -> impl Iterator<Item = u64> {
        self.0.groups.present(id, &self.0.schedule).fingerprint()
    }

    pub fn report(self, label: Label, group: &Group, error: Error) {
        self.0.reports.push(Failure::new(label, error), group.clone());
    }
}

/// While it lasts, any fiber may be made in any group, and what is done to groups has no effect.
pub(crate) struct Rewind<'a> {
    kernel: &'a Kernel,
    first_guard: GuardId,
    groups: Vec<Group>,
}

impl<'a> Rewind<'a> {
    pub fn begin(kernel: &'a Kernel) -> Self {
        kernel.schedule.changes.set_rewinding(true);
        Self { kernel, first_guard: GuardId::next(), groups: Vec::new() }
    }

    /// Every fiber that has changed since `moment` must have ended. `earlier` has the changes to
    /// groups between then and the last `note_changes_until`, oldest first.
    pub fn go_back_to(&mut self, moment: &Moment, mut earlier: Vec<EarlierGroup>) {
        let Kernel { groups, schedule, turns, .. } = self.kernel;
        earlier.append(&mut groups.take_earlier());
        self.kernel.reports.put_back(&moment.failures, &schedule.fibers);
        turns.set_last_real_phase(moment.last_phase);
        schedule.rewind_clocks(&moment.clocks, || {
            for earlier in earlier.iter().rev() {
                let Some(group) = earlier.group() else { continue };
                groups.put_back(&group, earlier, schedule);
                self.groups.push(group);
            }
        });
    }

    /// Gives the groups that are paused, and have fewer guards than pauses.
    pub fn finish(mut self) -> Vec<Group> {
        let Kernel { groups, schedule, .. } = self.kernel;
        let mut changed = std::mem::take(&mut self.groups);
        changed.extend(groups.take_earlier().iter().filter_map(EarlierGroup::group));
        changed.retain(|group| {
            group.settle_pauses(groups.pauses(groups.id(group, schedule)), self.first_guard);
            group.has_orphaned_pause()
        });
        changed
    }
}

impl Drop for Rewind<'_> {
    fn drop(&mut self) {
        self.kernel.schedule.changes.set_rewinding(false);
    }
}
