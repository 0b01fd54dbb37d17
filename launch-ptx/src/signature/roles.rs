//! Sums up what a kernel does with each parameter.

use foldhash::HashSet;
use launch_core::__private::{Access as Borrow, Element, Primitive, Role};

use super::graph::{Access, Direction, Graph, Node};
use super::pointers::{IS_ADDRESS, Origins, Pointers, STEPS, VARIES};
use super::types::{Types, kind};
use super::uses::{
    AS_FLOAT_BITS, BF16, BITS, F16, F32, F64, FACTOR, FLOAT, INTEGER, MOVED_AS_FLOAT, NULL_TEST, SIGNED, UNSIGNED, Uses,
};
use crate::code::Space;

pub(super) fn of(graph: &Graph, pointers: &Pointers, types: &Types) -> Vec<Role> {
    // A function that is told by a constant what to do may never reach some of its code.
    let mut is_doubtful = vec![false; graph.frames.len()];
    for (at, frame) in graph.frames.iter().enumerate().skip(1) {
        is_doubtful[at] = is_doubtful[frame.caller] || frame.guards.iter().any(|&id| pointers.traits[id] & VARIES == 0);
    }
    let is_global = |access: &&Access| matches!(access.space, Space::Global | Space::Generic);
    let through: Vec<_> =
        graph.accesses.iter().filter(is_global).filter(|at| pointers.origins[at.address] != 0).collect();
    let unused = unused_pointers(graph, pointers, through.iter().fold(0, |all, at| all | pointers.origins[at.address]));

    let role = |(given, &bit): (&super::graph::Given, &Origins)| {
        let own: Vec<_> =
            through.iter().copied().filter(|access| pointers.origins[access.address] & bit != 0).collect();
        if own.is_empty() {
            let uses = types.of(given.value) & !NULL_TEST;
            let number = primitive(uses, given.bytes).filter(|number| number.size() as u64 == given.bytes);
            return number
                .filter(|_| given.bytes > 1 && (unused & bit == 0 || uses & (FACTOR | FLOAT) != 0))
                .map_or(Role::Unknown, Role::Value);
        }
        let mut writes = own.iter().filter(|access| access.direction != Direction::Load).peekable();
        let borrow = match (writes.peek().is_some(), writes.any(|access| !is_doubtful[access.frame])) {
            (_, true) => Borrow::Written,
            (false, _) if pointers.lost & bit == 0 && !graph.has_gaps => Borrow::Read,
            _ => Borrow::Uncertain,
        };
        Role::Pointer(borrow, element(&own, pointers, types))
    };
    graph.parameters.iter().zip(&pointers.bits).map(role).collect()
}

/// The parameters that may be pointers although they are not among those `dereferenced`.
fn unused_pointers(graph: &Graph, pointers: &Pointers, dereferenced: Origins) -> Origins {
    let origins = &pointers.origins;
    let is_pointer = |id: usize| pointers.traits[id] & IS_ADDRESS != 0 || origins[id] & dereferenced != 0;
    let compared = graph.compared.iter().filter(|[a, b]| is_pointer(*a) || is_pointer(*b));
    let cast =
        graph.nodes.iter().filter_map(|node| if let Node::Cast(one) = *node { Some(origins[one]) } else { None });
    compared.map(|&[a, b]| origins[a] | origins[b]).chain(cast).fold(pointers.lost, |all, one| all | one)
}

/// The number that a value of `bytes` is or holds, by its `uses`. A block of memory has 0.
fn primitive(uses: Uses, bytes: u64) -> Option<Primitive> {
    let is_unsigned = uses & SIGNED == 0 && (uses & UNSIGNED != 0 || matches!(bytes, 1 | 8));
    let (signed, unsigned) = match (kind(uses), bytes) {
        (F16, _) => return Some(Primitive::F16),
        (BF16, _) => return Some(Primitive::Bf16),
        (F32, 0 | 4..) => return Some(Primitive::F32),
        (F64, 0 | 8..) => return Some(Primitive::F64),
        (BITS, 1) => (Primitive::I8, Primitive::U8),
        (kind, _) if kind & (INTEGER | NULL_TEST) == 0 || uses & MOVED_AS_FLOAT != 0 => return None,
        (_, 1) => (Primitive::I8, Primitive::U8),
        _ if uses & AS_FLOAT_BITS != 0 => return None,
        (_, 2) => (Primitive::I16, Primitive::U16),
        (_, 4) => (Primitive::I32, Primitive::U32),
        (_, 8) => (Primitive::I64, Primitive::U64),
        _ => return None,
    };
    Some(if is_unsigned { unsigned } else { signed })
}

/// What all `accesses` of one parameter agree on.
fn element(accesses: &[&Access], pointers: &Pointers, types: &Types) -> Option<Element> {
    let uses = |access: &Access| types.of(access.value);
    let computed: Vec<_> = accesses.iter().copied().filter(|access| kind(uses(access)) != 0).collect();
    let all = computed.iter().fold(0, |all, access| all | uses(access));
    let widest = computed.iter().map(|access| access.bytes).max()?;
    let primitive = primitive(all & !AS_FLOAT_BITS, widest.into())?;
    let may_be_float = !primitive.is_float() && widest > 1 && all & AS_FLOAT_BITS != 0;
    let size = primitive.size() as u32;

    // A compiler loads only the part of an integer that is used, so only the stride tells its size.
    let stride = |access: &Access| 1u32 << (pointers.traits[access.address] >> STEPS).trailing_zeros();
    let is_exact =
        |access: &Access| !access.is_lane && (access.direction != Direction::Load || stride(access) == access.bytes);
    let touched: HashSet<_> = accesses.iter().map(|access| (access.address, access.offset)).collect();
    let is_field = |access: &&Access| {
        let has_next = |step: i64| touched.contains(&(access.address, access.offset + step * i64::from(access.bytes)));
        access.direction == Direction::Load
            && [2, 4].contains(&(stride(access) / access.bytes.max(1)))
            && !has_next(1)
            && !has_next(-1)
    };
    let agrees = |access: &&Access| match kind(uses(access)) {
        0 => access.bytes == 0 || access.bytes == size || (access.bytes > size && access.is_lane),
        // One instruction may serve a buffer of floats on one path, and of integers on another.
        _ if primitive.is_float() => {
            let is_shared = !pointers.origins[access.address].is_power_of_two() && uses(access) & INTEGER != 0;
            kind(uses(access)) == all & FLOAT && !is_shared && (access.bytes == 0 || access.bytes >= size)
        }
        _ => access.bytes == size || !is_exact(access),
    };
    let may_be_part = match primitive.is_float() {
        true if size == 2 && computed.iter().all(|access| access.bytes != 2) => true,
        true => computed.iter().all(is_field),
        false => !computed.iter().any(|access| access.bytes == size && is_exact(access)),
    };
    // Words that are taken apart hold something smaller.
    let is_packed = !primitive.is_float() && may_be_part && all & BITS != 0 && computed.iter().any(|at| at.is_lane);
    let is_cut =
        !primitive.is_float() && size > 1 && computed.iter().filter(|access| access.bytes == size).any(is_field);
    (accesses.iter().all(agrees) && !is_packed && !is_cut).then_some(Element { primitive, may_be_part, may_be_float })
}
