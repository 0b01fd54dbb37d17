//! Keeps the rounding of products and sums as the original kernel has it.
//!
//! ```text
//! mul.f32 %f3, %f1, %f2;
//! sub.f32 %f5, %f3, %f4;
//! ```
//!
//! These name no rounding, so the assembler may fuse them and round only once. It does so if all uses of the product are
//! such sums in its own basic block. Checks split blocks and [`arms`](super::arms) joins them, and either would change the
//! last bit. So this pass makes the assembler's choice on the original code, and the emitter spells it out.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use launch_ptx::ir::{BasicBlocks, Function, Instruction, Operand, Register};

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
    /// The position of the `mul`.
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
        (words.all(|word| word == "ftz" || word == "sat")
            && matches!(instruction.results[..], [Some(_)])
            && instruction.operands.len() == count
            && instruction.operands.iter().all(is_plain))
        .then_some(Self { name, flushes, saturates, ty })
    }
}

impl Products {
    /// `flattened` is `kernel` with its short arms predicated.
    pub(crate) fn of(kernel: &Kernel<'_>, flattened: &Kernel<'_>) -> Self {
        let mut products = Self::default();
        // The assembler fuses nothing in `-G` code.
        for function in kernel.code.functions.iter().filter(|_| !kernel.is_debug()) {
            let blocks = BasicBlocks::of(&kernel.code, function, |_| None).instructions;
            let crossing = read_from_other_blocks(kernel, function, &blocks);
            for block in blocks {
                let [was_jump, is_jump] =
                    [kernel, flattened].map(|own| own.code.instructions[block.end - 1].jump_targets().is_some());
                products.read_block(kernel, block, &crossing, was_jump && !is_jump);
            }
        }
        products
    }

    fn read_block(&mut self, kernel: &Kernel<'_>, block: Range<usize>, crossing: &HashSet<Register>, is_joined: bool) {
        // The registers that hold a product, and the products that are needed for more than a sum.
        let (mut held, mut needed) = (HashMap::<Register, Term>::default(), HashSet::default());
        let (mut sums, mut uses) = (Vec::new(), HashMap::<usize, usize>::default());
        for at in block {
            let instruction = &kernel.code.instructions[at];
            let (own, is_certain) = (Unrounded::of(kernel, instruction), instruction.predicate.is_none());
            let term = |(side, operand): (usize, &Operand)| Some(Term { side, ..*held.get(&operand.register()?)? });
            let terms = Vec::from_iter(instruction.operands.iter().enumerate().filter_map(term));
            let matches = |term: &Term| {
                let product = Unrounded::of(kernel, &kernel.code.instructions[term.product]);
                product.zip(own).is_some_and(|(product, own)| (product.ty, product.flushes) == (own.ty, own.flushes))
            };
            let is_copy = is_certain
                && kernel.mnemonic(instruction).starts_with("mov.")
                && matches!((&instruction.results[..], &instruction.operands[..]), ([_], [Operand::Register(_)]));
            let result = match (own.map(|own| own.name), &terms[..]) {
                (_, &[term]) if is_copy => Some(term),
                (Some("neg"), &[term]) if is_certain && matches(&term) => {
                    Some(Term { is_negated: !term.is_negated, ..term })
                }
                (Some("add" | "sub"), [_, ..]) if terms.iter().all(matches) => {
                    terms.iter().for_each(|term| *uses.entry(term.product).or_default() += 1);
                    sums.push((at, terms));
                    None
                }
                _ => {
                    needed.extend(terms.iter().map(|term| term.product));
                    let is_product = is_certain && own.is_some_and(|own| own.name == "mul" && !own.saturates);
                    is_product.then_some(Term { side: 0, product: at, is_negated: false })
                }
            };
            for &register in instruction.results.iter().flatten() {
                needed.extend(held.remove(&register).filter(|_| !is_certain).map(|term| term.product));
                held.extend(result.map(|term| (register, term)));
            }
        }
        for (_, term) in held.iter().filter(|(register, _)| crossing.contains(register)) {
            needed.insert(term.product);
            self.rounded.extend(is_joined.then_some(term.product));
        }

        // Of two products, a sum takes the one with fewer uses, or else the first. It needs the other's value.
        for (_, terms) in &sums {
            if let [first, second] = terms[..]
                && !needed.contains(&first.product)
                && !needed.contains(&second.product)
            {
                needed.insert(if uses[&second.product] < uses[&first.product] { first } else { second }.product);
            }
        }
        for (at, terms) in sums {
            if let Some(term) = terms.into_iter().find(|term| !needed.contains(&term.product)) {
                self.sums.insert(at, term);
                self.fused.insert(term.product);
            }
        }
    }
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
