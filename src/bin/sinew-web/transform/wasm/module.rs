//! What the passes need to know of a module, apart from its code.

use std::collections::HashMap;
use std::convert::Infallible;

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::ValType;
use wasm_encoder::reencode::{self, Reencode};
use wasmparser::{
    ElementItems, Export, ExternalKind, Import, KnownCustom, Name, Operator, Parser, Payload,
    TypeRef, ValidPayload, Validator, WasmFeatures,
};

use super::read::Body;
use super::tree::Signature;

/// The proposals that the passes understand. Typed references, garbage
/// collection and 64-bit memories are left out, and rustc emits none of them.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::EXCEPTIONS)
    .union(WasmFeatures::LEGACY_EXCEPTIONS)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::THREADS)
    .union(WasmFeatures::WIDE_ARITHMETIC);

/// Where the library imports its intrinsics from. A browser prints this name
/// when it is asked to load a module that still has them.
pub const IMPORT_MODULE: &str =
    "Sinew: this build skipped the link step. Put sinew-web in front of the build command";

/// The linker always makes the stack pointer the first global.
pub const STACK_POINTER: u32 = 0;

/// An import that stands for code that the transform supplies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    Enter,
    Suspend,
    RunningStack,
    StackPointer,
}

/// How the name of each service begins. Only the added code calls them, so they stop being exports.
pub const SERVICE_PREFIX: &str = "__sinew_";

/// The library's functions that make stacks grow.
#[derive(Clone, Copy)]
pub struct Services {
    pub grow_fiber_stack: u32,
    pub grow_main_stack: u32,
    pub grow_frames: u32,
}

impl Services {
    pub fn all(self) -> [u32; 3] {
        [self.grow_fiber_stack, self.grow_main_stack, self.grow_frames]
    }
}

#[derive(Default)]
pub struct Module<'a> {
    pub bytes: &'a [u8],
    pub types: Vec<Signature>,
    pub imports: Vec<Import<'a>>,
    /// The imported functions, which have the lowest indices.
    pub imported_functions: Vec<(Import<'a>, Option<Intrinsic>)>,
    pub exported_functions: Vec<Export<'a>>,
    /// The type of each function, imported or not.
    pub function_types: Vec<u32>,
    /// The type of each tag, whose parameters are an exception's payload.
    pub tag_types: Vec<u32>,
    pub global_count: u32,
    /// The functions that element segments name.
    pub in_table: Vec<u32>,
    pub symbols: HashMap<u32, &'a str>,
}

/// Whether the module uses fibers. This reads only the imports.
pub fn imports_intrinsics(bytes: &[u8]) -> Result<bool> {
    for payload in Parser::new(0).parse_all(bytes) {
        if let Payload::ImportSection(section) = payload? {
            let imports = section.into_imports().collect::<Result<Vec<_>, _>>()?;
            return Ok(imports.iter().any(|import| import.module == IMPORT_MODULE));
        }
    }
    Ok(false)
}

