//! The types, globals, tags and functions that go after a module's own.

use std::collections::HashMap;

use wasm_encoder::ValType;

use super::module::Module;
use super::tree::Signature;

pub struct Additions {
    type_indices: HashMap<Signature, u32>,
    pub(super) types: List<Signature>,
    /// Each is mutable, and starts at zero.
    pub(super) globals: List<ValType>,
    /// The type of each.
    pub(super) tags: List<u32>,
    pub(super) functions: List<AddedFunction>,
}

pub(super) struct AddedFunction {
    pub name: String,
    pub ty: u32,
    pub code: Option<wasm_encoder::Function>,
}

/// Items that are numbered from `first`.
pub(super) struct List<T> {
    pub first: u32,
    pub items: Vec<T>,
}

impl<T> List<T> {
    fn after(count: usize) -> Self {
        Self { first: count as u32, items: Vec::new() }
    }

    fn push(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.first + self.items.len() as u32 - 1
    }
}

impl Additions {
    pub fn new(module: &Module) -> Self {
        let intrinsics = module.imported_functions.iter().filter(|it| it.1.is_some()).count();
        Self {
            type_indices: module.types.iter().cloned().zip(0..).collect(),
            types: List::after(module.types.len()),
            globals: List::after(module.global_count as usize),
            tags: List::after(module.tag_types.len()),
            functions: List::after(module.function_types.len() - intrinsics),
        }
    }

    /// Adds the type, unless the module has it.
    pub fn type_index(&mut self, signature: &Signature) -> u32 {
        let entry = self.type_indices.entry(signature.clone());
        *entry.or_insert_with(|| self.types.push(signature.clone()))
    }

    pub fn global(&mut self, ty: ValType) -> u32 {
        self.globals.push(ty)
    }

    /// A tag with no payload.
    pub fn tag(&mut self) -> u32 {
        let ty = self.type_index(&Signature::default());
        self.tags.push(ty)
    }

    /// Gives a function its index, so that it can be called before it is defined.
    pub fn declare(&mut self, name: &str, signature: &Signature) -> u32 {
        let ty = self.type_index(signature);
        self.functions.push(AddedFunction { name: format!("sinew_web::{name}"), ty, code: None })
    }

    pub fn define(&mut self, function: u32, code: wasm_encoder::Function) {
        self.functions.items[(function - self.functions.first) as usize].code = Some(code);
    }
}
