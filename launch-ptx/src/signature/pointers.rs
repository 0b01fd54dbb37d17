//! Follows addresses through the graph: those of variables, and the kernel's parameters.

use foldhash::HashMap;

use super::graph::{Direction, Graph, Id, Node};
use crate::code::{Space, Storage};

/// Parameters, by their bits in [`Pointers::bits`].
pub(super) type Origins = u128;

/// How often an address may be read from the stack on the way to another.
const MOST_INDIRECTIONS: usize = 256;

/// Where in a variable a value points.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Nowhere,
    At(usize, i64),
    Within(usize),
    Several,
}

impl Place {
    pub(super) fn object(self) -> Option<usize> {
        if let Self::At(object, _) | Self::Within(object) = self { Some(object) } else { None }
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nowhere, only) | (only, Self::Nowhere) => only,
            _ if self == other => self,
            _ => self.object().filter(|&object| Some(object) == other.object()).map_or(Self::Several, Self::Within),
        }
    }

    fn moved(self, by: &Node) -> Self {
        match (self, by) {
            (Self::At(object, offset), Node::Constant(by)) => Self::At(object, offset.wrapping_add(by.cast_signed())),
            (Self::At(object, _), _) => Self::Within(object),
            _ => self,
        }
    }
}

/// What a value may be, a bit for each. From [`STEPS`] up they are the powers of two that its indexes are scaled by.
pub(super) type Traits = u16;

/// It depends on more than constants.
pub(super) const VARIES: Traits = 1;
const MAY_POINT: Traits = 1 << 1;
pub(super) const IS_ADDRESS: Traits = 1 << 2;
/// It may lead from one buffer into another.
const IS_DISTANCE: Traits = 1 << 3;
pub(super) const STEPS: u32 = 8;

/// For each node of a graph, unless it says otherwise.
pub(super) struct Pointers {
    pub(super) places: Vec<Place>,
    pub(super) traits: Vec<Traits>,
    /// The parameters that it is an offset from.
    pub(super) origins: Vec<Origins>,
    /// For each parameter. It is 0 for one that is no pointer, and past the 128th that may be.
    pub(super) bits: Vec<Origins>,
    /// The parameters that go where they are not followed.
    pub(super) lost: Origins,
    /// For each access, whether it has become a copy to or from a [`Node::Cell`].
    pub(super) is_of_cell: Vec<bool>,
}

/// The nodes that each node is an input of, as linked lists.
struct Users {
    first: Vec<usize>,
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    user: Id,
    next: usize,
}

const END: usize = usize::MAX;

impl Users {
    #[inline(always)]
    fn add(&mut self, input: Id, user: Id) {
        self.links.push(Link { user, next: self.first[input] });
        self.first[input] = self.links.len() - 1;
    }

    /// Computes `state` anew for the `pending` nodes from the last on, and for whatever that changes.
    fn spread<T: Copy + PartialEq>(&self, state: &mut [T], mut pending: Vec<Id>, of: impl Fn(&[T], Id) -> T) {
        let (mut is_pending, first, links) = (vec![false; state.len()], &self.first[..], &self.links[..]);
        pending.iter().for_each(|&id| is_pending[id] = true);
        let is_pending = &mut is_pending[..];
        while let Some(id) = pending.pop() {
            is_pending[id] = false;
            let new = of(state, id);
            let mut next = if new == state[id] { END } else { first[id] };
            state[id] = new;
            while next != END {
                let link = links[next];
                if !is_pending[link.user] {
                    is_pending[link.user] = true;
                    pending.push(link.user);
                }
                next = link.next;
            }
        }
    }
}

