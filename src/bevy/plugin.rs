//! The systems that drive the scheduler.

use std::rc::Rc;

use bevy_app::{App, MainScheduleOrder, OnAppExitSystems, Plugin};
use bevy_app::{First, FixedUpdate, Last, PostUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy_state::state::{
    StateTransition, StateTransitionSystems, setup_state_transitions_in_world,
};
use bevy_time::{Fixed, Real, Time, TimeSystems, Virtual};
use bevy_transform::TransformSystems;

use super::loan::with_scheduler;
use super::ordering::{Earliest, PutEarliestFirst};
use super::runs::{self, Runs};
use super::spawn::WorldSpawner;
use super::turns::Ticks;
use super::{behaviours, entity, events, exit, failures, messages};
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
/// and begins their frame in `First`. In `PostUpdate` it comes before every system that is not
/// ordered before it, so transforms, cameras, text and the UI see what `Late` fibers write.
///
/// While a run condition holds back `Update`, `PostUpdate` or `Last`, no new frame begins for any
/// fiber, so their time stands still. To stop only some, use
/// [`pause_fibers_when`](super::SinewApp::pause_fibers_when).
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

/// The phases that have yet to run in the fibers' frame.
#[derive(Resource, Default)]
struct PhasesOwed(Vec<Phase>);

impl Plugin for SinewPlugin {
    fn build(&self, app: &mut App) {
        let scheduler = Scheduler::<World>::new();
        let ticks = Rc::<Ticks>::default();
        scheduler.wrap_turns(ticks.clone());
        app.insert_non_send(failures::Failures::of(&scheduler))
            .insert_resource(WorldSpawner(scheduler.spawner()))
            .insert_non_send(scheduler)
            .insert_non_send(ticks)
            .add_observer(runs::count_ticks);
        add_phases(app);
        add_cleanup_between_states(app);
        exit::watch_sub_apps(app);
    }

    /// For the sub-apps of later plugins. To watch an earlier one twice does no harm.
    fn cleanup(&self, app: &mut App) {
        exit::watch_sub_apps(app);
    }
}

fn add_phases(app: &mut App) {
    let late = run_late.in_set(SinewSystems).in_set(Earliest).before(TransformSystems::Propagate);
    app.add_systems(First, begin_frame.in_set(SinewSystems).after(TimeSystems))
        .add_systems(FixedUpdate, run_fixed_step.in_set(SinewSystems))
        .add_systems(Update, run_update.in_set(SinewSystems))
        .add_systems(PostUpdate, late)
        .edit_schedule(PostUpdate, |schedule| _ = schedule.add_build_pass(PutEarliestFirst))
        .add_systems(Last, run_end_of_frame.in_set(SinewSystems).before(OnAppExitSystems))
        .add_systems(AfterLast, exit::shut_down_on_exit)
        .edit_schedule(AfterLast, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, AfterLast);
}

/// What ends with a state cleans up before the next state's `OnEnter`.
fn add_cleanup_between_states(app: &mut App) {
    use StateTransitionSystems::{EnterSchedules, ExitSchedules, TransitionSchedules};
    // `StatesPlugin` orders its sets only if the schedule is new.
    setup_state_transitions_in_world(app.world_mut());
    let after_exit = unwind_cancelled.after(ExitSchedules).before(TransitionSchedules);
    let before_enter = unwind_cancelled.after(TransitionSchedules).before(EnterSchedules);
    app.add_systems(StateTransition, (after_exit, before_enter));
}

fn unwind_cancelled(world: &mut World) {
    if world.get_non_send::<Scheduler<World>>().is_some_and(Scheduler::has_cancelled) {
        with_scheduler(world, Scheduler::unwind_cancelled);
    }
}

fn begin_frame(world: &mut World) {
    entity::watch_disablers(world);
    events::retire_unheard(world);
    // Here too, so that none expires while a run condition holds the phases back.
    messages::relay(world);
    world.get_resource_or_init::<Runs>().frame += 1;
    let owed = &mut world.get_resource_or_init::<PhasesOwed>().0;
    if !owed.is_empty() {
        return;
    }
    owed.extend(Phase::ONCE_A_FRAME);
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
    #[cfg(feature = "save")]
    super::kept::watch(world);
    messages::relay(world);
    with_scheduler(world, |scheduler, world| {
        world.get_resource_or_init::<PhasesOwed>().0.retain(|&owed| owed != phase);
        runs::begin_run(world);
        if let Some(ticks) = world.get_non_send::<Rc<Ticks>>().cloned() {
            ticks.begin_run(phase, world);
        }
        scheduler.run(world, phase);
    });
}

fn time<Clock: Default + Send + Sync + 'static>(world: &World) -> &Time<Clock> {
    world.get_resource().expect("cannot run fibers without Bevy's clocks; add `TimePlugin`")
}
