//! The names in scope that lead to shared memory. PTX declares each name before its use.

use foldhash::HashMap;

use super::static_shared::NodeId;
use crate::text::declaration::Variable;

#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Shared(NodeId),
    Function(NodeId),
}

#[derive(Clone, Copy)]
struct Binding {
    /// `None` for a register, a parameter or a label, which matters only for what it hides.
    symbol: Option<Symbol>,
    /// The number of blocks around its declaration.
    depth: usize,
}

/// `r<3>`, which declares `r0`, `r1` and `r2`.
#[derive(Clone, Copy)]
struct Range {
    binding: Binding,
    count: u64,
}

/// What a declaration hides, to be put back at the end of its block.
enum Hidden<'a> {
    Name(&'a [u8], Option<Binding>),
    Range(&'a [u8], Option<Range>),
}

#[derive(Default)]
pub(crate) struct Symbols<'a> {
    by_name: HashMap<&'a [u8], Binding>,
    by_prefix: HashMap<&'a [u8], Range>,
    /// Each with the depth of the block that hides it.
    hidden: Vec<(usize, Hidden<'a>)>,
    depth: usize,
    /// Whether a symbol's name starts with `%`, as by custom only those of registers do.
    pub(crate) has_percent_name: bool,
}

impl<'a> Symbols<'a> {
    #[inline]
    pub(crate) fn get(&self, name: &[u8]) -> Option<Symbol> {
        let named = self.by_name.get(name).copied();
        let ranged = if self.by_prefix.is_empty() { None } else { self.in_range(name) };
        ranged.into_iter().chain(named).max_by_key(|binding| binding.depth)?.symbol
    }

    fn in_range(&self, name: &[u8]) -> Option<Binding> {
        let (prefix, digits) = name.split_at(name.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
        let range = self.by_prefix.get(prefix)?;
        (str::from_utf8(digits).ok()?.parse::<u64>().ok()? < range.count).then_some(range.binding)
    }

    /// Makes `name` stand for `symbol`, or for nothing, until the end of the block.
    pub(crate) fn declare(&mut self, name: &'a [u8], symbol: Option<Symbol>) {
        if symbol.is_some() || self.get(name).is_some() {
            let binding = self.bind(name, symbol);
            self.hidden.push((self.depth, Hidden::Name(name, self.by_name.insert(name, binding))));
        }
    }

    /// Declares the name or the range of names of `variable`.
    pub(crate) fn declare_variable(&mut self, variable: &Variable<'a>, symbol: Option<Symbol>) {
        match variable.range {
            Some(count) => self.declare_range(variable.name, count, symbol),
            None => self.declare(variable.name, symbol),
        }
    }

    /// Declares `prefix` with each number below `count` after it.
    fn declare_range(&mut self, prefix: &'a [u8], count: u64, symbol: Option<Symbol>) {
        if symbol.is_some() || self.has_percent_name || !prefix.starts_with(b"%") {
            // The names of a longer range outside stay hidden too.
            let count = self.by_prefix.get(prefix).map_or(count, |outer| outer.count.max(count));
            let range = Range { binding: self.bind(prefix, symbol), count };
            self.hidden.push((self.depth, Hidden::Range(prefix, self.by_prefix.insert(prefix, range))));
        }
    }

    fn bind(&mut self, name: &[u8], symbol: Option<Symbol>) -> Binding {
        self.has_percent_name |= symbol.is_some() && name.starts_with(b"%");
        Binding { symbol, depth: self.depth }
    }

    pub(crate) fn open_block(&mut self) {
        self.depth += 1;
    }

    pub(crate) fn close_block(&mut self) {
        while let Some((_, hidden)) = self.hidden.pop_if(|(depth, _)| *depth == self.depth) {
            match hidden {
                Hidden::Name(name, Some(outer)) => _ = self.by_name.insert(name, outer),
                Hidden::Name(name, None) => _ = self.by_name.remove(name),
                Hidden::Range(prefix, Some(outer)) => _ = self.by_prefix.insert(prefix, outer),
                Hidden::Range(prefix, None) => _ = self.by_prefix.remove(prefix),
            }
        }
        self.depth -= 1;
    }
}
