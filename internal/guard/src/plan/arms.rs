//! Turns short conditional arms into predicated instructions, so that their checks can join those around them.
//!
//! ```text
//! @%p1 bra SKIP;                        mov.pred %skip, %p1;
//! add.s64 %rd3, %rd1, %rd2;      to     add.s64 %rd3, %rd1, %rd2;
//! ld.global.f32 %f1, [%rd3];            @!%skip ld.global.f32 %f1, [%rd3];
//! SKIP:
//! ```
//!
//! The assembler does this by itself, but not to an arm that holds the branch of a check.

use launch_analysis::assignments::Assignments;
use launch_ptx::ir::{Arithmetic, BasicBlocks, Instruction, Op, Operand, Register, Space, Type};

use super::body::is_pure;
use super::placement::is_silent;
use crate::kernel::Kernel;

/// A longer arm is worth jumping over.
const MOST_INSTRUCTIONS: usize = 16;

/// `kernel` with its short arms predicated. A kernel that makes calls is left as it is, since the registers
/// of its callees are numbered after its own, and leave no room for more.
pub(crate) fn flattened<'a>(kernel: &Kernel<'a>) -> Kernel<'a> {
    let (mut code, mut private_writes) = (kernel.code.clone(), Vec::new());
    let [function] = &kernel.code.functions[..] else { return Kernel { code, private_writes, ..*kernel } };
    let (old, mut is_target) = (&kernel.code.instructions, vec![false; code.instructions.len()]);
    old.iter().filter_map(Instruction::jump_targets).flatten().for_each(|&target| is_target[target] = true);
    let assignments = Assignments::of(&kernel.code, function, &BasicBlocks::of(&kernel.code, function, |_| None));
    let first_mnemonic = code.mnemonics.len();
    code.mnemonics.extend(["mov.pred", "not.pred", "or.pred"].map(String::from));

    let mut start = 0;
    while start < old.len() {
        let Some(end) = end_of_arm(old, &is_target, start) else {
            start += 1;
            continue;
        };
        let skip = Register(code.registers.len() as u32);
        code.registers.push(1);
        for (at, instruction) in (start..end).zip(&mut code.instructions[start..end]) {
            let (mnemonic, arithmetic, operands) = match instruction.predicate {
                Some(Operand::Not(register)) => (1, Arithmetic::Not, vec![Operand::Register(register)]),
                Some(own) if at == start => (0, Arithmetic::Mov, vec![own]),
                Some(own) => (2, Arithmetic::Or, vec![Operand::Register(skip), own]),
                None => {
                    // Only the rest of the arm reads such a result, so computing it for nothing changes nothing.
                    let is_single =
                        |result: &Option<Register>| result.is_some_and(|own| assignments.single(own).is_some());
                    let is_private = instruction.results.iter().all(is_single);
                    if !is_pure(kernel, instruction) || !is_private {
                        instruction.predicate = Some(Operand::Not(skip));
                        private_writes.extend(is_private.then_some(at));
                    }
                    continue;
                }
            };
            let (op, mnemonic, results) =
                (Op::Compute(arithmetic, Type::PREDICATE), first_mnemonic + mnemonic, vec![Some(skip)]);
            *instruction =
                Instruction { predicate: None, op, mnemonic, results, operands, mentions: 0..0, ..instruction.clone() };
        }
        start = end;
    }
    code.functions[0].registers.end = code.registers.len() as u32;
    Kernel { code, private_writes, ..*kernel }
}

/// Where the arm ends that the instruction at `start` jumps over, if it is short, has an access, and is entered only from the top.
fn end_of_arm(instructions: &[Instruction], is_target: &[bool], start: usize) -> Option<usize> {
    let (&Op::Branch(end), Some(Operand::Register(_) | Operand::Not(_))) =
        (&instructions[start].op, instructions[start].predicate)
    else {
        return None;
    };
    let arm = instructions.get(start + 1..end).filter(|arm| arm.len() <= MOST_INSTRUCTIONS)?;
    let can_be_predicated = |own: &Instruction| match (&own.op, own.predicate) {
        (&Op::Branch(target), Some(Operand::Register(_))) => target == end,
        (Op::Store(_), None) => own.accesses[0].space != Space::Param,
        (_, predicate) => predicate.is_none() && is_silent(own),
    };
    let has_access = arm.iter().flat_map(|own| &own.accesses).any(|access| access.space != Space::Param);
    (has_access && arm.iter().all(can_be_predicated) && !is_target[start + 1..end].contains(&true)).then_some(end)
}
