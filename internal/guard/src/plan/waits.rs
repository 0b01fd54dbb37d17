//! Finds the loops in which a thread may wait for another, which would never end once that other thread has left.
//!
//! ```text
//! SPIN: atom.global.cas.b32 %r1, [%rd1], 0, 1;
//!       setp.ne.s32 %p1, %r1, 0;
//!       @%p1 bra SPIN;
//! ```
//!
//! Such a loop is given a poll: now and then the thread looks whether its launch has made a bad access, and leaves if so.

use foldhash::{HashMap, HashSet};
use launch_analysis::loops::components;
use launch_ptx::Code;
use launch_ptx::ir::{Instruction, Op, Space, Storage, Sync};

use super::body::Body;

/// What a value may depend on. Each level includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    #[default]
    Launch,
    /// A plain load from global memory. Only a barrier or a fence makes a thread see another's write there.
    Memory,
    /// Something that another thread of the launch may be meant to change.
    Threads,
}

/// The positions at which a poll goes: each target of a backward branch, in a nest of loops that may wait.
pub(super) fn polls(code: &Code, bodies: &[Body<'_>]) -> HashSet<usize> {
    let (dependences, mut polls) = (dependences(code), HashSet::default());
    for body in bodies {
        let (blocks, components) = (&body.blocks.instructions, components(&body.blocks.graph));
        let (mut decided_by, mut syncs) = (HashMap::<usize, Dependence>::default(), HashSet::default());
        for (block, &component) in blocks.iter().zip(&components) {
            for instruction in &code.instructions[block.clone()] {
                if instruction.sync != Sync::None || matches!(instruction.op, Op::Call(..)) {
                    syncs.insert(component);
                }
                if instruction.jump_targets().is_some() {
                    let own = decided_by.entry(component).or_default();
                    *own = of_inputs(instruction, &dependences).max(*own);
                }
            }
        }
        for (from, successors) in body.blocks.graph.successors.iter().enumerate() {
            let may_wait = match decided_by.get(&components[from]) {
                Some(Dependence::Threads) => true,
                Some(Dependence::Memory) => syncs.contains(&components[from]),
                _ => false,
            };
            let is_back = |&&to: &&usize| may_wait && to <= from && components[to] == components[from];
            polls.extend(successors.iter().filter(is_back).map(|&to| blocks[to].start));
        }
    }
    polls
}

/// For each register, the most that any of its writes may depend on.
fn dependences(code: &Code) -> Vec<Dependence> {
    let (mut all, mut readers) =
        (vec![Dependence::Launch; code.registers.len()], vec![Vec::new(); code.registers.len()]);
    for (at, instruction) in code.instructions.iter().enumerate() {
        instruction
            .inputs()
            .filter_map(|input| input.register())
            .for_each(|register| readers[register.0 as usize].push(at));
    }
    let passed = code.functions.iter().flat_map(|function| &function.parameters);
    passed
        .filter_map(|parameter| parameter.register())
        .for_each(|register| all[register.0 as usize] = Dependence::Threads);

    let mut pending = Vec::from_iter(0..code.instructions.len());
    while let Some(at) = pending.pop() {
        let instruction = &code.instructions[at];
        let dependence = of_inputs(instruction, &all).max(of_itself(code, instruction));
        for register in instruction.results.iter().flatten().map(|register| register.0 as usize) {
            if dependence > all[register] {
                all[register] = dependence;
                pending.extend(&readers[register]);
            }
        }
    }
    all
}

fn of_inputs(instruction: &Instruction, dependences: &[Dependence]) -> Dependence {
    instruction.inputs().filter_map(|input| Some(dependences[input.register()?.0 as usize])).max().unwrap_or_default()
}

fn of_itself(code: &Code, instruction: &Instruction) -> Dependence {
    let of_access = |access: &launch_ptx::ir::Access| match access.space {
        _ if access.is_ordered => Dependence::Threads,
        Space::Param
            if access
                .address
                .base
                .variable()
                .is_some_and(|at| matches!(code.variables[at].storage, Storage::Argument(_))) =>
        {
            Dependence::Launch
        }
        Space::Const => Dependence::Launch,
        Space::Global => Dependence::Memory,
        // What is on the stack or comes back from a call may have come from anywhere.
        _ => Dependence::Threads,
    };
    match instruction.op {
        _ if instruction.sync != Sync::None => Dependence::Threads,
        Op::Call(..) => Dependence::Threads,
        _ => instruction.accesses.iter().map(of_access).max().unwrap_or_default(),
    }
}
