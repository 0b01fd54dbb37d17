//! What is certain about the values of one function. Checks are left out or moved on the strength of this alone.

use std::ops::Range;

use launch_analysis::alignment::Alignments;
use launch_analysis::assignments::Assignments;
use launch_ptx::ir::{Address, Arithmetic, BasicBlocks, Class, Instruction, Op, Operand, Space, Special, Storage};

use crate::kernel::Kernel;
use crate::options::Options;
use crate::region::{RegionId, Regions, guarded_space};

/// Whether a constant offset is followed. No sum of a few such offsets wraps, even in 32 bits.
pub(super) fn is_small(offset: i64) -> bool {
    offset.unsigned_abs() < 1 << 29
}

/// An operand, as the instruction at a position reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reading {
    pub(crate) operand: Operand,
    pub(crate) at: usize,
}

/// An address that is the same offset from the start of a region wherever it is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixed {
    pub(crate) region: RegionId,
    pub(crate) offset: i64,
    /// `Generic`, or the space of the region.
    space: Space,
}

pub(crate) struct Body<'a> {
    pub(crate) kernel: &'a Kernel<'a>,
    pub(crate) blocks: BasicBlocks,
    pub(crate) assignments: Assignments,
    pub(crate) alignments: Alignments<'a>,
    first_instruction: usize,
    first_register: u32,
    /// For each instruction, its block.
    block_of: Vec<usize>,
    /// For each instruction, the first position in its block at which a copy of it could stand.
    ready: Vec<usize>,
    /// For each register.
    fixed: Vec<Option<Fixed>>,
}

impl<'a> Body<'a> {
    pub(super) fn of(kernel: &'a Kernel<'a>, options: &Options<'_>, regions: &Regions, function: usize) -> Self {
        let (code, own) = (&kernel.code, &kernel.code.functions[function]);
        let blocks = BasicBlocks::of(code, own, |_| None);
        let of_load = |load: &Instruction| {
            if options.are_aligned && loaded_buffer(kernel, options, load).is_some() { 16 } else { 1 }
        };
        let mut body = Self {
            kernel,
            assignments: Assignments::of(code, own, &blocks),
            alignments: Alignments::of(code, own, of_load),
            first_instruction: own.instructions.start,
            first_register: own.registers.start,
            block_of: blocks
                .instructions
                .iter()
                .enumerate()
                .flat_map(|(block, own)| own.clone().map(move |_| block))
                .collect(),
            blocks,
            ready: Vec::new(),
            fixed: vec![None; own.registers.len()],
        };
        for at in own.instructions.clone() {
            let instruction = &code.instructions[at];
            if !is_pure(kernel, instruction) {
                body.ready.push(at + 1);
                continue;
            }
            let ready = instruction.operands.iter().map(|&operand| body.ready(Reading { operand, at })).max();
            body.ready.push(ready.unwrap_or(0));
            if let Some(result) = instruction.results[0].filter(|&result| body.assignments.single(result).is_some()) {
                let buffer = loaded_buffer(kernel, options, instruction).map(|region| Fixed {
                    region,
                    offset: 0,
                    space: Space::Global,
                });
                let fixed = buffer.or_else(|| body.fixed_result(regions, instruction));
                body.fixed[(result.0 - body.first_register) as usize] = fixed.filter(|own| is_small(own.offset));
            }
        }
        body
    }

