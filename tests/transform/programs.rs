//! Random modules, laid out as the linker would lay them out.
//!
//! A program hashes every value that it computes into the global `trace`. Each
//! call and each branch taken burns `fuel`, so it always ends.

use wasm_encoder::ValType::{self, F32, F64, I32, I64, V128};
use wasm_encoder::*;

use crate::bodies;

pub const INTRINSICS: &str =
    "Sinew: this build skipped the link step. Put sinew-web in front of the build command";
pub const SERVICES: [&str; 3] =
    ["__sinew_grow_fiber_stack", "__sinew_grow_main_stack", "__sinew_grow_frames"];
pub const TYPES: [ValType; 5] = [I32, I64, F32, F64, V128];
pub const PAYLOADS: [&[ValType]; 2] = [&[I32], &[F64, V128, I64, F64]];

/// The functions that every program has, by index.
pub mod function {
    pub const ENTER: u32 = 0;
    pub const SUSPEND: u32 = 1;
    pub const IDENTITY: u32 = 2;
    /// The host's side of each of `SERVICES`.
    pub const FIRST_SERVICE: u32 = 3;
    /// One for each of `TYPES`. It hashes its argument into the trace.
    pub const OBSERVE: u32 = 6;
    /// Gives a number from 1 to 8 that depends on the trace, or 0 once the fuel is gone.
    pub const ROLL: u32 = 11;
    pub const ROOT: u32 = 12;
    pub const FIRST_RANDOM: u32 = 14;
}

pub const STACK_POINTER: u32 = 0;
const TRACE: u32 = 1;
const FUEL: u32 = 2;
/// The table has an empty place, the root, and then the random functions.
pub const FIRST_RANDOM_IN_TABLE: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Exceptions {
    Try,
    TryTable,
}

#[derive(Clone, PartialEq)]
pub struct Signature {
    pub params: Vec<ValType>,
    pub results: Vec<ValType>,
}

/// A module that is being made.
pub struct Program {
    state: u64,
    types: Vec<Signature>,
    pub exceptions: Exceptions,
    /// Those of the random functions.
    pub signatures: Vec<Signature>,
    /// The random functions from this place on never wait. They still recurse.
    pub first_calm: usize,
}

impl Program {
    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn some_types(&mut self, most: usize) -> Vec<ValType> {
        (0..self.below(most + 1)).map(|_| TYPES[self.below(TYPES.len())]).collect()
    }

    /// Equal types get different indices, which must not hide one from the other.
    pub fn new_type(&mut self, params: &[ValType], results: &[ValType]) -> u32 {
        self.types.push(Signature { params: params.to_vec(), results: results.to_vec() });
        self.types.len() as u32 - 1
    }
}

