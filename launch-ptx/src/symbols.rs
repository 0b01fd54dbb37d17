//! The names in scope that lead to shared memory. PTX declares each name before its use.

use std::collections::HashMap;

use crate::reach::NodeId;

#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Shared(NodeId),
    Function(NodeId),
}

pub(crate) struct Symbols<'a> {
    by_name: HashMap<&'a [u8], Symbol>,
    /// For each last byte, a bit for each length that a symbol has had. Most names in a body are
    /// labels and parameters, and this turns them away without hashing.
    shapes: [u64; 256],
}

fn last_byte(name: &[u8]) -> usize {
    name.last().map_or(0, |&byte| byte.into())
}

fn length_bit(name: &[u8]) -> u64 {
    1 << (name.len() % 64)
}

impl<'a> Symbols<'a> {
    pub(crate) fn new() -> Self {
        Self { by_name: HashMap::new(), shapes: [0; 256] }
    }

    #[inline]
    pub(crate) fn get(&self, name: &[u8]) -> Option<Symbol> {
        if self.shapes[last_byte(name)] & length_bit(name) == 0 { None } else { self.by_name.get(name).copied() }
    }

    /// Makes `name` stand for `symbol`, or for nothing, and gives what it stood for.
    pub(crate) fn set(&mut self, name: &'a [u8], symbol: Option<Symbol>) -> Option<Symbol> {
        let Some(symbol) = symbol else { return self.get(name).and_then(|_| self.by_name.remove(name)) };
        self.shapes[last_byte(name)] |= length_bit(name);
        self.by_name.insert(name, symbol)
    }
}
