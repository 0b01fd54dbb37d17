//! All the buffers and variables that each access may be meant for, given which parameters are pointers.
//!
//! [`origins`](crate::origins) works with no launch at hand, and names only what is certain. This pass is told where the
//! buffers are, and errs the other way: it lists each one that may be the base of an address.

use foldhash::HashMap;
use launch_ptx::ir::{Code, Direction, Space, Storage};

pub use crate::values::Field;
use crate::values::{Graph, Id, Move, Node, Place};

/// How often a pointer may be read from an array on the stack on the way to another.
const ROUNDS: usize = 4;

/// Memory that an address may be an offset from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The pointer at this position of the fields that were given.
    Pointer(usize),
    /// The variable at this position of the code's variables.
    Variable(usize),
    /// Any variable on the thread's stack.
    Stack,
}

/// One access of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AccessId {
    /// A position in the code's instructions.
    pub instruction: usize,
    /// A position in its accesses.
    pub access: usize,
}

/// The sources of one value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Fact {
    /// A bit for each of [`Provenance::sources`].
    sources: u128,
    /// On some path it has no source: it is a number, or an address that was not followed.
    may_be_bare: bool,
    /// It may lead anywhere, whatever it is added to.
    is_wild: bool,
}

const BARE: Fact = Fact { sources: 0, may_be_bare: true, is_wild: false };

impl Fact {
    fn or(self, other: Self) -> Self {
        Self {
            sources: self.sources | other.sources,
            may_be_bare: self.may_be_bare || other.may_be_bare,
            is_wild: self.is_wild || other.is_wild,
        }
    }
}

/// The sources of the addresses of a kernel.
pub struct Provenance {
    sources: Vec<Source>,
    /// For all calls of each function together.
    accesses: HashMap<AccessId, Fact>,
}

/// What is known of the address of an access.
pub enum Known {
    /// No thread reaches the access.
    Unreached,
    /// It is an offset from one of these.
    Sources(Vec<Source>),
    /// It may come from anywhere, as one does that was loaded from a buffer.
    Open,
}

impl Provenance {
    /// Follows the `pointers` and the variables of `code` through its `graph`.
    pub fn of(code: &Code, graph: &Graph, pointers: &[Field]) -> Self {
        let mut provenance = Self { sources: vec![Source::Stack], accesses: HashMap::default() };
        let mut seeds = provenance.seeds(code, graph, pointers);
        // The bits of memory whose addresses have 64 bits. A conversion to fewer leaves a mere number of them.
        let is_global = |source: &Source| match *source {
            Source::Pointer(_) => true,
            Source::Variable(at) => matches!(code.variables[at].space, Space::Global | Space::Const),
            Source::Stack => false,
        };
        let global = (0..provenance.sources.len())
            .filter(|&bit| is_global(&provenance.sources[bit]))
            .fold(0, |all, bit| all | 1 << bit);

        let any = Fact { sources: u128::MAX >> (u128::BITS as usize - provenance.sources.len()), ..Fact::default() };
        let mut facts = vec![Fact::default(); graph.nodes.len()];
        for _ in 0..ROUNDS {
            // Whether a 0 is a null pointer depends on the sources of its neighbours, so those are settled first.
            for settles_bareness in [false, true] {
                facts.iter_mut().for_each(|fact| fact.may_be_bare = false);
                graph.users.propagate(&mut facts, (0..graph.nodes.len()).rev().collect(), |facts, id| {
                    let fact = facts[id].or(seeds[id].unwrap_or_else(|| fact_of(graph, id, facts, global)));
                    if settles_bareness { fact } else { Fact { sources: fact.sources, ..facts[id] } }
                });
            }
            if !seed_indexed_loads(graph, &facts, any, &mut seeds) {
                break;
            }
            facts.fill(Fact::default());
        }

        for instance in &graph.instances {
            for (access, &address) in graph.ids[instance.addresses.clone()].iter().enumerate() {
                let all =
                    provenance.accesses.entry(AccessId { instruction: instance.instruction, access }).or_default();
                *all = all.or(facts[address]);
            }
        }
        provenance
    }

