//! Infers how each value is computed on, under any of its names.
//!
//! Values that are copies of each other form a class, which has the uses of all its members. A class that is only
//! copied then takes the uses of the classes that it is packed into, resized to, or exchanged with in shared memory.

use foldhash::HashMap;
use launch_ptx::ir::{Direction, Storage};

use super::typing::{
    AS_FLOAT_BITS, BF16, BITS, COMPUTED, F16, F32, FLOAT, INTEGER, MOVED_AS_FLOAT, SIGNED, UNSIGNED, Uses,
};
use super::uses::{Evidence, Packing};
use crate::origins::{Origins, ParameterSet};
use crate::values::{Graph, Id, Move, Node};

/// How often a type is handed on through shared memory or a change of width.
const ROUNDS: usize = 4;

/// The values that are copies of each other, as classes.
pub(super) struct Types {
    /// The class of each node.
    classes: Vec<Id>,
    /// For each class.
    uses: Vec<Uses>,
}

impl Types {
    #[inline(always)]
    pub(super) fn of(&self, id: Id) -> Uses {
        self.uses[self.classes[id]]
    }

    /// Gives `uses` to a value that is only copied.
    fn hand_to(&mut self, id: Id, uses: Uses) {
        if self.of(id) & COMPUTED == 0 {
            self.uses[self.classes[id]] |= uses;
        }
    }

    fn unpack(&mut self, graph: &Graph, &Packing { whole, parts: [low, high], bits }: &Packing, is_last: bool) {
        let (outer, halves) = (self.of(whole) & FLOAT, if bits == 32 { F16 | BF16 } else { F32 });
        let inner = if bits == 32 { self.of(low) | self.of(high) } else { self.of(low) & self.of(high) };
        if outer == F32 && bits == 32 && matches!(graph.nodes[low], Node::Constant(0)) {
            // `mov.b32 %f1, {0, %rs1}` is how a `bf16` becomes an `f32` on GPUs that have no instruction for it.
            self.hand_to(high, BF16);
        } else if outer & halves != 0 {
            self.hand_to(low, outer & halves);
            self.hand_to(high, outer & halves);
        } else if inner & halves != 0 {
            self.hand_to(whole, inner & halves);
        } else if is_last && self.of(whole) & COMPUTED != 0 {
            self.hand_to(low, BITS);
            self.hand_to(high, BITS);
        }
    }
}

/// Accesses of shared memory that take their types from each other.
struct Exchange {
    from: Vec<Id>,
    to: Vec<Id>,
    /// Whether each of `from` must be computed on.
    needs_all: bool,
}