/// Turns what goes through the stack into copies too.
pub(super) fn follow(graph: &mut Graph) -> Pointers {
    let mut users = Users { first: vec![END; graph.nodes.len()], links: Vec::new() };
    for (id, node) in graph.nodes.iter().enumerate() {
        node.for_each_input(|input| users.add(input, id));
    }
    let (places, is_of_cell) = bind_cells(graph, &mut users);

    let (nodes, mut traits) = (&graph.nodes[..], vec![0; graph.nodes.len()]);
    users.spread(&mut traits, (0..nodes.len()).rev().collect(), |traits, id| traits_of(graph, &nodes[id], traits));

    let mut free = (0..Origins::BITS).map(|bit| 1 << bit);
    let bits = graph.parameters.iter().map(|given| given.may_be_pointer.then(|| free.next()).flatten().unwrap_or(0));
    let mut pointers = Pointers { places, traits, origins: Vec::new(), bits: bits.collect(), lost: 0, is_of_cell };
    // A place on the stack may hold one pointer and later another, so that a load could be of either.
    let mut is_reused = vec![false; nodes.len()];
    pointers.spread_origins(graph, &users, &is_reused);
    for (id, node) in nodes.iter().enumerate() {
        if let Node::Cell(stored) = node
            && stored.iter().any(|&value| ![0, pointers.origins[id]].contains(&pointers.origins[value]))
        {
            is_reused[id] = true;
            pointers.lost |= pointers.origins[id];
        }
    }
    if pointers.lost != 0 {
        pointers.spread_origins(graph, &users, &is_reused);
    }
    pointers.find_lost(graph);
    pointers
}

/// The place of each node, and for each access whether it is of one place on the stack.
fn bind_cells(graph: &mut Graph, users: &mut Users) -> (Vec<Place>, Vec<bool>) {
    let (mut places, mut is_of_cell) = (vec![Place::Nowhere; graph.nodes.len()], vec![false; graph.accesses.len()]);
    let mut pending: Vec<_> = (0..graph.nodes.len()).filter(|&id| matches!(graph.nodes[id], Node::Object(_))).collect();
    let may_be = |at: &usize| matches!(graph.accesses[*at].space, Space::Thread | Space::Generic);
    let (mut unbound, mut cells): (Vec<_>, _) =
        ((0..graph.accesses.len()).filter(may_be).collect(), HashMap::default());
    for _ in 0..MOST_INDIRECTIONS {
        let nodes = &graph.nodes[..];
        users.spread(&mut places, std::mem::take(&mut pending), |places, id| {
            places[id].join(place_of(nodes, id, places))
        });
        unbound.retain(|&at| {
            let access = graph.accesses[at];
            let Place::At(object, offset) = places[access.address] else { return true };
            if !graph.is_on_stack(object) || access.direction == Direction::Update {
                return false;
            }
            let cell = *cells.entry((object, offset.wrapping_add(access.offset), access.bytes)).or_insert_with(|| {
                users.first.push(END);
                places.push(Place::Nowhere);
                graph.add(Node::Cell(Vec::new()))
            });
            let (input, user) = match (access.direction, &mut graph.nodes[cell]) {
                (Direction::Store, Node::Cell(stored)) => {
                    stored.push(access.value);
                    (access.value, cell)
                }
                _ => {
                    graph.nodes[access.value] = Node::Copy(cell);
                    (cell, access.value)
                }
            };
            users.add(input, user);
            pending.push(user);
            is_of_cell[at] = true;
            false
        });
        if pending.is_empty() {
            break;
        }
    }
    graph.has_gaps |= !pending.is_empty();
    (places, is_of_cell)
}

fn place_of(nodes: &[Node], id: Id, places: &[Place]) -> Place {
    match nodes[id] {
        Node::Object(object) => Place::At(object, 0),
        Node::Copy(one) | Node::Cast(one) | Node::Resized(one, _) => places[one],
        Node::Choice(ref all) | Node::Cell(ref all) => {
            all.iter().fold(Place::Nowhere, |all, &one| all.join(places[one]))
        }
        Node::Sum(a, b) => places[a].moved(&nodes[b]).join(places[b].moved(&nodes[a])),
        Node::Difference(one, _) | Node::Aligned(one) => places[one].moved(&nodes[id]),
        _ => Place::Nowhere,
    }
}

