//! Reads the statements of a kernel, and of each function that it calls.

mod fill;
mod lines;
mod operand;
mod outline;
mod scope;

use foldhash::HashMap;
pub use outline::Outline;

use self::fill::fill;
use self::lines::Lines;
pub(super) use self::operand::number;
use self::operand::{Reader, Written};
use self::scope::{Definitions, Home, Label, Scopes};
use super::table::Row;
use super::{Code, Function, Instruction, Named, Op, Operand, Space, Span, Storage, Sync, System, Unknown};
use crate::error::{Cause, Fault};
use crate::text::declaration::{read_type, read_variable, read_variables};
use crate::text::function::opens_body;
use crate::text::lexer::{Lexer, Token};

/// A name is looked up through all the braces around it, so their depth is limited.
const MOST_NESTED: usize = 64;
const MOST_INSTRUCTIONS: usize = 1 << 20;

struct Decoder<'a> {
    lexer: Lexer<'a>,
    definitions: &'a Definitions,
    scopes: Scopes<'a>,
    code: Code,
    /// Where each function starts that has been called, in the order of `code.functions`.
    starts: Vec<usize>,
    positions: HashMap<usize, usize>,
    lines: Lines<'a>,
    /// Each mnemonic's position in `code.mnemonics`.
    mnemonics: HashMap<&'a [u8], usize>,
    /// Each mnemonic's row of the table, in that order.
    rows: Vec<Option<Row>>,
    /// What a pragma has told of the next instruction, in case that is a load.
    used_bytes: Option<u32>,
    jumps: Vec<Jump<'a>>,
}

/// A branch whose label may come later.
struct Jump<'a> {
    instruction: usize,
    block: usize,
    label: &'a [u8],
}

/// The code of the kernel whose header is at `start`.
fn decode(text: &[u8], definitions: &Definitions, start: usize) -> Result<Code, Fault> {
    let mut decoder = Decoder {
        lexer: Lexer::new(text),
        definitions,
        scopes: Scopes::new(definitions),
        code: Code::default(),
        starts: vec![start],
        positions: HashMap::default(),
        lines: Lines::new(&definitions.files),
        mnemonics: HashMap::default(),
        rows: Vec::new(),
        used_bytes: None,
        jumps: Vec::new(),
    };
    while let Some(&start) = decoder.starts.get(decoder.code.functions.len()) {
        decoder.lexer.seek(start);
        decoder.read_function()?;
    }
    Ok(decoder.code)
}

impl<'a> Decoder<'a> {
    fn read_function(&mut self) -> Result<(), Fault> {
        let (first, registers) = (self.code.instructions.len(), self.code.registers.len() as u32);
        self.scopes.start_function();
        let results = self.read_parameters()?;
        let name = String::from_utf8_lossy(self.lexer.name()?.unwrap_or_default()).into_owned();
        let parameters = self.read_parameters()?;
        let start = self.lexer.offset();
        opens_body(&mut self.lexer)?;
        let directives = Span { start, end: self.lexer.start.max(start) };
        self.lines.current = None;
        self.read_body()?;
        let last = self.instruction(
            b"ret",
            None,
            Span { start: self.lexer.start, end: self.lexer.start },
            self.code.mentions.len(),
        );
        self.code.instructions.push(Instruction { op: Op::Return, ..last });

        for Jump { instruction, block, label } in self.jumps.drain(..) {
            let target = |label| if let Label::At(at) = self.scopes.label(block, label)? { Some(*at) } else { None };
            let op = match (self.scopes.label(block, label), &self.code.instructions[instruction].op) {
                (Some(Label::At(at)), Op::Branch(_)) => Some(Op::Branch(*at)),
                (Some(Label::List(labels)), Op::Switch(_)) => {
                    labels.iter().map(|&label| target(label)).collect::<Option<_>>().map(Op::Switch)
                }
                _ => None,
            };
            self.code.instructions[instruction].op = op.unwrap_or(Op::Unknown(Unknown::Label));
        }
        let (instructions, registers) =
            (first..self.code.instructions.len(), registers..self.code.registers.len() as u32);
        self.code.functions.push(Function { name, directives, instructions, registers, parameters, results });
        Ok(())
    }

