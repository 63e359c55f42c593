//! Which calls a suspension can come out of.
//!
//! A function can reach a wait if anything that it calls can, and an indirect call
//! can reach any function of its signature in the table. That rewrites more than
//! is needed, and misses nothing. The spread stops only where no wait is allowed: at
//! [`barriers`](super::barriers), and at the calls of destructors during an unwind.
//!
//! A *spill* is the other kind of suspension. It begins on a circle of calls that has grown
//! too deep for the engine, and ends at the first caller that need not pass it on.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};
use wasmparser::Operator;

use super::barriers::is_barrier;
use super::liveness::liveness;
use super::recursion::{EngineFrame, circles, engine_frames};
use crate::transform::wasm::{Body, Intrinsic, Module, Renumbering, Services, Signature, Target};

/// Whether a suspension can come out of a call, and what the caller does with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Never,
    /// The caller suspends too, unless it is unwinding.
    Passes,
    /// The caller finishes a spill, and refuses a wait.
    Stops,
}

/// Its nodes are the functions, and after them the signatures. An indirect call leads to
/// a signature, and a signature to each function in the table that has it.
pub(super) type Graph = DiGraph<(), ()>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Call,
    /// A call during an unwind.
    Cleanup,
    /// A tail call, or the step from a signature to a function. No caller is left to stop anything.
    Jump,
    /// From `enter` to the roots of fibers. It can close a circle, but nothing comes out of it.
    Enter,
}

pub struct CallGraph {
    /// By node.
    facts: Vec<Facts>,
    /// The node for each type. Types that are equal share one.
    signatures: Vec<u32>,
    engine_frames: HashMap<u32, EngineFrame>,
    uses_try_table: bool,
}

#[derive(Clone, Default)]
struct Facts {
    waits: bool,
    waits_directly: bool,
    spills: bool,
    /// Nodes that can each reach the other share this number.
    circle: Option<usize>,
    is_barrier: bool,
}

impl CallGraph {
    pub fn build(module: &Module, bodies: &[Body], services: Services) -> Result<Self> {
        let functions = module.function_types.len() as u32;
        let nodes: HashMap<_, _> = module.types.iter().zip(functions..).collect();
        let signatures: Vec<_> = module.types.iter().map(|ty| nodes[ty]).collect();
        let facts = vec![Facts::default(); functions as usize + signatures.len()];
        let mut calls =
            Self { facts, signatures, engine_frames: HashMap::new(), uses_try_table: false };
        let steps = calls.steps(module, bodies)?;
        let graph = |keeps: &dyn Fn(Step, bool) -> bool| {
            let is_direct = |from, to| from < functions && to < functions;
            let kept = steps.iter().filter(|&&(from, to, step)| keeps(step, is_direct(from, to)));
            let mut graph = Graph::new();
            for _ in 0..functions as usize + module.types.len() {
                graph.add_node(());
            }
            graph.extend_with_edges(kept.map(|&(from, to, _)| (from, to)));
            graph
        };
        let all = graph(&|_, _| true);
        calls.engine_frames = engine_frames(module, bodies, &graph(&|_, direct| direct), &all)?;

        let suspends = || module.imports_of(Intrinsic::Suspend).map(NodeIndex::from);
        for node in callers(&graph(&|step, _| matches!(step, Step::Call | Step::Jump)), suspends())
        {
            calls.facts[node.index()].waits = true;
        }
        for node in callers(&graph(&|step, direct| direct && step != Step::Cleanup), suspends()) {
            calls.facts[node.index()].waits_directly = true;
        }

        // A spill needs the services, so nothing that they call may spill.
        let in_service = |service: u32| Dfs::new(&all, service.into()).iter(&all);
        let in_services: HashSet<_> = services.all().into_iter().flat_map(in_service).collect();
        let mut circles = circles(&graph(&|step, _| step != Step::Cleanup));
        circles.retain(|circle| !in_services.contains(&circle[0]));
        for (number, circle) in circles.iter().enumerate() {
            for node in circle {
                calls.facts[node.index()].circle = Some(number);
            }
        }
        let is_import = |node: &NodeIndex| node.index() < module.imported_functions.len();
        let on_circles = circles.into_iter().flatten().filter(|node| !is_import(node));
        for node in callers(&graph(&|step, _| step == Step::Jump), on_circles) {
            calls.facts[node.index()].spills = true;
        }
        Ok(calls)
    }

