//! Joins each load from a fixed place on the stack to the stores to that place.
//!
//! ```text
//! st.u64 [%SP+8], %rd1;
//! ld.u64 %rd2, [%SP+8];
//! ```
//!
//! Here `%rd2` becomes a copy of a [`Node::Slot`] that holds `%rd1`. Parameters and results of calls go the same way.

use foldhash::HashMap;
use launch_ptx::ir::{Direction, Space, Storage};

use super::{Graph, Id, Node};

/// How often an address may be read from the stack on the way to another.
const MOST_INDIRECTIONS: usize = 256;

/// Where in a variable a value points. Each variable is a position in [`Graph::objects`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Into no variable, as far as the graph shows.
    Nowhere,
    /// At this offset of this variable.
    At(usize, i64),
    /// Somewhere in this variable.
    Within(usize),
    /// Into one of several variables.
    Several,
}

impl Place {
    /// The variable, if there is just one.
    pub fn object(self) -> Option<usize> {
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

/// Fills in `graph.places`, and adds the slots. A slot may hold the address of another, so the two take turns.
pub(super) fn join_slots(graph: &mut Graph) {
    let Graph { nodes, users, places, objects, moves, .. } = graph;
    *places = vec![Place::Nowhere; nodes.len()];
    let mut pending: Vec<_> = (0..nodes.len()).filter(|&id| matches!(nodes[id], Node::Object(_))).collect();
    let may_be_of_slot = |at: &usize| moves[*at].space.is_private() || moves[*at].space == Space::Generic;
    let (mut undecided, mut slots): (Vec<_>, _) =
        ((0..moves.len()).filter(may_be_of_slot).collect(), HashMap::default());
    for _ in 0..MOST_INDIRECTIONS {
        users
            .propagate(places, std::mem::take(&mut pending), |places, id| places[id].join(place_of(nodes, id, places)));
        undecided.retain(|&at| {
            let own = &mut moves[at];
            let Place::At(object, offset) = places[own.address] else { return true };
            let is_on_stack = matches!(objects[object].storage, Storage::Stack(_) | Storage::Argument(_));
            if !is_on_stack || own.direction == Direction::Update {
                return false;
            }
            let slot = *slots.entry((object, offset.wrapping_add(own.offset), own.bytes)).or_insert_with(|| {
                users.add_node();
                places.push(Place::Nowhere);
                nodes.push(Node::Slot(Vec::new()));
                nodes.len() - 1
            });
            let (input, user) = match (own.direction, &mut nodes[slot]) {
                (Direction::Write, Node::Slot(stored)) => {
                    stored.push(own.value);
                    (own.value, slot)
                }
                _ => {
                    nodes[own.value] = Node::Copy(slot);
                    (slot, own.value)
                }
            };
            users.add(input, user);
            pending.push(user);
            own.is_of_slot = true;
            false
        });
        if pending.is_empty() {
            break;
        }
    }
    graph.has_gaps |= !pending.is_empty();
}

fn place_of(nodes: &[Node], id: Id, places: &[Place]) -> Place {
    match nodes[id] {
        Node::Object(object) => Place::At(object, 0),
        Node::Copy(one) | Node::Cast(one) | Node::Resized(one, _) => places[one],
        Node::Choice(ref all) | Node::Slot(ref all) => {
            all.iter().fold(Place::Nowhere, |all, &one| all.join(places[one]))
        }
        Node::Sum(a, b) => places[a].moved(&nodes[b]).join(places[b].moved(&nodes[a])),
        Node::Difference(one, _) | Node::Aligned(one) => places[one].moved(&nodes[id]),
        _ => Place::Nowhere,
    }
}