pub(super) fn infer(graph: &Graph, origins: &Origins, evidence: &Evidence) -> Types {
    let classes = classes(graph, origins);
    let mut types = Types { uses: vec![0; classes.len()], classes };
    for (&class, uses) in types.classes.iter().zip(&evidence.uses) {
        types.uses[class] |= uses;
    }
    for (id, node) in graph.nodes.iter().enumerate() {
        match node {
            &Node::Constant(bits) => types.uses[types.classes[id]] |= of_constant(bits, evidence.uses[id]),
            // A constant is in no class, but tells the type of what it is chosen into.
            Node::Choice(all) => {
                for &one in all {
                    if let Node::Constant(bits) = graph.nodes[one] {
                        types.uses[types.classes[id]] |= of_constant(bits, evidence.uses[one]);
                    }
                }
            }
            _ => {}
        }
    }
    let exchanges = exchanges(graph, origins, &types);
    let resized = |(to, node): (Id, &Node)| if let Node::Resized(from, _) = *node { Some([from, to]) } else { None };
    let resized: Vec<_> = graph.nodes.iter().enumerate().filter_map(resized).collect();
    // The bits of a float stay so through small sums, as in the rounding `add.s32 %r3, %r1, %r2; shr.u32 %r4, %r3, 16`.
    let terms = |(sum, node): (Id, &Node)| match *node {
        Node::Sum(a, b) | Node::Difference(a, b) if !origins.is_address(sum) => Some([sum, a, b]),
        Node::Number(a, b) if matches!(graph.nodes[b], Node::Constant(..=16)) => Some([sum, a, a]),
        _ => None,
    };
    let has_float_bits = types.uses.iter().any(|uses| uses & AS_FLOAT_BITS != 0);
    let sums: Vec<_> = graph.nodes.iter().enumerate().take_while(|_| has_float_bits).filter_map(terms).collect();
    for round in 1..=ROUNDS {
        for &[sum, a, b] in &sums {
            let (of_sum, of_terms) = (types.of(sum) & AS_FLOAT_BITS, (types.of(a) | types.of(b)) & AS_FLOAT_BITS);
            types.uses[types.classes[sum]] |= of_terms;
            types.uses[types.classes[a]] |= of_sum;
            types.uses[types.classes[b]] |= of_sum;
        }
        evidence.packings.iter().for_each(|packing| types.unpack(graph, packing, round == ROUNDS));
        for &[from, to] in &resized {
            if types.of(from) & FLOAT == 0 {
                types.hand_to(to, kind(types.of(from)) | types.of(from) & AS_FLOAT_BITS);
            }
            match types.of(to) & COMPUTED {
                0 => {}
                INTEGER => types.hand_to(from, INTEGER),
                _ => types.hand_to(from, BITS),
            }
        }
        for Exchange { from, to, needs_all } in &exchanges {
            let mut kinds = from.iter().map(|&id| kind(types.of(id))).filter(|&kind| *needs_all || kind != 0);
            if let Some(first @ 1..) = kinds.next()
                && kinds.all(|kind| kind == first)
            {
                let signs =
                    from.iter().fold(0, |signs, &id| signs | types.of(id)) & (SIGNED | UNSIGNED | AS_FLOAT_BITS);
                to.iter().for_each(|&id| types.hand_to(id, first | signs));
            }
        }
    }
    types
}

/// `mov.b32 %r1, 7` gives an integer, since those bits would be a subnormal float. Zero may be of any type.
fn of_constant(bits: u64, uses: Uses) -> Uses {
    if (1..1 << 8).contains(&bits) && uses & MOVED_AS_FLOAT == 0 { INTEGER } else { 0 }
}

/// The use that counts: the bits of a float may be taken for an integer, and either may be masked.
pub(super) fn kind(uses: Uses) -> Uses {
    [uses & FLOAT, uses & INTEGER, uses & COMPUTED].into_iter().find(|&uses| uses != 0).unwrap_or(0)
}

/// The class of each node. A constant is in no other value's class, since one zero may serve as a float and as an integer.
fn classes(graph: &Graph, origins: &Origins) -> Vec<Id> {
    fn root(parents: &mut [Id], mut id: Id) -> Id {
        while parents[id] != id {
            parents[id] = parents[parents[id]];
            id = parents[id];
        }
        id
    }
    let mut classes = Vec::from_iter(0..graph.nodes.len());
    let parents = &mut classes[..];
    for (id, node) in graph.nodes.iter().enumerate() {
        if let Node::Copy(_) | Node::Choice(_) | Node::Slot(_) = node {
            node.for_each_input(|input| {
                if origins.varies(input) {
                    let (ours, theirs) = (root(parents, id), root(parents, input));
                    parents[ours] = theirs;
                }
            });
        }
    }
    // A 16-bit float goes through a call or a shuffle as a word:
    //     cvt.u32.u16 %r1, %rs1;  shfl.sync.down.b32 %r2, %r1, 1, 31, -1;  cvt.u16.u32 %rs2, %r2;
    let resized = |from, to| {
        graph.nodes.iter().enumerate().filter_map(move |(id, node)| match *node {
            Node::Resized(one, widths) if (widths.from, widths.to) == (from, to) => Some((id, one)),
            _ => None,
        })
    };
    let widened: HashMap<_, _> = resized(16, 32).map(|(word, half)| (root(parents, word), half)).collect();
    for (half, word) in resized(32, 16).take_while(|_| !widened.is_empty()) {
        if let Some(&before) = widened.get(&root(parents, word)) {
            let (ours, theirs) = (root(parents, half), root(parents, before));
            parents[ours] = theirs;
        }
    }
    (0..parents.len()).for_each(|id| parents[id] = root(parents, id));
    classes
}

