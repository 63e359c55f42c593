//! Picks the functions that count their use of the engine's own stack, and says how much.
//!
//! Most functions seem to be on a circle of calls, through some signature. To keep them fast,
//! only these count: the ones on a circle of direct calls, the ones whose indirect call closes
//! a circle, and enough others that no long chain of calls goes unseen between those.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;
use wasm_encoder::ValType;

use super::calls::Graph;
use crate::transform::wasm::{Body, Module};

/// What an engine keeps in a frame besides the function's own locals.
const FRAME_OVERHEAD: u32 = 80;
/// The most that a chain of functions may take without any of them counting.
const UNSEEN: u32 = 1024;
/// What is added for the functions that an indirect call may lead to.
const TYPICAL_CALLEES: u32 = 256;

#[derive(Clone, Copy)]
pub struct EngineFrame {
    pub bytes: u32,
    /// Whether it looks at the count too. Every circle has such a function.
    pub closes_a_circle: bool,
}

/// Gives what each such function counts. `direct` is `all` with only its direct calls.
pub fn engine_frames(
    module: &Module,
    bodies: &[Body],
    direct: &Graph,
    all: &Graph,
) -> Result<HashMap<u32, EngineFrame>> {
    let mut frames = HashMap::new();
    for body in bodies {
        let frame = FRAME_OVERHEAD + body.locals(module)?.into_iter().map(size).sum::<u32>();
        frames.insert(NodeIndex::from(body.function()), frame);
    }
    let on_a_circle: HashSet<_> = circles(all).into_iter().flatten().collect();

    let mut counted = HashMap::new();
    // For a function that does not count, what it and its callees take before one does.
    let mut unseen = HashMap::new();
    // Callees come first.
    for nodes in kosaraju_scc(direct) {
        for &node in nodes.iter().filter(|node| on_a_circle.contains(node)) {
            let Some(frame) = frames.get(&node) else { continue };
            if is_circle(direct, &nodes) {
                // What else it calls is most likely no part of the recursion.
                let frame = EngineFrame { bytes: *frame, closes_a_circle: true };
                counted.insert(node.index() as u32, frame);
                continue;
            }
            let callees = || all.neighbors(node).filter(|callee| on_a_circle.contains(callee));
            let closes_a_circle = callees().any(|callee| !frames.contains_key(&callee));
            let below = callees().filter_map(|callee| unseen.get(&callee)).max();
            let bytes =
                frame + if closes_a_circle { TYPICAL_CALLEES } else { *below.unwrap_or(&0) };
            if closes_a_circle || bytes > UNSEEN {
                counted.insert(node.index() as u32, EngineFrame { bytes, closes_a_circle });
            } else {
                unseen.insert(node, bytes);
            }
        }
    }
    Ok(counted)
}

fn size(ty: ValType) -> u32 {
    match ty {
        ValType::I32 | ValType::F32 => 4,
        ValType::I64 | ValType::F64 | ValType::Ref(_) => 8,
        ValType::V128 => 16,
    }
}

/// Each largest set of nodes that all lead to each other.
pub fn circles(graph: &Graph) -> Vec<Vec<NodeIndex>> {
    kosaraju_scc(graph).into_iter().filter(|nodes| is_circle(graph, nodes)).collect()
}

/// `nodes` are a strongly connected component.
fn is_circle(graph: &Graph, nodes: &[NodeIndex]) -> bool {
    nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0])
}
