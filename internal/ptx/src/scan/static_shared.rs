//! Sums the static shared memory that each kernel reaches.
//!
//! The sum is a lower bound of the driver's figure: it leaves out padding, and whatever is not
//! certain to be kept, and says so. The run-time check knows the exact one.
//!
//! Each walk goes from an array up to the kernels. Calls that lead to no array cost nothing, and
//! kernels that reach the same arrays get the same sum wherever they stand.

use std::cmp::Reverse;

use crate::Uncounted;
use crate::text::declaration::Variable;

/// Links that are followed in any module, besides one for each byte of its text. Many arrays under
/// one deep call graph would take quadratic time.
const BASE_BUDGET: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Item {
    Kernel,
    Function,
    /// A function whose body has not been met.
    Prototype,
    /// A shared variable of this many bytes. The dynamic array has none.
    Array(u64),
    /// Something whose bytes are not known.
    Unknown(Uncounted),
}

impl Item {
    /// The item for a `.shared` variable. An `.extern` one is the dynamic array, or belongs to another module.
    pub(crate) fn of_shared(variable: &Variable<'_>, is_extern: bool) -> Self {
        match (is_extern, variable.size) {
            (true, _) if variable.is_open => Self::Array(0),
            (true, _) => Self::Unknown(Uncounted::ExternArray),
            (false, Some(bytes)) => Self::Array(bytes),
            (false, None) => Self::Unknown(Uncounted::ArraySize),
        }
    }
}

struct Node {
    item: Item,
    users: Vec<NodeId>,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
}

/// The shared memory that a kernel reaches.
#[derive(Clone, Default)]
pub(crate) struct StaticShared {
    pub(crate) bytes: u64,
    pub(crate) uncounted: Vec<Uncounted>,
    arrays: usize,
}

impl Graph {
    /// Stands for whatever a pointer to a function may lead to.
    pub(crate) const POINTER: NodeId = NodeId(0);

    pub(crate) fn new() -> Self {
        Self { nodes: vec![Node { item: Item::Unknown(Uncounted::Pointer), users: Vec::new() }] }
    }

    pub(crate) fn add(&mut self, item: Item) -> NodeId {
        self.nodes.push(Node { item, users: Vec::new() });
        NodeId(self.nodes.len() - 1)
    }

    pub(crate) fn define(&mut self, function: NodeId) {
        self.nodes[function.0].item = Item::Function;
    }

    pub(crate) fn link(&mut self, user: NodeId, used: NodeId) {
        let users = &mut self.nodes[used.0].users;
        if users.last() != Some(&user) {
            users.push(user);
        }
    }

    /// What each kernel reaches, in the order in which they were added.
    pub(crate) fn sum(&self, text_len: usize) -> Vec<StaticShared> {
        let mut walker = Walker::new(&self.nodes);
        let mut arrays: Vec<(NodeId, u64)> = (self.nodes.iter().enumerate())
            .filter_map(|(at, node)| if let Item::Array(bytes) = node.item { Some((NodeId(at), bytes)) } else { None })
            .collect();
        // Should counting stop, it is the small ones that are left.
        arrays.sort_by_key(|&(_, bytes)| Reverse(bytes));

        let mut stopped_at = Vec::new();
        for (array, bytes) in arrays {
            let count = |reached: &mut StaticShared| {
                reached.bytes = reached.bytes.saturating_add(bytes);
                reached.arrays += 1;
            };
            if walker.links <= BASE_BUDGET + text_len {
                walker.walk([array], count);
            } else {
                let users = self.nodes[array.0].users.iter().copied();
                stopped_at.extend(users.clone().filter(|&user| !self.is_kernel(user)));
                walker.walk(users.filter(|&user| self.is_kernel(user)), count);
            }
        }
        walker.mark(stopped_at, Uncounted::Stopped);
        walker.mark(self.all(Item::Prototype), Uncounted::ExternFunction);
        for cause in [Uncounted::ArraySize, Uncounted::ExternArray, Uncounted::Pointer] {
            if cause != Uncounted::Pointer || self.functions_use_arrays() {
                walker.mark(self.all(Item::Unknown(cause)), cause);
            }
        }

        // The dynamic array starts at an aligned offset in each kernel of its module, used or not.
        let has_dynamic = self.all(Item::Array(0)).next().is_some();
        let complete = |kernel: NodeId| {
            let mut reached = std::mem::take(&mut walker.reached[kernel.0]);
            let is_padded = reached.bytes > 0 && (reached.arrays > 1 || has_dynamic);
            reached.uncounted.extend(is_padded.then_some(Uncounted::Padding));
            reached
        };
        self.all(Item::Kernel).map(complete).collect()
    }

    fn all(&self, item: Item) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len()).map(NodeId).filter(move |id| self.nodes[id.0].item == item)
    }

    fn is_kernel(&self, id: NodeId) -> bool {
        self.nodes[id.0].item == Item::Kernel
    }

    /// Whether a pointer to a function could lead to shared memory at all.
    fn functions_use_arrays(&self) -> bool {
        let is_array =
            |item| matches!(item, Item::Array(_) | Item::Unknown(Uncounted::ArraySize | Uncounted::ExternArray));
        self.nodes.iter().any(|node| is_array(node.item) && node.users.iter().any(|&user| !self.is_kernel(user)))
    }
}

struct Walker<'g> {
    nodes: &'g [Node],
    reached: Vec<StaticShared>,
    /// For each node, the number of the last walk that met it.
    met_in: Vec<usize>,
    walks: usize,
    /// Links followed in all walks.
    links: usize,
    pending: Vec<NodeId>,
}

impl<'g> Walker<'g> {
    fn new(nodes: &'g [Node]) -> Self {
        let (reached, met_in) = (vec![StaticShared::default(); nodes.len()], vec![0; nodes.len()]);
        Self { nodes, reached, met_in, walks: 0, links: 0, pending: Vec::new() }
    }

    /// Calls `each` once for every kernel that is or reaches one of `starts`.
    fn walk(&mut self, starts: impl IntoIterator<Item = NodeId>, each: impl Fn(&mut StaticShared)) {
        self.walks += 1;
        self.pending.extend(starts);
        while let Some(NodeId(at)) = self.pending.pop() {
            if std::mem::replace(&mut self.met_in[at], self.walks) == self.walks {
                continue;
            }
            let Node { item, users } = &self.nodes[at];
            if matches!(item, Item::Kernel) {
                each(&mut self.reached[at]);
            }
            self.links += users.len();
            self.pending.extend_from_slice(users);
        }
    }

    fn mark(&mut self, starts: impl IntoIterator<Item = NodeId>, cause: Uncounted) {
        self.walk(starts, |reached| reached.uncounted.push(cause));
    }
}
