//! Keeps the list of what is added to a module, and writes the functions that
//! carry a result from one resumed frame to the next.
//!
//! ```text
//!  enter ─► resume(3) ─► walk_to      its results go to globals
//!  enter ─► resume(7) ─► patrol ─► take_outcome      in place of the call of walk_to
//! ```

use std::collections::HashMap;

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType::{self, I32};

use super::enter::{self, Encoding, Resumer, Tag};
use super::registers::Registers;
use super::{checks, exports, frames, imports, recursion, stacks};
use crate::transform::protocol::Fault;
use crate::transform::wasm::{
    Additions, Body, Branch, Construct, Function, Intrinsic, Module, Node, Renumbering, Services,
    Signature, Target, code, encode, replace_nodes, zero,
};

/// Engines are slow to compile one huge function, so `resume` is split into parts.
const CASES_IN_A_PART: usize = 512;

pub struct Runtime {
    registers: Registers,
    encoding: Encoding,
    renumbering: Renumbering,
    /// The functions that have a frame, by their original indices. These surely wait, and are
    /// the quickest to resume.
    likely: Vec<u32>,
    /// The rest, whose numbers begin after those of a full part.
    unlikely: Vec<u32>,
    /// Throws the exception that `enter` kept.
    throw_kept: u32,
    take_outcome: HashMap<Vec<ValType>, u32>,
    checks: HashMap<(Fault, Vec<ValType>), u32>,
    /// The globals of each type that carry results and payloads.
    carriers: HashMap<ValType, Vec<u32>>,
    reentry_tag: Option<u32>,
}

impl Runtime {
    /// `bodies` are in the order that the output will have.
    pub fn declare(
        module: &Module,
        bodies: &[Body],
        uses_try_table: bool,
        additions: &mut Additions,
    ) -> Self {
        let imports = 0..module.imported_functions.len() as u32;
        let kept = imports.filter(|&import| module.intrinsic(import).is_none());
        let mut own = vec![None; module.function_types.len()];
        for (function, place) in kept.chain(bodies.iter().map(Body::function)).zip(0..) {
            own[function as usize] = Some(place);
        }
        let closures = exports::closures(module);
        let called = |(function, own): (u32, &Option<u32>)| {
            let name = match (*own, module.imported_functions.get(function as usize)) {
                (Some(own), None) if !closures.contains(&function) => return own,
                (Some(own), Some((import, _))) if !imports::needs_wrapper(import) => return own,
                (_, None) => module.symbols[&function],
                (_, Some((import, _))) => import.name,
            };
            additions.declare(name, module.signature(function))
        };
        let called = (0..).zip(&own).map(called).collect();
        let renumbering = Renumbering { own, called, exported: HashMap::new() };
        Self {
            registers: Registers::declare(additions),
            encoding: Encoding { uses_try_table },
            renumbering,
            likely: Vec::new(),
            unlikely: Vec::new(),
            throw_kept: additions.declare("throw_kept", &Signature::default()),
            take_outcome: HashMap::new(),
            checks: HashMap::new(),
            carriers: HashMap::new(),
            reentry_tag: None,
        }
    }

    pub fn renumbering(&self) -> &Renumbering {
        &self.renumbering
    }

    pub(super) fn registers(&self) -> Registers {
        self.registers
    }

    /// Puts the reading of a register in the place of each call that only asks for that.
    pub(super) fn inline_intrinsics(&self, function: &mut Function, module: &Module) {
        replace_nodes(&mut function.body, &mut |node| {
            if let Node::Call(call) = &node
                && let Target::Function(callee) = call.target
                && let Some(global) = module.intrinsic(callee).and_then(|it| self.register_of(it))
            {
                return code![GlobalGet(global)];
            }
            vec![node]
        });
    }

    /// Where a function of the module is now, without any wrapper.
    fn own(&self, function: u32) -> u32 {
        self.renumbering.own[function as usize].expect("only an intrinsic has no place")
    }

    fn register_of(&self, intrinsic: Intrinsic) -> Option<u32> {
        match intrinsic {
            Intrinsic::RunningStack => Some(self.registers.current),
            Intrinsic::StackPointer => Some(self.registers.fiber_stack.pointer),
            Intrinsic::Enter | Intrinsic::Suspend => None,
        }
    }

