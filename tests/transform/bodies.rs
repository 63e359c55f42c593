//! Random function bodies. Any value may come from code that suspends, so
//! operands are left on the stack across calls, blocks and handlers.

use std::ops::Range;

use wasm_encoder::ValType::{self, F32, F64, I32, I64, V128};
use wasm_encoder::{BlockType, Catch, Function, HeapType, InstructionSink, MemArg};

use crate::programs::{
    Exceptions, FIRST_RANDOM_IN_TABLE, PAYLOADS, Program, STACK_POINTER, Signature, TYPES, function,
};

/// How many statements and compound values a function has.
const SIZE: usize = 40;
const MAX_NESTING: usize = 7;

struct Label {
    carries: Vec<ValType>,
    /// Whether this is a handler with a tag, which may rethrow at any point.
    can_rethrow: bool,
}

struct Body<'a> {
    program: &'a mut Program,
    bytes: Vec<u8>,
    locals: Vec<ValType>,
    labels: Vec<Label>,
    /// How many of the locals random code may use.
    usable: usize,
    size_left: usize,
    /// Whether the code that is being written may reach a wait.
    may_wait: bool,
}

/// Calls random functions until the fuel is gone, and catches what they throw.
pub fn root(program: &mut Program) -> Function {
    let params = [I32, F32, F64, F32];
    let mut body = Body::new(program, &params, &[]);
    // The context's address differs between runs.
    body.code().i32_const(0).local_set(0);
    body.code().loop_(BlockType::Empty).block(BlockType::Empty);
    match body.program.exceptions {
        Exceptions::Try => body.code().try_(BlockType::Empty),
        Exceptions::TryTable => body.code().try_table(BlockType::Empty, [Catch::All { label: 0 }]),
    };
    for _ in 0..3 {
        let results = body.call();
        body.observe(&results);
    }
    if body.program.exceptions == Exceptions::Try {
        body.code().catch_all();
    }
    body.code().end().end().call(function::ROLL).br_if(0).end();
    body.finish(params.len())
}

/// The random function at this `place`.
pub fn random(program: &mut Program, place: usize) -> Function {
    let Signature { params, results } = &program.signatures[place].clone();
    let mut body = Body::new(program, params, results);
    body.may_wait = place < body.program.first_calm;
    body.code().call(function::ROLL).i32_eqz().if_(BlockType::Empty);
    body.values(results);
    body.code().return_().end();

    body.size_left = SIZE;
    let kind = body.program.below(4);
    let frame = (kind < 2).then(|| body.new_local(I32));
    // A function with handlers and no frame keeps the pointer too, only to restore it.
    let kept = (kind == 2).then(|| body.new_local(I32));
    if let Some(kept) = kept {
        body.code().global_get(STACK_POINTER).local_set(kept);
    }
    let place = MemArg { offset: 8, align: 3, target: Default::default(), ordering: None };
    if let Some(frame) = frame {
        body.code().global_get(STACK_POINTER).i32_const(16).i32_sub().local_tee(frame);
        body.code().global_set(STACK_POINTER).local_get(frame);
        body.value(I64);
        body.code().i64_store(place);
    }
    while body.size_left > SIZE / 4 {
        body.statement();
        if let Some(pointer) = frame.or(kept) {
            body.code().local_get(pointer).global_set(STACK_POINTER);
        }
    }
    body.values(results);
    if let Some(frame) = frame {
        body.code().local_get(frame).i64_load(place);
        body.observe(&[I64]);
        body.code().local_get(frame).i32_const(16).i32_add().global_set(STACK_POINTER);
    }
    body.finish(params.len())
}

impl<'a> Body<'a> {
    fn new(program: &'a mut Program, params: &[ValType], results: &[ValType]) -> Self {
        let locals = [params, &TYPES, &program.some_types(4)].concat();
        let labels = vec![Label { carries: results.to_vec(), can_rethrow: false }];
        Self {
            program,
            bytes: Vec::new(),
            usable: locals.len(),
            locals,
            labels,
            size_left: 0,
            may_wait: true,
        }
    }

    fn finish(self, params: usize) -> Function {
        let mut function = Function::new_with_locals_types(self.locals[params..].iter().copied());
        function.raw(self.bytes).instructions().end();
        function
    }

    fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    fn new_local(&mut self, ty: ValType) -> u32 {
        self.locals.push(ty);
        self.locals.len() as u32 - 1
    }

    fn local(&mut self, ty: ValType) -> u32 {
        let fitting: Vec<_> = (0..self.usable).filter(|&local| self.locals[local] == ty).collect();
        fitting[self.program.below(fitting.len())] as u32
    }

    /// Whether there is room for one more compound piece of code.
    fn grow(&mut self) -> bool {
        let has_room = self.size_left > 0 && self.labels.len() < MAX_NESTING;
        self.size_left -= usize::from(has_room);
        has_room
    }

