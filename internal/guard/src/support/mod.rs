//! Decides whether a kernel can be guarded. What passes here is all that the plan and the emitter have to handle.

mod calls;
mod format;

use launch_analysis::calls::CallGraph;
use launch_ptx::ir::{
    Access, Arithmetic, Direction, Extent, Instruction, Named, Op, Operand, Space, Storage, Sync, System, Variable,
};

pub(crate) use self::calls::{Calls, Replacement};
use crate::error::NotGuardable;
use crate::kernel::Kernel;
use crate::options::Mode;
use crate::region::{address_bits, guarded_space};

/// The largest variable that the guarded module declares on a stack or among parameters. No GPU gives a thread more.
const MOST_STACK_BYTES: u64 = 512 << 10;

/// The calls of a kernel that can be guarded.
pub(crate) struct Supported {
    pub(crate) graph: CallGraph,
    /// Empty unless the mode is safe.
    pub(crate) calls: Calls,
}

pub(crate) fn check(kernel: &Kernel<'_>, mode: Mode) -> Result<Supported, NotGuardable> {
    let (code, graph) = (&kernel.code, CallGraph::of(&kernel.code));
    for instruction in &code.instructions {
        check_instruction(kernel, instruction)?;
        if mode == Mode::Safe {
            check_confined(kernel, instruction)?;
        }
    }
    if !graph.unfollowed.is_empty() {
        return Err(NotGuardable::Recursion);
    }
    if let Some(variable) = code.variables.iter().find(|variable| !is_supported(variable)) {
        return Err(NotGuardable::Name(variable.name.clone()));
    }
    if code
        .functions
        .iter()
        .any(|function| function.parameters.iter().chain(&function.results).any(|own| *own == Operand::Unknown))
    {
        return Err(NotGuardable::Call);
    }
    let calls = if mode == Mode::Safe { Calls::of(kernel)? } else { Calls::default() };
    Ok(Supported { graph, calls })
}

fn is_supported(variable: &Variable) -> bool {
    match (variable.storage, variable.bytes) {
        (Storage::DynamicShared, _) => true,
        (Storage::Stack(_) | Storage::Argument(_), Some(bytes)) => bytes <= MOST_STACK_BYTES,
        (Storage::Elsewhere, Some(_)) => matches!(variable.space, Space::Global | Space::Const),
        (_, bytes) => bytes.is_some(),
    }
}

/// Whether the instruction can be written into another module at all.
fn check_instruction(kernel: &Kernel<'_>, instruction: &Instruction) -> Result<(), NotGuardable> {
    let (code, mnemonic) = (&kernel.code, kernel.mnemonic(instruction));
    let bad_operand = || Err(NotGuardable::Operand(mnemonic.to_owned()));
    match &instruction.op {
        Op::Unknown(unknown) => return Err(NotGuardable::Unknown(unknown.clone())),
        _ if instruction.predicate == Some(Operand::Unknown) => return bad_operand(),
        Op::Atomic(_) if instruction.operands.is_empty() => return bad_operand(),
        Op::Unmodelled if mnemonic.starts_with("alloca") || mnemonic.starts_with("stack") => {
            return Err(NotGuardable::DynamicStack);
        }
        // Constants become global memory, so this would change its answer.
        Op::Unmodelled if mnemonic.starts_with("isspacep.const") => return bad_operand(),
        Op::Compute(Arithmetic::Cvta { space: Space::Const, .. }, ty) if ty.bits != 64 => return bad_operand(),
        // These are written from the IR, so the names of their labels and callees do not matter.
        Op::Branch(_) => return Ok(()),
        Op::Switch(_) => return if instruction.operands.iter().all(is_plain) { Ok(()) } else { bad_operand() },
        Op::Call(_, results) | Op::SystemCall(_, results) => {
            return if instruction.operands.iter().chain(results).all(is_plain) { Ok(()) } else { bad_operand() };
        }
        _ => {}
    }
    for mention in &code.mentions[instruction.mentions.start..instruction.mentions.end] {
        if let Named::Other = mention.named {
            return Err(NotGuardable::Name(String::from_utf8_lossy(mention.span.of(kernel.text)).into_owned()));
        }
    }
    for access in &instruction.accesses {
        if !is_opaque(access) && !has_plain_operands(kernel, access) {
            return bad_operand();
        }
    }
    Ok(())
}

/// Whether the guard cannot or need not know the bytes of `access`.
pub(crate) fn is_opaque(access: &Access) -> bool {
    matches!(access.extent, Extent::Unknown)
}

fn is_plain(operand: &Operand) -> bool {
    use Operand::{Double, Integer, Register, Single, Variable};
    matches!(operand, Register(_) | Integer(_) | Single(_) | Double(_) | Variable(_))
}

fn has_plain_operands(kernel: &Kernel<'_>, access: &Access) -> bool {
    let has_bits = |operand: Operand, least: u8| match operand {
        Operand::Register(register) => (least..=64).contains(&kernel.code.registers[register.0 as usize]),
        _ => matches!(operand, Operand::Integer(_)),
    };
    let base = access.address.base;
    (matches!(base, Operand::Variable(_)) || has_bits(base, address_bits(guarded_space(access.space))))
        && match access.extent {
            Extent::Counted(count) | Extent::Tile(_, count) => has_bits(count, 32),
            Extent::Prefix { taken, .. } => has_bits(taken, 1) || matches!(taken, Operand::Not(_)),
            _ => true,
        }
}

/// Whether a guard can confine all that the instruction does.
fn check_confined(kernel: &Kernel<'_>, instruction: &Instruction) -> Result<(), NotGuardable> {
    let mnemonic = || kernel.mnemonic(instruction).to_owned();
    if let Op::SystemCall(System::Allocate | System::Free, _) = instruction.op {
        return Err(NotGuardable::Heap);
    }
    // `mov.b32 %r1, {%h, _}` leaves bits unwritten. A store's `_` lanes only skip memory.
    if instruction.operands.contains(&Operand::Sink) && !matches!(instruction.op, Op::Store(_)) {
        return Err(NotGuardable::Operand(mnemonic()));
    }
    for access in instruction.accesses.iter().filter(|access| access.direction != Direction::Hint) {
        if is_opaque(access) || kernel.has_word(instruction, "multimem") {
            return Err(NotGuardable::Described(mnemonic()));
        } else if access.space == Space::Cluster || instruction.sync == Sync::Background {
            return Err(NotGuardable::Outlives(mnemonic()));
        }
    }
    match instruction.sync {
        Sync::Cluster if kernel.has_word(instruction, "mapa") => Err(NotGuardable::Outlives(mnemonic())),
        _ => Ok(()),
    }
}
