//! What the names in a function stand for.

use foldhash::HashMap;
use launch_core::__private::Kind;

use crate::ir::{Code, Named, Register, Space, Span, Storage, Variable};
use crate::text::declaration;

/// The top level of a module.
#[derive(Debug)]
pub(super) struct Definitions {
    /// Where the header of each function with a body starts, after `.entry` or `.func`.
    pub(super) functions: HashMap<Box<[u8]>, usize>,
    pub(super) variables: HashMap<Box<[u8]>, Variable>,
    pub(super) files: HashMap<u64, String>,
    /// The `.version` and each `.target`.
    pub(super) header: Vec<Span>,
}

/// Where a variable is declared.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub(super) space: Space,
    pub(super) storage: Storage,
}

pub(super) fn declared(variable: &declaration::Variable<'_>, Home { space, storage }: Home) -> Variable {
    let element_size = variable.of.size.and_then(|size| u32::try_from(size).ok()).unwrap_or(1);
    let alignment = variable.of.align.and_then(|align| u32::try_from(align).ok()).unwrap_or(element_size);
    let alignment = if alignment.is_power_of_two() { alignment } else { 1 };
    let name = String::from_utf8_lossy(variable.name).into_owned();
    let (span, is_float) =
        (Span { start: variable.text.start, end: variable.text.end }, variable.of.kind == Kind::Float);
    Variable { name, span, space, storage, is_float, bytes: variable.size, alignment, element_size }
}

/// One pair of braces.
#[derive(Default)]
struct Block<'a> {
    parent: Option<usize>,
    names: HashMap<&'a [u8], Named>,
    /// `%r<20>`, by its stem. A register gets its number when it is first named.
    ranges: HashMap<&'a [u8], Numbered>,
    labels: HashMap<&'a [u8], Label<'a>>,
}

#[derive(Clone, Copy)]
struct Numbered {
    count: u64,
    /// `None` for variables.
    of: Option<declaration::Type>,
}

pub(super) enum Label<'a> {
    At(usize),
    /// `.branchtargets`.
    List(Vec<&'a [u8]>),
}

pub(super) struct Scopes<'a> {
    definitions: &'a Definitions,
    /// The module's variables that have been named.
    named: HashMap<&'a [u8], Named>,
    /// The blocks of the current function, in the order of their opening.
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

    /// Declares a register, or else a variable that has this `home`.
    pub(super) fn declare(
        &mut self,
        code: &mut Code,
        variable: &declaration::Variable<'a>,
        home: Option<Home>,
    ) -> Named {
        let block = &mut self.blocks[self.current];
        if let Some(count) = variable.range {
            block.ranges.insert(variable.name, Numbered { count, of: home.is_none().then_some(variable.of) });
            return Named::Other;
        }
        let named = match home {
            Some(home) => add_variable(code, declared(variable, home)),
            None => add_register(code, variable.of),
        };
        block.names.insert(variable.name, named);
        named
    }

    /// What `name` stands for, if it is declared.
    pub(super) fn find(&mut self, code: &mut Code, name: &'a [u8]) -> Option<Named> {
        let digits = name.iter().rev().take(10).take_while(|byte| byte.is_ascii_digit()).count();
        let mut next = Some(self.current);
        while let Some(block) = next.map(|at| &mut self.blocks[at]) {
            if let Some(&named) = block.names.get(name) {
                return Some(named);
            }
            for (stem, number) in (1..=digits).rev().map(|digits| name.split_at(name.len() - digits)) {
                let number = number.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
                if let Some(range) = block.ranges.get(stem).filter(|range| number < range.count) {
                    let named = range.of.map_or(Named::Other, |of| add_register(code, of));
                    block.names.insert(name, named);
                    return Some(named);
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

fn add_register(code: &mut Code, of: declaration::Type) -> Named {
    let (Some(bits), Ok(number)) = (of.lane_bits, u32::try_from(code.registers.len())) else { return Named::Other };
    code.registers.resize(code.registers.len() + usize::from(of.lanes), bits);
    match of.lanes {
        1 => Named::Register(Register(number)),
        lanes => Named::Vector { first: Register(number), lanes },
    }
}

fn add_variable(code: &mut Code, variable: Variable) -> Named {
    code.variables.push(variable);
    Named::Variable(code.variables.len() - 1)
}
