//! Gives each fiber change detection of its own, as each system has.
//!
//! All the fibers of a phase run in one system. With its ticks alone, a change by a later fiber
//! would never be news to an earlier one.

use std::cell::Cell;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;

use crate::scheduler::{FiberRef, TurnWrapper};

/// The change ticks at which the last run of the running phase began, and of its own beginning.
#[derive(Default)]
pub(super) struct Ticks {
    last_run_began: Cell<u32>,
    began: [Cell<Option<u32>>; 4],
}

impl Ticks {
    pub fn begin_run(&self, phase: crate::Phase, world: &mut World) {
        let now = world.increment_change_tick().get();
        let last = self.began[phase as usize].replace(Some(now));
        self.last_run_began.set(last.unwrap_or(world.last_change_tick().get()));
    }

    /// What a fiber whose last turn ended at `own` has seen. One that has slept sees only what has
    /// changed since its phase last began.
    fn seen(&self, own: Option<u32>, now: u32) -> Tick {
        let oldest = self.last_run_began.get();
        let is_recent = |own: &u32| now.wrapping_sub(*own) < now.wrapping_sub(oldest);
        Tick::new(own.filter(is_recent).unwrap_or(oldest))
    }
}

impl TurnWrapper<World> for Ticks {
    fn wrap(&self, world: &mut World, fiber: FiberRef<'_>, turn: &mut dyn FnMut(&mut World)) {
        let seen = self.seen(fiber.mark(), world.change_tick().get());
        let key = fiber.key();
        world.last_change_tick_scope(seen, turn);
        let ended = world.increment_change_tick().get();
        fiber.kernel().with_fiber(key, |fiber| fiber.set_mark(ended));
    }
}