pub fn random_program(seed: u64, functions: usize, exceptions: Exceptions) -> Vec<u8> {
    let first_calm = functions - functions / 3;
    let mut program =
        Program { state: seed, types: vec![], exceptions, signatures: vec![], first_calm };
    for _ in 0..functions {
        let (mut params, results) = (program.some_types(3), program.some_types(3));
        params.extend((program.below(4) == 0).then_some(ValType::EXTERNREF));
        program.signatures.push(Signature { params, results });
    }

    let mut imports = ImportSection::new();
    let mut import = |module, name, params: &[_], results: &[_]| {
        imports.import(module, name, EntityType::Function(program.new_type(params, results)));
    };
    import(INTRINSICS, "enter_v2", &[I32], &[I32]);
    import(INTRINSICS, "suspend_v2", &[], &[]);
    import("host", "identity", &[I32], &[I32]);
    for name in SERVICES {
        import("host", name, &[I32; 3], &[I32]);
    }

    let (mut declared, mut code) = (FunctionSection::new(), CodeSection::new());
    let mut define = |ty, body| {
        declared.function(ty);
        code.function(&body);
    };
    for ty in TYPES {
        define(program.new_type(&[ty], &[]), observe(ty));
    }
    define(program.new_type(&[], &[I32]), roll());
    define(program.new_type(&[I32, F32, F64, F32], &[]), bodies::root(&mut program));
    let mut enter = Function::new([]);
    enter.instructions().local_get(0).call(function::ENTER).end();
    define(program.new_type(&[I32], &[I32]), enter);
    for (place, signature) in program.signatures.clone().iter().enumerate() {
        let ty = program.new_type(&signature.params, &signature.results);
        define(ty, bodies::random(&mut program, place));
    }

    let mut tags = TagSection::new();
    for payload in PAYLOADS {
        tags.tag(TagType {
            kind: TagKind::Exception,
            func_type_idx: program.new_type(payload, &[]),
        });
    }
    let mut types = TypeSection::new();
    for Signature { params, results } in program.types {
        types.ty().function(params, results);
    }
    let random = (function::FIRST_RANDOM..).take(functions);
    let in_table: Vec<_> = [function::ROOT].into_iter().chain(random).collect();
    let mut elements = ElementSection::new();
    elements.active(None, &ConstExpr::i32_const(1), Elements::Functions(in_table.into()));

    let mut module = Module::new();
    module.section(&types).section(&imports).section(&declared);
    module.section(&table(functions + 2)).section(&memory()).section(&tags).section(&globals());
    module.section(&exports()).section(&elements).section(&code);
    module.finish()
}

pub fn table(size: usize) -> TableSection {
    let (element_type, minimum) = (RefType::FUNCREF, size as u64);
    let mut section = TableSection::new();
    section.table(TableType {
        element_type,
        minimum,
        maximum: None,
        table64: false,
        shared: false,
    });
    section
}

/// A megabyte for the main stack, and the rest for what the host hands out.
pub fn memory() -> MemorySection {
    let mut section = MemorySection::new();
    let (memory64, shared) = (false, false);
    section.memory(MemoryType {
        minimum: 64,
        maximum: None,
        memory64,
        shared,
        page_size_log2: None,
    });
    section
}

pub fn globals() -> GlobalSection {
    let mut section = GlobalSection::new();
    let mutable = |val_type| GlobalType { val_type, mutable: true, shared: false };
    section.global(mutable(I32), &ConstExpr::i32_const(1 << 20));
    section.global(mutable(I64), &ConstExpr::i64_const(0));
    section.global(mutable(I32), &ConstExpr::i32_const(0));
    section
}

fn exports() -> ExportSection {
    let mut section = ExportSection::new();
    section.export("enter", ExportKind::Func, function::ROOT + 1);
    for (name, index) in SERVICES.into_iter().zip(function::FIRST_SERVICE..) {
        section.export(name, ExportKind::Func, index);
    }
    section.export("table", ExportKind::Table, 0).export("memory", ExportKind::Memory, 0);
    section.export("trace", ExportKind::Global, TRACE).export("fuel", ExportKind::Global, FUEL);
    section
}

fn observe(ty: ValType) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    match ty {
        I32 => code.local_get(0).i64_extend_i32_u(),
        F32 => code.local_get(0).i32_reinterpret_f32().i64_extend_i32_u(),
        F64 => code.local_get(0).i64_reinterpret_f64(),
        V128 => {
            code.local_get(0).i64x2_extract_lane(0).local_get(0).i64x2_extract_lane(1).i64_sub()
        }
        _ => code.local_get(0),
    };
    code.global_get(TRACE).i64_xor().i64_const(0x100_0000_01b3).i64_mul();
    code.i64_const(23).i64_rotl().global_set(TRACE).end();
    function
}

fn roll() -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.i32_const(0).global_get(FUEL).i32_eqz().br_if(0).drop();
    code.global_get(FUEL).i32_const(1).i32_sub().global_set(FUEL);
    code.global_get(FUEL).call(function::OBSERVE);
    code.global_get(TRACE).i32_wrap_i64().i32_const(7).i32_and().i32_const(1).i32_add().end();
    function
}
