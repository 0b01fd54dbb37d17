//! The edges of the value graph turned round, and the worklist that carries facts along them.

use super::{Id, Node};

/// For each node, the nodes that it is an input of. They are linked lists, so that edges can be added later.
#[derive(Default)]
pub struct Users {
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
    pub(super) fn of(nodes: &[Node]) -> Self {
        let mut users = Self { first: vec![END; nodes.len()], links: Vec::new() };
        for (id, node) in nodes.iter().enumerate() {
            node.for_each_input(|input| users.add(input, id));
        }
        users
    }

    pub(super) fn add_node(&mut self) {
        self.first.push(END);
    }

    #[inline(always)]
    pub(super) fn add(&mut self, input: Id, user: Id) {
        self.links.push(Link { user, next: self.first[input] });
        self.first[input] = self.links.len() - 1;
    }

    /// Recomputes the fact of each `pending` node, the last first, and then of every user of a node that changed.
    ///
    /// `fact_of` must only ever add to a fact, or this may not end.
    pub fn propagate<T: Clone + PartialEq>(
        &self,
        facts: &mut [T],
        mut pending: Vec<Id>,
        fact_of: impl Fn(&[T], Id) -> T,
    ) {
        let (mut is_pending, first, links) = (vec![false; facts.len()], &self.first[..], &self.links[..]);
        pending.iter().for_each(|&id| is_pending[id] = true);
        let is_pending = &mut is_pending[..];
        while let Some(id) = pending.pop() {
            is_pending[id] = false;
            let new = fact_of(facts, id);
            let mut next = if new == facts[id] { END } else { first[id] };
            facts[id] = new;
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