fn traits_of(graph: &Graph, node: &Node, traits: &[Traits]) -> Traits {
    let step = |zeros: u32| if zeros < Traits::BITS - STEPS { 1 << (STEPS + zeros) } else { 0 };
    let of_term = |id: Id| match graph.nodes[id] {
        Node::Constant(value) => step(value.trailing_zeros()),
        _ => traits[id],
    };
    let of_all = |all: &[Id]| all.iter().fold(0, |all, &one| all | traits[one]);
    match *node {
        Node::Constant(_) => 0,
        Node::Parameter(at) if graph.parameters[at].bytes < 8 => VARIES,
        Node::Parameter(_) | Node::Opaque { is_wide: true } => VARIES | MAY_POINT,
        Node::Opaque { .. } => VARIES,
        Node::Object(_) => VARIES | MAY_POINT | IS_ADDRESS,
        Node::Copy(one) | Node::Aligned(one) => traits[one],
        Node::Cast(one) => traits[one] | VARIES | MAY_POINT | IS_ADDRESS,
        // A part of a struct is stored as the whole.
        Node::Cell(ref stored) if stored.is_empty() => VARIES | MAY_POINT,
        Node::Cell(ref stored) if stored.len() == 1 => traits[stored[0]],
        Node::Choice(ref all) | Node::Cell(ref all) => of_all(all) | VARIES,
        Node::Sum(a, b) => of_term(a) | of_term(b),
        Node::Difference(a, b) if traits[b] & MAY_POINT != 0 => traits[a] | VARIES | MAY_POINT | IS_DISTANCE,
        Node::Difference(a, b) => traits[a] | traits[b] & VARIES,
        Node::Scaled(one, zeros) => traits[one] & VARIES | step(zeros),
        Node::Resized(one, _) => traits[one] & !(MAY_POINT | IS_ADDRESS | IS_DISTANCE),
        Node::Number(a, b) => (traits[a] | traits[b]) & VARIES,
    }
}

impl Pointers {
    /// Whether `one` is the pointer, if any, in a sum with `other`. A `size_t` looks like a pointer too.
    fn is_base(&self, one: Id, other: Id) -> bool {
        let (ours, theirs) = (self.traits[one], self.traits[other]);
        theirs & MAY_POINT == 0 || (ours & IS_ADDRESS != 0 && theirs & (IS_ADDRESS | IS_DISTANCE) == 0)
    }

    fn spread_origins(&mut self, graph: &Graph, users: &Users, is_reused: &[bool]) {
        let (mut origins, nodes) = (vec![0; graph.nodes.len()], &graph.nodes[..]);
        users.spread(&mut origins, graph.parameters.iter().map(|given| given.value).collect(), |origins, id| {
            let as_base = |one: Id, other| if self.is_base(one, other) { origins[one] } else { 0 };
            match nodes[id] {
                Node::Parameter(at) => self.bits[at],
                Node::Copy(one) | Node::Cast(one) | Node::Aligned(one) => origins[one],
                Node::Cell(_) if is_reused[id] => 0,
                Node::Choice(ref all) | Node::Cell(ref all) => all.iter().fold(0, |all, &one| all | origins[one]),
                Node::Sum(a, b) => as_base(a, b) | as_base(b, a),
                Node::Difference(a, b) => as_base(a, b),
                _ => 0,
            }
        });
        self.origins = origins;
    }

    fn find_lost(&mut self, graph: &Graph) {
        let mut lost = graph.lost.iter().fold(self.lost, |lost, &id| lost | self.origins[id]);
        for node in &graph.nodes {
            if let Node::Sum(a, b) | Node::Difference(a, b) = *node
                && self.origins[a] | self.origins[b] != 0
                && !self.is_base(a, b)
                && !self.is_base(b, a)
            {
                lost |= self.origins[a] | self.origins[b];
            }
        }
        // What a variable on the stack holds is lost if it is read in any other way than it was stored.
        let (mut held, mut is_open) = (vec![0; graph.objects.len()], vec![false; graph.objects.len()]);
        let mut are_all_open = false;
        for (access, &is_of_cell) in graph.accesses.iter().zip(&self.is_of_cell) {
            let (place, is_load) = (self.places[access.address], access.direction == Direction::Load);
            let is_matched = || match graph.nodes[access.value] {
                Node::Copy(cell) => !matches!(&graph.nodes[cell], Node::Cell(stored) if stored.is_empty()),
                _ => false,
            };
            match (place, is_load) {
                (Place::At(object, _), false) if is_of_cell => held[object] |= self.origins[access.value],
                (_, false) => lost |= self.origins[access.value],
                (Place::At(..), true) if is_of_cell && is_matched() => {}
                (Place::At(object, _) | Place::Within(object), true) => is_open[object] = true,
                (_, true) => are_all_open |= place == Place::Several && access.space != Space::Shared,
            }
        }
        let is_open = |object: &usize| match graph.objects[*object] {
            Storage::Argument(_) => is_open[*object],
            _ => is_open[*object] || are_all_open,
        };
        self.lost = (0..held.len()).filter(is_open).fold(lost, |lost, object| lost | held[object]);
    }
}