    /// The functions that [`Registers`] names.
    fn helpers(
        &self,
        services: Services,
        additions: &mut Additions,
    ) -> Vec<(u32, Function<'static>)> {
        let registers = self.registers;
        let Registers { main_stack, fiber_stack, .. } = registers;
        let called = |service: u32| self.renumbering.called[service as usize];
        let grow = |stack, service| stacks::grow(stack, called(service), registers);
        vec![
            (main_stack.reserve, stacks::reserve(main_stack)),
            (main_stack.grow, grow(main_stack, services.grow_main_stack)),
            (fiber_stack.reserve, stacks::reserve(fiber_stack)),
            (fiber_stack.grow, grow(fiber_stack, services.grow_fiber_stack)),
            (registers.settle, stacks::settle(fiber_stack)),
            (registers.abandon_fibers, enter::abandon_fibers(registers)),
            (registers.fault, enter::fault(registers, additions)),
            (registers.spill, recursion::spill(registers)),
            (registers.check_depth, recursion::check_depth(registers)),
            (registers.push_frame, frames::push_frame(registers, called(services.grow_frames))),
        ]
    }

    /// Gives the number by which a frame names this function.
    pub(super) fn add_resumable(&mut self, function: u32, is_likely: bool) -> u32 {
        if is_likely && self.likely.len() < CASES_IN_A_PART {
            self.likely.push(function);
            return self.likely.len() as u32 - 1;
        }
        self.unlikely.push(function);
        (CASES_IN_A_PART + self.unlikely.len() - 1) as u32
    }

    /// A tag that only a handler of everything catches.
    pub(super) fn reentry_tag(&mut self, additions: &mut Additions) -> u32 {
        *self.reentry_tag.get_or_insert_with(|| additions.tag())
    }

    /// A function that ends a jump to a site. It returns what the last frame returned,
    /// or throws what it threw.
    pub(super) fn take_outcome(&mut self, results: &[ValType], additions: &mut Additions) -> u32 {
        if let Some(&index) = self.take_outcome.get(results) {
            return index;
        }
        let mut function = Function::new(Signature::new(&[], results));
        let throw = Construct::when(function.new_label(), code![Call(self.throw_kept)]);
        function.body = code![I32Const(0), GlobalSet(self.registers.frame)];
        function.body.extend(code![GlobalGet(self.registers.thrown), throw]);
        function.body.extend(get_all(&self.carriers(results, additions)));
        let index = add("take_outcome", function, additions);
        self.take_outcome.insert(results.to_vec(), index);
        index
    }

    /// A function to follow a call with these results, where no frame is saved.
    pub(super) fn check(
        &mut self,
        fault: Fault,
        results: &[ValType],
        additions: &mut Additions,
    ) -> u32 {
        let take_outcome = self.take_outcome(results, additions);
        *self.checks.entry((fault, results.to_vec())).or_insert_with(|| {
            add("check", checks::check(fault, results, take_outcome, self.registers), additions)
        })
    }

    /// Defines all that has been declared. Call it after the last function is rewritten.
    pub fn define(
        mut self,
        module: &Module,
        services: Services,
        additions: &mut Additions,
    ) -> Renumbering {
        let registers = self.registers;
        let encoding = self.encoding;
        let resume = self.resume(module, additions);
        let mut tags = Vec::new();
        for tag in 0..module.tag_types.len() as u32 {
            let payload = module.payload(tag).to_vec();
            tags.push(Tag { globals: self.carriers(&payload, additions), payload });
        }
        let resumer = Resumer { registers, resume, tags: &tags, encoding };

        let mut functions = self.helpers(services, additions);
        functions.push((self.throw_kept, throw_kept(&tags, registers)));
        functions.push((registers.finish, resumer.finish()));
        for import in 0..module.imported_functions.len() {
            let own = self.renumbering.own[import];
            let called = self.renumbering.called[import];
            let signature = module.signature(import as u32);
            let function = match (module.intrinsic(import as u32), own) {
                (Some(Intrinsic::Enter), _) => resumer.enter(additions),
                (Some(Intrinsic::Suspend), _) => enter::suspend(registers),
                (Some(intrinsic), _) => Function {
                    body: get_all(self.register_of(intrinsic).as_slice()).collect(),
                    ..Function::new(signature.clone())
                },
                (None, Some(own)) if own != called => {
                    imports::wrapper(own, signature, module, registers, encoding)
                }
                (None, _) => continue,
            };
            functions.push((called, function));
        }
        for closure in exports::closures(module) {
            let wrapper = exports::wrapper(self.own(closure), module.signature(closure), registers);
            functions.push((self.renumbering.called[closure as usize], wrapper));
        }
        for (index, function) in functions {
            let code = encode(function, additions);
            additions.define(index, code);
        }
        for export in module.exported_functions.iter().filter(|it| exports::needs_wrapper(it)) {
            let called = self.renumbering.called[export.index as usize];
            let wrapper = exports::wrapper(called, module.signature(export.index), registers);
            let wrapper = add(export.name, wrapper, additions);
            self.renumbering.exported.insert(export.name.to_owned(), wrapper);
        }
        self.renumbering
    }

