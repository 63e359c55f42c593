//! Turns a function's instructions into a tree. A validator runs alongside, and
//! says which operands are on the stack and which code is dead.

use anyhow::Result;
use wasm_encoder::ValType;
use wasm_encoder::reencode::Reencode;
use wasmparser::{
    BlockType, FuncToValidate, FuncValidator, FunctionBody, Operator, OperatorsReader,
    ValidatorResources,
};

use super::module::{Module, Renumbering, value_types};
use super::tree::{
    Branch, Call, Catch, Construct, Function, Handler, Kind, Label, Node, Signature, Target,
};

/// A function's code, not yet read.
pub struct Body<'a> {
    validation: FuncToValidate<ValidatorResources>,
    code: FunctionBody<'a>,
}

impl<'a> Body<'a> {
    pub(super) fn new(
        validation: FuncToValidate<ValidatorResources>,
        code: FunctionBody<'a>,
    ) -> Self {
        Self { validation, code }
    }

    /// The function's index.
    pub fn function(&self) -> u32 {
        self.validation.index
    }

    pub fn operators(&self) -> Result<OperatorsReader<'a>> {
        Ok(self.code.get_operators_reader()?)
    }

    /// The parameters, then the other locals.
    pub fn locals(&self, module: &Module) -> Result<Vec<ValType>> {
        let mut locals = module.signature(self.function()).params.clone();
        for group in self.code.get_locals_reader()? {
            let (count, ty) = group?;
            locals.extend(value_types(&[ty]).repeat(count as usize));
        }
        Ok(locals)
    }

    /// Leaves out dead code.
    pub fn read(&self, module: &Module, renumbering: &Renumbering) -> Result<Function<'a>> {
        let mut function = Function::new(module.signature(self.function()).clone());
        function.locals = self.locals(module)?;
        let operators = self.operators()?;
        let validation =
            FuncToValidate { resources: self.validation.resources.clone(), ..self.validation };
        let mut validator = validation.into_validator(Default::default());
        validator.read_locals(&mut self.code.get_binary_reader())?;
        let open = vec![Label::FUNCTION];
        let mut reader =
            Reader { module, renumbering, operators, validator, function, open, calls: 0 };
        reader.function.body = reader.sequence()?.0;
        Ok(reader.function)
    }
}

struct Reader<'a, 'module> {
    module: &'module Module<'module>,
    renumbering: &'module Renumbering,
    operators: OperatorsReader<'a>,
    validator: FuncValidator<ValidatorResources>,
    function: Function<'a>,
    /// The enclosing constructs, innermost last.
    open: Vec<Label>,
    calls: usize,
}

