//! Keeps the rounding of products and sums as the original kernel has it.
//!
//! ```text
//! mul.f32 %f3, %f1, %f2;
//! sub.f32 %f5, %f3, %f4;
//! ```
//!
//! These name no rounding, so the assembler may fuse them and round only once. It does so if all uses of the product are
//! such sums in its own basic block, or in any block if a factor is a constant. An approximate quotient is a product too,
//! with a reciprocal. Checks split blocks and [`arms`](super::arms) joins them, and either would change the last bit. So
//! this pass makes the assembler's choice on the original code, and the emitter spells it out.
//!
//! The PTX ISA leaves that choice open. These rules are what ptxas 12.0 and 13.2 do, by their machine code.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use launch_analysis::assignments::Assignments;
use launch_ptx::ir::{BasicBlocks, Function, Instruction, Op, Operand, Register, Space, Storage};

use crate::kernel::Kernel;

const TYPES: [&str; 6] = ["f32", "f64", "f16", "f16x2", "bf16", "bf16x2"];

#[derive(Default)]
pub(crate) struct Products {
    /// By the position of a sum.
    pub(crate) sums: HashMap<usize, Term>,
    /// The positions of the products in those sums.
    pub(crate) fused: HashSet<usize>,
    /// The positions of the products that are used beyond an arm that has become part of their block.
    pub(crate) rounded: HashSet<usize>,
}

/// An operand of a sum that is a product.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    /// 0 for the first operand.
    pub(crate) side: usize,
    /// The position of the `mul` or the `div`.
    pub(crate) product: usize,
    pub(crate) is_negated: bool,
}

/// An instruction of floats that names no rounding.
#[derive(Clone, Copy)]
pub(crate) struct Unrounded<'a> {
    pub(crate) name: &'a str,
    pub(crate) flushes: bool,
    pub(crate) saturates: bool,
    pub(crate) ty: &'a str,
}

impl<'a> Unrounded<'a> {
    pub(crate) fn of(kernel: &'a Kernel<'_>, instruction: &Instruction) -> Option<Self> {
        let mut words = kernel.mnemonic(instruction).split('.');
        let (name, ty) = (words.next()?, words.next_back().filter(|ty| TYPES.contains(ty))?);
        let [flushes, saturates] = ["ftz", "sat"].map(|word| kernel.has_word(instruction, word));
        let is_plain = |own: &Operand| matches!(own, Operand::Register(_) | Operand::Single(_) | Operand::Double(_));
        let count = if name == "neg" { 1 } else { 2 };
        (words.all(|word| word == "ftz" || word == "sat" || name == "div" && (word == "approx" || word == "full"))
            && matches!(instruction.results[..], [Some(_)])
            && instruction.operands.len() == count
            && instruction.operands.iter().all(is_plain))
        .then_some(Self { name, flushes, saturates, ty })
    }

    fn is_product(self) -> bool {
        self.name == "mul" && !self.saturates || self.name == "div" && self.ty == "f32"
    }
}

impl Products {
    /// `flattened` is `kernel` with its short arms predicated.
    pub(crate) fn of(kernel: &Kernel<'_>, flattened: &Kernel<'_>) -> Self {
        let mut products = Self::default();
        // The assembler fuses nothing in `-G` code.
        for function in kernel.code.functions.iter().filter(|_| !kernel.is_debug()) {
            let blocks = BasicBlocks::of(&kernel.code, function, |_| None);
            let ordered = written_once_above_reads(kernel, function, &blocks);
            let blocks = assembler_blocks(kernel, blocks.instructions);
            let crossing = read_from_other_blocks(kernel, function, &blocks);
            let mut reader = Reader { ordered, crossing, ..Reader::default() };
            for block in blocks {
                let [was_jump, is_jump] =
                    [kernel, flattened].map(|own| own.code.instructions[block.end - 1].jump_targets().is_some());
                let leaving = reader.read_block(kernel, block);
                products.rounded.extend(leaving.into_iter().filter(|_| was_jump && !is_jump));
            }
            products.choose(reader);
        }
        products
    }