    /// Adds `resume(number)`, which calls that function and keeps its results.
    fn resume(&mut self, module: &Module, additions: &mut Additions) -> u32 {
        let by_part = |operation| code![LocalGet(0), I32Const(CASES_IN_A_PART as i32), operation];
        // No number from the first part comes this way.
        let mut parts = vec![code![Unreachable]];
        for functions in std::mem::take(&mut self.unlikely).chunks(CASES_IN_A_PART) {
            let cases = self.cases(functions, module, additions);
            let part =
                add("resume", switch(by_part(I32RemU), cases, code![Unreachable]), additions);
            parts.push(code![LocalGet(0), Call(part)]);
        }
        let rest = add("resume", switch(by_part(I32DivU), parts, code![Unreachable]), additions);
        let likely = std::mem::take(&mut self.likely);
        let cases = self.cases(&likely, module, additions);
        add("resume", switch(code![LocalGet(0)], cases, code![LocalGet(0), Call(rest)]), additions)
    }

    fn cases(
        &mut self,
        functions: &[u32],
        module: &Module,
        additions: &mut Additions,
    ) -> Vec<Vec<Node<'static>>> {
        let case = |&function: &u32| {
            let Signature { params, results } = module.signature(function);
            let mut case: Vec<_> = params.iter().map(|&ty| zero(ty)).collect();
            case.push(Call(self.own(function)).into());
            let carriers = self.carriers(results, additions);
            case.extend(carriers.into_iter().rev().map(|global| GlobalSet(global).into()));
            case
        };
        functions.iter().map(case).collect()
    }

    fn carriers(&mut self, types: &[ValType], additions: &mut Additions) -> Vec<u32> {
        let carrier = |(position, &ty): (usize, &ValType)| {
            let nth = types[..position].iter().filter(|&&earlier| earlier == ty).count();
            let globals = self.carriers.entry(ty).or_default();
            if globals.len() == nth {
                globals.push(additions.global(ty));
            }
            globals[nth]
        };
        types.iter().enumerate().map(carrier).collect()
    }
}

/// A function of one parameter that runs the case whose place `choice` pushes.
fn switch(
    choice: Vec<Node<'static>>,
    cases: Vec<Vec<Node<'static>>>,
    otherwise: Vec<Node<'static>>,
) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[I32], &[]));
    let labels: Vec<_> = cases.iter().map(|_| function.new_label()).collect();
    let unknown = function.new_label();
    let mut nodes = choice;
    nodes.push(Branch::Table(labels.clone(), unknown).into());
    for (label, case) in labels.into_iter().zip(cases) {
        nodes = code![Construct::block(label, &[], nodes)];
        nodes.extend(case);
        nodes.push(Return.into());
    }
    function.body = code![Construct::block(unknown, &[], nodes)];
    function.body.extend(otherwise);
    function
}

fn throw_kept(tags: &[Tag], registers: Registers) -> Function<'static> {
    let mut function = Function::new(Signature::default());
    for (index, tag) in (0..).zip(tags) {
        let mut throw = code![I32Const(0), GlobalSet(registers.thrown)];
        throw.extend(get_all(&tag.globals).chain(code![Throw(index)]));
        let throw = Construct::when(function.new_label(), throw);
        let number = I32Const(index as i32 + 1);
        function.body.extend(code![GlobalGet(registers.thrown), number, I32Eq, throw]);
    }
    function
}

fn get_all(globals: &[u32]) -> impl Iterator<Item = Node<'static>> {
    globals.iter().map(|&global| GlobalGet(global).into())
}

fn add(name: &str, function: Function, additions: &mut Additions) -> u32 {
    let index = additions.declare(name, &function.signature);
    let code = encode(function, additions);
    additions.define(index, code);
    index
}