    /// Consumes values of these types.
    fn observe(&mut self, types: &[ValType]) {
        for ty in types.iter().rev() {
            let offset = TYPES.iter().position(|known| known == ty).unwrap();
            self.code().call(function::OBSERVE + offset as u32);
        }
    }

    fn values(&mut self, types: &[ValType]) {
        for &ty in types {
            self.value(ty);
        }
    }

    fn value(&mut self, ty: ValType) {
        if ty.is_reference() {
            self.code().ref_null(HeapType::EXTERN);
            return;
        }
        let (local, bits, choice) = (self.local(ty), self.program.bits(), self.program.below(9));
        if choice > 3 || !self.grow() {
            match (bits % 3, ty) {
                (0, I32) => self.code().i32_const(bits as i32),
                (0, I64) => self.code().i64_const(bits as i64),
                (0, F32) => self.code().i32_const(bits as i32).f32_reinterpret_i32(),
                (0, F64) => self.code().i64_const(bits as i64).f64_reinterpret_i64(),
                (0, V128) => self.code().v128_const(i128::from(bits) * 0x7654_3210_fedc_ba98),
                _ => self.code().local_get(local),
            };
            return;
        }
        match choice {
            0 => self.construct(&[ty]),
            1 => {
                self.value(ty);
                self.statement();
                self.code().local_tee(local);
            }
            _ => {
                self.values(&[ty, ty]);
                match ty {
                    I32 => self.code().i32_sub().call(function::IDENTITY),
                    I64 => self.code().i64_sub(),
                    F32 => self.code().f32_copysign(),
                    F64 => self.code().f64_copysign(),
                    _ => self.code().i32x4_sub(),
                };
            }
        }
    }

    fn suspend(&mut self) {
        if self.may_wait {
            self.code().call(function::SUSPEND);
        }
    }

    /// The places of the functions that may be called from here.
    fn callees(&self) -> Range<usize> {
        let first = if self.may_wait { 0 } else { self.program.first_calm };
        first..self.program.signatures.len()
    }

    /// Nothing may wait while an exception can still be thrown again, but it may spill.
    fn clean_up(&mut self) {
        let may_wait = std::mem::replace(&mut self.may_wait, false);
        let results = self.call();
        self.observe(&results);
        self.may_wait = may_wait;
    }

    fn statements(&mut self) {
        for _ in 0..self.program.below(4) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        if !self.grow() {
            return self.suspend();
        }
        let produced = match self.program.below(12) {
            0 | 1 => {
                self.suspend();
                Vec::new()
            }
            2 | 3 => self.call(),
            4..=6 => {
                let results = self.program.some_types(2);
                self.construct(&results);
                results
            }
            7 => {
                let depth = self.target();
                let carried = self.label(depth).carries.clone();
                self.values(&carried);
                self.condition(3);
                self.code().br_if(depth as u32);
                carried
            }
            8 => {
                self.sometimes(Self::leave);
                Vec::new()
            }
            _ => {
                let types = self.program.some_types(3);
                self.values(&types);
                types
            }
        };
        for ty in produced.into_iter().rev() {
            let local = self.local(ty);
            match self.program.below(2) {
                0 => self.observe(&[ty]),
                _ => _ = self.code().local_set(local),
            }
        }
    }

    /// True about `eighths` times in eight, and never once the fuel is gone.
    fn condition(&mut self, eighths: i32) {
        self.code().call(function::ROLL).i32_const(8 - eighths).i32_gt_u();
    }

    fn sometimes(&mut self, write: impl FnOnce(&mut Self)) {
        self.condition(3);
        self.code().if_(BlockType::Empty);
        self.open(&[]);
        write(self);
        self.close();
    }

    /// Goes elsewhere, and leaves some dead code behind.
    fn leave(&mut self) {
        let depth = self.target();
        let handler = (0..self.labels.len()).find(|&depth| self.label(depth).can_rethrow);
        let returned = self.labels[0].carries.clone();
        let tail = self.callees().find(|&other| self.program.signatures[other].results == returned);
        match (self.program.below(6), handler, tail) {
            (0 | 1, Some(handler), _) => _ = self.code().rethrow(handler as u32),
            (0..=2, ..) => self.throw(),
            (3, _, Some(callee)) => {
                self.values(&self.program.signatures[callee].params.clone());
                self.code().return_call(function::FIRST_RANDOM + callee as u32);
            }
            _ => {
                let carried = self.label(depth).carries.clone();
                let fits = |&other: &u32| self.label(other as usize).carries == carried;
                let targets: Vec<_> = (0..self.labels.len() as u32).filter(fits).collect();
                self.values(&carried);
                self.code().call(function::ROLL).br_table(targets, depth as u32);
            }
        }
        self.statements();
    }

