//! Finds the waits that only a cancel could end.
//!
//! A fiber is *blocked* if it sleeps, with no timeout, on one thing whose causes are all known: a
//! fiber, its own arms, or an emitter or a latch. It is *stuck* unless a chain of such causes leads
//! to something that is not blocked. An emitter can be fired by whoever has a clone, so it counts
//! as blocked only if each clone belongs to a fiber that waits for it.

use std::collections::HashMap;

use crate::emitter::{A_LATCH, AN_EMITTER};
use crate::flow::join::ITS_ARMS;
use crate::scheduler::FiberFacts;
use crate::wait::A_FIBER;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stuck {
    /// It waits for an event that nobody can fire, or for a fiber that does.
    Unfireable,
    Deadlock,
}

impl Stuck {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Unfireable => "nothing is left that could wake it",
            Self::Deadlock => "fibers wait for each other",
        }
    }
}

/// Who waits for whom. The first nodes are the fibers, and the rest are events.
struct Graph {
    dependents: Vec<Vec<usize>>,
    /// The nodes that may move with no help from the others.
    free: Vec<usize>,
    events: Vec<usize>,
}

/// Gives a verdict for each fiber. Any that is not among them counts as free.
pub(super) fn find(fibers: &[&FiberFacts]) -> Vec<Option<Stuck>> {
    let graph = Graph::of(fibers);
    let can_move = graph.reach(&graph.free);
    let unfireable: Vec<_> = graph.events.iter().copied().filter(|&it| !can_move[it]).collect();
    let needs_unfireable = graph.reach(&unfireable);
    let why = |fiber| if needs_unfireable[fiber] { Stuck::Unfireable } else { Stuck::Deadlock };
    (0..fibers.len()).map(|fiber| (!can_move[fiber]).then(|| why(fiber))).collect()
}

impl Graph {
    fn of(fibers: &[&FiberFacts]) -> Self {
        let node_of: HashMap<_, _> =
            fibers.iter().zip(0..).map(|(it, node)| (it.id, node)).collect();
        let mut dependents = vec![Vec::new(); fibers.len()];
        let mut free = Vec::new();
        // By event: its node, and how many of its clones no waiter accounts for.
        let mut events = HashMap::new();
        for (node, fiber) in fibers.iter().enumerate() {
            let causes = match (fiber.awaited.filter(|_| fiber.sleeps), &fiber.sources[..]) {
                (Some(A_FIBER), _) => &fiber.awaited_id.into_iter().collect(),
                (Some(ITS_ARMS), _) => &fiber.arms,
                (Some(AN_EMITTER | A_LATCH), [source]) if let Some(clones) = source.clones => {
                    let (event, others) = events.entry(clones.id).or_insert_with(|| {
                        dependents.push(Vec::new());
                        (dependents.len() - 1, clones.count)
                    });
                    *others = others.saturating_sub(clones.is_one_the_fibers.into());
                    dependents[*event].push(node);
                    continue;
                }
                _ => &Vec::new(),
            };
            if causes.is_empty() || !causes.iter().all(|cause| node_of.contains_key(cause)) {
                free.push(node);
            }
            causes
                .iter()
                .filter_map(|it| node_of.get(it))
                .for_each(|&it| dependents[it].push(node));
        }
        free.extend(events.values().filter(|(_, others)| *others > 0).map(|&(event, _)| event));
        Self { dependents, free, events: events.into_values().map(|(event, _)| event).collect() }
    }

    /// Which nodes are among `starts`, or wait for one of them, however indirectly.
    fn reach(&self, starts: &[usize]) -> Vec<bool> {
        let mut is_reached = vec![false; self.dependents.len()];
        let mut next = starts.to_vec();
        while let Some(node) = next.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                next.extend(&self.dependents[node]);
            }
        }
        is_reached
    }
}
