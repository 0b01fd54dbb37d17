//! What the names in a function stand for.

use foldhash::HashMap;

use super::{Code, Operand, Register, Storage, Variable};
use crate::declaration;

/// The top level of a module.
#[derive(Debug)]
pub(super) struct Definitions {
    /// Where the header of each function with a body starts, after `.entry` or `.func`.
    pub(super) functions: HashMap<Box<[u8]>, usize>,
    pub(super) variables: HashMap<Box<[u8]>, Variable>,
    pub(super) files: HashMap<u64, String>,
}

pub(super) fn declared(variable: &declaration::Variable<'_>, storage: Storage) -> Variable {
    let element_size = variable.of.size.and_then(|size| u32::try_from(size).ok()).unwrap_or(1);
    let alignment = variable.of.align.and_then(|align| u32::try_from(align).ok()).unwrap_or(element_size);
    let alignment = if alignment.is_power_of_two() { alignment } else { 1 };
    Variable { storage, bytes: variable.size, alignment, element_size }
}

/// One pair of braces.
#[derive(Default)]
struct Block<'a> {
    parent: Option<usize>,
    names: HashMap<&'a [u8], Operand>,
    /// `%r<20>`, by its stem. A register gets its number when it is first named.
    ranges: HashMap<&'a [u8], Numbered>,
    labels: HashMap<&'a [u8], Label<'a>>,
}

#[derive(Clone, Copy)]
struct Numbered {
    count: u64,
    /// `None` for what is not tracked.
    bits: Option<u8>,
}

pub(super) enum Label<'a> {
    At(usize),
    /// `.branchtargets`.
    List(Vec<&'a [u8]>),
}

pub(super) struct Scopes<'a> {
    definitions: &'a Definitions,
    /// The module's variables that have been named.
    named: HashMap<&'a [u8], Operand>,
    /// Those of the current function, in the order of their opening.
    blocks: Vec<Block<'a>>,
    pub(super) current: usize,
}

impl<'a> Scopes<'a> {
    pub(super) fn new(definitions: &'a Definitions) -> Self {
        Self { definitions, named: HashMap::default(), blocks: Vec::new(), current: 0 }
    }

    pub(super) fn start_function(&mut self) {
        (self.blocks, self.current) = (vec![Block::default()], 0);
    }

    pub(super) fn open(&mut self) {
        self.blocks.push(Block { parent: Some(self.current), ..Block::default() });
        self.current = self.blocks.len() - 1;
    }

    pub(super) fn close(&mut self) {
        self.current = self.blocks[self.current].parent.unwrap_or(0);
    }

    /// Declares a register, or else a variable of this `storage`.
    pub(super) fn declare(
        &mut self,
        code: &mut Code,
        variable: &declaration::Variable<'a>,
        storage: Option<Storage>,
    ) -> Operand {
        let bits = variable.of.register_bits.filter(|_| storage.is_none());
        let block = &mut self.blocks[self.current];
        if let Some(count) = variable.range {
            block.ranges.insert(variable.name, Numbered { count, bits });
            return Operand::Unknown;
        }
        let operand = match storage {
            Some(storage) => add_variable(code, declared(variable, storage)),
            None => add_register(code, bits),
        };
        block.names.insert(variable.name, operand);
        operand
    }

    /// What `name` stands for, if it is declared.
    pub(super) fn find(&mut self, code: &mut Code, name: &'a [u8]) -> Option<Operand> {
        let digits = name.iter().rev().take(10).take_while(|byte| byte.is_ascii_digit()).count();
        let mut next = Some(self.current);
        while let Some(block) = next.map(|at| &mut self.blocks[at]) {
            if let Some(&operand) = block.names.get(name) {
                return Some(operand);
            }
            for (stem, number) in (1..=digits).rev().map(|digits| name.split_at(name.len() - digits)) {
                let number = number.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
                if let Some(range) = block.ranges.get(stem).filter(|range| number < range.count) {
                    return Some(*block.names.entry(name).or_insert(add_register(code, range.bits)));
                }
            }
            next = block.parent;
        }
        let variable = self.definitions.variables.get(name)?;
        Some(*self.named.entry(name).or_insert_with(|| add_variable(code, variable.clone())))
    }

    pub(super) fn define(&mut self, name: &'a [u8], label: Label<'a>) {
        self.blocks[self.current].labels.insert(name, label);
    }

    /// The label that `name` means within `block`, once the function has been read.
    pub(super) fn label(&self, block: usize, name: &[u8]) -> Option<&Label<'a>> {
        std::iter::successors(self.blocks.get(block), |block| self.blocks.get(block.parent?))
            .find_map(|block| block.labels.get(name))
    }
}

fn add_register(code: &mut Code, bits: Option<u8>) -> Operand {
    let (Some(bits), Ok(number)) = (bits, u32::try_from(code.registers.len())) else { return Operand::Unknown };
    code.registers.push(bits);
    Operand::Register(Register(number))
}

fn add_variable(code: &mut Code, variable: Variable) -> Operand {
    code.variables.push(variable);
    Operand::Variable(code.variables.len() - 1)
}
