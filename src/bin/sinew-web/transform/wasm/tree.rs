//! A function as a tree, in which a branch names its target instead of counting
//! blocks. So a pass can add and move blocks without mending any branch.

use wasm_encoder::{Instruction, ValType};

/// Lists instructions, branches and constructs as nodes.
macro_rules! code {
    ($($node:expr),* $(,)?) => { vec![$($crate::transform::wasm::Node::from($node)),*] };
}
pub(crate) use code;

/// Names a construct. If nested constructs share one, it means the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

impl Label {
    /// A branch to this returns from the function.
    pub const FUNCTION: Self = Self(0);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<ValType>,
    pub results: Vec<ValType>,
}

impl Signature {
    pub fn new(params: &[ValType], results: &[ValType]) -> Self {
        Self { params: params.to_vec(), results: results.to_vec() }
    }

    /// That of the first function of a fiber.
    pub fn of_a_root() -> Self {
        Self::new(&[ValType::I32, ValType::F32, ValType::F64, ValType::F32], &[])
    }
}

pub struct Function<'a> {
    pub signature: Signature,
    /// The parameters, then the other locals.
    pub locals: Vec<ValType>,
    pub body: Vec<Node<'a>>,
    pub label_count: usize,
}

impl Function<'_> {
    pub fn new(signature: Signature) -> Self {
        Self { locals: signature.params.clone(), signature, body: Vec::new(), label_count: 1 }
    }

    pub fn new_local(&mut self, ty: ValType) -> u32 {
        self.locals.push(ty);
        self.locals.len() as u32 - 1
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }
}

pub enum Node<'a> {
    /// Any instruction that names no label, and that no pass treats as a call.
    Plain(Instruction<'a>),
    Branch(Branch),
    Call(Box<Call<'a>>),
    Construct(Box<Construct<'a>>),
}

pub enum Branch {
    Always(Label),
    If(Label),
    Table(Vec<Label>, Label),
    /// Throws again what a handler of this `try` caught.
    Rethrow(Label),
}

/// A call in the original module, or one that begins a spill.
pub struct Call<'a> {
    /// Numbers the calls of one function.
    pub number: usize,
    pub instruction: Instruction<'a>,
    pub target: Target,
    /// For an indirect call, the last parameter is the index in the table.
    pub signature: Signature,
    /// The operands of this block that lie under the arguments.
    pub below: Vec<ValType>,
}

/// What a call calls, by the original module's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Function(u32),
    /// Any function of this type in the table.
    Type(u32),
    /// The added function that begins a spill.
    Spill,
}

pub struct Construct<'a> {
    pub label: Label,
    pub kind: Kind<'a>,
    pub signature: Signature,
    /// The operands of the enclosing block that lie under this one's inputs.
    pub below: Vec<ValType>,
    pub body: Vec<Node<'a>>,
}

pub enum Kind<'a> {
    Block,
    Loop,
    If {
        otherwise: Vec<Node<'a>>,
    },
    /// The older encoding of exceptions, in which handlers are part of the `try`.
    Try {
        handlers: Vec<Handler<'a>>,
        delegate: Option<Label>,
    },
    /// The newer encoding, in which a caught exception is a branch.
    TryTable {
        catches: Vec<Catch>,
    },
}

pub struct Handler<'a> {
    /// `None` catches everything.
    pub tag: Option<u32>,
    pub body: Vec<Node<'a>>,
}

#[derive(Clone, Copy)]
pub struct Catch {
    /// `None` catches everything.
    pub tag: Option<u32>,
    /// Whether the branch also carries the exception, as an `exnref`.
    pub with_reference: bool,
    pub target: Label,
}

impl<'a> Construct<'a> {
    pub fn new(label: Label, kind: Kind<'a>, results: &[ValType], body: Vec<Node<'a>>) -> Self {
        Self { label, kind, signature: Signature::new(&[], results), below: Vec::new(), body }
    }

    pub fn block(label: Label, results: &[ValType], body: Vec<Node<'a>>) -> Self {
        Self::new(label, Kind::Block, results, body)
    }

    /// An `if` that nothing branches to.
    pub fn when(label: Label, body: Vec<Node<'a>>) -> Self {
        Self::new(label, Kind::If { otherwise: Vec::new() }, &[], body)
    }

    /// The body, then the `else` or the handlers.
    pub fn sequences(&mut self) -> Vec<&mut Vec<Node<'a>>> {
        let mut sequences = vec![&mut self.body];
        match &mut self.kind {
            Kind::If { otherwise } => sequences.push(otherwise),
            Kind::Try { handlers, .. } => {
                sequences.extend(handlers.iter_mut().map(|handler| &mut handler.body));
            }
            Kind::Block | Kind::Loop | Kind::TryTable { .. } => {}
        }
        sequences
    }
}

/// Puts what `replace` gives in the place of each node. A construct comes after its contents.
pub fn replace_nodes<'a>(
    nodes: &mut Vec<Node<'a>>,
    replace: &mut impl FnMut(Node<'a>) -> Vec<Node<'a>>,
) {
    for mut node in std::mem::take(nodes) {
        if let Node::Construct(construct) = &mut node {
            for sequence in construct.sequences() {
                replace_nodes(sequence, replace);
            }
        }
        nodes.extend(replace(node));
    }
}

/// Pushes a value of this type, where any will do.
pub fn zero(ty: ValType) -> Node<'static> {
    Node::Plain(match ty {
        ValType::I32 => Instruction::I32Const(0),
        ValType::I64 => Instruction::I64Const(0),
        ValType::F32 => Instruction::F32Const(0.0.into()),
        ValType::F64 => Instruction::F64Const(0.0.into()),
        ValType::V128 => Instruction::V128Const(0),
        ValType::Ref(reference) => Instruction::RefNull(reference.heap_type),
    })
}

impl<'a> From<Instruction<'a>> for Node<'a> {
    fn from(instruction: Instruction<'a>) -> Self {
        Self::Plain(instruction)
    }
}

impl From<Branch> for Node<'_> {
    fn from(branch: Branch) -> Self {
        Self::Branch(branch)
    }
}

impl<'a> From<Construct<'a>> for Node<'a> {
    fn from(construct: Construct<'a>) -> Self {
        Self::Construct(Box::new(construct))
    }
}
