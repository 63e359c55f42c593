//! Which locals a function must save when it suspends.
//!
//! A local is live where its value may yet be read. The tree is walked
//! backwards, and again until the sets at the heads of loops stop growing.
//!
//! An exception that has been caught and will be thrown again counts as a local
//! too. It cannot be put in memory, so no call can suspend while one is live.
//! In Rust, those are the calls of destructors during an unwind.

use std::collections::{HashMap, HashSet};

use fixedbitset::FixedBitSet;
use wasm_encoder::{Instruction, RefType, ValType};

use crate::transform::wasm::{Branch, Call, Construct, Function, Kind, Label, Node};

#[derive(Default)]
pub struct Liveness {
    /// The numbers of the calls at which the function can suspend.
    pub sites: HashSet<usize>,
    /// The locals that are live after any of those.
    pub saved: Vec<u32>,
    /// Those of them that the function's start must restore. The rest can wait for a region's.
    pub restored_first: Vec<u32>,
    /// The loops and `try`s that hold a site.
    pub regions: HashMap<Label, RegionLocals>,
}

/// Saved locals whose value does not matter at the start of one region: a loop or a `try`.
#[derive(Default)]
pub struct RegionLocals {
    /// Those that it assigns, if it is a loop.
    pub scratch: Vec<u32>,
    /// Those that a site in it needs, and that no region inside it restores.
    pub restored: Vec<u32>,
}

/// `suspends` says which calls a suspension can come out of.
pub fn liveness(function: &Function, suspends: impl Fn(&Call) -> bool) -> Liveness {
    let empty = FixedBitSet::with_capacity(function.locals.len() + function.label_count);
    let mut walk = Walk {
        locals: &function.locals,
        suspends,
        at_label: vec![empty.clone(); function.label_count],
        at_handlers: empty.clone(),
        operands: Vec::new(),
        cleanups: Vec::new(),
        sites: HashSet::new(),
        saved: empty.clone(),
        level: Level::new(&empty),
        regions: Vec::new(),
        grew: true,
    };
    while std::mem::take(&mut walk.grew) {
        walk.sites.clear();
        walk.saved.clear();
        walk.level = Level::new(&empty);
        walk.regions.clear();
        walk.sequence(&function.body, &mut empty.clone());
    }
    let saved_among = |bits: &FixedBitSet| {
        let locals = bits.intersection(&walk.saved).filter(|&bit| bit < function.locals.len());
        locals.map(|local| local as u32).collect()
    };
    let of_region = |(label, level): &(Label, Level)| {
        let scratch = saved_among(&level.assigned);
        (*label, RegionLocals { scratch, restored: saved_among(&level.needed) })
    };
    Liveness {
        saved: saved_among(&walk.saved),
        restored_first: saved_among(&walk.level.needed),
        regions: walk.regions.iter().map(of_region).collect(),
        sites: walk.sites,
    }
}

/// What has been seen so far of a region, or of the function.
struct Level {
    /// What its sites need, less what regions inside it restore.
    needed: FixedBitSet,
    assigned: FixedBitSet,
}

impl Level {
    fn new(like: &FixedBitSet) -> Self {
        let empty = FixedBitSet::with_capacity(like.len());
        Self { needed: empty.clone(), assigned: empty }
    }
}

struct Walk<'a, Suspends> {
    locals: &'a [ValType],
    suspends: Suspends,
    /// What is live where a branch to each label lands.
    at_label: Vec<FixedBitSet>,
    /// What is live in any handler that an exception from here could reach.
    at_handlers: FixedBitSet,
    /// The operands of the enclosing blocks.
    operands: Vec<ValType>,
    /// The enclosing handlers that catch everything.
    cleanups: Vec<Label>,
    sites: HashSet<usize>,
    saved: FixedBitSet,
    /// The innermost region, or the function.
    level: Level,
    /// Each region that holds a site, less what is live at its start.
    regions: Vec<(Label, Level)>,
    grew: bool,
}

