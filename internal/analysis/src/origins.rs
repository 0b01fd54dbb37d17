//! Where each address comes from: the kernel's parameters that it is an offset from.
//!
//! PTX has no pointer type, so a `size_t` parameter looks like a pointer. This pass errs only towards unknown: in a sum
//! of two values that may both be pointers, it names an origin only if `cvta` shows which is the address.

use launch_ptx::ir::{Direction, Space, Storage};

use crate::values::{Graph, Id, Node, Place};

/// A set of the kernel's parameters, by their bits in [`Origins::bits`].
pub type ParameterSet = u128;

/// What a value may be, with a bit for each of the constants below.
type Traits = u8;

/// It depends on more than constants.
const VARIES: Traits = 1;
/// It is wide enough for an address, and nothing shows that it is a number.
const MAY_POINT: Traits = 1 << 1;
/// It is the address of a variable, or has been through `cvta`.
const IS_ADDRESS: Traits = 1 << 2;
/// It is a difference of two pointers, so adding it may lead from one buffer into another.
const IS_DISTANCE: Traits = 1 << 3;

/// The origins of the values of a [`Graph`].
pub struct Origins {
    /// For each node, the parameters that it is an offset from.
    pub of_nodes: Vec<ParameterSet>,
    /// For each parameter, its bit. It is 0 for one that cannot be a pointer, and past the 128th that can.
    pub bits: Vec<ParameterSet>,
    /// The parameters that go where they are not followed, so that more may be done through them than the graph shows.
    pub escaped: ParameterSet,
    traits: Vec<Traits>,
}

impl Origins {
    /// Follows each parameter through `graph`.
    pub fn of(graph: &Graph) -> Self {
        let (nodes, mut traits) = (&graph.nodes[..], vec![0; graph.nodes.len()]);
        graph.users.propagate(&mut traits, (0..nodes.len()).rev().collect(), |traits, id| {
            traits_of(graph, &nodes[id], traits)
        });

        let mut free = (0..ParameterSet::BITS).map(|bit| 1 << bit);
        let bits = graph.parameters.iter().map(|own| own.may_be_pointer.then(|| free.next()).flatten().unwrap_or(0));
        let mut origins = Self { of_nodes: Vec::new(), bits: bits.collect(), escaped: 0, traits };
        // A slot on the stack may hold one pointer and later another, so that a load from it could give either.
        let mut is_reused = vec![false; nodes.len()];
        origins.propagate(graph, &is_reused);
        for (id, node) in nodes.iter().enumerate() {
            if let Node::Slot(stored) = node
                && stored.iter().any(|&value| ![0, origins.of_nodes[id]].contains(&origins.of_nodes[value]))
            {
                is_reused[id] = true;
                origins.escaped |= origins.of_nodes[id];
            }
        }
        if origins.escaped != 0 {
            origins.propagate(graph, &is_reused);
        }
        origins.escaped |= origins.escaped_by_arithmetic(graph) | origins.escaped_through_memory(graph);
        origins
    }

    /// Whether the value depends on more than constants.
    #[inline(always)]
    pub fn varies(&self, id: Id) -> bool {
        self.traits[id] & VARIES != 0
    }

    /// Whether the value is certainly an address: it is that of a variable, or has been through `cvta`.
    #[inline(always)]
    pub fn is_address(&self, id: Id) -> bool {
        self.traits[id] & IS_ADDRESS != 0
    }

    /// Whether `one` is the pointer, if there is any, in a sum with `other`.
    fn is_base(&self, one: Id, other: Id) -> bool {
        let (ours, theirs) = (self.traits[one], self.traits[other]);
        theirs & MAY_POINT == 0 || (ours & IS_ADDRESS != 0 && theirs & (IS_ADDRESS | IS_DISTANCE) == 0)
    }

