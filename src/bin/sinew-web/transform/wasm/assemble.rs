//! Writes the output: the module's sections, with new code and the additions.

use anyhow::Result;
use wasm_encoder::reencode::Reencode;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, ExportKind, ExportSection, FunctionSection,
    GlobalSection, GlobalType, ImportSection, NameMap, NameSection, RawSection, StartSection,
    TagKind, TagSection, TagType, TypeSection,
};
use wasmparser::{CustomSectionReader, KnownCustom, Name, Parser, Payload};

use super::additions::Additions;
use super::module::{IMPORT_MODULE, Module, Renumbering, SERVICE_PREFIX};
use super::tree::{Node, zero};

/// Leaves out DWARF, whose offsets no longer hold.
pub fn assemble(
    module: &Module,
    code: &[wasm_encoder::Function],
    additions: Additions,
    mut renumbering: &Renumbering,
) -> Result<Vec<u8>> {
    let mut output = wasm_encoder::Module::new();
    let mut tags = TagSection::new();
    for payload in Parser::new(0).parse_all(module.bytes) {
        match payload? {
            Payload::TypeSection(_) => {
                let mut section = TypeSection::new();
                for ty in module.types.iter().chain(&additions.types.items) {
                    section.ty().function(ty.params.clone(), ty.results.clone());
                }
                output.section(&section);
            }
            Payload::ImportSection(_) => {
                let mut section = ImportSection::new();
                for import in module.imports.iter().filter(|it| it.module != IMPORT_MODULE) {
                    section.import(import.module, import.name, renumbering.entity_type(import.ty)?);
                }
                output.section(&section);
            }
            Payload::FunctionSection(_) => {
                let mut section = FunctionSection::new();
                let imported = module.imported_functions.len() as u32;
                for old in renumbering.order().into_iter().filter(|&old| old >= imported) {
                    section.function(module.function_types[old as usize]);
                }
                for function in &additions.functions.items {
                    section.function(function.ty);
                }
                output.section(&section);
            }
            // Tags come just before globals, and a module may have none of its own.
            Payload::TagSection(own) => renumbering.parse_tag_section(&mut tags, own)?,
            Payload::GlobalSection(own) => {
                for &func_type_idx in &additions.tags.items {
                    tags.tag(TagType { kind: TagKind::Exception, func_type_idx });
                }
                let mut section = GlobalSection::new();
                renumbering.parse_global_section(&mut section, own)?;
                add_globals(&mut section, &additions);
                output.section(&tags).section(&section);
            }
            Payload::ExportSection(own) => {
                let mut section = ExportSection::new();
                for export in own {
                    let export = export?;
                    match renumbering.exported.get(export.name) {
                        Some(&index) => _ = section.export(export.name, ExportKind::Func, index),
                        None if export.name.starts_with(SERVICE_PREFIX) => {}
                        None => renumbering.parse_export(&mut section, export)?,
                    }
                }
                output.section(&section);
            }
            Payload::StartSection { func, .. } => {
                output.section(&StartSection { function_index: renumbering.function_index(func)? });
            }
            Payload::ElementSection(own) => {
                let mut section = ElementSection::new();
                renumbering.parse_element_section(&mut section, own)?;
                output.section(&section);
            }
            Payload::CodeSectionStart { .. } => {
                let added = additions.functions.items.iter().map(|function| {
                    function.code.as_ref().expect("each declared function has been defined")
                });
                let mut section = CodeSection::new();
                for function in code.iter().chain(added) {
                    section.function(function);
                }
                output.section(&section);
            }
            Payload::CustomSection(own) if own.name() == "name" => {
                output.section(&names(module, &own, &additions, renumbering)?);
            }
            Payload::CustomSection(own) if own.name().starts_with(".debug_") => {}
            payload => copy(&payload, module.bytes, &mut output),
        }
    }
    Ok(output.finish())
}

fn add_globals(section: &mut GlobalSection, additions: &Additions) {
    for &val_type in &additions.globals.items {
        let Node::Plain(start) = zero(val_type) else { unreachable!("zero is one instruction") };
        let ty = GlobalType { val_type, mutable: true, shared: false };
        section.global(ty, &ConstExpr::extended([start]));
    }
}

/// Keeps the names that the linker writes: of the module, functions, globals and data.
fn names(
    module: &Module,
    own: &CustomSectionReader,
    additions: &Additions,
    mut renumbering: &Renumbering,
) -> Result<NameSection> {
    let mut functions = NameMap::new();
    for (new, old) in (0..).zip(renumbering.order()) {
        if let Some(symbol) = module.symbols.get(&old) {
            functions.append(new, symbol);
        }
    }
    for (index, function) in (additions.functions.first..).zip(&additions.functions.items) {
        functions.append(index, &function.name);
    }
    let mut section = NameSection::new();
    if let KnownCustom::Name(subsections) = own.as_known() {
        for subsection in subsections {
            match subsection? {
                Name::Function(_) => section.functions(&functions),
                kept @ (Name::Module { .. } | Name::Global(_) | Name::Data(_)) => {
                    renumbering.parse_custom_name_subsection(&mut section, kept)?;
                }
                _ => {}
            }
        }
    }
    Ok(section)
}

/// Removes what the linker would have removed for `strip = true`.
pub fn strip_names(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut output = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::CustomSection(section) if matches!(section.name(), "name" | "producers") => {}
            payload => copy(&payload, bytes, &mut output),
        }
    }
    Ok(output.finish())
}

fn copy(payload: &Payload, bytes: &[u8], output: &mut wasm_encoder::Module) {
    if let Some((id, range)) = payload.as_section() {
        output.section(&RawSection { id, data: &bytes[range.start as usize..range.end as usize] });
    }
}
