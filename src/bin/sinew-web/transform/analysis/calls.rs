//! Which functions can reach a wait, and which are recursive.
//!
//! A function can reach a wait if anything that it calls can, and an indirect call
//! can reach any function of its signature in the table. That rewrites more than
//! is needed, and misses nothing. Only [`barriers`](super::barriers) stop the spread.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use petgraph::graph::{DiGraph, NodeIndex};
use wasmparser::Operator;

use super::barriers::is_barrier;
use crate::transform::wasm::{Body, Intrinsic, Module, STACK_POINTER, Signature, Target};

/// Whether a suspension can come out of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Never,
    Suspends,
    /// The callee can suspend, but the caller is a barrier.
    Unexpected,
}

pub struct CallGraph<'a> {
    module: &'a Module<'a>,
    facts: Vec<Facts>,
    /// The signatures of the functions in the table that can suspend.
    suspending_signatures: HashSet<&'a Signature>,
    uses_try_table: bool,
}

#[derive(Clone, Default)]
struct Facts {
    suspends: bool,
    is_barrier: bool,
    is_in_table: bool,
    /// Whether it lowers the stack pointer. A handler sets it too, but only to restore it.
    has_frame: bool,
    /// Functions that call each other directly, in a circle, share this.
    component: usize,
}

impl<'a> CallGraph<'a> {
    pub fn build(module: &'a Module<'a>, bodies: &[Body]) -> Result<Self> {
        let mut facts = vec![Facts::default(); module.function_types.len()];
        let mut direct = DiGraph::<(), ()>::new();
        for _ in &facts {
            direct.add_node(());
        }
        let mut indirect_callers = HashMap::<_, Vec<_>>::new();
        let mut uses_try_table = false;
        for &function in &module.in_table {
            facts[function as usize].is_in_table = true;
        }
        for body in bodies {
            let caller = body.function();
            facts[caller as usize].is_barrier = is_barrier(module, caller);
            let mut has_subtracted = false;
            for operator in body.operators()? {
                match operator? {
                    Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                        direct.add_edge(caller.into(), function_index.into(), ());
                    }
                    Operator::CallIndirect { type_index, .. }
                    | Operator::ReturnCallIndirect { type_index, .. } => {
                        let signature = &module.types[type_index as usize];
                        indirect_callers.entry(signature).or_default().push(caller);
                    }
                    Operator::RefFunc { function_index } => {
                        facts[function_index as usize].is_in_table = true;
                    }
                    Operator::I32Sub => has_subtracted = true,
                    Operator::Catch { .. } | Operator::CatchAll | Operator::End => {
                        has_subtracted = false;
                    }
                    Operator::GlobalSet { global_index: STACK_POINTER } if has_subtracted => {
                        facts[caller as usize].has_frame = true;
                    }
                    Operator::TryTable { .. } => uses_try_table = true,
                    _ => {}
                }
            }
        }
        for (component, members) in petgraph::algo::kosaraju_scc(&direct).into_iter().enumerate() {
            for member in members {
                facts[member.index()].component = component;
            }
        }
        let suspending_signatures = HashSet::new();
        let mut graph = Self { module, facts, suspending_signatures, uses_try_table };
        graph.spread_suspension(&direct, &indirect_callers);
        Ok(graph)
    }

    fn spread_suspension(
        &mut self,
        direct: &DiGraph<(), ()>,
        indirect_callers: &HashMap<&Signature, Vec<u32>>,
    ) {
        let is_suspend =
            |&function: &u32| self.module.intrinsic(function) == Some(Intrinsic::Suspend);
        let mut reached: Vec<_> = (0..self.facts.len() as u32).filter(is_suspend).collect();
        while let Some(function) = reached.pop() {
            let facts = &mut self.facts[function as usize];
            if facts.is_barrier || std::mem::replace(&mut facts.suspends, true) {
                continue;
            }
            let callers = direct.neighbors_directed(NodeIndex::from(function), petgraph::Incoming);
            reached.extend(callers.map(|caller| caller.index() as u32));
            let signature = self.module.signature(function);
            if facts.is_in_table && self.suspending_signatures.insert(signature) {
                reached.extend(indirect_callers.get(signature).into_iter().flatten());
            }
        }
    }

    pub fn suspends(&self, function: u32) -> bool {
        self.facts[function as usize].suspends
    }

    pub fn reach(&self, caller: u32, target: Target) -> Reach {
        let callee_suspends = match target {
            Target::Function(callee) => self.suspends(callee),
            Target::Type(ty) => {
                self.suspending_signatures.contains(&self.module.types[ty as usize])
            }
        };
        if !callee_suspends {
            Reach::Never
        } else if self.facts[caller as usize].is_barrier {
            Reach::Unexpected
        } else {
            Reach::Suspends
        }
    }

    /// Whether this call is part of a recursion, by a caller that keeps nothing
    /// on the stack in linear memory.
    pub fn recurses_without_stack(&self, caller: u32, target: Target) -> bool {
        let caller = &self.facts[caller as usize];
        let is_in_circle = |callee: u32| self.facts[callee as usize].component == caller.component;
        !caller.has_frame && matches!(target, Target::Function(it) if is_in_circle(it))
    }

    /// Whether the module has the newer encoding of exceptions. Engines refuse a mix.
    pub fn uses_try_table(&self) -> bool {
        self.uses_try_table
    }
}
