//! Counts of frames, runs of phases and change ticks, by which a wait knows what it has seen.

use std::any::TypeId;
use std::collections::BTreeSet;

use bevy_ecs::change_detection::{CheckChangeTicks, Tick};
use bevy_ecs::prelude::*;

use crate::scheduler::FiberKey;

#[derive(Resource, Default)]
pub(super) struct Runs {
    pub frame: u64,
    /// Of any phase.
    pub run: u64,
    /// The kinds of system that have ended a wait in this run, each with the fiber that waited.
    pub answered: BTreeSet<(FiberKey, TypeId)>,
    /// Bevy's change tick as it was last seen, with the bits that it has lost by wrapping.
    ticks: u64,
}

impl Runs {
    /// It must be called before the tick has wrapped once more.
    pub fn widen(&mut self, now: Tick) -> u64 {
        self.ticks += u64::from(now.get().wrapping_sub(self.ticks as u32));
        self.ticks
    }
}

pub(super) fn begin_run(world: &mut World) {
    let now = world.change_tick();
    let mut runs = world.get_resource_or_init::<Runs>();
    runs.run += 1;
    runs.answered.clear();
    runs.widen(now);
}

/// An observer, for an app that runs no phase for a very long time.
pub(super) fn count_ticks(check: On<CheckChangeTicks>, runs: Option<ResMut<Runs>>) {
    if let Some(mut runs) = runs {
        runs.widen(check.present_tick());
    }
}