    pub(crate) fn instruction(&self, at: usize) -> &'a Instruction {
        &self.kernel.code.instructions[at]
    }

    /// The positions of the block that holds the instruction at `at`.
    pub(crate) fn block_around(&self, at: usize) -> Range<usize> {
        self.blocks.instructions[self.block_of[at - self.first_instruction]].clone()
    }

    /// The instruction earlier in the same block whose result `reading` reads.
    pub(crate) fn local_writer(&self, reading: Reading) -> Option<usize> {
        self.assignments.last_within(reading.operand.register()?, self.block_around(reading.at).start..reading.at)
    }

    /// The pure instruction that has certainly computed the value of `reading`.
    pub(super) fn pure_writer(&self, reading: Reading) -> Option<usize> {
        let writer = self.local_writer(reading).or_else(|| self.assignments.single(reading.operand.register()?))?;
        is_pure(self.kernel, self.instruction(writer)).then_some(writer)
    }

    /// The first position in its block from which the value of `reading` can be computed by copies of pure instructions.
    pub(crate) fn ready(&self, reading: Reading) -> usize {
        self.local_writer(reading).map_or(0, |writer| self.ready[writer - self.first_instruction])
    }

    /// The place that `address` always names, for an access in `space`.
    pub(crate) fn fixed_address(&self, regions: &Regions, address: Address, space: Space) -> Option<Fixed> {
        let fixed = self.fixed(regions, address.base)?;
        let own = regions.all[fixed.region].space;
        // A variable's name stands for its address in any space. A global address is its own generic one.
        let is_same = match address.base {
            Operand::Variable(at) => {
                space == Space::Generic || space == guarded_space(self.kernel.code.variables[at].space)
            }
            _ => space == fixed.space || (own == Space::Global && matches!(space, Space::Global | Space::Generic)),
        };
        is_same.then_some(Fixed { offset: fixed.offset + address.offset, ..fixed })
    }

    fn fixed(&self, regions: &Regions, operand: Operand) -> Option<Fixed> {
        let (variable, offset) = match operand {
            Operand::Register(register) => return self.fixed[(register.0 - self.first_register) as usize],
            Operand::Variable(variable) => (variable, 0),
            Operand::Within(variable, offset) => (variable, offset.into()),
            _ => return None,
        };
        let region = regions.of_variable[variable];
        Some(Fixed { region, offset, space: regions.all[region].space })
    }

    fn fixed_result(&self, regions: &Regions, instruction: &Instruction) -> Option<Fixed> {
        let Op::Compute(arithmetic, ty) = instruction.op else { return None };
        let fixed = self.fixed(regions, instruction.operands[0])?;
        let own = regions.all[fixed.region].space;
        // Only an address within a block or a thread fits in 32 bits.
        let holds = |bits: u8| bits == 64 || (bits == 32 && !matches!(fixed.space, Space::Generic | Space::Global));
        match (arithmetic, instruction.operands.get(1)) {
            _ if !holds(ty.bits) => None,
            (Arithmetic::Mov, _) => Some(fixed),
            (Arithmetic::Convert { from, saturates: false, .. }, _) if holds(from.bits) && fixed.offset >= 0 => {
                Some(fixed)
            }
            (Arithmetic::Add, Some(&Operand::Integer(more))) => {
                Some(Fixed { offset: fixed.offset.checked_add(more.cast_signed())?, ..fixed })
            }
            (Arithmetic::Cvta { space, .. }, _)
                if guarded_space(space) != own || space == Space::Cluster || ty.bits != 64 =>
            {
                None
            }
            (Arithmetic::Cvta { .. }, _) if own == Space::Global => Some(fixed),
            (Arithmetic::Cvta { to_generic: true, .. }, _) if fixed.space == own => {
                Some(Fixed { space: Space::Generic, ..fixed })
            }
            (Arithmetic::Cvta { to_generic: false, .. }, _) if fixed.space != own => {
                Some(Fixed { space: own, ..fixed })
            }
            _ => None,
        }
    }
}

/// Whether a copy of `instruction` anywhere gives the same result from the same operands, and does nothing else.
///
/// The emitter writes each such instruction from the IR, so the copy and the original cannot be read differently.
pub(crate) fn is_pure(kernel: &Kernel<'_>, instruction: &Instruction) -> bool {
    let is_integer = |class| matches!(class, Class::Bits | Class::Unsigned | Class::Signed);
    let is_deterministic = match instruction.op {
        // What a division by zero gives is not specified.
        Op::Compute(Arithmetic::Div | Arithmetic::Rem, ty) => {
            is_integer(ty.class) && matches!(instruction.operands[1], Operand::Integer(1..0x8000))
        }
        Op::Compute(Arithmetic::Convert { from, .. }, ty) => is_integer(from.class) && is_integer(ty.class),
        Op::Compute(Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mad | Arithmetic::MadHigh, ty) => {
            is_integer(ty.class) && !kernel.code.sets_carry(instruction)
        }
        Op::Compute(_, ty) | Op::Compare(_, _, ty) => is_integer(ty.class),
        Op::Load { transfer, .. } => is_integer(transfer.ty.class) && read_argument(kernel, instruction).is_some(),
        _ => false,
    };
    let is_constant_or_register = |operand: &Operand| match operand {
        Operand::Special(special) => {
            use Special::{Block, Blocks, Lane, Thread, Threads};
            matches!(special, Thread(_) | Threads(_) | Block(_) | Blocks(_) | Lane)
        }
        _ => matches!(
            operand,
            Operand::Register(_) | Operand::Not(_) | Operand::Integer(_) | Operand::Variable(_) | Operand::Within(..)
        ),
    };
    is_deterministic
        && instruction.predicate.is_none()
        && matches!(instruction.results[..], [Some(_)])
        && instruction.operands.iter().all(is_constant_or_register)
}

/// The position of the kernel's parameter that `load` reads by name, if it stays inside it.
fn read_argument(kernel: &Kernel<'_>, load: &Instruction) -> Option<usize> {
    let (Op::Load { transfer, .. }, [access]) = (&load.op, &load.accesses[..]) else { return None };
    let variable = &kernel.code.variables[access.address.base.variable()?];
    let is_inside = u64::try_from(access.address.offset).ok()? + u64::from(transfer.bytes()) <= variable.bytes?;
    let Storage::Argument(position) = variable.storage else { return None };
    (access.space == Space::Param && is_inside).then_some(position)
}

/// The buffer whose address `load` reads, and nothing else.
fn loaded_buffer(kernel: &Kernel<'_>, options: &Options<'_>, load: &Instruction) -> Option<RegionId> {
    let parameter = read_argument(kernel, load)
        .filter(|_| matches!(load.op, Op::Load { transfer, .. } if transfer.ty.bits == 64 && transfer.lanes == 1))?;
    let offset = load.accesses[0].address.offset;
    options
        .buffers
        .iter()
        .position(|buffer| buffer.field.parameter == parameter && i64::from(buffer.field.offset) == offset)
}
