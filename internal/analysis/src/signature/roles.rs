//! Sums up what a kernel does with each parameter.

use launch_core::__private::{Access, Role};
use launch_ptx::ir::{Direction, Space};

use super::element::{element, primitive};
use super::strides::Strides;
use super::types::Types;
use super::typing::{FACTOR, FLOAT, NULL_TEST};
use crate::origins::{Origins, ParameterSet};
use crate::values::{Graph, Id, Move, Node, Parameter};

/// For each frame, whether some of its code may never run because its caller passed a constant:
///
/// ```text
/// call store_if, (%rd1, 0);    // In the callee:  setp.eq.b32 %p1, enabled, 0;  @%p1 ret;
/// ```
pub(super) fn doubtful_frames(graph: &Graph, origins: &Origins) -> Vec<bool> {
    let mut is_doubtful = vec![false; graph.frames.len()];
    for (at, frame) in graph.frames.iter().enumerate().skip(1) {
        is_doubtful[at] = is_doubtful[frame.caller] || frame.predicates.iter().any(|&id| !origins.varies(id));
    }
    is_doubtful
}

/// The role of each parameter. `compared` has the pairs of values that the kernel compares.
pub(super) fn of(graph: &Graph, origins: &Origins, types: &Types, compared: &[[Id; 2]]) -> Vec<Role> {
    let (is_doubtful, strides) = (doubtful_frames(graph, origins), Strides::of(graph));
    let is_global = |own: &&Move| matches!(own.space, Space::Global | Space::Generic);
    let in_buffers: Vec<_> =
        graph.moves.iter().filter(is_global).filter(|own| origins.of_nodes[own.address] != 0).collect();
    let dereferenced = in_buffers.iter().fold(0, |all, own| all | origins.of_nodes[own.address]);
    let may_point = possible_pointers(graph, origins, compared, dereferenced);

    let role = |(parameter, &bit): (&Parameter, &ParameterSet)| {
        let moves: Vec<_> = in_buffers.iter().copied().filter(|own| origins.of_nodes[own.address] & bit != 0).collect();
        if moves.is_empty() {
            let uses = types.of(parameter.value) & !NULL_TEST;
            // No pointer is multiplied, or computed on as a float.
            let is_number = may_point & bit == 0 || uses & (FACTOR | FLOAT) != 0;
            let number = primitive(uses, parameter.bytes).filter(|number| number.size() as u64 == parameter.bytes);
            return number.filter(|_| parameter.bytes > 1 && is_number).map_or(Role::Unknown, Role::Value);
        }
        let mut writes = moves.iter().filter(|own| own.direction != Direction::Read).peekable();
        let access = match (writes.peek().is_some(), writes.any(|own| !is_doubtful[own.frame])) {
            (_, true) => Access::Written,
            (false, _) if origins.escaped & bit == 0 && !graph.has_gaps => Access::Read,
            _ => Access::Uncertain,
        };
        Role::Pointer(access, element(&moves, origins, &strides, types))
    };
    graph.parameters.iter().zip(&origins.bits).map(role).collect()
}

/// The parameters that may be pointers although nothing is accessed through them. `end` is one here:
///
/// ```text
/// ld.global.f32 %f1, [%cursor];
/// setp.lt.u64 %p1, %cursor, %end;
/// ```
///
/// So is a parameter that goes through `cvta`, or escapes.
fn possible_pointers(
    graph: &Graph,
    origins: &Origins,
    compared: &[[Id; 2]],
    dereferenced: ParameterSet,
) -> ParameterSet {
    let of_nodes = &origins.of_nodes;
    let is_pointer = |id: Id| origins.is_address(id) || of_nodes[id] & dereferenced != 0;
    let compared = compared.iter().filter(|[a, b]| is_pointer(*a) || is_pointer(*b));
    let cast =
        graph.nodes.iter().filter_map(|node| if let Node::Cast(one) = *node { Some(of_nodes[one]) } else { None });
    compared.map(|&[a, b]| of_nodes[a] | of_nodes[b]).chain(cast).fold(origins.escaped, |all, one| all | one)
}
