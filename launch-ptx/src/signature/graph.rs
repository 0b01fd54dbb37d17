//! The values of a kernel and its accesses, with a copy of each callee for each call.

use super::uses::Uses;
use crate::code::{Space, Storage};

/// A position in [`Graph::nodes`].
pub(super) type Id = usize;

/// Where a value comes from.
pub(super) enum Node {
    Constant(u64),
    /// The kernel's parameter at this position.
    Parameter(usize),
    /// The address of a variable, whose position in [`Graph::objects`] this is.
    Object(usize),
    Copy(Id),
    /// An address, as seen through another window.
    Cast(Id),
    /// One of these.
    Choice(Vec<Id>),
    /// A place on the stack, and what is stored there.
    Cell(Vec<Id>),
    Sum(Id, Id),
    Difference(Id, Id),
    /// With its lowest bits changed.
    Aligned(Id),
    /// An integer of another width.
    Resized(Id, Widths),
    /// Times a constant that has this many trailing zeros.
    Scaled(Id, u32),
    /// A number that is computed from these, among others.
    Number(Id, Id),
    /// Read from memory, or made in a way that may give an address if it is wide enough.
    Opaque {
        is_wide: bool,
    },
}

/// The bits before and after a conversion.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    pub(super) from: u8,
    pub(super) to: u8,
}

impl Node {
    pub(super) fn for_each_input(&self, mut each: impl FnMut(Id)) {
        match self {
            Self::Constant(_) | Self::Parameter(_) | Self::Object(_) | Self::Opaque { .. } => {}
            Self::Copy(one) | Self::Cast(one) | Self::Aligned(one) | Self::Resized(one, _) | Self::Scaled(one, _) => {
                each(*one)
            }
            Self::Sum(a, b) | Self::Difference(a, b) | Self::Number(a, b) => {
                each(*a);
                each(*b);
            }
            Self::Choice(all) | Self::Cell(all) => all.iter().for_each(|one| each(*one)),
        }
    }
}

/// What an [`Access`] does to its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Load,
    Store,
    /// An atomic one, which does both.
    Update,
}

/// One value going to or from memory.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) address: Id,
    pub(super) offset: i64,
    pub(super) space: Space,
    /// Of the value; 0 for a block of memory.
    pub(super) bytes: u32,
    /// Whether the value is one of several that an instruction moves.
    pub(super) is_lane: bool,
    pub(super) direction: Direction,
    pub(super) value: Id,
    /// The position of its function's copy in [`Graph::frames`].
    pub(super) frame: usize,
}

/// One call of a function.
pub(super) struct Frame {
    pub(super) caller: usize,
    /// The predicates that it branches on.
    pub(super) guards: Vec<Id>,
}

/// A value, and the two halves that it is made of or split into.
pub(super) struct Packing {
    pub(super) whole: Id,
    pub(super) parts: [Id; 2],
    pub(super) bits: u8,
}

/// The value of a kernel's parameter.
pub(super) struct Given {
    pub(super) value: Id,
    pub(super) bytes: u64,
    /// Whether it is one integer of 64 bits, and no struct.
    pub(super) may_be_pointer: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    /// For each node, what the instructions that name it tell.
    pub(super) uses: Vec<Uses>,
    pub(super) objects: Vec<Storage>,
    pub(super) accesses: Vec<Access>,
    pub(super) frames: Vec<Frame>,
    pub(super) packings: Vec<Packing>,
    pub(super) parameters: Vec<Given>,
    /// Pairs that are compared, so that each is a pointer if the other is.
    pub(super) compared: Vec<[Id; 2]>,
    /// Values that go where they are not followed.
    pub(super) lost: Vec<Id>,
    /// Whether some code is not in the graph.
    pub(super) has_gaps: bool,
}

impl Graph {
    pub(super) fn is_on_stack(&self, object: usize) -> bool {
        matches!(self.objects[object], Storage::Stack(_) | Storage::Argument(_))
    }

    pub(super) fn add(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.uses.push(0);
        self.nodes.len() - 1
    }
}
