//! Ties a group of fibers to an entity.
//!
//! Hooks and observers here run in the middle of Bevy's changes, often on a
//! fiber's stack. They only mark and queue, and never run fiber code.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use crate::{Group, GroupGuard, Pause, Spawner};

/// The component that owns an entity's fibers. The first
/// [`spawn_fiber`](super::SpawnEntityFiber::spawn_fiber) on an entity adds it.
///
/// Despawning the entity, or removing or replacing this component, cancels the
/// fibers before they next run. A fiber that does so itself runs on to its next
/// wait. Their cleanup runs afterwards, and may find the entity gone.
///
/// They are paused while the entity has `Disabled`, or any other component
/// registered as disabling. A clone of the entity gets no fibers.
///
/// What they spawn with [`spawn`](crate::SchedulerRef::spawn) is in the same group, and
/// so belongs to the entity too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # #[derive(Component)] struct Chilled;
/// # fn flee(cx: &mut sinew::Cx<World>, me: Entity) {}
/// use sinew::bevy_0_20::{Fibers, SpawnEntityFiber};
///
/// fn slow_the_chilled(chilled: Query<&Fibers, Added<Chilled>>) {
///     chilled.iter().for_each(|fibers| fibers.group().set_time_scale(0.5));
/// }
///
/// fn drop_everything_and_flee(mut goblin: EntityCommands) {
///     goblin.remove::<Fibers>().spawn_fiber(flee);
/// }
/// ```
#[derive(Component, Debug)]
#[component(storage = "SparseSet", on_insert = adopt, on_discard = cancel)]
pub struct Fibers {
    /// A guard as well as a hook, since `World::clear_entities` skips hooks.
    group: GroupGuard,
    while_disabled: Option<Pause>,
}

impl Fibers {
    /// Gives an entity a group of your making, which it will cancel. Use it to
    /// put entities inside a larger group, and insert it before their fibers.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, sinew::bevy_0_20::{Fibers, SpawnEntityFiber}};
    /// # fn hunt(cx: &mut sinew::Cx<World>, me: Entity) {}
    /// # fn spawn_wolf(mut commands: Commands, enemies: &sinew::Group) {
    /// commands.spawn(Fibers::new(enemies.child("wolf"))).spawn_fiber(hunt);
    /// # }
    /// ```
    pub fn new(group: Group) -> Self {
        Self { group: group.cancel_on_drop(), while_disabled: None }
    }

    /// The group that the entity's fibers are in.
    ///
    /// Cancelling a group is final. To stop the fibers and leave room for new
    /// ones, use [`cancel_fibers`](Group::cancel_fibers).
    pub fn group(&self) -> &Group {
        &self.group
    }
}

/// The entity's group, made now if need be. `None` if the entity is gone.
pub(super) fn group_of(entity: &mut EntityWorldMut, root: &Group) -> Option<Group> {
    if entity.is_despawned() {
        return None;
    }
    if let Some(fibers) = entity.get::<Fibers>() {
        return Some(fibers.group().clone());
    }
    let name = entity.get::<Name>().map_or("entity", Name::as_str);
    let group = root.child(format!("{name} {}", entity.id()));
    entity.insert(Fibers::new(group.clone()));
    Some(group)
}

/// The group around the fiber that is running: its own, or that around its entity's.
pub(super) fn surroundings(spawner: &Spawner<World>) -> Option<Group> {
    let running = spawner.running_group()?;
    let lineage: Vec<_> = running.lineage().filter(|group| !group.is_hidden()).collect();
    let shared = lineage.into_iter().rev().take_while(|group| group.owner().is_none());
    shared.last().cloned()
}

/// The guard is not enough: `take` hands the component over without dropping it.
fn cancel(world: DeferredWorld, context: HookContext) {
    if let Some(fibers) = world.get::<Fibers>(context.entity) {
        fibers.group.cancel();
    }
}

fn adopt(mut world: DeferredWorld, context: HookContext) {
    if let Some(fibers) = world.get::<Fibers>(context.entity) {
        fibers.group.set_owner(context.entity.to_bits());
    }
    refresh_pause(&mut world, context.entity, None);
}

/// Pauses or resumes an entity's fibers, to suit the archetype that it is moving
/// to, or else the one that it has.
fn refresh_pause(world: &mut DeferredWorld, entity: Entity, moving_to: Option<&Archetype>) {
    let Some(filters) = world.get_resource::<DefaultQueryFilters>() else { return };
    let Ok(present) = world.get_entity(entity) else { return };
    let archetype = moving_to.unwrap_or(present.archetype());
    let disabled = filters.disabling_ids().any(|id| archetype.contains(id));
    if let Some(mut fibers) = world.get_mut::<Fibers>(entity)
        && disabled != fibers.while_disabled.is_some()
    {
        fibers.while_disabled = disabled.then(|| fibers.group.pause());
    }
}

/// The observers of disabling components, and how many of those they know of.
#[derive(Resource, Default)]
struct Disablers {
    observers: Vec<Entity>,
    watched: usize,
}

/// Sees that every disabling component is observed. Any plugin may register another, and a
/// level reset may despawn the observers.
pub(super) fn watch_disablers(world: &mut World) {
    let Some(filters) = world.get_resource::<DefaultQueryFilters>() else { return };
    let is_up_to_date = |known: &Disablers| {
        known.watched == filters.disabling_ids().count()
            && known.observers.iter().all(|&it| world.entities().contains_spawned(it))
    };
    if world.get_resource().is_some_and(is_up_to_date) {
        return;
    }
    let all: Vec<_> = filters.disabling_ids().collect();
    for stale in world.remove_resource::<Disablers>().unwrap_or_default().observers {
        world.try_despawn(stale).ok();
    }

    let added = Observer::new(|add: On<Add<()>>, mut world: DeferredWorld| {
        refresh_pause(&mut world, add.entity, None);
    });
    let removed = Observer::new(|remove: On<Remove<()>>, mut world: DeferredWorld| {
        refresh_pause(&mut world, remove.entity, remove.trigger().new_archetype);
    });
    let observers = [added, removed].map(|it| world.spawn(it.with_components(all.clone())).id());
    world.insert_resource(Disablers { observers: observers.into(), watched: all.len() });

    // These may have changed before anyone was watching. A query would skip the disabled.
    let owners = world.iter_entities().filter(EntityRef::contains::<Fibers>);
    for entity in owners.map(|entity| entity.id()).collect::<Vec<_>>() {
        refresh_pause(&mut world.into(), entity, None);
    }
}