    fn choose(&mut self, Reader { sums, uses, mut needed, .. }: Reader) {
        // Of two products, a sum takes the one with fewer uses, or else the first. It needs the other's value.
        for sum in &sums {
            if let [first, second] = sum.terms[..]
                && !needed.contains(&first.product)
                && !needed.contains(&second.product)
            {
                needed.insert(if uses[&second.product] < uses[&first.product] { first } else { second }.product);
            }
        }
        for Sum { at, terms } in sums {
            if let Some(term) = terms.into_iter().find(|term| !needed.contains(&term.product)) {
                self.sums.insert(at, term);
                self.fused.insert(term.product);
            }
        }
    }
}

/// A sum with one or two products among its operands.
struct Sum {
    at: usize,
    terms: Vec<Term>,
}

/// Finds the uses of each product of one function, in the order of the text.
#[derive(Default)]
struct Reader {
    /// From [`written_once_above_reads`].
    ordered: HashSet<Register>,
    /// From [`read_from_other_blocks`].
    crossing: HashSet<Register>,
    /// The registers that hold a literal, a parameter of the kernel, or a value from a fixed place in constant memory.
    constants: HashSet<Register>,
    /// The positions of the products that have such a factor.
    by_constant: HashSet<usize>,
    /// The registers that hold one of those in every later block.
    lasting: HashMap<Register, Term>,
    sums: Vec<Sum>,
    /// How many sums use each product.
    uses: HashMap<usize, usize>,
    /// The products that are needed for more than a sum.
    needed: HashSet<usize>,
}

impl Reader {
    /// Gives the positions of the products whose rounded value leaves the block.
    fn read_block(&mut self, kernel: &Kernel<'_>, block: Range<usize>) -> Vec<usize> {
        let mut held = HashMap::<Register, Term>::default();
        for at in block {
            let instruction = &kernel.code.instructions[at];
            let (own, is_certain) = (Unrounded::of(kernel, instruction), instruction.predicate.is_none());
            let term = |(side, operand): (usize, &Operand)| {
                let register = operand.register()?;
                Some(Term { side, ..*held.get(&register).or(self.lasting.get(&register))? })
            };
            let terms = Vec::from_iter(instruction.operands.iter().enumerate().filter_map(term));
            let matches = |term: &Term| {
                let product = Unrounded::of(kernel, &kernel.code.instructions[term.product]);
                product.zip(own).is_some_and(|(product, own)| (product.ty, product.flushes) == (own.ty, own.flushes))
            };
            let result = match (own.map(|own| own.name), &terms[..]) {
                (_, &[term]) if is_certain && is_copy(kernel, instruction) => Some(term),
                (Some("neg"), &[term]) if is_certain && matches(&term) => {
                    Some(Term { is_negated: !term.is_negated, ..term })
                }
                (Some("add" | "sub"), [_, ..]) if terms.iter().all(matches) => {
                    terms.iter().for_each(|term| *self.uses.entry(term.product).or_default() += 1);
                    self.sums.push(Sum { at, terms });
                    None
                }
                _ => {
                    self.needed.extend(terms.iter().map(|term| term.product));
                    let is_product = is_certain && own.is_some_and(Unrounded::is_product);
                    is_product.then_some(Term { side: 0, product: at, is_negated: false })
                }
            };
            self.note_constants(kernel, at, own);
            for &register in instruction.results.iter().flatten() {
                self.needed.extend(held.remove(&register).filter(|_| !is_certain).map(|term| term.product));
                let lasts = |term: Term| self.by_constant.contains(&term.product) && self.ordered.contains(&register);
                let holder = if result.is_some_and(lasts) { &mut self.lasting } else { &mut held };
                holder.extend(result.map(|term| (register, term)));
            }
        }
        held.retain(|register, _| self.crossing.contains(register));
        let leaving = Vec::from_iter(held.values().map(|term| term.product));
        self.needed.extend(&leaving);
        leaving
    }