/// The exchanges through shared and local arrays. Here the buffer holds floats, although its value is only copied:
///
/// ```text
/// ld.global.b32 %r1, [%rd1];  st.shared.b32 [%r2], %r1;
/// ld.shared.b32 %r4, [%r3];   add.f32 %r5, %r4, %r4;
/// ```
///
/// One array may hold several types, side by side or in turn. So what is stored gets a type only if all loads agree
/// on it, and the reverse. If a single parameter feeds the array, less is asked: accesses through one address share
/// their type, and so do all accesses before the first store of a computed value.
fn exchanges(graph: &Graph, origins: &Origins, types: &Types) -> Vec<Exchange> {
    let (mut arrays, mut cells) = (vec![Vec::new(); graph.objects.len()], HashMap::<_, Vec<&Move>>::default());
    let cell_of = |access: &Move| (types.classes[access.address], access.offset, access.bytes);
    let mut feeders = HashMap::<Id, ParameterSet>::default();
    for access in graph.moves.iter().filter(|access| !access.is_of_slot) {
        match graph.places[access.address].object().map(|object| (object, graph.objects[object].storage)) {
            Some((object, Storage::Shared | Storage::DynamicShared | Storage::Stack(_))) => {
                arrays[object].push(access);
                cells.entry(cell_of(access)).or_default().push(access);
            }
            _ if access.direction == Direction::Read => {
                *feeders.entry(types.classes[access.value]).or_default() |= origins.of_nodes[access.address];
            }
            _ => {}
        }
    }
    let varies = |access: &&&Move| origins.varies(access.value);
    let values = |accesses: &[&Move], unless: Option<Direction>| -> Vec<Id> {
        accesses
            .iter()
            .filter(varies)
            .filter(|access| Some(access.direction) != unless)
            .map(|access| access.value)
            .collect()
    };
    let mut exchanges = Vec::new();
    for accesses in arrays.iter().filter(|accesses| !accesses.is_empty()) {
        let (loaded, stored) = (values(accesses, Some(Direction::Write)), values(accesses, Some(Direction::Read)));
        let widest = accesses.iter().map(|access| access.bytes).max();
        // The width of an integer is that of its access, so it is handed on only between equal ones.
        let is_even = accesses.iter().all(|access| Some(access.bytes) == widest);
        let is_float = |all: &[Id]| all.iter().any(|&id| types.of(id) & FLOAT != 0);
        if is_even || is_float(&loaded) || is_float(&stored) {
            exchanges.push(Exchange { from: loaded.clone(), to: stored.clone(), needs_all: true });
            exchanges.push(Exchange { from: stored, to: loaded, needs_all: true });

            let feeder = |id: &Id| feeders.get(&types.classes[*id]).copied();
            let is_copy = |access: &&&Move| {
                access.direction == Direction::Read || !varies(access) || types.of(access.value) & COMPUTED == 0
            };
            let filling = &accesses[..accesses.iter().take_while(is_copy).count()];
            let (loaded, stored) = (values(filling, Some(Direction::Write)), values(filling, Some(Direction::Read)));
            if stored.iter().try_fold(0, |all, id| Some(all | feeder(id)?)).is_some_and(ParameterSet::is_power_of_two) {
                exchanges.push(Exchange { from: loaded, to: stored, needs_all: false });
            }
        }
    }
    // In the order of the code, so that each run gives the same.
    let cells = arrays.iter().flatten().filter_map(|access| cells.remove(&cell_of(access)));
    for accesses in cells.filter(|accesses| accesses.len() > 1) {
        let all = values(&accesses, None);
        let feeders = all.iter().filter_map(|&id| feeders.get(&types.classes[id])).fold(0, |all, one| all | one);
        if feeders.count_ones() <= 1 {
            exchanges.push(Exchange { from: all.clone(), to: all, needs_all: false });
        }
    }
    exchanges
}
