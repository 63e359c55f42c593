//! Takes the scheduler out of the world, so that both can be used at once.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;

use super::failures;
use crate::Scheduler;

type Errand = Box<dyn FnOnce(&mut World)>;

/// What waits for the scheduler to be back.
#[derive(Default)]
struct Errands(VecDeque<Errand>);

/// Puts it back even if an error handler panics.
struct Loan<'a>(Option<Scheduler<World>>, &'a mut World);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|scheduler| self.1.insert_non_send(scheduler));
    }
}

/// `None` if it is out already, as it is when a fiber runs one of Bevy's schedules.
pub(super) fn with_scheduler<R>(
    world: &mut World,
    call: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Option<R> {
    let result = {
        let Loan(scheduler, world) = &mut Loan(Some(world.remove_non_send()?), world);
        call(scheduler.as_mut()?, world)
    };
    failures::raise(world);
    while let Some(errand) = world.get_non_send_mut::<Errands>().and_then(|mut it| it.0.pop_front())
    {
        errand(world);
    }
    Some(result)
}

/// Calls `errand` now, or if fibers are running, when their phase is over.
#[cfg(feature = "save")]
pub(super) fn when_no_fiber_runs(world: &mut World, errand: impl FnOnce(&mut World) + 'static) {
    if world.contains_non_send::<Scheduler<World>>() {
        return errand(world);
    }
    super::spawn::spawner(world);
    world.init_non_send::<Errands>();
    world.non_send_mut::<Errands>().0.push_back(Box::new(errand));
}
