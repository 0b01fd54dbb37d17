//! Reads the statements of a kernel, and of each function that it calls.

use foldhash::HashMap;

use super::lines::Lines;
use super::opcode::{has_no_result, op};
use super::operand::{Reader, Written};
use super::scope::{Definitions, Label, Scopes};
use super::{Address, Arithmetic, Code, Function, Instruction, Op, Operand, Storage};
use crate::declaration::{read_type, read_variable, read_variables};
use crate::error::{Cause, Fault};
use crate::header::opens_body;
use crate::lexer::{Lexer, Token};

/// Each name is looked up through the blocks around it.
const MOST_NESTED: usize = 64;
const MOST_INSTRUCTIONS: usize = 1 << 20;

/// Functions of the driver that return, and write nothing that the caller can see.
const HARMLESS: [&[u8]; 3] = [b"vprintf", b"malloc", b"free"];

struct Decoder<'a> {
    lexer: Lexer<'a>,
    definitions: &'a Definitions,
    scopes: Scopes<'a>,
    code: Code,
    /// Where each function starts that has been called, in the order of `code.functions`.
    starts: Vec<usize>,
    positions: HashMap<usize, usize>,
    lines: Lines<'a>,
    /// Each mnemonic's position in `code.mnemonics`, and what it does.
    ops: HashMap<&'a [u8], (usize, Op)>,
    /// What a pragma has told of the next load.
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
pub(super) fn decode(text: &[u8], definitions: &Definitions, start: usize) -> Result<Code, Fault> {
    let mut decoder = Decoder {
        lexer: Lexer::new(text),
        definitions,
        scopes: Scopes::new(definitions),
        code: Code { mnemonics: vec![String::new()], ..Code::default() },
        starts: vec![start],
        positions: HashMap::default(),
        lines: Lines::new(&definitions.files),
        ops: HashMap::default(),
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
        self.lexer.name()?;
        let parameters = self.read_parameters()?;
        opens_body(&mut self.lexer)?;
        self.lines.current = None;
        self.read_body()?;
        self.push(None, Op::Return, Vec::new());

        for Jump { instruction, block, label } in self.jumps.drain(..) {
            let target = |label| if let Label::At(at) = self.scopes.label(block, label)? { Some(*at) } else { None };
            let op = match (self.scopes.label(block, label), &self.code.instructions[instruction].op) {
                (Some(Label::At(at)), Op::Branch(_)) => Some(Op::Branch(*at)),
                (Some(Label::List(labels)), Op::Switch(_)) => {
                    labels.iter().map(|&label| target(label)).collect::<Option<_>>().map(Op::Switch)
                }
                _ => None,
            };
            self.code.instructions[instruction].op =
                op.unwrap_or_else(|| Op::Unknown("a branch to no label".to_owned()));
        }
        let (instructions, registers) =
            (first..self.code.instructions.len(), registers..self.code.registers.len() as u32);
        self.code.functions.push(Function { instructions, registers, parameters, results });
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
            let operand = self.scopes.declare(&mut self.code, &variable, storage);
            all.extend((storage != Some(Storage::Elsewhere)).then_some(operand));
        }
        Ok(all)
    }

    fn read_body(&mut self) -> Result<(), Fault> {
        let mut depth = 1;
        while depth > 0 {
            match self.lexer.next()? {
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
                Token::Punct(b'@') => {
                    let is_inverted = self.lexer.eat(b'!')?;
                    let guard = match self.lexer.name()?.and_then(|name| self.scopes.find(&mut self.code, name)) {
                        Some(Operand::Register(register)) if is_inverted => Operand::Not(register),
                        Some(register @ Operand::Register(_)) => register,
                        _ => Operand::Unknown,
                    };
                    let token = self.lexer.next()?;
                    self.read_instruction(Some(guard), token)?;
                }
                token => self.read_instruction(None, token)?,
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
        let storage = match directive {
            b".loc" => return self.lines.read(&mut self.lexer, &mut self.code.files),
            b".reg" => None,
            b".local" | b".param" => Some(Storage::Stack(self.code.functions.len())),
            b".shared" => Some(Storage::Shared),
            b".global" | b".const" => Some(Storage::Elsewhere),
            b".pragma" => return self.read_pragma(),
            b".callprototype" | b".calltargets" => return self.skip_statement(),
            _ => return Err(self.lexer.fault(Cause::Expected("a directive that a function's body can have"))),
        };
        read_variables(&mut self.lexer, |variable| _ = self.scopes.declare(&mut self.code, &variable, storage))?;
        self.skip_statement()
    }

    fn read_pragma(&mut self) -> Result<(), Fault> {
        if self.lexer.next_if(|token| (token == Token::String).then_some(()))?.is_some()
            && let Some(mask) = self.lexer.lexeme().strip_prefix(b"\"used_bytes_mask ")
        {
            self.used_bytes = Some(Lexer::new(mask).integer().ok().flatten().map_or(0, |mask| mask as u32));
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

    fn read_instruction(&mut self, guard: Option<Operand>, token: Token<'a>) -> Result<(), Fault> {
        let (Token::Name(mnemonic) | Token::Dotted(mnemonic)) = token else {
            return Err(self.lexer.fault(Cause::Expected("an instruction")));
        };
        if self.code.instructions.len() == MOST_INSTRUCTIONS {
            return Err(self.lexer.fault(Cause::Expected("a kernel of at most 1048576 instructions")));
        }
        let text = String::from_utf8_lossy(mnemonic);
        // Its modifiers stand apart from it.
        if self.lexer.directive()?.is_some() {
            self.push(guard, Op::Unknown(text.into_owned()), Vec::new());
            return self.skip_statement();
        }
        let written = Reader { lexer: &mut self.lexer, scopes: &mut self.scopes, code: &mut self.code }.operands()?;
        match (text.split('.').next(), &written[..]) {
            (Some("call"), _) => self.push_call(guard, &written),
            (Some("bra"), [Written::One(label)]) => self.push_jump(guard, Op::Branch(0), label.name, Vec::new()),
            (Some("brx"), [Written::One(index), Written::One(list)]) => {
                self.push_jump(guard, Op::Switch(Vec::new()), list.name, vec![index.operand]);
            }
            _ => {
                let new = || {
                    self.code.mnemonics.push(text.clone().into_owned());
                    (self.code.mnemonics.len() - 1, op(&text))
                };
                let (position, mut op) = self.ops.entry(mnemonic).or_insert_with(new).clone();
                if let Op::Load { used_bytes, .. } = &mut op {
                    *used_bytes = self.used_bytes.take().unwrap_or(u32::MAX);
                }
                self.push(guard, op, Vec::new());
                if let Some(instruction) = self.code.instructions.last_mut() {
                    instruction.mnemonic = position;
                    fill(instruction, &text, &written);
                }
            }
        }
        Ok(())
    }

    fn push(&mut self, guard: Option<Operand>, op: Op, operands: Vec<Operand>) {
        self.code.instructions.push(Instruction {
            guard,
            op,
            mnemonic: 0,
            results: Vec::new(),
            operands,
            addresses: Vec::new(),
            line: self.lines.current,
        });
    }

    fn push_jump(&mut self, guard: Option<Operand>, op: Op, label: Option<&'a [u8]>, operands: Vec<Operand>) {
        let (instruction, block) = (self.code.instructions.len(), self.scopes.current);
        self.jumps.push(Jump { instruction, block, label: label.unwrap_or_default() });
        self.push(guard, op, operands);
    }

    /// `call (results), function, (arguments)`, where either list may be absent.
    fn push_call(&mut self, guard: Option<Operand>, written: &[Written<'a>]) {
        let list = |written: Option<&Written<'a>>| match written {
            Some(Written::List(items)) => items.iter().map(|item| item.operand).collect(),
            _ => Vec::new(),
        };
        let at = usize::from(matches!(written.first(), Some(Written::List(_))));
        let name = match written.get(at) {
            Some(Written::One(callee)) if callee.register.is_none() => callee.name,
            _ => None,
        };
        let (results, arguments): (Vec<_>, _) = (list(written.first()), list(written.get(at + 1)));
        let op = match (name, name.and_then(|name| self.definitions.functions.get(name))) {
            (_, Some(&start)) => {
                let position = *self.positions.entry(start).or_insert_with(|| {
                    self.starts.push(start);
                    self.starts.len() - 1
                });
                Op::Call(position, results)
            }
            (Some(b"__assertfail"), _) => Op::End,
            (Some(name), _) if HARMLESS.contains(&name) => Op::SystemCall(results),
            (Some(name), _) => {
                Op::Unknown(format!("a call of `{}`, which is defined elsewhere", String::from_utf8_lossy(name)))
            }
            (None, _) => Op::Unknown("a call through a pointer".to_owned()),
        };
        self.push(guard, op, arguments);
    }
}

/// Sorts what is `written` into the results, operands and addresses of `instruction`.
fn fill(instruction: &mut Instruction, text: &str, written: &[Written<'_>]) {
    let mut has_list = false;
    for (position, written) in written.iter().enumerate() {
        let items = match written {
            Written::Address(address) => {
                instruction.addresses.push(*address);
                continue;
            }
            Written::One(item) => std::slice::from_ref(item),
            Written::List(items) => {
                has_list = true;
                items
            }
        };
        match position == 0 && !has_no_result(text) {
            true => instruction.results.extend(items.iter().map(|item| item.register)),
            false => instruction.operands.extend(items.iter().map(|item| item.operand)),
        }
    }
    let Instruction { op, results, operands, addresses, .. } = instruction;
    let is_whole = match (&*op, results.len(), operands.len(), addresses.len()) {
        (&Op::Compute(Arithmetic::Mov, ty), 1, 2 | 4, 0) | (&Op::Compute(Arithmetic::Mov, ty), 2 | 4, 1, 0) => {
            *op = Op::Repack(ty);
            true
        }
        (Op::Compute(arithmetic, _), 1, count, 0) => !has_list && takes(*arithmetic, text) == count,
        (Op::Compare(_, then, _), 1 | 2, count, 0) => count == 2 + usize::from(then.is_some()),
        (Op::Load { .. } | Op::Store(_) | Op::Atomic(_), _, _, 1) => true,
        (Op::Copy(_), 0, 1.., 2) => {
            let has_hint = text.contains("cache_hint");
            let bytes = if let Operand::Integer(bytes @ (4 | 8 | 16)) = operands.remove(0) { bytes as u32 } else { 0 };
            operands.truncate(operands.len().saturating_sub(has_hint.into()));
            *op = Op::Copy(bytes);
            bytes != 0
        }
        (&Op::Tile(tile), _, count, 1) => {
            let stride =
                matches!(written.last(), Some(Written::One(_))).then(|| operands.get(count.checked_sub(1)?)).flatten();
            *operands = vec![stride.copied().unwrap_or(Operand::Integer(tile.length.into()))];
            true
        }
        (Op::Vote(_), 1, 1.., 0) | (Op::Rows { .. }, _, _, 1) | (Op::Broadcast, _, 3.., 0) => true,
        (
            Op::Compute(..)
            | Op::Compare(..)
            | Op::Copy(_)
            | Op::Tile(_)
            | Op::Rows { .. }
            | Op::Broadcast
            | Op::Vote(_),
            ..,
        ) => false,
        // Its address is written in another way, such as `array[1]`.
        (Op::Load { .. } | Op::Store(_) | Op::Atomic(_), ..) => {
            addresses.push(Address { base: Operand::Unknown, offset: 0 });
            false
        }
        _ => true,
    };
    if !is_whole {
        *op = Op::Unmodelled(text.to_owned());
    }
}

/// The operands of an instruction that computes, its result aside.
fn takes(arithmetic: Arithmetic, text: &str) -> usize {
    use super::FloatOp::{Abs, Fma, Neg, Rcp, Sqrt};
    match arithmetic {
        Arithmetic::Mov | Arithmetic::Abs | Arithmetic::Neg | Arithmetic::Not | Arithmetic::Cnot => 1,
        Arithmetic::Popc
        | Arithmetic::Clz
        | Arithmetic::Brev
        | Arithmetic::Bfind { .. }
        | Arithmetic::Convert { .. } => 1,
        Arithmetic::Float(Abs | Neg | Rcp | Sqrt) => 1,
        Arithmetic::Sad | Arithmetic::Funnel { .. } | Arithmetic::Bfe | Arithmetic::Prmt | Arithmetic::Selp => 3,
        Arithmetic::Float(Fma) => 3,
        Arithmetic::Lop3 | Arithmetic::Bfi => 4,
        _ if text.starts_with("mad") => 3,
        _ => 2,
    }
}
