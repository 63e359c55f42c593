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
//! Each is checked at once and then once a frame, and has a system state of its own. Changes
//! count from its first check.
//!
//! To wait for the same thing again, keep the value and pass `&mut`. It then remembers what it
//! has seen: no change is missed while the fiber is busy, and a `MessageReader` reads none twice.

use std::fmt;

use bevy_ecs::change_detection::{ComponentTicks, Tick};
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_ecs::system::RunSystemError;

use crate::{Error, Wait, Waiting};

/// A wait that looks at Bevy's world, and gives a `T`. See the [module's guide](self).
#[must_use = "pass it to `Cx::wait_for`"]
pub struct Until<T> {
    description: &'static str,
    check: Check<T>,
}

type Check<T> = Box<dyn FnMut(&mut World) -> Option<T>>;

/// Runs a system, and applies its commands, until it returns `Some`. One that Bevy skips, as
/// for a `Single` with no match, counts as `None`.
///
/// # Panics
///
/// The wait panics if the system fails, as it does without a resource that it needs.
pub fn system<T: 'static, Marker>(system: impl IntoSystem<(), Option<T>, Marker>) -> Until<T> {
    let mut run = runner(IntoSystem::into_system(system));
    Until { description: "a system", check: Box::new(move |world| run(world).flatten()) }
}

/// Waits for a run condition to hold. It panics as [`system`] does.
pub fn condition<Marker>(condition: impl SystemCondition<Marker>) -> Until<()> {
    let mut run = runner(IntoSystem::into_system(condition));
    Until {
        description: "a run condition",
        check: Box::new(move |world| run(world)?.then_some(())),
    }
}

/// Waits for an entity to match a query's filter, and gives the first that does.
pub fn query<Filter: QueryFilter + 'static>() -> Until<Entity> {
    let first = |matches: Query<Entity, Filter>| matches.iter().next();
    Until { description: "a query to match", ..system(first) }
}

/// Waits for a resource to be changed or inserted.
pub fn resource_changes<R: Resource>() -> Until<()> {
    let mut seen = None;
    let check = move |world: &mut World| {
        is_news(world.get_resource_change_ticks::<R>(), &mut seen, world).then_some(())
    };
    Until { description: "a resource to change", check: Box::new(check) }
}

/// Waits for an entity's component to be changed or inserted. Gives [`Error::Abandoned`] once
/// the entity is gone.
pub fn component_changes<C: Component>(entity: Entity) -> Until<Result<(), Error>> {
    let mut seen = None;
    let check = move |world: &mut World| match world.get_entity(entity) {
        Ok(found) => is_news(found.get_change_ticks::<C>(), &mut seen, world).then_some(Ok(())),
        Err(_) => Some(Err(Error::Abandoned)),
    };
    Until { description: "a component to change", check: Box::new(check) }
}

/// Fibers share a change tick. So this moves it on, for later writes to be told from earlier.
fn is_news(ticks: Option<ComponentTicks>, seen: &mut Option<Tick>, world: &mut World) -> bool {
    let now = world.increment_change_tick();
    ticks.zip(seen.replace(now)).is_some_and(|(ticks, seen)| ticks.is_changed(seen, now))
}

fn runner<S: System<In = ()>>(mut system: S) -> impl FnMut(&mut World) -> Option<S::Out> {
    let mut is_ready = false;
    move |world| {
        if !std::mem::replace(&mut is_ready, true) {
            system.initialize(world);
            system.set_last_run(world.increment_change_tick());
        }
        match system.run((), world) {
            Ok(output) => Some(output),
            Err(RunSystemError::Skipped(_)) => None,
            Err(RunSystemError::Failed(error)) => {
                panic!("cannot wait for a system that fails: {error}")
            }
        }
    }
}

impl<T> Until<T> {
    fn check(&mut self, waiting: &mut Waiting<'_, World>) -> Option<T> {
        waiting.check_next_frame();
        (self.check)(waiting.world())
    }
}

macro_rules! waits_for_the_world {
    ($($until:ty),+) => {$(
        impl<T> Wait<World> for $until {
            type Output = T;

            #[allow(unused_mut, reason = "a borrow needs none")]
            fn begin(mut self) -> impl FnMut(&mut Waiting<'_, World>) -> Option<T> {
                move |waiting| self.check(waiting)
            }

            fn describe(&self) -> &'static str {
                self.description
            }
        }
    )+};
}

waits_for_the_world!(Until<T>, &mut Until<T>);

impl<T> fmt::Debug for Until<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Until").field(&self.description).finish()
    }
}
