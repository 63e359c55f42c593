//! Runs the system of a wait.

use bevy_ecs::prelude::*;
use bevy_ecs::system::{RunSystemError, SystemAccess};

use super::Look;

pub(super) struct Runner<S> {
    system: S,
    is_read_only: bool,
}

impl<S: System<In = ()>> Runner<S> {
    pub fn new(system: S) -> Self {
        Self { system, is_read_only: false }
    }

    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Gives what `answer` makes of the system's output.
    ///
    /// A new `MessageReader` reads whatever Bevy has yet to drop, which may be minutes old, and
    /// nothing shows that a system has one. So if one that only reads answers at its first run, it
    /// is asked again: a state still holds then, and a message has been read.
    pub fn ask<T>(
        &mut self,
        look: &mut Look<'_>,
        answer: impl Fn(S::Out) -> Option<T>,
    ) -> Option<T> {
        let world = &mut *look.world;
        let Some(last) = look.last else {
            self.initialize(world);
            let first = self.run(world).and_then(&answer)?;
            return if self.is_read_only { self.run(world).and_then(answer) } else { Some(first) };
        };
        self.system.set_last_run(last);
        self.run(world).and_then(answer)
    }

    fn initialize(&mut self, world: &mut World) {
        let writes = match self.system.initialize(world) {
            SystemAccess::None => false,
            SystemAccess::Shared(access) => access.combined_access().has_any_write(),
            SystemAccess::Exclusive => true,
        };
        self.is_read_only = !writes && !self.system.has_deferred();
        self.system.set_last_run(world.increment_change_tick());
    }

    fn run(&mut self, world: &mut World) -> Option<S::Out> {
        match self.system.run((), world) {
            Ok(output) => Some(output),
            Err(RunSystemError::Skipped(_)) => None,
            Err(RunSystemError::Failed(error)) => {
                panic!("cannot wait for a system that fails: {error}")
            }
        }
    }
}
