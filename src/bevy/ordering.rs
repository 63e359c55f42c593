//! Puts `Late` before every system of `PostUpdate` that has not asked to come first.
//!
//! Cameras, text and the UI are all brought up to date there, in sets whose crates Sinew does not
//! depend on. So the order is added when Bevy builds the schedule.

use std::collections::HashSet;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::graph::{DiGraph, Direction};
use bevy_ecs::schedule::{
    FlattenedDependencies, NodeId, ScheduleBuildError, ScheduleBuildPass, ScheduleGraph, SystemKey,
    SystemSetKey,
};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

/// The set that is to come first. Only one system is in it.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Earliest;

#[derive(Debug)]
pub(super) struct PutEarliestFirst;

impl ScheduleBuildPass for PutEarliestFirst {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        std::iter::empty()
    }

    fn build(
        &mut self,
        _: &mut World,
        graph: &mut ScheduleGraph,
        mut order: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        let Some(first) = earliest(graph) else { return Ok(()) };
        let mut before = HashSet::from([first]);
        let mut to_visit = vec![first];
        while let Some(system) = to_visit.pop() {
            let earlier = order.neighbors_directed(system, Direction::Incoming);
            to_visit.extend(earlier.filter(|&earlier| before.insert(earlier)));
        }
        let others: Vec<_> = order.nodes().filter(|system| !before.contains(system)).collect();
        others.into_iter().for_each(|system| order.add_edge(first, system));
        Ok(())
    }
}

fn earliest(graph: &ScheduleGraph) -> Option<SystemKey> {
    let set = NodeId::Set(graph.system_sets.get_key(Earliest.intern())?);
    graph.hierarchy().neighbors_directed(set, Direction::Outgoing).find_map(|it| it.as_system())
}