impl<'a> Reader<'a, '_> {
    /// Reads nodes up to the operator that ends them, and gives that too.
    fn sequence(&mut self) -> Result<(Vec<Node<'a>>, Operator<'a>)> {
        use Operator::*;
        let mut nodes = Vec::new();
        loop {
            let is_dead = self.validator.get_control_frame(0).is_some_and(|it| it.unreachable);
            let (operator, offset) = self.operators.read_with_offset()?;
            let operands = match operator {
                Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. } => {
                    self.operands()
                }
                Call { .. } | CallIndirect { .. } => self.operands(),
                _ => Vec::new(),
            };
            self.validator.op(offset, &operator)?;
            if matches!(operator, End | Else | Catch { .. } | CatchAll | Delegate { .. }) {
                return Ok((nodes, operator));
            }
            let node = self.node(operator, operands)?;
            if !is_dead {
                nodes.push(node);
            }
        }
    }

    fn node(&mut self, operator: Operator<'a>, mut operands: Vec<ValType>) -> Result<Node<'a>> {
        Ok(match operator {
            Operator::Br { relative_depth } => Branch::Always(self.label(relative_depth)).into(),
            Operator::BrIf { relative_depth } => Branch::If(self.label(relative_depth)).into(),
            Operator::Rethrow { relative_depth } => {
                Branch::Rethrow(self.label(relative_depth)).into()
            }
            Operator::BrTable { targets } => {
                let labels = targets.targets().map(|depth| Ok(self.label(depth?)));
                Branch::Table(labels.collect::<Result<_>>()?, self.label(targets.default())).into()
            }
            Operator::Block { blockty } => self.construct(Kind::Block, blockty, operands)?,
            Operator::Loop { blockty } => self.construct(Kind::Loop, blockty, operands)?,
            Operator::If { blockty } => {
                operands.pop();
                self.construct(Kind::If { otherwise: Vec::new() }, blockty, operands)?
            }
            Operator::Try { blockty } => {
                let kind = Kind::Try { handlers: Vec::new(), delegate: None };
                self.construct(kind, blockty, operands)?
            }
            Operator::TryTable { try_table } => {
                let catches = try_table.catches.iter().map(|&catch| self.catch(catch)).collect();
                self.construct(Kind::TryTable { catches }, try_table.ty, operands)?
            }
            Operator::Call { function_index } => {
                let signature = self.module.signature(function_index).clone();
                self.call(operator, Target::Function(function_index), signature, operands)?
            }
            Operator::CallIndirect { type_index, .. } => {
                let mut signature = self.module.types[type_index as usize].clone();
                signature.params.push(ValType::I32);
                self.call(operator, Target::Type(type_index), signature, operands)?
            }
            _ => self.renumbering.instruction(operator)?.into(),
        })
    }

    fn call(
        &mut self,
        operator: Operator<'a>,
        target: Target,
        signature: Signature,
        mut below: Vec<ValType>,
    ) -> Result<Node<'a>> {
        below.truncate(below.len().saturating_sub(signature.params.len()));
        let number = self.calls;
        let instruction = self.renumbering.instruction(operator)?;
        self.calls += 1;
        Ok(Node::Call(Box::new(Call { number, instruction, target, signature, below })))
    }

    fn construct(
        &mut self,
        mut kind: Kind<'a>,
        ty: BlockType,
        mut below: Vec<ValType>,
    ) -> Result<Node<'a>> {
        let signature = match ty {
            BlockType::Empty => Signature::default(),
            BlockType::Type(result) => Signature::new(&[], &value_types(&[result])),
            BlockType::FuncType(index) => self.module.types[index as usize].clone(),
        };
        below.truncate(below.len().saturating_sub(signature.params.len()));
        let label = self.function.new_label();
        self.open.push(label);
        let (body, mut ending) = self.sequence()?;
        loop {
            ending = match (ending, &mut kind) {
                (Operator::Else, Kind::If { otherwise }) => {
                    let (body, ending) = self.sequence()?;
                    *otherwise = body;
                    ending
                }
                (Operator::Catch { tag_index }, Kind::Try { handlers, .. }) => {
                    self.handler(Some(tag_index), handlers)?
                }
                (Operator::CatchAll, Kind::Try { handlers, .. }) => self.handler(None, handlers)?,
                (Operator::Delegate { relative_depth }, Kind::Try { delegate, .. }) => {
                    *delegate = Some(self.label(relative_depth + 1));
                    break;
                }
                _ => break,
            };
        }
        self.open.pop();
        Ok(Construct { label, kind, signature, below, body }.into())
    }

    fn handler(&mut self, tag: Option<u32>, into: &mut Vec<Handler<'a>>) -> Result<Operator<'a>> {
        let (body, ending) = self.sequence()?;
        into.push(Handler { tag, body });
        Ok(ending)
    }

    fn catch(&self, catch: wasmparser::Catch) -> Catch {
        let (tag, with_reference, depth) = match catch {
            wasmparser::Catch::One { tag, label } => (Some(tag), false, label),
            wasmparser::Catch::OneRef { tag, label } => (Some(tag), true, label),
            wasmparser::Catch::All { label } => (None, false, label),
            wasmparser::Catch::AllRef { label } => (None, true, label),
        };
        Catch { tag, with_reference, target: self.label(depth) }
    }

    fn label(&self, depth: u32) -> Label {
        self.open[self.open.len() - 1 - depth as usize]
    }

    /// The innermost block's operands, from the bottom. Only dead code has any of unknown type.
    fn operands(&self) -> Vec<ValType> {
        let floor = self.validator.get_control_frame(0).map_or(0, |frame| frame.height);
        let depths = (0..self.validator.operand_stack_height() as usize - floor).rev();
        let types = depths.filter_map(|depth| self.validator.get_operand_type(depth).flatten());
        value_types(&types.collect::<Vec<_>>())
    }
}
