//! What an engine's plugin needs of the scheduler, beyond what a game does.

use std::rc::Rc;

use super::runtime::Runtime;
use super::scheduler::Scheduler;
use super::spawner::Spawner;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::group::Group;
use crate::scheduler::ids::FiberKey;
use crate::scheduler::runner::Runner;

/// Code around each turn, and each unwind that the run loop makes.
pub(crate) trait TurnWrapper<W> {
    /// It must call `turn` once, and must not panic. The fiber may end in it.
    fn wrap(&self, world: &mut W, fiber: FiberRef<'_>, turn: &mut dyn FnMut(&mut W));
}

impl<W: 'static> Scheduler<W> {
    pub(crate) fn wrap_turns(&self, wrapper: Rc<impl TurnWrapper<W> + 'static>) {
        let runtime = Rc::downgrade(&self.runtime);
        let around = move |key, turn: &mut dyn FnMut()| {
            let runtime = runtime.upgrade().expect("its fibers are running");
            let kernel = &runtime.kernel;
            let fiber = &kernel.schedule.fibers.find(key).expect("its turn has come");
            let fiber = FiberRef { kernel, fiber };
            runtime
                .world
                .relend(Runner(kernel), turn, |world, turn| wrapper.wrap(world, fiber, turn));
        };
        self.runtime.kernel.observer.set_around_turns(Box::new(around));
    }

    pub(crate) fn has_cancelled(&self) -> bool {
        let kernel = &self.runtime.kernel;
        kernel.receive_mail();
        kernel.schedule.notices.first_cancelled(&kernel.schedule.fibers).is_some()
    }

    /// Unwinds the fibers that are cancelled, between phases.
    pub(crate) fn unwind_cancelled(&mut self, world: &mut W) {
        let kernel = &self.runtime.kernel;
        kernel.resume_limit.refill();
        let began = kernel.schedule.sequence.next();
        self.runtime.world.lend(world, || _ = Runner(kernel).unwind_cancelled(began));
    }
}

impl<W: 'static> Spawner<W> {
    /// The group of the fiber whose turn it is, if that is on this thread and turns are wrapped.
    pub(crate) fn running_group(&self) -> Option<Group> {
        let runtime = Runtime::<W>::of(&*self.root().address().local()?)?;
        let kernel = &runtime.kernel;
        let fiber = kernel.schedule.fibers.get(kernel.schedule.history.actor_id()?);
        kernel.with_fiber(fiber.key(), |fiber| fiber.own_group())
    }
}

impl FiberRef<'_> {
    /// The fiber that this is an arm of, however deeply; or else this one.
    pub fn owner(self) -> FiberKey {
        let fibers = &self.kernel.schedule.fibers;
        let callers = std::iter::successors(fibers.caller(self.fiber), |arm| fibers.caller(arm));
        callers.last().map_or(self.key(), |owner| owner.key())
    }

    /// A number that a wrapper keeps for it.
    pub fn mark(self) -> Option<u32> {
        self.fiber.extras_if_any()?.mark.get()
    }

    pub fn set_mark(self, mark: u32) {
        self.fiber.extras().mark.set(Some(mark));
    }
}
