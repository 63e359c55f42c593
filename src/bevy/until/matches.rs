//! The entities that a query has found, one for each wait.

use std::collections::VecDeque;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;

use super::Look;

pub(super) struct Matches<Filter: QueryFilter> {
    query: Option<QueryState<Entity, Filter>>,
    found: VecDeque<Entity>,
}

impl<Filter: QueryFilter> Matches<Filter> {
    pub fn new() -> Self {
        Self { query: None, found: VecDeque::new() }
    }

    pub fn next(&mut self, look: &mut Look<'_>) -> Option<Entity> {
        let world = &mut *look.world;
        let query = self.query.get_or_insert_with(|| world.query_filtered());
        if look.is_new_run {
            // A change is found once, so those that have not been given out stay.
            if Filter::IS_ARCHETYPAL {
                self.found.clear();
            }
            let wanted = if look.is_kept { usize::MAX } else { 1 };
            let since = look.last.unwrap_or(world.change_tick());
            world.last_change_tick_scope(since, |world| {
                self.found.extend(query.iter(world).take(wanted));
            });
        }
        // Any tick counts as a change here.
        let ever = Tick::new(world.change_tick().get().wrapping_sub(Tick::MAX.get()));
        world.last_change_tick_scope(ever, |world| {
            std::iter::from_fn(|| self.found.pop_front()).find(|&it| query.get(world, it).is_ok())
        })
    }
}