    /// A list in parentheses, if one is next.
    fn read_parameters(&mut self) -> Result<Vec<Operand>, Fault> {
        let (mut all, function) = (Vec::new(), self.code.functions.len());
        let has_list = self.lexer.eat(b'(')?;
        while has_list && !self.lexer.eat(b')')? {
            self.lexer.eat(b',')?;
            let storage = match self.lexer.peek()? {
                Token::Directive(b".reg") => None,
                Token::Directive(b".hidden") => Some(Storage::Elsewhere),
                _ if function == 0 => Some(Storage::Argument(all.len())),
                _ => Some(Storage::Stack(function)),
            };
            let of = read_type(&mut self.lexer)?;
            let variable =
                read_variable(&mut self.lexer, of)?.ok_or_else(|| self.lexer.expected("a parameter's name"))?;
            let home = storage.map(|storage| Home { space: Space::Param, storage });
            let operand = match self.scopes.declare(&mut self.code, &variable, home) {
                Named::Register(register) => Operand::Register(register),
                Named::Variable(variable) => Operand::Variable(variable),
                Named::Vector { .. } | Named::Other => Operand::Unknown,
            };
            all.extend((storage != Some(Storage::Elsewhere)).then_some(operand));
        }
        Ok(all)
    }

    fn read_body(&mut self) -> Result<(), Fault> {
        let mut depth = 1;
        while depth > 0 {
            let (token, start) = (self.lexer.next()?, self.lexer.start);
            match token {
                Token::Punct(b'{') if depth == MOST_NESTED => {
                    return Err(self.lexer.fault(Cause::Expected("at most 64 nested blocks")));
                }
                Token::Punct(b'{') => {
                    self.scopes.open();
                    depth += 1;
                }
                Token::Punct(b'}') => {
                    self.scopes.close();
                    depth -= 1;
                }
                Token::Punct(b';') => {}
                Token::Name(name) if self.lexer.eat(b':')? => self.read_label(name)?,
                Token::Directive(directive) => self.read_directive(directive)?,
                _ => self.read_instruction(token, start)?,
            }
        }
        Ok(())
    }

    fn read_label(&mut self, name: &'a [u8]) -> Result<(), Fault> {
        let mut label = Label::At(self.code.instructions.len());
        if self.lexer.next_if(|token| (token == Token::Directive(b".branchtargets")).then_some(()))?.is_some() {
            let mut targets = Vec::new();
            while let Some(target) = self.lexer.name()? {
                targets.push(target);
                self.lexer.eat(b',')?;
            }
            label = Label::List(targets);
        }
        self.scopes.define(name, label);
        Ok(())
    }

    fn read_directive(&mut self, directive: &[u8]) -> Result<(), Fault> {
        let stack = Storage::Stack(self.code.functions.len());
        let home = match directive {
            b".loc" => return self.lines.read(&mut self.lexer, &mut self.code.files),
            b".reg" => None,
            b".local" => Some(Home { space: Space::Local, storage: stack }),
            b".param" => Some(Home { space: Space::Param, storage: stack }),
            b".shared" => Some(Home { space: Space::Shared, storage: Storage::Shared }),
            b".global" => Some(Home { space: Space::Global, storage: Storage::Elsewhere }),
            b".const" => Some(Home { space: Space::Const, storage: Storage::Elsewhere }),
            // It names a line of an intermediate language, and has no `;`.
            b".loc_intermediate" => return (0..3).try_for_each(|_| self.lexer.integer().map(drop)),
            b".pragma" => return self.read_pragma(),
            b".callprototype" | b".calltargets" => return self.skip_statement(),
            _ => return Err(self.lexer.fault(Cause::Expected("a directive that a function's body can have"))),
        };
        read_variables(&mut self.lexer, |variable| _ = self.scopes.declare(&mut self.code, &variable, home))?;
        self.skip_statement()
    }

    fn read_pragma(&mut self) -> Result<(), Fault> {
        self.lexer.next_if(|token| (token == Token::String).then_some(()))?;
        if let Some(mask) = self.lexer.lexeme().strip_prefix(b"\"used_bytes_mask ") {
            self.used_bytes = Some(Lexer::new(mask).integer().ok().flatten().map_or(0, |mask| mask as u32));
        } else if self.lexer.lexeme() == b"\"nounroll\"" {
            self.code.not_unrolled.push(self.code.instructions.len());
        }
        self.skip_statement()
    }

    fn skip_statement(&mut self) -> Result<(), Fault> {
        loop {
            match self.lexer.next()? {
                Token::Punct(b';') => return Ok(()),
                Token::End => return Err(self.lexer.fault(Cause::Truncated("a statement"))),
                _ => {}
            }
        }
    }