    fn propagate(&mut self, graph: &Graph, is_reused: &[bool]) {
        let (mut origins, nodes) = (vec![0; graph.nodes.len()], &graph.nodes[..]);
        graph.users.propagate(&mut origins, graph.parameters.iter().map(|own| own.value).collect(), |origins, id| {
            let as_base = |one: Id, other| if self.is_base(one, other) { origins[one] } else { 0 };
            match nodes[id] {
                Node::Parameter(at) => self.bits[at],
                Node::Copy(one) | Node::Cast(one) | Node::Aligned(one) => origins[one],
                Node::Slot(_) if is_reused[id] => 0,
                Node::Choice(ref all) | Node::Slot(ref all) => all.iter().fold(0, |all, &one| all | origins[one]),
                Node::Sum(a, b) => as_base(a, b) | as_base(b, a),
                Node::Difference(a, b) => as_base(a, b),
                _ => 0,
            }
        });
        self.of_nodes = origins;
    }

    /// The parameters that go into an instruction that is not modelled, or into a sum whose base is not certain.
    fn escaped_by_arithmetic(&self, graph: &Graph) -> ParameterSet {
        let mut escaped = graph.escaped.iter().fold(0, |all, &id| all | self.of_nodes[id]);
        for node in &graph.nodes {
            if let Node::Sum(a, b) | Node::Difference(a, b) = *node
                && self.of_nodes[a] | self.of_nodes[b] != 0
                && !self.is_base(a, b)
                && !self.is_base(b, a)
            {
                escaped |= self.of_nodes[a] | self.of_nodes[b];
            }
        }
        escaped
    }

    /// The parameters that are stored anywhere but to a slot, or to a variable that is also read in some other way.
    fn escaped_through_memory(&self, graph: &Graph) -> ParameterSet {
        let (mut held, mut is_exposed) = (vec![0; graph.objects.len()], vec![false; graph.objects.len()]);
        let (mut escaped, mut are_all_exposed) = (0, false);
        for own in &graph.moves {
            let is_matched = || match graph.nodes[own.value] {
                Node::Copy(slot) => !matches!(&graph.nodes[slot], Node::Slot(stored) if stored.is_empty()),
                _ => false,
            };
            match (graph.places[own.address], own.direction == Direction::Read) {
                (Place::At(object, _), false) if own.is_of_slot => held[object] |= self.of_nodes[own.value],
                (_, false) => escaped |= self.of_nodes[own.value],
                (Place::At(..), true) if own.is_of_slot && is_matched() => {}
                (Place::At(object, _) | Place::Within(object), true) => is_exposed[object] = true,
                (place, true) => are_all_exposed |= place == Place::Several && own.space != Space::Shared,
            }
        }
        let is_exposed = |object: &usize| match graph.objects[*object].storage {
            Storage::Argument(_) => is_exposed[*object],
            _ => is_exposed[*object] || are_all_exposed,
        };
        (0..held.len()).filter(is_exposed).fold(escaped, |all, object| all | held[object])
    }
}

fn traits_of(graph: &Graph, node: &Node, traits: &[Traits]) -> Traits {
    match *node {
        Node::Constant(_) => 0,
        Node::Parameter(at) if graph.parameters[at].bytes < 8 => VARIES,
        Node::Parameter(_) | Node::Opaque { is_wide: true } => VARIES | MAY_POINT,
        Node::Opaque { .. } => VARIES,
        Node::Object(_) => VARIES | MAY_POINT | IS_ADDRESS,
        Node::Copy(one) | Node::Aligned(one) => traits[one],
        Node::Cast(one) => traits[one] | VARIES | MAY_POINT | IS_ADDRESS,
        // A field of a struct that was stored whole has no store of its own.
        Node::Slot(ref stored) if stored.is_empty() => VARIES | MAY_POINT,
        Node::Slot(ref stored) if stored.len() == 1 => traits[stored[0]],
        Node::Choice(ref all) | Node::Slot(ref all) => all.iter().fold(VARIES, |all, &one| all | traits[one]),
        Node::Sum(a, b) => traits[a] | traits[b],
        Node::Difference(a, b) if traits[b] & MAY_POINT != 0 => traits[a] | VARIES | MAY_POINT | IS_DISTANCE,
        Node::Difference(a, b) => traits[a] | traits[b] & VARIES,
        Node::Scaled(one, _) | Node::Resized(one, _) => traits[one] & VARIES,
        Node::Number(a, b) => (traits[a] | traits[b]) & VARIES,
    }
}