impl<Suspends: Fn(&Call) -> bool> Walk<'_, Suspends> {
    /// Turns what is live after `nodes` into what is live before them.
    fn sequence(&mut self, nodes: &[Node], live: &mut FixedBitSet) {
        for node in nodes.iter().rev() {
            match node {
                Node::Plain(instruction) => self.instruction(instruction, live),
                Node::Branch(branch) => self.branch(branch, live),
                Node::Construct(construct) => self.construct(construct, live),
                Node::Call(call) => {
                    live.union_with(&self.at_handlers);
                    if (self.suspends)(call) {
                        self.site(call, live);
                    }
                }
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, live: &mut FixedBitSet) {
        use Instruction::*;
        match *instruction {
            LocalGet(local) => live.insert(local as usize),
            LocalSet(local) | LocalTee(local) => {
                live.remove(local as usize);
                self.level.assigned.insert(local as usize);
            }
            Throw(_) | ThrowRef => live.clone_from(&self.at_handlers),
            Return | ReturnCall(_) | ReturnCallIndirect { .. } | Unreachable => live.clear(),
            _ => {}
        }
    }

    fn branch(&self, branch: &Branch, live: &mut FixedBitSet) {
        match branch {
            Branch::Always(label) => live.clone_from(&self.at_label[label.0]),
            Branch::If(label) => live.union_with(&self.at_label[label.0]),
            Branch::Table(labels, default) => {
                live.clone_from(&self.at_label[default.0]);
                for label in labels {
                    live.union_with(&self.at_label[label.0]);
                }
            }
            Branch::Rethrow(label) => {
                live.clone_from(&self.at_handlers);
                live.insert(self.exception(*label));
            }
        }
    }

    fn construct(&mut self, construct: &Construct, live: &mut FixedBitSet) {
        let Construct { label, kind, body, below, .. } = construct;
        let after = live.clone();
        let outer_handlers = self.at_handlers.clone();
        self.operands.extend(below);
        if !matches!(kind, Kind::Loop) {
            self.at_label[label.0].clone_from(&after);
        }
        match kind {
            Kind::Try { handlers, .. } => {
                let mut at_handlers = outer_handlers.clone();
                for handler in handlers {
                    let mut live = after.clone();
                    let outer_cleanups = self.cleanups.len();
                    self.cleanups.extend(handler.tag.is_none().then_some(label));
                    self.sequence(&handler.body, &mut live);
                    self.cleanups.truncate(outer_cleanups);
                    live.remove(self.exception(*label));
                    at_handlers.union_with(&live);
                }
                self.at_handlers = at_handlers;
            }
            Kind::TryTable { catches } => {
                for catch in catches {
                    self.at_handlers.union_with(&self.at_label[catch.target.0]);
                }
            }
            Kind::Block | Kind::Loop | Kind::If { .. } => {}
        }
        match kind {
            Kind::Block | Kind::If { .. } => self.sequence(body, live),
            Kind::Loop | Kind::Try { .. } | Kind::TryTable { .. } => self.region(construct, live),
        }
        self.at_handlers = outer_handlers;
        match kind {
            Kind::Loop if !live.is_subset(&self.at_label[label.0]) => {
                self.at_label[label.0].union_with(live);
                self.grew = true;
            }
            Kind::If { otherwise } => {
                let mut other = after;
                self.sequence(otherwise, &mut other);
                live.union_with(&other);
            }
            _ => {}
        }
        self.operands.truncate(self.operands.len() - below.len());
    }

    fn region(&mut self, construct: &Construct, live: &mut FixedBitSet) {
        let sites_before = self.sites.len();
        let outer = std::mem::replace(&mut self.level, Level::new(live));
        self.sequence(&construct.body, live);
        let mut own = std::mem::replace(&mut self.level, outer);
        self.level.assigned.union_with(&own.assigned);
        if self.sites.len() > sites_before {
            self.level.needed.extend(own.needed.intersection(live));
            own.needed.difference_with(live);
            own.assigned.difference_with(live);
            if !matches!(construct.kind, Kind::Loop) {
                own.assigned.clear();
            }
            self.regions.push((construct.label, own));
        }
    }

    fn site(&mut self, call: &Call, live: &FixedBitSet) {
        let locals = live.ones().filter_map(|bit| self.locals.get(bit));
        let mut held = locals.chain(&self.operands).chain(&call.below);
        let is_unwinding = held.any(|&ty| ty == ValType::Ref(RefType::EXNREF))
            || self.cleanups.iter().any(|&label| live.contains(self.exception(label)));
        if !is_unwinding {
            self.sites.insert(call.number);
            self.saved.union_with(live);
            self.level.needed.union_with(live);
        }
    }

    /// The bit that stands for the exception that a `try` has caught.
    fn exception(&self, label: Label) -> usize {
        self.locals.len() + label.0
    }
}