    /// Reads the instruction whose first `token` stands at `start`.
    fn read_instruction(&mut self, mut token: Token<'a>, start: usize) -> Result<(), Fault> {
        if self.code.instructions.len() == MOST_INSTRUCTIONS {
            return Err(self.lexer.fault(Cause::Expected("a kernel of at most 1048576 instructions")));
        }
        let first_mention = self.code.mentions.len();
        let mut reader =
            Reader { lexer: &mut self.lexer, scopes: &mut self.scopes, code: &mut self.code, nested: Vec::new() };
        let mut predicate = None;
        if token == Token::Punct(b'@') {
            predicate = Some(reader.predicate()?);
            token = reader.lexer.next()?;
        }
        let (Token::Name(mnemonic) | Token::Dotted(mnemonic)) = token else {
            return Err(self.lexer.fault(Cause::Expected("an instruction")));
        };
        let after_mnemonic = reader.lexer.offset();
        // In `ld .global .f32`, the modifiers stand apart from the name. The table is not asked about that form.
        let is_spaced = reader.lexer.directive()?.is_some();
        let written = if is_spaced { Vec::new() } else { reader.operands()? };
        let nested = reader.nested;
        if is_spaced {
            self.skip_statement()?;
        }

        let span = Span { start, end: self.lexer.offset() };
        let mut instruction = self.instruction(mnemonic, predicate, span, first_mention);
        instruction.operand_text = Span { start: after_mnemonic, end: span.end - 1 };
        let text = &self.code.mnemonics[instruction.mnemonic];
        match (text.split('.').next(), &written[..]) {
            (Some("call"), [_, ..]) => self.fill_call(&mut instruction, &written),
            (Some("bra"), [Written::One(label)]) => instruction.op = self.jump(Op::Branch(0), label.name),
            (Some("brx"), [Written::One(index), Written::One(list)]) => {
                instruction.operands.push(index.operand);
                instruction.op = self.jump(Op::Switch(Vec::new()), list.name);
            }
            _ => {
                let row = self.rows[instruction.mnemonic].as_ref().filter(|_| !is_spaced);
                fill(&mut instruction, text, row, &written, &nested);
            }
        }
        if let (Some(mask), Op::Load { used_bytes, .. }) = (self.used_bytes.take(), &mut instruction.op) {
            *used_bytes = mask;
        }
        self.code.instructions.push(instruction);
        Ok(())
    }

    /// An instruction with no operands yet.
    fn instruction(
        &mut self,
        mnemonic: &'a [u8],
        predicate: Option<Operand>,
        span: Span,
        first_mention: usize,
    ) -> Instruction {
        let mnemonic = *self.mnemonics.entry(mnemonic).or_insert_with(|| {
            let text = String::from_utf8_lossy(mnemonic).into_owned();
            self.rows.push(Row::of(&text));
            self.code.mnemonics.push(text);
            self.rows.len() - 1
        });
        Instruction {
            span,
            operand_text: span,
            predicate,
            op: Op::Unmodelled,
            sync: Sync::None,
            mnemonic,
            results: Vec::new(),
            operands: Vec::new(),
            accesses: Vec::new(),
            mentions: first_mention..self.code.mentions.len(),
            line: self.lines.current,
        }
    }

    /// Notes that the next instruction goes to `label`, and gives `op` back. Its target is set at the function's end.
    fn jump(&mut self, op: Op, label: Option<&'a [u8]>) -> Op {
        let (instruction, block) = (self.code.instructions.len(), self.scopes.current);
        self.jumps.push(Jump { instruction, block, label: label.unwrap_or_default() });
        op
    }

    /// `call (results), function, (arguments)`, where either list may be absent.
    fn fill_call(&mut self, instruction: &mut Instruction, written: &[Written<'a>]) {
        let list = |written: Option<&Written<'a>>| match written {
            Some(Written::List(items)) => items.iter().map(|item| item.operand).collect(),
            _ => Vec::new(),
        };
        let at = usize::from(matches!(written.first(), Some(Written::List(_))));
        let results: Vec<Operand> = list(written.first());
        instruction.operands = list(written.get(at + 1));
        instruction.results = results.iter().filter_map(|result| result.register()).map(Some).collect();
        let callee = if let Some(Written::One(callee)) = written.get(at) { Some(callee) } else { None };
        let pointer = callee.map(|callee| callee.operand).filter(|operand| operand.register().is_some());
        instruction.operands.extend(pointer);
        instruction.op = match callee.and_then(|callee| callee.name).filter(|_| pointer.is_none()) {
            Some(name) if let Some(&start) = self.definitions.functions.get(name) => {
                let position = *self.positions.entry(start).or_insert_with(|| {
                    self.starts.push(start);
                    self.starts.len() - 1
                });
                Op::Call(position, results)
            }
            Some(name) if let Some(system) = System::named(name) => Op::SystemCall(system, results),
            Some(name) => Op::Unknown(Unknown::ExternalCall(String::from_utf8_lossy(name).into_owned())),
            None => Op::Unknown(Unknown::IndirectCall),
        };
    }
}
