//! Reduces each argument to what can decide an access, so that launches which differ in nothing else share a key.
//!
//! Bits that the sliced kernel never reads are cleared. A value that it only compares with constants is replaced
//! by the first value seen for which those comparisons came out the same. That case is common, since compilers
//! duplicate a loop for a special value, as nvcc does here for `powf(0.9f, step)`:
//!
//! ```text
//! cvt.rn.f32.u64 %f1, %rd6;
//! setp.eq.f32 %p2, %f1, 0f00000000;
//! @%p2 bra SECOND_COPY_OF_THE_LOOP;
//! ```

use std::ops::Range;

use foldhash::HashMap;
use launch_ptx::ir::{Arithmetic, Storage, Type};

use crate::program::Program;
use crate::program::step::{Action, Initial, Slot};
use crate::value::Evaluator;
use crate::value::induction::IterationBound;
use crate::value::integer::{low, number};
use crate::value::known::Value;

const WORD: usize = size_of::<u64>();

/// No launch can pass a larger parameter.
const MOST_BYTES: u64 = 1 << 15;

/// A field with more comparisons, or with more distinct outcomes of them, stays in the key as it is.
const MOST_OUTCOMES: usize = 32;

/// What the dry run needs of one argument.
#[derive(Default)]
pub struct ArgumentFilter {
    /// The bits that the kernel reads. It is shorter than the argument if the last words are unread.
    mask: Vec<u64>,
    compared: Vec<ComparedField>,
}

/// What one load reads of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    argument: usize,
    offset: usize,
    ty: Type,
}

/// A field that decides accesses only through comparisons with constants.
struct ComparedField {
    field: Field,
    /// The field, then the constants and the results of `steps`.
    values: Vec<Value>,
    steps: Vec<Computation>,
    /// The positions in `values` of the predicates that the rest of the kernel reads.
    predicates: Vec<usize>,
    representatives: Vec<Representative>,
}

struct Computation {
    op: Arithmetic,
    ty: Type,
    operands: [usize; 4],
    result: usize,
    width: u8,
}

/// The first bits of a field that gave these outcomes: two bits for each predicate, since it may be unknown.
struct Representative {
    outcomes: u64,
    bits: u64,
}

impl ArgumentFilter {
    /// How many words at the start of the argument can decide an access.
    #[inline]
    pub fn words(&self) -> usize {
        self.mask.len()
    }

    /// Whether each of these `bytes` of the argument can decide an access.
    pub(crate) fn keeps(&self, mut bytes: Range<usize>) -> bool {
        bytes.all(|at| self.mask.get(at / WORD).is_some_and(|word| word >> (8 * (at % WORD)) & 1 == 1))
    }

    /// Reduces those `words` of a value. The dry run gives the same verdict for the reduced value.
    #[inline]
    pub fn reduce(&mut self, words: &mut [u64]) {
        words.iter_mut().zip(&self.mask).for_each(|(word, mask)| *word &= mask);
        for compared in &mut self.compared {
            let Field { offset, ty, .. } = compared.field;
            if let Some(word) = words.get_mut(offset / WORD) {
                let shift = 8 * (offset % WORD);
                let bits = low(*word >> shift, ty.bits);
                *word ^= (bits ^ compared.representative(bits)) << shift;
            }
        }
    }
}

impl Field {
    /// What `action` loads, if it is a load from an argument that lies within one word.
    fn of(program: &Program, action: &Action) -> Option<Self> {
        let Action::Load { place, ty, .. } = *action else { return None };
        let (argument, bytes) = argument_bytes(program, place.base, place.offset as u64, (ty.bits / 8).into())?;
        let is_whole = bytes.len() == usize::from(ty.bits / 8) && bytes.start % WORD + bytes.len() <= WORD;
        is_whole.then_some(Self { argument, offset: bytes.start, ty })
    }

    fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + usize::from(self.ty.bits / 8)
    }
}

/// The argument whose address `slot` holds, and which of `length` bytes from `start` lie inside it.
fn argument_bytes(program: &Program, slot: Slot, start: u64, length: u64) -> Option<(usize, Range<usize>)> {
    let Initial::Variable(variable) = program.all.slots[slot as usize] else { return None };
    variable_bytes(program, variable, start, length)
}

fn variable_bytes(program: &Program, variable: usize, start: u64, length: u64) -> Option<(usize, Range<usize>)> {
    let variable = &program.variables[variable];
    let Storage::Argument(argument) = variable.storage else { return None };
    let end = start.saturating_add(length).min(variable.bytes?).min(MOST_BYTES);
    Some((argument, start.min(end) as usize..end as usize))
}

