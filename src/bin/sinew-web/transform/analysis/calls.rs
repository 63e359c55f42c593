//! Which functions can reach a wait.
//!
//! A function can reach a wait if anything that it calls can, and an indirect call
//! can reach any function of its signature in the table. That rewrites more than
//! is needed, and misses nothing. Only [`barriers`](super::barriers) stop the spread.

use std::collections::HashMap;

use anyhow::Result;
use petgraph::graph::DiGraph;
use petgraph::visit::{Dfs, Reversed, Walker};
use wasmparser::Operator;

use super::barriers::is_barrier;
use super::recursion::engine_frames;
use crate::transform::wasm::{Body, Intrinsic, Module, Target};

/// Whether a suspension can come out of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Never,
    Suspends,
    /// The callee can suspend, but the caller is a barrier.
    Unexpected,
}

/// Its nodes are the functions, and after them the signatures. An indirect call leads to
/// a signature, and a signature to each function in the table that has it.
pub(super) type Graph = DiGraph<(), ()>;

pub struct CallGraph {
    /// By node.
    facts: Vec<Facts>,
    /// The node for each type. Types that are equal share one.
    signatures: Vec<u32>,
    engine_frames: HashMap<u32, u32>,
    uses_try_table: bool,
}

#[derive(Clone, Default)]
struct Facts {
    suspends: bool,
    suspends_directly: bool,
    is_barrier: bool,
}

impl CallGraph {
    pub fn build(module: &Module, bodies: &[Body]) -> Result<Self> {
        let functions = module.function_types.len() as u32;
        let nodes: HashMap<_, _> = module.types.iter().zip(functions..).collect();
        let signatures: Vec<_> = module.types.iter().map(|ty| nodes[ty]).collect();
        let mut facts = vec![Facts::default(); functions as usize + signatures.len()];
        let mut graph = Graph::new();
        for _ in &facts {
            graph.add_node(());
        }

        let mut indirect_calls = Vec::new();
        let mut in_table = module.in_table.clone();
        let mut uses_try_table = false;
        for body in bodies {
            let caller = body.function();
            let is_barrier = is_barrier(module, caller);
            facts[caller as usize].is_barrier = is_barrier;
            for operator in body.operators()? {
                match operator? {
                    Operator::RefFunc { function_index } => in_table.push(function_index),
                    Operator::TryTable { .. } => uses_try_table = true,
                    _ if is_barrier => {}
                    Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                        graph.add_edge(caller.into(), function_index.into(), ());
                    }
                    Operator::CallIndirect { type_index, .. }
                    | Operator::ReturnCallIndirect { type_index, .. } => {
                        indirect_calls.push((caller, signatures[type_index as usize]));
                    }
                    _ => {}
                }
            }
        }
        let direct = graph.clone();
        let signature =
            |function: u32| signatures[module.function_types[function as usize] as usize];
        graph.extend_with_edges(indirect_calls);
        graph.extend_with_edges(in_table.iter().map(|&function| (signature(function), function)));
        let engine_frames = engine_frames(module, bodies, &direct, &graph)?;

        for suspend in (0..functions).filter(|&it| module.intrinsic(it) == Some(Intrinsic::Suspend))
        {
            let callers = Reversed(&graph);
            for node in Dfs::new(callers, suspend.into()).iter(callers) {
                facts[node.index()].suspends = true;
            }
            let callers = Reversed(&direct);
            for node in Dfs::new(callers, suspend.into()).iter(callers) {
                facts[node.index()].suspends_directly = true;
            }
        }
        Ok(Self { facts, signatures, engine_frames, uses_try_table })
    }

    pub fn suspends(&self, function: u32) -> bool {
        self.facts[function as usize].suspends
    }

    /// Whether direct calls alone lead to a wait, so that no shared signature made it seem to.
    pub fn suspends_directly(&self, function: u32) -> bool {
        self.facts[function as usize].suspends_directly
    }

    pub fn reach(&self, caller: u32, target: Target) -> Reach {
        let node = match target {
            Target::Function(callee) => callee,
            Target::Type(ty) => self.signatures[ty as usize],
        };
        if !self.facts[node as usize].suspends {
            Reach::Never
        } else if self.facts[caller as usize].is_barrier {
            Reach::Unexpected
        } else {
            Reach::Suspends
        }
    }

    /// How many bytes of the engine's stack the function counts while it runs, if it counts any.
    pub fn engine_frame(&self, function: u32) -> Option<u32> {
        self.engine_frames.get(&function).copied()
    }

    /// Whether the module has the newer encoding of exceptions. Engines refuse a mix.
    pub fn uses_try_table(&self) -> bool {
        self.uses_try_table
    }
}
