//! Sums the static shared memory that each kernel reaches.
//!
//! The sum is a lower bound of the driver's figure: it leaves out padding, and whatever is not
//! certain to be kept. The run-time check knows the exact one.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeId(usize);

/// A shared variable, or a function, which has no bytes of its own.
struct Node {
    bytes: u64,
    uses: Vec<NodeId>,
    /// The last kernel that counted it.
    counted_for: Option<NodeId>,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    /// Links left to follow. Many kernels over one deep call graph would take quadratic time, so
    /// past this they keep what they have counted, which is still a lower bound.
    budget: usize,
}

impl Graph {
    /// The graph of a text of this many bytes.
    pub(crate) fn new(text_len: usize) -> Self {
        Self { nodes: Vec::new(), budget: text_len }
    }

    pub(crate) fn add(&mut self, bytes: u64) -> NodeId {
        self.nodes.push(Node { bytes, uses: Vec::new(), counted_for: None });
        NodeId(self.nodes.len() - 1)
    }

    pub(crate) fn link(&mut self, user: NodeId, used: NodeId) {
        let uses = &mut self.nodes[user.0].uses;
        if uses.last() != Some(&used) {
            uses.push(used);
        }
    }

    pub(crate) fn bytes_reached(&mut self, kernel: NodeId) -> u64 {
        let (mut pending, mut bytes) = (vec![kernel], 0u64);
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id.0];
            if node.counted_for.replace(kernel) == Some(kernel) {
                continue;
            }
            bytes = bytes.saturating_add(node.bytes);
            if id == kernel || node.uses.len() <= self.budget {
                self.budget = self.budget.saturating_sub(node.uses.len());
                pending.extend(&node.uses);
            }
        }
        bytes
    }
}