    /// What is known of the address of this access.
    pub fn of_access(&self, access: AccessId) -> Known {
        match self.accesses.get(&access) {
            None => Known::Unreached,
            Some(fact) if fact.may_be_bare || fact.is_wild || fact.sources == 0 => Known::Open,
            Some(fact) => {
                let bits = (0..self.sources.len()).filter(|bit| fact.sources >> bit & 1 == 1);
                Known::Sources(bits.map(|bit| self.sources[bit]).collect())
            }
        }
    }

    /// The fact of `source` alone. `None` once the bits have run out.
    fn add(&mut self, source: Source) -> Option<Fact> {
        let known = self.sources.iter().position(|&own| own == source);
        if known.is_none() && self.sources.len() < u128::BITS as usize {
            self.sources.push(source);
            return self.add(source);
        }
        Some(Fact { sources: 1 << known?, ..Fact::default() })
    }

    /// The facts of the nodes that take none from their inputs: variables, and what is read from a parameter.
    fn seeds(&mut self, code: &Code, graph: &Graph, pointers: &[Field]) -> Vec<Option<Fact>> {
        let (mut seeds, wild) = (vec![None; graph.nodes.len()], Fact { is_wild: true, ..BARE });
        let of_pointers: Vec<_> = (0..pointers.len()).map(|at| self.add(Source::Pointer(at)).unwrap_or(wild)).collect();
        // Variables on the stack come last, since they can share one bit.
        for is_on_stack in [false, true] {
            for (id, node) in graph.nodes.iter().enumerate() {
                let &Node::Object(object) = node else { continue };
                let at = graph.objects[object].variable;
                let variable = &code.variables[at];
                if is_on_stack == matches!(variable.storage, Storage::Stack(_) | Storage::Argument(_)) {
                    // A callee's parameter has the object of what its caller passed.
                    let is_passed = matches!(variable.storage, Storage::Stack(_)) && variable.space == Space::Param;
                    let own = if is_passed { None } else { self.add(Source::Variable(at)) };
                    seeds[id] = own.or_else(|| self.add(Source::Stack).filter(|_| is_on_stack)).or(Some(wild));
                }
            }
        }
        for own in graph.moves.iter().filter(|own| own.direction == Direction::Read && own.bytes == 8) {
            let place = graph.places[own.address];
            let Some(Storage::Argument(parameter)) = place.object().map(|object| graph.objects[object].storage) else {
                continue;
            };
            let may_be_read = |&at: &usize| {
                let is_elsewhere = matches!(place, Place::At(_, offset) if offset.wrapping_add(own.offset) != pointers[at].offset.into());
                pointers[at].parameter == parameter && !is_elsewhere
            };
            let read = (0..pointers.len()).filter(may_be_read).map(|at| of_pointers[at]).reduce(Fact::or);
            // With an index, the load may also give a field that is no buffer.
            let fields = pointers.iter().filter(|field| field.parameter == parameter).count() as u64;
            let has_others = matches!(place, Place::Within(_)) && graph.parameters[parameter].bytes >= 8 * (fields + 1);
            seeds[own.value] = Some(read.map_or(BARE, |read| if has_others { read.or(BARE) } else { read }));
        }
        seeds
    }
}

fn fact_of(graph: &Graph, id: Id, facts: &[Fact], global: u128) -> Fact {
    let is_zero = |id: Id| match graph.nodes[id] {
        Node::Cast(inner) => matches!(graph.nodes[inner], Node::Constant(0)),
        ref node => matches!(node, Node::Constant(0)),
    };
    match graph.nodes[id] {
        Node::Copy(one) | Node::Cast(one) | Node::Aligned(one) => facts[one],
        Node::Resized(one, widths) if widths.to >= 64 || (widths.to == 32 && facts[one].sources & global == 0) => {
            facts[one]
        }
        Node::Slot(ref stored) if stored.is_empty() => BARE,
        // `selp.b64 %rd2, %rd1, 0, %p1` is a pointer or null, and null is held to the same memory.
        Node::Choice(ref all) | Node::Slot(ref all) => {
            let counted = all.iter().filter(|&&one| facts[id].sources == 0 || !is_zero(one));
            counted.fold(Fact::default(), |all, &one| all.or(facts[one]))
        }
        Node::Sum(a, b) => Fact { may_be_bare: facts[a].may_be_bare && facts[b].may_be_bare, ..facts[a].or(facts[b]) },
        Node::Difference(a, b) if facts[b].sources == 0 => {
            Fact { is_wild: facts[a].is_wild || facts[b].is_wild, ..facts[a] }
        }
        // `a + (b - a)` leads into `b`. So a difference is a number that brings both sources to what it is added to.
        Node::Difference(a, b) => {
            let fact = facts[a].or(facts[b]);
            Fact { may_be_bare: true, is_wild: fact.is_wild || facts[a].may_be_bare, ..fact }
        }
        _ => BARE,
    }
}