/// One filter for each argument, up to the last that the kernel reads.
pub(crate) fn filters(program: &Program) -> Vec<ArgumentFilter> {
    // For each byte of each argument, how many steps read it.
    let mut readers: Vec<Vec<u32>> = Vec::new();
    let mut read = |bytes: Option<(usize, Range<usize>)>| {
        let Some((argument, bytes)) = bytes else { return };
        readers.resize(readers.len().max(argument + 1), Vec::new());
        let own = &mut readers[argument];
        own.resize(own.len().max(bytes.end), 0);
        own[bytes].iter_mut().for_each(|count| *count += 1);
    };
    for action in program.prelude.iter().chain(program.all.steps.iter().map(|step| &step.action)) {
        match *action {
            Action::Load { place, ty, .. } => {
                read(argument_bytes(program, place.base, place.offset as u64, (ty.bits / 8).into()))
            }
            Action::Pass { from, .. } => read(variable_bytes(program, from, 0, u64::MAX)),
            // Once its address is in a register, any of the argument may be read.
            _ => action.each_operand(|slot| read(argument_bytes(program, slot, 0, u64::MAX))),
        }
    }
    let word =
        |counts: &[u32]| counts.iter().rev().fold(0, |word, &count| word << 8 | if count > 0 { 0xff } else { 0 });
    let filter =
        |counts: &Vec<u32>| ArgumentFilter { mask: counts.chunks(WORD).map(word).collect(), compared: Vec::new() };
    let mut filters: Vec<ArgumentFilter> = readers.iter().map(filter).collect();
    for compared in compared_fields(program) {
        let argument = compared.field.argument;
        if readers[argument][compared.field.bytes()].iter().all(|&count| count == 1) {
            filters[argument].compared.push(compared);
        }
    }
    filters
}

/// What a slot's value is computed from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Constants,
    /// Constants, and the load at this position of the prelude.
    Load(usize),
    Other,
}

/// The loads of the prelude whose value reaches the rest of the kernel only as predicates.
fn compared_fields(program: &Program) -> Vec<ComparedField> {
    let source = |initial: &Initial| match initial {
        Initial::Number(_) | Initial::Unknown => Source::Constants,
        _ => Source::Other,
    };
    let mut sources: Vec<Source> = program.all.slots.iter().map(source).collect();
    // The slots that are read together with something from another source.
    let mut outputs: Vec<Slot> = Vec::new();
    for (at, action) in program.prelude.iter().enumerate() {
        match *action {
            Action::Load { result, .. } => sources[result as usize] = Source::Load(at),
            Action::Compute { result, operands, .. } => {
                let mut varying =
                    operands.iter().map(|&slot| sources[slot as usize]).filter(|&own| own != Source::Constants);
                let first = varying.next().unwrap_or(Source::Constants);
                let is_mixed = varying.any(|other| other != first);
                sources[result as usize] = if is_mixed { Source::Other } else { first };
                outputs.extend(operands.into_iter().filter(|_| is_mixed));
            }
            _ => {}
        }
    }
    program.all.steps.iter().for_each(|step| step.each_operand(|slot| outputs.push(slot)));
    outputs.sort_unstable();
    outputs.dedup();
    let mut by_load = vec![Vec::new(); program.prelude.len()];
    for slot in outputs {
        if let Source::Load(at) = sources[slot as usize] {
            by_load[at].push(slot);
        }
    }
    let compared = |(load, outputs): (&Action, &Vec<Slot>)| {
        let are_predicates = outputs.iter().all(|&slot| program.widths[slot as usize] == 1);
        (are_predicates && (1..=MOST_OUTCOMES).contains(&outputs.len()))
            .then(|| ComparedField::new(program, load, outputs))?
    };
    program.prelude.iter().zip(&by_load).filter_map(compared).collect()
}

impl ComparedField {
    /// Takes from the prelude the steps that compute `predicates` from the result of `load`.
    fn new(program: &Program, load: &Action, predicates: &[Slot]) -> Option<Self> {
        let (field, loaded) = (Field::of(program, load)?, load.result()?);
        let (mut positions, mut values) = (HashMap::from_iter([(loaded, 0)]), vec![Value::UNKNOWN]);
        let mut position = |positions: &mut HashMap<Slot, usize>, slot: Slot| {
            *positions.entry(slot).or_insert_with(|| {
                values.push(match program.all.slots[slot as usize] {
                    Initial::Number(bits) => Value::number(bits),
                    _ => Value::UNKNOWN,
                });
                values.len() - 1
            })
        };
        let predicates = predicates.iter().map(|&slot| position(&mut positions, slot)).collect();
        let mut steps = Vec::new();
        for action in program.prelude.iter().rev() {
            if let Action::Compute { op, ty, result: slot, operands } = *action
                && let Some(&result) = positions.get(&slot)
            {
                let operands = operands.map(|slot| position(&mut positions, slot));
                steps.push(Computation { op, ty, operands, result, width: program.widths[slot as usize] });
            }
        }
        // The register may be wider than the field.
        let width = program.widths[loaded as usize];
        steps.push(Computation { op: Arithmetic::Mov, ty: field.ty, operands: [0; 4], result: 0, width });
        steps.reverse();
        Some(Self { field, values, steps, predicates, representatives: Vec::new() })
    }

    /// The first value of the field for which the predicates came out as they do for `bits`.
    fn representative(&mut self, bits: u64) -> u64 {
        let mut evaluator = Evaluator { bases: Vec::new(), bound: IterationBound::UNBOUNDED, path: 0 };
        let values = self.values.as_mut_slice();
        values[0] = Value::number(number(bits, self.field.ty) as u64);
        for &Computation { op, ty, operands: [a, b, c, d], result, width } in &self.steps {
            values[result] = evaluator.compute(op, ty, [&values[a], &values[b], &values[c], &values[d]]).within(width);
        }
        let outcome = |value: &Value| if value.is_constant() { value.bits } else { 2 };
        let outcomes = self.predicates.iter().fold(0, |all, &at| all << 2 | outcome(&values[at]));
        if let Some(known) = self.representatives.iter().find(|known| known.outcomes == outcomes) {
            return known.bits;
        } else if self.representatives.len() < MOST_OUTCOMES {
            self.representatives.push(Representative { outcomes, bits });
        }
        bits
    }
}
