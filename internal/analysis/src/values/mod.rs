//! The value graph: where each value of a kernel comes from, with a copy of each callee for each call.
//!
//! A node is a value, much as in static single assignment form. Values that go through a fixed place on the stack, as
//! most do in `-G` code, are joined up by `stack`. The graph says nothing about types.

mod build;
mod instruction;
mod stack;
mod users;

use std::ops::Range;

use launch_ptx::ir::{Code, Direction, Space, Storage};

pub use self::stack::Place;
pub use self::users::Users;

/// A position in [`Graph::nodes`].
pub type Id = usize;

/// Where a value comes from.
pub enum Node {
    /// A literal.
    Constant(u64),
    /// The kernel's parameter at this position.
    Parameter(usize),
    /// The address of a variable, whose position in [`Graph::objects`] this is.
    Object(usize),
    /// The same bits.
    Copy(Id),
    /// `cvta`: an address, as another state space has it.
    Cast(Id),
    /// One of these.
    Choice(Vec<Id>),
    /// A place on the stack, with all that is stored there.
    Slot(Vec<Id>),
    /// The two added.
    Sum(Id, Id),
    /// The first less the second.
    Difference(Id, Id),
    /// With its lowest bits changed, as by `and.b64 %rd2, %rd1, -16`.
    Aligned(Id),
    /// An integer of another width.
    Resized(Id, Widths),
    /// Times a constant that has this many trailing zeros.
    Scaled(Id, u32),
    /// A number that is computed from these, among others.
    Number(Id, Id),
    /// Read from memory, or made in a way that is not followed.
    Opaque {
        /// Whether it is wide enough to be a generic address.
        is_wide: bool,
    },
}

/// The bits before and after a conversion.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Widths {
    pub from: u8,
    pub to: u8,
}

impl Node {
    /// Visits the nodes that it is made from.
    pub fn for_each_input(&self, mut each: impl FnMut(Id)) {
        match self {
            Self::Constant(_) | Self::Parameter(_) | Self::Object(_) | Self::Opaque { .. } => {}
            Self::Copy(one) | Self::Cast(one) | Self::Aligned(one) | Self::Resized(one, _) | Self::Scaled(one, _) => {
                each(*one)
            }
            Self::Sum(a, b) | Self::Difference(a, b) | Self::Number(a, b) => {
                each(*a);
                each(*b);
            }
            Self::Choice(all) | Self::Slot(all) => all.iter().for_each(|one| each(*one)),
        }
    }
}

/// One instruction, in one call of its function.
pub struct Instance {
    /// Its position in the instructions.
    pub instruction: usize,
    /// Its position in [`Graph::frames`].
    pub frame: usize,
    /// The nodes of its operands, as positions in [`Graph::ids`].
    pub operands: Range<usize>,
    /// The same for the address of each of its accesses.
    pub addresses: Range<usize>,
    /// The same for its results. `wmma.load` and `wmma.store` have one more, for the elements that they move.
    pub results: Range<usize>,
}

/// One value going to or from memory.
#[derive(Clone, Copy)]
pub struct Move {
    /// The base of its address.
    pub address: Id,
    /// The bytes from that base.
    pub offset: i64,
    /// The state space of the address.
    pub space: Space,
    /// The size of the value; 0 for a block of memory.
    pub bytes: u32,
    /// Whether the value is one of several that an instruction moves.
    pub is_lane: bool,
    /// Which way it goes.
    pub direction: Direction,
    /// What is loaded or stored.
    pub value: Id,
    /// A position in [`Graph::frames`].
    pub frame: usize,
    /// Whether it has become a copy to or from a [`Node::Slot`].
    pub is_of_slot: bool,
}

/// One call of a function. The first is the kernel's.
pub struct Frame {
    /// The frame that called it.
    pub caller: usize,
    /// The predicates of its instructions.
    pub predicates: Vec<Id>,
}

/// A variable. One on the stack has an object for each frame.
#[derive(Clone, Copy)]
pub struct Object {
    /// Its position in the code's variables.
    pub variable: usize,
    /// Where it lies.
    pub storage: Storage,
}

/// A parameter of the kernel.
pub struct Parameter {
    /// The node of its value.
    pub value: Id,
    /// Its size.
    pub bytes: u64,
    /// Whether it is one integer of 64 bits, and no struct.
    pub may_be_pointer: bool,
}

/// The place of a pointer among the kernel's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The position of the parameter.
    pub parameter: usize,
    /// The bytes from its start, which are 0 unless it is a struct.
    pub offset: u32,
}

/// The value graph of one kernel.
#[derive(Default)]
pub struct Graph {
    /// The values.
    pub nodes: Vec<Node>,
    /// For each node, the nodes that are made from it.
    pub users: Users,
    /// For each node, where in a variable it points.
    pub places: Vec<Place>,
    /// The instructions that a thread can reach, but for returns and the calls that were followed.
    pub instances: Vec<Instance>,
    /// The nodes that `instances` refer to.
    pub ids: Vec<Id>,
    /// The variables.
    pub objects: Vec<Object>,
    /// The loads and stores whose values are modelled.
    pub moves: Vec<Move>,
    /// The calls.
    pub frames: Vec<Frame>,
    /// The kernel's parameters.
    pub parameters: Vec<Parameter>,
    /// Values that go where the graph does not follow them.
    pub escaped: Vec<Id>,
    /// Whether a thread may run code that is not in the graph.
    pub has_gaps: bool,
    /// Whether some code was left out because no thread can reach it.
    pub has_dead_code: bool,
}

impl Graph {
    /// The graph of `code`. `None` for a kernel of more than about a million instructions once its calls are expanded.
    pub fn of(code: &Code) -> Option<Self> {
        let mut graph = build::kernel(code)?;
        graph.users = Users::of(&graph.nodes);
        stack::join_slots(&mut graph);
        Some(graph)
    }

    /// Makes each field of 8 bytes that the kernel reads of a struct a parameter of its own, after the others.
    ///
    /// ```text
    /// ld.param.u64 %rd1, [view+8];
    /// ```
    pub fn split_structs(&mut self) -> Vec<Field> {
        let mut fields = Vec::new();
        for own in self.moves.iter().filter(|own| own.direction == Direction::Read && own.bytes == 8 && own.is_of_slot)
        {
            if let Place::At(object, offset) = self.places[own.address]
                && let Storage::Argument(parameter) = self.objects[object].storage
                && !self.parameters[parameter].may_be_pointer
                && let Ok(offset) = u32::try_from(offset.wrapping_add(own.offset))
                && let Node::Copy(slot) = self.nodes[own.value]
                && let Node::Slot(_) = self.nodes[slot]
            {
                self.nodes[slot] = Node::Parameter(self.parameters.len());
                self.parameters.push(Parameter { value: slot, bytes: 8, may_be_pointer: true });
                fields.push(Field { parameter, offset });
            }
        }
        fields
    }

    fn add(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