    /// Lists the edges of the graph, and notes what else the code shows.
    fn steps(&mut self, module: &Module, bodies: &[Body]) -> Result<Vec<(u32, u32, Step)>> {
        let unchanged = Renumbering::unchanged(module);
        let mut in_table = module.in_table.clone();
        let mut steps = Vec::new();
        for body in bodies {
            let caller = body.function();
            let mut callees = Vec::new();
            let mut has_cleanup = false;
            for operator in body.operators()? {
                match operator? {
                    Operator::RefFunc { function_index } => in_table.push(function_index),
                    Operator::CatchAll => has_cleanup = true,
                    Operator::TryTable { .. } => {
                        has_cleanup = true;
                        self.uses_try_table = true;
                    }
                    Operator::Call { function_index } => callees.push(function_index),
                    Operator::CallIndirect { type_index, .. } => {
                        callees.push(self.signatures[type_index as usize]);
                    }
                    Operator::ReturnCall { function_index } => {
                        steps.push((caller, function_index, Step::Jump));
                    }
                    Operator::ReturnCallIndirect { type_index, .. } => {
                        steps.push((caller, self.signatures[type_index as usize], Step::Jump));
                    }
                    _ => {}
                }
            }
            if is_barrier(module, caller) {
                self.facts[caller as usize].is_barrier = true;
                continue;
            }
            let read = || body.read(module, &unchanged).with_context(|| module.refusal(caller));
            let function = has_cleanup.then(read).transpose()?;
            let ordinary = function.map(|function| liveness(&function, |_| true).sites);
            for (number, callee) in callees.into_iter().enumerate() {
                let is_ordinary = ordinary.as_ref().is_none_or(|calls| calls.contains(&number));
                steps.push((caller, callee, if is_ordinary { Step::Call } else { Step::Cleanup }));
            }
        }
        for function in in_table {
            let ty = module.function_types[function as usize];
            steps.push((self.signatures[ty as usize], function, Step::Jump));
        }
        if let Some(ty) = module.types.iter().position(|ty| *ty == Signature::of_a_root()) {
            let enters = module.imports_of(Intrinsic::Enter);
            steps.extend(enters.map(|enter| (enter, self.signatures[ty], Step::Enter)));
        }
        Ok(steps)
    }

    pub fn waits(&self, function: u32) -> bool {
        self.facts[function as usize].waits
    }

    /// Whether direct calls alone lead to a wait, so that no shared signature made it seem to.
    pub fn waits_directly(&self, function: u32) -> bool {
        self.facts[function as usize].waits_directly
    }

    /// Whether a spill may begin in the function, or pass through it.
    pub fn is_on_a_circle(&self, function: u32) -> bool {
        self.facts[function as usize].circle.is_some()
    }

    pub fn is_barrier(&self, function: u32) -> bool {
        self.facts[function as usize].is_barrier
    }

    pub fn reach(&self, caller: u32, target: Target) -> Reach {
        let callee = match target {
            Target::Function(callee) => callee,
            Target::Type(ty) => self.signatures[ty as usize],
            Target::Spill => return Reach::Passes,
        };
        let caller = &self.facts[caller as usize];
        let callee = &self.facts[callee as usize];
        let share_a_circle = callee.circle.is_some() && callee.circle == caller.circle;
        if !callee.waits && !callee.spills {
            Reach::Never
        } else if !caller.is_barrier && (share_a_circle || callee.waits && caller.waits) {
            Reach::Passes
        } else {
            Reach::Stops
        }
    }

    /// What the function counts of the engine's stack while it runs, if it counts any.
    pub fn engine_frame(&self, function: u32) -> Option<EngineFrame> {
        self.engine_frames.get(&function).copied()
    }

    /// Whether the module has the newer encoding of exceptions. Engines refuse a mix.
    pub fn uses_try_table(&self) -> bool {
        self.uses_try_table
    }
}

/// `nodes`, and all that lead to them.
fn callers(graph: &Graph, nodes: impl Iterator<Item = NodeIndex>) -> Vec<NodeIndex> {
    let mut search = Dfs::empty(Reversed(graph));
    search.stack.extend(nodes);
    search.iter(Reversed(graph)).collect()
}
