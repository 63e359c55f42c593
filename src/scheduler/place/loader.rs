//! Runs fibers between ticks, as a load must.

use crate::scheduler::api::Scheduler;
use crate::scheduler::api::runtime::Runtime;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::ids::FiberKey;
use crate::scheduler::record::Resume;
use crate::scheduler::runner::Runner;
use crate::stack::prefetch_pool;

/// It has the scheduler to itself, so no fiber is running and no world is lent. What other
/// threads ask meanwhile waits until it is dropped.
pub(crate) struct Loader<'a, W>(&'a mut Scheduler<W>);

impl<'a, W> Loader<'a, W> {
    pub fn new(scheduler: &'a mut Scheduler<W>) -> Self {
        scheduler.runtime().kernel().inbox.set_held(true);
        Self(scheduler)
    }

    pub fn scheduler(&self) -> &Scheduler<W> {
        self.0
    }

    fn runtime(&self) -> &Runtime<W> {
        self.0.runtime()
    }

    /// Gives its first turn to a fiber that has just been spawned. More are likely to follow.
    pub fn start(&mut self, world: &mut W, fiber: FiberRef<'_>) {
        prefetch_pool(fiber.fiber.execution.stack_size());
        self.resume(world, fiber.key());
    }

    /// For a fiber that is about to be resumed: starts to load its record.
    pub fn prefetch_record(&self, key: FiberKey) {
        self.runtime().kernel().schedule.fibers.peek(key.id).prefetch();
    }

    /// The same for its stack, which is found through that.
    pub fn prefetch_stack(&self, key: FiberKey) {
        self.runtime().kernel().schedule.fibers.find(key).inspect(|fiber| fiber.prefetch_stack());
    }

    /// Gives a turn to a fiber that is parked for the loader.
    pub fn resume(&mut self, world: &mut W, key: FiberKey) {
        let kernel = self.runtime().kernel();
        if let Some(fiber) = kernel.schedule.fibers.find(key).filter(|it| !it.stops.must_stop()) {
            kernel.resume_limit.lift();
            let resume = || Runner(kernel).resume_out_of_turn(&fiber, Resume::Run);
            self.runtime().world.lend(world, resume);
        }
    }

    /// Cancels fibers and unwinds them with no world, so that only destructors run. What
    /// those spawn never starts.
    pub fn discard(&mut self, keys: impl Iterator<Item = FiberKey>) {
        let kernel = self.runtime().kernel();
        self.runtime().world.withhold(|| {
            kernel.set_closing(true);
            let fibers = keys.filter_map(|key| kernel.schedule.fibers.find(key));
            Runner(kernel).cancel_now(fibers, crate::scheduler::Why::REPLACED.alone());
            kernel.set_closing(false);
        });
        kernel.reports.forget_received(&kernel.schedule.fibers);
    }
}

impl<W> Drop for Loader<'_, W> {
    fn drop(&mut self) {
        self.runtime().kernel().inbox.set_held(false);
    }
}
