//! Opens a way from a function's start to each *site*: a call that can suspend.
//!
//! wasm can jump only to the end of a block that it is inside. So every block
//! that holds a site is made to begin at the start of its *region*, which is the
//! body of the function, a loop or a `try`. One jump then reaches any of them.
//!
//! ```text
//!                       block $outer
//!                         block $after
//!                           block $resume
//!                             if `frame` is set:  restore the locals;  br $resume
//!   A                         A
//!   block $outer              B
//!     B             ─►        call f;  save if it suspended;  br $after
//!     call f                end
//!     C                     frame = 0;  take f's result, or throw its exception
//!   end                   end
//!                         C
//!                       end
//! ```
//!
//! A site in an inner region takes one jump for each region on the way. Operands
//! that lie under a site would be lost by a jump, so they move to locals.
//!
//! Most rewritten functions never wait, so their loops must stay fast. Each local is restored
//! by the last jump that can do it, and a loop's head clears those that the loop uses as
//! scratch. Otherwise the engine would carry them all round the loop, for a save to read.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;

use super::frames::Layout;
use super::runtime::Runtime;
use crate::transform::analysis::{Liveness, RegionLocals};
use crate::transform::wasm::{
    self, Additions, Branch, Construct, Function, Handler, Intrinsic, Kind, Label, Module, Node,
    Target, code, zero,
};

/// Afterwards the body resumes from the register `frame` if that is set, and leaves by
/// [`Layout::save`] with a site's number when that site suspends.
pub fn open(
    function: &mut Function,
    module: &Module,
    live: Liveness,
    runtime: &mut Runtime,
    additions: &mut Additions,
) -> Layout {
    let mut body = std::mem::take(&mut function.body);
    let mut holders = HashSet::new();
    find_holders(&mut body, &live.sites, &mut holders);
    let mut layout = Layout::new(function, runtime.registers());
    layout.add(&live.saved, function);
    let mut opener = Opener {
        function,
        module,
        runtime,
        additions,
        sites: live.sites,
        holders,
        regions: live.regions,
        restored_first: live.restored_first.into_iter().collect(),
        layout,
        next_site: 1,
        spare_locals: Vec::new(),
    };
    let mut region = Region::default();
    opener.sequence(body, &mut region);
    let restored = Vec::from_iter(std::mem::take(&mut opener.restored_first));
    opener.function.body = opener.finish(region, &restored);
    opener.layout
}

/// Collects the constructs that hold a site, and says whether `nodes` do.
fn find_holders(nodes: &mut [Node], sites: &HashSet<usize>, holders: &mut HashSet<Label>) -> bool {
    let mut found = false;
    for node in nodes {
        match node {
            Node::Call(call) => found |= sites.contains(&call.number),
            Node::Construct(construct) => {
                let label = construct.label;
                for sequence in construct.sequences() {
                    if find_holders(sequence, sites, holders) {
                        holders.insert(label);
                        found = true;
                    }
                }
            }
            Node::Plain(_) | Node::Branch(_) => {}
        }
    }
    found
}

/// A flat run of code, cut by the ends of blocks that all begin at its start.
#[derive(Default)]
struct Region<'a> {
    /// Each block, with the code between the previous end and its own.
    blocks: Vec<Construct<'a>>,
    code: Vec<Node<'a>>,
    /// Where to jump for each site.
    jumps: Vec<(u32, Label)>,
}

impl Region<'_> {
    fn end_block(&mut self, label: Label, results: &[ValType]) {
        self.blocks.push(Construct::block(label, results, std::mem::take(&mut self.code)));
    }

    fn jump(&mut self, sites: Range<u32>, target: Label) {
        self.jumps.extend(sites.map(|site| (site, target)));
    }
}

struct Opener<'a, 'code> {
    function: &'a mut Function<'code>,
    module: &'a Module<'a>,
    runtime: &'a mut Runtime,
    additions: &'a mut Additions,
    sites: HashSet<usize>,
    holders: HashSet<Label>,
    regions: HashMap<Label, RegionLocals>,
    restored_first: BTreeSet<u32>,
    layout: Layout,
    next_site: u32,
    spare_locals: Vec<u32>,
}