    /// Notes whether the instruction at this position gives a constant, or a product with one.
    fn note_constants(&mut self, kernel: &Kernel<'_>, at: usize, own: Option<Unrounded<'_>>) {
        let instruction = &kernel.code.instructions[at];
        let is_literal =
            |operand: &Operand| matches!(operand, Operand::Single(_) | Operand::Double(_) | Operand::Integer(_));
        let is_constant = |operand: &Operand| {
            is_literal(operand) || operand.register().is_some_and(|own| self.constants.contains(&own))
        };
        let (name, operands) = (own.map(|own| own.name), &instruction.operands[..]);
        let has_constant_factor = match (name, operands) {
            (Some("mul"), factors) => factors.iter().any(is_constant),
            (Some("div"), [_, divisor]) => is_literal(divisor),
            _ => false,
        };
        let gives_constant = match (operands, &instruction.accesses[..]) {
            ([only], []) if name == Some("neg") || is_copy(kernel, instruction) => is_constant(only),
            (_, [access]) if matches!(instruction.op, Op::Load { .. }) => {
                access.address.base.variable().is_some_and(|at| {
                    access.space == Space::Const || matches!(kernel.code.variables[at].storage, Storage::Argument(_))
                })
            }
            _ => false,
        };
        self.by_constant.extend(has_constant_factor.then_some(at));
        let results = instruction.results.iter().flatten();
        self.constants.extend(results.filter(|own| gives_constant && self.ordered.contains(own)));
    }
}

fn is_copy(kernel: &Kernel<'_>, instruction: &Instruction) -> bool {
    kernel.mnemonic(instruction).starts_with("mov.")
        && (instruction.results.len(), instruction.operands.len()) == (1, 1)
}

/// `blocks`, cut after each instruction that is more than one basic block to the assembler: an exact quotient or root, a
/// quotient of integers other than `u32`, a fence, and an access with a predicate.
fn assembler_blocks(kernel: &Kernel<'_>, blocks: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let ends_block = |&at: &usize| {
        let instruction = &kernel.code.instructions[at];
        let has = |word| kernel.has_word(instruction, word);
        match kernel.mnemonic(instruction).split('.').next() {
            Some("div" | "rem" | "rcp" | "sqrt") => !["approx", "full", "u32"].into_iter().any(has),
            Some("rsqrt") => has("f64") && !has("ftz"),
            Some("membar" | "fence") => true,
            _ => instruction.predicate.is_some() && !instruction.accesses.is_empty(),
        }
    };
    let mut cut = Vec::new();
    for Range { mut start, end } in blocks {
        for last in (start..end - 1).filter(ends_block).chain([end - 1]) {
            cut.push(std::mem::replace(&mut start, last + 1)..last + 1);
        }
    }
    cut
}

/// The registers with one write, which comes before each read: on every path, and in the text.
fn written_once_above_reads(kernel: &Kernel<'_>, function: &Function, blocks: &BasicBlocks) -> HashSet<Register> {
    let assignments = Assignments::of(&kernel.code, function, blocks);
    let mut ordered = HashSet::from_iter(function.registers.clone().map(Register));
    ordered.retain(|&register| assignments.single(register).is_some());
    for at in function.instructions.clone() {
        for register in kernel.code.instructions[at].inputs().filter_map(Operand::register) {
            if assignments.single(register) >= Some(at) {
                ordered.remove(&register);
            }
        }
    }
    ordered
}

/// The registers whose values some block, or the caller, takes from another block.
fn read_from_other_blocks(kernel: &Kernel<'_>, function: &Function, blocks: &[Range<usize>]) -> HashSet<Register> {
    let mut crossing = HashSet::from_iter(function.results.iter().filter_map(|result| result.register()));
    for block in blocks {
        let mut written = HashSet::default();
        for instruction in &kernel.code.instructions[block.clone()] {
            crossing.extend(instruction.inputs().filter_map(Operand::register).filter(|own| !written.contains(own)));
            written.extend(instruction.results.iter().flatten().copied().filter(|_| instruction.predicate.is_none()));
        }
    }
    crossing
}
