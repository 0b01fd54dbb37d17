//! Finds the accesses that may be part of an atomic operation on 8 or 16 bits.
//!
//! The GPU has few atomics that small, so libraries work on the aligned word around the value, and leave its other
//! bytes as they are. Such an access may pass the end of a buffer that is just long enough:
//!
//! ```text
//! and.b64 %rd2, %rd1, -4;
//! atom.or.b32 %r2, [%rd2], %r1;
//! ```

use launch_ptx::ir::{Code, Instruction, Op};

/// What a kernel's code shows of its use of small atomics.
pub struct SmallAtomics {
    /// Whether it has a compare-and-swap of a word. A loop around one starts with a plain load of that word.
    swaps_words: bool,
}

impl SmallAtomics {
    /// Looks through all functions of `code`.
    pub fn of(code: &Code) -> Self {
        let is_swap = |own: &Instruction| {
            matches!(own.op, Op::Atomic(_)) && is_of_word(own) && code.mnemonics[own.mnemonic].contains(".cas")
        };
        Self { swaps_words: code.instructions.iter().any(is_swap) }
    }

    /// Whether `instruction` may touch the whole word around the bytes that it is meant for.
    pub fn may_touch_word(&self, instruction: &Instruction) -> bool {
        let is_atomic = match instruction.op {
            Op::Atomic(_) => true,
            Op::Load { .. } => self.swaps_words || instruction.accesses[0].is_ordered,
            _ => false,
        };
        is_atomic && is_of_word(instruction)
    }
}

/// Whether it moves one value of 16 or 32 bits.
fn is_of_word(instruction: &Instruction) -> bool {
    let (Op::Atomic(transfer) | Op::Load { transfer, .. }) = instruction.op else { return false };
    transfer.lanes == 1 && matches!(transfer.ty.bits, 16 | 32)
}
