//! The strides of addresses, which hint at the size of a buffer's elements.
//!
//! ```text
//! mul.wide.s32 %rd2, %r1, 8;
//! add.s64 %rd3, %rd1, %rd2;
//! ```
//!
//! Here the stride of `%rd3` is 8, even if only 4 bytes are loaded through it.

use crate::values::{Graph, Id, Node};

/// For each node, a bit for each power of two below 256 that a term of it is scaled by.
pub(super) struct Strides(Vec<u8>);

impl Strides {
    pub(super) fn of(graph: &Graph) -> Self {
        let (nodes, mut strides) = (&graph.nodes[..], vec![0; graph.nodes.len()]);
        let power = |zeros: u32| 1u8.checked_shl(zeros).unwrap_or(0);
        let seeds = (0..nodes.len()).rev().filter(|&id| matches!(nodes[id], Node::Scaled(..) | Node::Sum(..)));
        graph.users.propagate(&mut strides, seeds.collect(), |strides, id| {
            let of_term = |id: Id| {
                if let Node::Constant(value) = nodes[id] { power(value.trailing_zeros()) } else { strides[id] }
            };
            match nodes[id] {
                Node::Scaled(_, zeros) => power(zeros),
                Node::Sum(a, b) => of_term(a) | of_term(b),
                Node::Copy(one)
                | Node::Cast(one)
                | Node::Aligned(one)
                | Node::Resized(one, _)
                | Node::Difference(one, _) => strides[one],
                Node::Choice(ref all) | Node::Slot(ref all) => all.iter().fold(0, |all, &one| all | strides[one]),
                _ => 0,
            }
        });
        Self(strides)
    }

    /// The least stride of `address`, if it has any.
    pub(super) fn least(&self, address: Id) -> Option<u32> {
        (self.0[address] != 0).then(|| 1 << self.0[address].trailing_zeros())
    }
}