/// Gives each load from an array on the stack the facts of all that is stored in it. Tells whether a seed changed.
///
/// ```text
/// st.local.v2.u64 [%rd1], {%ping, %pong};
/// add.s64 %rd3, %rd1, %rd2;
/// ld.local.u64 %rd4, [%rd3];
/// ```
///
/// The reverse holds too: a pointer that is stored by an index, or in pieces, may be read from any slot of its variable.
/// If the store's variable is not certain, that goes for every variable.
fn seed_indexed_loads(graph: &Graph, facts: &[Fact], any: Fact, seeds: &mut [Option<Fact>]) -> bool {
    let on_stack = |own: &Move| {
        graph.places[own.address].object().filter(|&object| matches!(graph.objects[object].storage, Storage::Stack(_)))
    };
    let (mut held, mut stored_loosely, mut stored_anywhere) =
        (vec![Fact::default(); graph.objects.len()], vec![Fact::default(); graph.objects.len()], Fact::default());
    let escaped = Fact { sources: graph.escaped.iter().fold(0, |all, &id| all | facts[id].sources), ..Fact::default() };
    for own in graph.moves.iter().filter(|own| own.direction.writes()) {
        let (pointer, address) = (stored_pointer(graph, facts, any, escaped, own), facts[own.address]);
        if let Some(object) = on_stack(own) {
            held[object] = held[object].or(if own.bytes == 8 { facts[own.value] } else { Fact::default() });
            stored_loosely[object] = stored_loosely[object].or(pointer);
        } else if matches!(own.space, Space::Generic | Space::Local)
            && (graph.places[own.address] == Place::Several || address.may_be_bare)
        {
            stored_anywhere = stored_anywhere.or(pointer);
        }
    }
    let mut has_changed = false;
    for own in graph.moves.iter().filter(|own| own.direction == Direction::Read && own.bytes == 8) {
        let Some(object) = on_stack(own) else { continue };
        let loose = stored_loosely[object].or(stored_anywhere);
        let seed = match own.is_of_slot {
            true if loose.sources != 0 && facts[own.value].sources != 0 => facts[own.value].or(loose),
            false if held[object].sources != 0 => held[object].or(loose),
            _ => continue,
        };
        has_changed |= seeds[own.value].replace(seed) != Some(seed);
    }
    has_changed
}

/// The pointer, or the piece of one, that `store` may put where no slot shows it. One that was not followed is `any`.
/// `escaped` has the pointers that go into instructions which the graph does not model.
fn stored_pointer(graph: &Graph, facts: &[Fact], any: Fact, escaped: Fact, store: &Move) -> Fact {
    match (&graph.nodes[store.value], store.bytes, store.is_of_slot) {
        (_, 8, true) | (Node::Constant(_) | Node::Number(..) | Node::Scaled(..), ..) => Fact::default(),
        (_, 8, _) if facts[store.value].sources != 0 => facts[store.value],
        // `st.u32` of a register of 64 bits stores its low half.
        _ if facts[store.value].sources != 0 => Fact { sources: facts[store.value].sources, ..Fact::default() },
        (&Node::Resized(whole, _), ..) => Fact { sources: facts[whole].sources, ..Fact::default() },
        // A value that was loaded, or a byte of a `memcpy`.
        (_, 1 | 8, false) => any,
        // Perhaps a half from `mov.b64 {%r1, %r2}, %rd1`.
        _ => escaped,
    }
}
