//! Turns a tree back into instructions.

use wasm_encoder::{BlockType, Instruction};

use super::additions::Additions;
use super::tree::{Branch, Catch, Construct, Function, Kind, Label, Node, Signature};

pub fn encode(function: Function, additions: &mut Additions) -> wasm_encoder::Function {
    let locals = function.locals[function.signature.params.len()..].iter().copied();
    let output = wasm_encoder::Function::new_with_locals_types(locals);
    let levels = vec![0; function.label_count];
    let mut encoder = Encoder { output, additions, levels, level: 0 };
    encoder.sequence(function.body);
    encoder.write(Instruction::End);
    encoder.output
}

struct Encoder<'a> {
    output: wasm_encoder::Function,
    additions: &'a mut Additions,
    /// How deep each open label is nested.
    levels: Vec<u32>,
    level: u32,
}

impl Encoder<'_> {
    fn sequence(&mut self, nodes: Vec<Node>) {
        for node in nodes {
            match node {
                Node::Plain(instruction) => self.write(instruction),
                Node::Call(call) => self.write(call.instruction),
                Node::Branch(branch) => self.write(self.branch(branch)),
                Node::Construct(construct) => self.construct(*construct),
            }
        }
    }

    fn branch(&self, branch: Branch) -> Instruction<'static> {
        match branch {
            Branch::Always(label) => Instruction::Br(self.depth(label)),
            Branch::If(label) => Instruction::BrIf(self.depth(label)),
            Branch::Rethrow(label) => Instruction::Rethrow(self.depth(label)),
            Branch::Table(labels, default) => {
                let depths = labels.into_iter().map(|label| self.depth(label)).collect();
                Instruction::BrTable(depths, self.depth(default))
            }
        }
    }

    fn construct(&mut self, Construct { label, kind, signature, body, .. }: Construct) {
        let ty = self.block_type(&signature);
        let (opening, closing) = match &kind {
            Kind::Block => (Instruction::Block(ty), Instruction::End),
            Kind::Loop => (Instruction::Loop(ty), Instruction::End),
            Kind::If { .. } => (Instruction::If(ty), Instruction::End),
            Kind::Try { delegate: None, .. } => (Instruction::Try(ty), Instruction::End),
            Kind::Try { delegate: Some(target), .. } => {
                (Instruction::Try(ty), Instruction::Delegate(self.depth(*target)))
            }
            Kind::TryTable { catches } => {
                let catches = catches.iter().map(|&catch| self.catch(catch)).collect();
                (Instruction::TryTable(ty, catches), Instruction::End)
            }
        };
        self.write(opening);
        self.level += 1;
        let shadowed = std::mem::replace(&mut self.levels[label.0], self.level);
        self.sequence(body);
        match kind {
            Kind::If { otherwise } if !otherwise.is_empty() => {
                self.write(Instruction::Else);
                self.sequence(otherwise);
            }
            Kind::Try { handlers, .. } => {
                for handler in handlers {
                    self.write(handler.tag.map_or(Instruction::CatchAll, Instruction::Catch));
                    self.sequence(handler.body);
                }
            }
            _ => {}
        }
        self.levels[label.0] = shadowed;
        self.level -= 1;
        self.write(closing);
    }

    fn catch(&self, Catch { tag, with_reference, target }: Catch) -> wasm_encoder::Catch {
        let label = self.depth(target);
        match (tag, with_reference) {
            (Some(tag), false) => wasm_encoder::Catch::One { tag, label },
            (Some(tag), true) => wasm_encoder::Catch::OneRef { tag, label },
            (None, false) => wasm_encoder::Catch::All { label },
            (None, true) => wasm_encoder::Catch::AllRef { label },
        }
    }

    fn block_type(&mut self, signature: &Signature) -> BlockType {
        match (&signature.params[..], &signature.results[..]) {
            ([], []) => BlockType::Empty,
            ([], &[result]) => BlockType::Result(result),
            _ => BlockType::FunctionType(self.additions.type_index(signature)),
        }
    }

    fn depth(&self, label: Label) -> u32 {
        self.level - self.levels[label.0]
    }

    fn write(&mut self, instruction: Instruction) {
        self.output.instruction(&instruction);
    }
}
