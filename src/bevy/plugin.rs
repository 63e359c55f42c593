//! The systems that drive the scheduler.

use bevy_app::{App, AppExit, MainScheduleOrder, OnAppExitSystems, Plugin};
use bevy_app::{First, FixedUpdate, Last, PostUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy_time::{Fixed, Real, Time, TimeSystems, Virtual};
use bevy_transform::TransformSystems;

use super::spawn::WorldSpawner;
use super::{behaviours, entity, events, failures, messages};
use crate::{Phase, Scheduler};

/// Runs fibers in a Bevy app. See the [module's guide](super).
///
/// The app also needs `TimePlugin`, which `DefaultPlugins` and `MinimalPlugins`
/// include.
#[derive(Clone, Copy, Debug, Default)]
pub struct SinewPlugin;

impl SinewPlugin {
    /// The plugin, with settings for the whole app.
    ///
    /// ```
    /// # use {bevy_app::App, sinew::bevy_0_20::SinewPlugin};
    /// App::new().add_plugins(SinewPlugin.with(|scheduler| {
    ///     scheduler.set_stack_size(4 << 20);
    ///     scheduler.set_fiber_limit(50_000);
    /// }));
    /// ```
    pub fn with(self, set: impl Fn(&Scheduler<World>) + Send + Sync + 'static) -> impl Plugin {
        move |app: &mut App| set(app.add_plugins(self).world().non_send())
    }
}

/// The set that runs fibers in `FixedUpdate`, `Update`, `PostUpdate` and `Last`,
/// and begins their frame in `First`. In `PostUpdate` it comes before transforms are
/// propagated.
///
/// Do not pause it with a run condition: its clocks would run on, so a tween would freeze and
/// then jump. Use [`pause_fibers_when`](super::SinewApp::pause_fibers_when).
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, sinew::bevy_0_20::SinewSystems};
/// # fn read_input() {}
/// # fn apply_velocity() {}
/// App::new()
///     .add_systems(Update, read_input.before(SinewSystems))
///     .add_systems(Update, apply_velocity.after(SinewSystems));
/// ```
#[derive(SystemSet, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SinewSystems;

/// Fibers end here, so that every system that looks at an exit still finds them alive.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct AfterLast;

impl Plugin for SinewPlugin {
    fn build(&self, app: &mut App) {
        let scheduler = Scheduler::<World>::new();
        app.insert_non_send(failures::Failures::of(&scheduler))
            .insert_resource(WorldSpawner(scheduler.spawner()))
            .insert_non_send(scheduler)
            .add_systems(First, begin_frame.in_set(SinewSystems).after(TimeSystems))
            .add_systems(FixedUpdate, run_fixed_step.in_set(SinewSystems))
            .add_systems(Update, run_update.in_set(SinewSystems))
            .add_systems(
                PostUpdate,
                run_late.in_set(SinewSystems).before(TransformSystems::Propagate),
            )
            .add_systems(Last, run_end_of_frame.in_set(SinewSystems).before(OnAppExitSystems))
            .add_systems(AfterLast, shut_down.run_if(on_message::<AppExit>))
            .edit_schedule(AfterLast, |schedule| {
                schedule.set_executor(SingleThreadedExecutor::new());
            });
        app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, AfterLast);
    }
}

fn begin_frame(world: &mut World) {
    entity::watch_disablers(world);
    events::retire_unheard(world);
    // Here too, so that none expires while a run condition holds the phases back.
    messages::relay(world);
    let real = time::<Real>(world).delta();
    let game = time::<Virtual>(world).delta();
    with_scheduler(world, |scheduler, _| scheduler.advance_with(real, game));
}

fn run_fixed_step(world: &mut World) {
    let fixed = time::<Fixed>(world);
    // The delta is zero in an app that runs `FixedUpdate` by hand.
    let step = if fixed.delta().is_zero() { fixed.timestep() } else { fixed.delta() };
    if let Some(scheduler) = world.get_non_send::<Scheduler<World>>() {
        scheduler.set_fixed_step(step);
    }
    run(world, Phase::Fixed);
}

fn run_update(world: &mut World) {
    run(world, Phase::Update);
}

fn run_late(world: &mut World) {
    run(world, Phase::Late);
}

fn run_end_of_frame(world: &mut World) {
    run(world, Phase::EndOfFrame);
}

fn run(world: &mut World, phase: Phase) {
    entity::watch_disablers(world);
    behaviours::watch(world);
    messages::relay(world);
    with_scheduler(world, |scheduler, world| scheduler.run(world, phase));
}

fn shut_down(world: &mut World) {
    with_scheduler(world, |scheduler, world| {
        scheduler.shutdown(world);
        // Cleanup may have queued commands that spawn fibers.
        world.flush();
        if !scheduler.is_empty() {
            scheduler.shutdown(world);
        }
    });
}

fn time<Clock: Default + Send + Sync + 'static>(world: &World) -> &Time<Clock> {
    world.get_resource().expect("cannot run fibers without Bevy's clocks; add `TimePlugin`")
}

/// Takes the scheduler out of the world for a call. Does nothing if it is out
/// already, as it is when a fiber runs one of Bevy's schedules.
fn with_scheduler(world: &mut World, call: impl FnOnce(&mut Scheduler<World>, &mut World)) {
    /// Puts it back even if an error handler panics.
    struct Loan<'a>(Option<Scheduler<World>>, &'a mut World);

    impl Drop for Loan<'_> {
        fn drop(&mut self) {
            self.0.take().into_iter().for_each(|scheduler| self.1.insert_non_send(scheduler));
        }
    }

    if let Loan(Some(scheduler), world) = &mut Loan(world.remove_non_send(), world) {
        call(scheduler, world);
    }
    failures::raise(world);
}
