//! Waits for things in Bevy's world, to pass to [`Cx::wait_for`](crate::Cx::wait_for).
//!
//! ```
//! # use {bevy_ecs::prelude::*, sinew::Cx};
//! # #[derive(Component)] struct Player;
//! # #[derive(Component)] struct Enemy;
//! # #[derive(Resource)] struct Score(u32);
//! use sinew::bevy_0_20::until;
//!
//! fn level(cx: &mut Cx<World>) {
//!     let player = cx.wait_for(until::query::<With<Player>>());
//!     cx.wait_for(until::condition(not(any_with_component::<Enemy>)));
//!
//!     let mut change = until::resource_changes::<Score>();
//!     loop {
//!         cx.wait_for(&mut change);
//!         println!("{}", cx.peek().resource::<Score>().0);
//!     }
//! }
//! ```
//!
//! Each is checked at once and then once a frame, and has a system state of its own. Changes,
//! messages and presses count from its first check.
//!
//! To wait for the same thing again, keep the value and pass `&mut`. It then remembers what it
//! has seen: no change is missed while the fiber is busy, and a `MessageReader` reads none twice.
//!
//! Kept or not, one system or condition ends one wait of a fiber in each run of a phase. So a loop
//! on `input_just_pressed` goes round once for each press.

mod matches;
mod systems;

use std::any::TypeId;
use std::fmt;
use std::hash::Hash;

use bevy_ecs::change_detection::{ComponentTicks, Tick};
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_input::ButtonInput;
use bevy_state::state::{State, States};
use matches::Matches;
use systems::Runner;

use super::runs::Runs;
use crate::scheduler::FiberRef;
use crate::{Error, Phase, Wait, Waiting};

/// A wait that looks at Bevy's world, and gives a `T`. See the [module's guide](self).
#[must_use = "pass it to `Cx::wait_for`"]
pub struct Until<T> {
    description: &'static str,
    check: Check<T>,
    /// Of its last look: the run, and the change tick in all its bits.
    last: Option<(u64, u64)>,
}

type Check<T> = Box<dyn FnMut(&mut Look<'_>) -> Option<T>>;

/// One check of a wait.
struct Look<'a> {
    world: &'a mut World,
    fiber: FiberRef<'a>,
    /// The tick of the last look that was the first in its run. It is never too old for Bevy.
    last: Option<Tick>,
    is_new_run: bool,
    is_kept: bool,
}

/// Runs a system, and applies its commands, until it returns `Some`. One that Bevy skips, as
/// for a `Single` with no match, counts as `None`.
///
/// # Panics
///
/// The wait panics if the system fails, as it does without a resource that it needs.
pub fn system<T: 'static, Marker>(system: impl IntoSystem<(), Option<T>, Marker>) -> Until<T> {
    answer_of("a system", IntoSystem::into_system(system), |output| output)
}

/// Waits for a run condition to hold. It panics as [`system`] does.
pub fn condition<Marker>(condition: impl SystemCondition<Marker>) -> Until<()> {
    answer_of("a run condition", IntoSystem::into_system(condition), |holds| holds.then_some(()))
}

fn answer_of<S: System<In = ()>, T: 'static>(
    description: &'static str,
    system: S,
    answer: fn(S::Out) -> Option<T>,
) -> Until<T> {
    let mut runner = Runner::new(system);
    Until::new(description, move |look| {
        let question = (look.fiber.owner(), TypeId::of::<S>());
        let answer = look.is_new_run.then(|| runner.ask(look, answer))??;
        // A kept wait has had its one look. A new one has not seen the answer that its twin had.
        let is_first = look.world.get_resource_or_init::<Runs>().answered.insert(question);
        (is_first || look.last.is_some() || !runner.is_read_only()).then_some(answer)
    })
}

/// Waits for an entity to match a query's filter, and gives the first that does. If it is kept,
/// it gives each of them in turn.
pub fn query<Filter: QueryFilter + 'static>() -> Until<Entity> {
    let mut matches = Matches::<Filter>::new();
    Until::new("a query to match", move |look| matches.next(look))
}