/// Whether any function has a `try ... delegate`. This validates nothing.
pub fn has_delegates(bytes: &[u8]) -> Result<bool> {
    for payload in Parser::new(0).parse_all(bytes) {
        if let Payload::CodeSectionEntry(body) = payload? {
            for operator in body.get_operators_reader()? {
                if let Operator::Delegate { .. } = operator? {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

impl<'a> Module<'a> {
    /// Validates all but the bodies, which are validated as they are read.
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, Vec<Body<'a>>)> {
        let mut module = Self { bytes, ..Self::default() };
        let mut validator = Validator::new_with_features(FEATURES);
        let mut bodies = Vec::new();
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            if let ValidPayload::Func(validation, code) = validator.payload(&payload)? {
                bodies.push(Body::new(validation, code));
            }
            module.add_section(payload)?;
        }
        Ok((module, bodies))
    }

    fn add_section(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(section) => {
                for ty in section.into_iter_err_on_gc_types() {
                    let ty = ty?;
                    let params = value_types(ty.params());
                    let results = value_types(ty.results());
                    self.types.push(Signature { params, results });
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    self.add_import(import?)?;
                }
            }
            Payload::FunctionSection(section) => {
                for ty in section {
                    self.function_types.push(ty?);
                }
            }
            Payload::TagSection(section) => {
                for tag in section {
                    self.tag_types.push(tag?.func_type_idx);
                }
            }
            Payload::GlobalSection(section) => {
                ensure!(
                    self.global_count == 0,
                    "the module imports globals, as a dynamic library does; link it statically"
                );
                self.global_count = section.count();
            }
            Payload::ExportSection(section) => {
                self.exported_functions = section.into_iter().collect::<Result<_, _>>()?;
                self.exported_functions.retain(|export| export.kind == ExternalKind::Func);
            }
            Payload::ElementSection(section) => {
                for element in section {
                    self.add_elements(element?.items)?;
                }
            }
            Payload::CustomSection(section) => {
                if let KnownCustom::Name(subsections) = section.as_known() {
                    for subsection in subsections {
                        if let Name::Function(names) = subsection? {
                            for naming in names {
                                let naming = naming?;
                                self.symbols.insert(naming.index, naming.name);
                            }
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_import(&mut self, import: Import<'a>) -> Result<()> {
        match import.ty {
            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                self.function_types.push(ty);
                self.imported_functions.push((import, intrinsic(&import)?));
            }
            TypeRef::Tag(tag) => self.tag_types.push(tag.func_type_idx),
            TypeRef::Global(_) => self.global_count += 1,
            TypeRef::Table(_) | TypeRef::Memory(_) => {}
        }
        self.imports.push(import);
        Ok(())
    }

    fn add_elements(&mut self, items: ElementItems<'a>) -> Result<()> {
        match items {
            ElementItems::Functions(functions) => {
                for function in functions {
                    self.in_table.push(function?);
                }
            }
            ElementItems::Expressions(_, expressions) => {
                for expression in expressions {
                    if let Operator::RefFunc { function_index } =
                        expression?.get_operators_reader().read()?
                    {
                        self.in_table.push(function_index);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn signature(&self, function: u32) -> &Signature {
        &self.types[self.function_types[function as usize] as usize]
    }

    pub fn payload(&self, tag: u32) -> &[ValType] {
        &self.types[self.tag_types[tag as usize] as usize].params
    }

    pub fn intrinsic(&self, function: u32) -> Option<Intrinsic> {
        self.imported_functions.get(function as usize)?.1
    }

    pub fn imports_of(&self, intrinsic: Intrinsic) -> impl Iterator<Item = u32> {
        let imports = 0..self.imported_functions.len() as u32;
        imports.filter(move |&import| self.intrinsic(import) == Some(intrinsic))
    }

    pub fn services(&self) -> Result<Services> {
        let find = |name| {
            let is_it = |it: &&Export| it.name.strip_prefix(SERVICE_PREFIX) == Some(name);
            self.exported_functions.iter().find(is_it).map(|export| export.index).with_context(
                || format!("`{SERVICE_PREFIX}{name}` is not exported; do not hide Sinew's symbols"),
            )
        };
        Ok(Services {
            grow_fiber_stack: find("grow_fiber_stack")?,
            grow_main_stack: find("grow_main_stack")?,
            grow_frames: find("grow_frames")?,
        })
    }

    /// How an error in rewriting the function begins.
    pub fn refusal(&self, function: u32) -> String {
        format!("cannot rewrite the function `{}`", self.readable_name(function))
    }

    pub fn readable_name(&self, function: u32) -> String {
        match self.symbols.get(&function) {
            Some(symbol) => format!("{:#}", rustc_demangle::demangle(symbol)),
            None => format!("wasm-function[{function}]"),
        }
    }
}

fn intrinsic(import: &Import) -> Result<Option<Intrinsic>> {
    if import.module != IMPORT_MODULE {
        return Ok(None);
    }
    Ok(Some(match import.name {
        "enter_v2" => Intrinsic::Enter,
        "suspend_v2" => Intrinsic::Suspend,
        "running_stack_v2" => Intrinsic::RunningStack,
        "stack_pointer_v2" => Intrinsic::StackPointer,
        name => bail!(
            "this sinew-web does not know `{name}`, so it is from another release than the game's \
             Sinew; install the sinew-web of that release"
        ),
    }))
}

pub(super) fn value_types(types: &[wasmparser::ValType]) -> Vec<ValType> {
    let convert = |&ty| ValType::try_from(ty).expect("`FEATURES` has no concrete references");
    types.iter().map(convert).collect()
}

/// Where each function is in the output, from which the intrinsics' imports are gone.
pub struct Renumbering {
    /// The function itself, unless it was an intrinsic.
    pub own: Vec<Option<u32>>,
    /// What a call of it calls instead.
    pub called: Vec<u32>,
    /// The exports that go through a wrapper, by name.
    pub exported: HashMap<String, u32>,
}

impl Renumbering {
    /// For a module that has no intrinsics.
    pub fn unchanged(module: &Module) -> Self {
        let called: Vec<_> = (0..module.function_types.len() as u32).collect();
        let own = called.iter().copied().map(Some).collect();
        Self { own, called, exported: HashMap::new() }
    }

    /// The functions that are kept, by their old indices, in their new order.
    pub(super) fn order(&self) -> Vec<u32> {
        let all = 0..self.own.len() as u32;
        let mut kept: Vec<_> = all.filter(|&old| self.own[old as usize].is_some()).collect();
        kept.sort_by_key(|&old| self.own[old as usize]);
        kept
    }
}

impl Reencode for &Renumbering {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.called[function as usize])
    }
}