impl<'code> Opener<'_, 'code> {
    fn sequence(&mut self, nodes: Vec<Node<'code>>, region: &mut Region<'code>) {
        for node in nodes {
            match node {
                Node::Call(call) if self.sites.contains(&call.number) => {
                    let below = self.spill(&call.below, &call.signature.params, region);
                    let results = call.signature.results.clone();
                    self.site(*call, region);
                    self.unspill(below, &results, region);
                }
                Node::Construct(construct) if self.holders.contains(&construct.label) => {
                    let mut inputs = construct.signature.params.clone();
                    inputs
                        .extend(matches!(construct.kind, Kind::If { .. }).then_some(ValType::I32));
                    let below = self.spill(&construct.below, &inputs, region);
                    let results = construct.signature.results.clone();
                    self.construct(*construct, region);
                    self.unspill(below, &results, region);
                }
                node => region.code.push(node),
            }
        }
    }

    fn site(&mut self, call: wasm::Call<'code>, region: &mut Region<'code>) {
        let number = self.next_site;
        let resume = self.function.new_label();
        let save = self.layout.save;
        self.next_site += 1;
        region.jump(number..self.next_site, resume);
        region.code.extend(code![call.instruction, I32Const(number as i32)]);
        let frame = self.runtime.registers().frame;

        if let Target::Function(callee) = call.target
            && self.module.intrinsic(callee) == Some(Intrinsic::Suspend)
        {
            region.code.push(Branch::Always(save).into());
            region.end_block(resume, &[]);
            return region.code.extend(code![I32Const(0), GlobalSet(frame)]);
        }
        let after = self.function.new_label();
        let results = &call.signature.results;
        region.code.extend(code![GlobalGet(frame), Branch::If(save), Drop, Branch::Always(after)]);
        region.end_block(resume, &[]);
        region.code.push(Call(self.runtime.take_outcome(results, self.additions)).into());
        region.end_block(after, results);
    }

    fn construct(&mut self, mut construct: Construct<'code>, region: &mut Region<'code>) {
        let label = construct.label;
        let signature = construct.signature.clone();
        match construct.kind {
            Kind::Block => self.sequence(construct.body, region),
            Kind::If { otherwise } => {
                let skip = self.function.new_label();
                region.code.extend(code![I32Eqz, Branch::If(skip)]);
                self.sequence(construct.body, region);
                region.code.push(Branch::Always(label).into());
                region.end_block(skip, &signature.params);
                self.sequence(otherwise, region);
            }
            Kind::Loop | Kind::TryTable { .. } => return self.inner_region(construct, region),
            Kind::Try { ref mut handlers, .. } => {
                let moved = self.move_handlers_out(handlers);
                self.inner_region(construct, region);
                if moved.is_empty() {
                    return;
                }
                for (start, tag, body) in moved {
                    region.code.push(Branch::Always(label).into());
                    region.end_block(start, self.module.payload(tag));
                    self.moved_handler(label, tag, body, region);
                }
            }
        }
        region.end_block(label, &signature.results);
    }

    /// No jump leads into a handler, so one with a tag and a site only branches
    /// to its body, which goes after the `try`.
    fn move_handlers_out(
        &mut self,
        handlers: &mut [Handler<'code>],
    ) -> Vec<(Label, u32, Vec<Node<'code>>)> {
        let mut moved = Vec::new();
        for Handler { tag, body } in handlers {
            if let Some(tag) = *tag
                && self.holds_site(body)
            {
                let start = self.function.new_label();
                moved.push((start, tag, std::mem::replace(body, code![Branch::Always(start)])));
            }
        }
        moved
    }

    fn moved_handler(
        &mut self,
        label: Label,
        tag: u32,
        mut body: Vec<Node<'code>>,
        region: &mut Region<'code>,
    ) {
        let payload = self.borrow_locals(self.module.payload(tag));
        if throw_anew(&mut body, label, tag, &payload) {
            region.code.extend(pop_into(&payload).chain(push(&payload)));
            self.save(&payload);
        }
        self.sequence(body, region);
        self.spare_locals.extend(payload);
    }

    /// A loop or a `try` stays where it is. A jump goes to its start, and on from there.
    fn inner_region(&mut self, mut construct: Construct<'code>, region: &mut Region<'code>) {
        let first_site = self.next_site;
        let start = self.function.new_label();
        let params = self.borrow_locals(&construct.signature.params);
        region.code.extend(pop_into(&params));
        region.end_block(start, &[]);
        region.code.extend(push(&params));

        let mut inner = Region { code: push(&params).collect(), ..Region::default() };
        if let Kind::Try { handlers, .. } = &mut construct.kind
            && let Some(Handler { tag: None, body }) = handlers.last_mut()
            && self.holds_site(body)
        {
            self.catch_all(body, &mut inner);
        }
        self.sequence(construct.body, &mut inner);
        let RegionLocals { scratch, restored } =
            self.regions.remove(&construct.label).unwrap_or_default();
        let clear =
            |&local: &u32| code![zero(self.function.locals[local as usize]), LocalSet(local)];
        construct.body = pop_into(&params).chain(scratch.iter().flat_map(clear)).collect();
        construct.body.extend(self.finish(inner, &restored));
        self.spare_locals.extend(params);

        region.code.push(construct.into());
        region.jump(first_site..self.next_site, start);
    }

    /// A handler that catches everything must stay inside its `try`, to throw
    /// the exception again. A site in it is past that point, so any exception
    /// will do to get back in. Throwing is slow, but such sites are rare.
    fn catch_all(&mut self, handler: &mut Vec<Node<'code>>, try_body: &mut Region<'code>) {
        let first_site = self.next_site;
        let mut region = Region::default();
        self.sequence(std::mem::take(handler), &mut region);
        *handler = self.finish(region, &[]);

        let throw = self.function.new_label();
        let go_on = self.function.new_label();
        let start = std::mem::replace(&mut try_body.code, code![Branch::Always(go_on)]);
        try_body.end_block(throw, &[]);
        try_body.code.push(Throw(self.runtime.reentry_tag(self.additions)).into());
        try_body.end_block(go_on, &[]);
        try_body.code = start;
        try_body.jump(first_site..self.next_site, throw);
    }

    /// Nests the region's blocks, with the jump innermost.
    fn finish(&mut self, region: Region<'code>, restored: &[u32]) -> Vec<Node<'code>> {
        let mut nodes = self.jump(&region.jumps, restored);
        for mut block in region.blocks {
            nodes.append(&mut block.body);
            block.body = nodes;
            nodes = code![block];
        }
        nodes.extend(region.code);
        nodes
    }

    /// The sites of a region have consecutive numbers.
    fn jump(&mut self, jumps: &[(u32, Label)], restored: &[u32]) -> Vec<Node<'code>> {
        let frame = GlobalGet(self.runtime.registers().frame);
        let Some(&(first, target)) = jumps.first() else { return Vec::new() };
        let mut resume = self.layout.restore(restored);
        if jumps.iter().any(|jump| jump.1 != target) {
            let table = Branch::Table(jumps[1..].iter().map(|jump| jump.1).collect(), target);
            // The first site's number wraps round, and so takes the default.
            resume.extend(self.layout.site());
            resume.extend(code![I32Const(first as i32 + 1), I32Sub, table]);
        } else if resume.is_empty() {
            return code![frame, Branch::If(target)];
        } else {
            resume.push(Branch::Always(target).into());
        }
        let resume = Construct::when(self.function.new_label(), resume);
        code![frame, resume]
    }

    fn holds_site(&self, nodes: &[Node]) -> bool {
        nodes.iter().any(|node| match node {
            Node::Call(call) => self.sites.contains(&call.number),
            Node::Construct(construct) => self.holders.contains(&construct.label),
            Node::Plain(_) | Node::Branch(_) => false,
        })
    }

    /// Saves locals that were added here.
    fn save(&mut self, locals: &[u32]) {
        self.layout.add(locals, self.function);
        self.restored_first.extend(locals);
    }

    /// Moves the operands under `top` to saved locals.
    fn spill(&mut self, below: &[ValType], top: &[ValType], region: &mut Region) -> Vec<u32> {
        let below = self.borrow_locals(below);
        if !below.is_empty() {
            let top = self.borrow_locals(top);
            region.code.extend(pop_into(&top).chain(pop_into(&below)).chain(push(&top)));
            self.spare_locals.extend(top);
            self.save(&below);
        }
        below
    }

    /// Puts spilled operands back under `top`.
    fn unspill(&mut self, below: Vec<u32>, top: &[ValType], region: &mut Region) {
        if !below.is_empty() {
            let top = self.borrow_locals(top);
            region.code.extend(pop_into(&top).chain(push(&below)).chain(push(&top)));
            self.spare_locals.extend(top.into_iter().chain(below));
        }
    }

    fn borrow_locals(&mut self, types: &[ValType]) -> Vec<u32> {
        let borrow = |&ty| {
            let fits = |&local: &u32| self.function.locals[local as usize] == ty;
            match self.spare_locals.iter().rposition(fits) {
                Some(position) => self.spare_locals.remove(position),
                None => self.function.new_local(ty),
            }
        };
        types.iter().map(borrow).collect()
    }
}

/// Replaces each `rethrow` for `label` by a throw of the same payload, and says if there was one.
fn throw_anew(nodes: &mut Vec<Node>, label: Label, tag: u32, payload: &[u32]) -> bool {
    let mut found = false;
    for node in nodes.iter_mut() {
        if let Node::Construct(construct) = node {
            for sequence in construct.sequences() {
                found |= throw_anew(sequence, label, tag, payload);
            }
        }
    }
    // Dead code is gone, so a `rethrow` is last in its sequence.
    let is_rethrow =
        |node: &mut Node| matches!(node, Node::Branch(Branch::Rethrow(it)) if *it == label);
    if nodes.pop_if(is_rethrow).is_some() {
        nodes.extend(push(payload).chain(code![Throw(tag)]));
        found = true;
    }
    found
}

fn pop_into<'code>(locals: &[u32]) -> impl Iterator<Item = Node<'code>> {
    locals.iter().rev().map(|&local| LocalSet(local).into())
}

fn push<'code>(locals: &[u32]) -> impl Iterator<Item = Node<'code>> {
    locals.iter().map(|&local| LocalGet(local).into())
}