/// Waits for a key or a mouse button to be pressed, in a later frame than this one.
///
/// ```
/// # #[derive(Clone, PartialEq, Eq, Hash)] enum KeyCode { Space }
/// # fn talk(cx: &mut sinew::Cx<bevy_ecs::world::World>) {
/// # use sinew::bevy_0_20::until;
/// cx.wait_for(until::pressed(KeyCode::Space));
/// # }
/// ```
///
/// # Panics
///
/// The wait panics if the world has no `ButtonInput` of that type.
pub fn pressed<Button: Clone + Eq + Hash + Send + Sync + 'static>(button: Button) -> Until<()> {
    let mut before = None;
    Until::new("a press", move |look| {
        let frame = look.world.get_resource_or_init::<Runs>().frame;
        let input = look.world.get_resource::<ButtonInput<Button>>();
        let input =
            input.expect("cannot wait for a press with no `ButtonInput`; add `InputPlugin`");
        let is_down = input.pressed(button.clone());
        let (last_frame, was_down) = before.replace((frame, is_down))?;
        // The frame of the press may have had no fixed step.
        let was_missed = look.fiber.home() == Phase::Fixed && is_down && !was_down;
        (frame != last_frame && (input.just_pressed(button.clone()) || was_missed)).then_some(())
    })
}

/// Waits for the app to be in a `State`. It ends at once if it is.
pub fn state<S: States>(state: S) -> Until<()> {
    Until::new("a state", move |look| {
        look.world.get_resource::<State<S>>().filter(|now| **now == state).map(drop)
    })
}

/// Waits for a resource to be changed or inserted.
pub fn resource_changes<R: Resource>() -> Until<()> {
    Until::new("a resource to change", |look| {
        look.is_news(look.world.get_resource_change_ticks::<R>()).then_some(())
    })
}

/// Waits for an entity's component to be changed or inserted. Gives [`Error::Abandoned`] once
/// the entity is gone.
pub fn component_changes<C: Component>(entity: Entity) -> Until<Result<(), Error>> {
    Until::new("a component to change", move |look| match look.world.get_entity(entity) {
        Ok(found) => look.is_news(found.get_change_ticks::<C>()).then_some(Ok(())),
        Err(_) => Some(Err(Error::Abandoned)),
    })
}

impl Look<'_> {
    fn is_news(&self, ticks: Option<ComponentTicks>) -> bool {
        let is_changed = |(ticks, last): (ComponentTicks, _)| {
            ticks.is_changed(last, self.world.read_change_tick())
        };
        self.is_new_run && ticks.zip(self.last).is_some_and(is_changed)
    }
}

impl<T> Until<T> {
    fn new(
        description: &'static str,
        check: impl FnMut(&mut Look<'_>) -> Option<T> + 'static,
    ) -> Self {
        Self { description, check: Box::new(check), last: None }
    }

    fn check(&mut self, waiting: &mut Waiting<'_, World>, is_kept: bool) -> Option<T> {
        waiting.check_next_frame();
        let fiber = waiting.fiber;
        let world = waiting.world();
        let (run, now) = read_counts(world);
        let is_new_run = self.last.is_none_or(|(last_run, _)| last_run != run);
        let oldest = now.saturating_sub(Tick::MAX.get().into());
        let last = self.last.map(|(_, tick)| Tick::new(tick.max(oldest) as u32));
        let output = (self.check)(&mut Look { world, fiber, last, is_new_run, is_kept });
        if is_new_run {
            self.last = Some(read_counts(world));
            // What the fiber changes from here on is later than this look.
            world.increment_change_tick();
        }
        output
    }
}

/// The run, and the change tick in all its bits.
fn read_counts(world: &mut World) -> (u64, u64) {
    let now = world.change_tick();
    let mut runs = world.get_resource_or_init::<Runs>();
    let runs = runs.bypass_change_detection();
    (runs.run, runs.widen(now))
}

macro_rules! waits_for_the_world {
    ($($until:ty, is_kept: $is_kept:literal;)+) => {$(
        impl<T> Wait<World> for $until {
            type Output = T;

            #[allow(unused_mut, reason = "a borrow needs none")]
            fn begin(mut self) -> impl FnMut(&mut Waiting<'_, World>) -> Option<T> {
                move |waiting| self.check(waiting, $is_kept)
            }

            fn describe(&self) -> &'static str {
                self.description
            }
        }
    )+};
}

waits_for_the_world! {
    Until<T>, is_kept: false;
    &mut Until<T>, is_kept: true;
}

impl<T> fmt::Debug for Until<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Until").field(&self.description).finish()
    }
}