    fn throw(&mut self) {
        let tag = self.program.below(PAYLOADS.len());
        self.values(PAYLOADS[tag]);
        self.code().throw(tag as u32);
    }

    /// Gives the types that it leaves on the stack.
    fn call(&mut self) -> Vec<ValType> {
        let callees = self.callees();
        let callee = callees.start + self.program.below(callees.len());
        let Signature { params, results } = self.program.signatures[callee].clone();
        self.values(&params);
        if self.program.below(2) == 0 {
            self.code().call(function::FIRST_RANDOM + callee as u32);
        } else {
            let ty = self.program.new_type(&params, &results);
            self.code()
                .i32_const(FIRST_RANDOM_IN_TABLE as i32 + callee as i32)
                .call_indirect(0, ty);
        }
        results
    }

    fn construct(&mut self, results: &[ValType]) {
        let params = self.program.some_types(2);
        let ty = BlockType::FunctionType(self.program.new_type(&params, results));
        self.values(&params);
        match (self.program.below(5), self.program.exceptions) {
            (0, _) => {
                self.code().block(ty);
                self.open(results);
                self.fill(&params, results);
            }
            (1, _) => {
                self.code().loop_(ty);
                self.open(&params);
                self.fill(&params, &params);
                self.condition(5);
                self.code().br_if(0);
                self.fill(&params, results);
            }
            (2, _) => {
                self.condition(4);
                self.code().if_(ty);
                self.open(results);
                self.fill(&params, results);
                self.code().else_();
                self.fill(&params, results);
            }
            (_, Exceptions::Try) => return self.try_(ty, &params, results),
            (_, Exceptions::TryTable) => self.try_table(ty, &params, results),
        }
        self.close();
    }

    fn try_(&mut self, ty: BlockType, params: &[ValType], results: &[ValType]) {
        self.code().try_(ty);
        self.open(results);
        self.fill(params, results);
        self.sometimes(Self::throw);
        if self.program.below(5) == 0 {
            self.labels.pop();
            let depth = self.program.below(self.labels.len());
            self.code().delegate(depth as u32);
            return;
        }
        for (tag, payload) in (0..).zip(PAYLOADS) {
            if self.program.below(2) == 0 {
                self.code().catch(tag);
                self.labels.last_mut().unwrap().can_rethrow = true;
                self.fill(payload, results);
                self.sometimes(|body| _ = body.code().rethrow(1));
            }
        }
        if self.program.below(2) == 0 {
            self.code().catch_all();
            self.labels.last_mut().unwrap().can_rethrow = false;
            self.clean_up();
            self.sometimes(|body| _ = body.code().rethrow(1));
            self.fill(&[], results);
        }
        self.close();
    }

    /// Leaves its outermost block open.
    fn try_table(&mut self, ty: BlockType, params: &[ValType], results: &[ValType]) {
        let (tag, label) = (self.program.below(PAYLOADS.len()), 0);
        let (catch, payload, has_reference) = match self.program.below(4) {
            0 => (Catch::One { tag: tag as u32, label }, PAYLOADS[tag], false),
            1 => (Catch::OneRef { tag: tag as u32, label }, PAYLOADS[tag], true),
            2 => (Catch::All { label }, &[][..], false),
            _ => (Catch::AllRef { label }, &[][..], true),
        };
        let caught = [payload, has_reference.then_some(ValType::EXNREF).as_slice()].concat();
        let handler = BlockType::FunctionType(self.program.new_type(params, &caught));
        self.code().block(ty).block(handler).try_table(ty, [catch]);
        self.open(results);
        self.open(&caught);
        self.open(results);
        self.fill(params, results);
        self.sometimes(Self::throw);
        self.close();
        self.code().br(1);
        self.close();
        if has_reference {
            let exception = self.new_local(ValType::EXNREF);
            self.code().local_set(exception);
            self.clean_up();
            self.sometimes(|body| _ = body.code().local_get(exception).throw_ref());
        }
        self.fill(payload, results);
    }

    /// Turns `inputs` on the stack into `outputs`, with other work around.
    fn fill(&mut self, inputs: &[ValType], outputs: &[ValType]) {
        self.statements();
        self.observe(inputs);
        self.statements();
        self.values(outputs);
    }

    fn open(&mut self, carries: &[ValType]) {
        self.labels.push(Label { carries: carries.to_vec(), can_rethrow: false });
    }

    fn close(&mut self) {
        self.labels.pop();
        self.code().end();
    }

    /// The depth of a label that random code can branch to.
    fn target(&mut self) -> usize {
        let depth = self.program.below(self.labels.len());
        // The block outside a handler's carries no exception.
        depth + usize::from(self.label(depth).carries.contains(&ValType::EXNREF))
    }

    fn label(&self, depth: usize) -> &Label {
        &self.labels[self.labels.len() - 1 - depth]
    }
}
