//! Splits a mnemonic such as `ld.global.v2.f32` into its name, its types and its other modifiers.

use crate::ir::{Class, Space, Type};

/// A modifier is taken out once it is understood, so what is left shows whether the table knows the instruction.
pub(super) struct Mnemonic<'a> {
    pub(super) name: &'a str,
    pub(super) types: Vec<Type>,
    pub(super) modifiers: Vec<&'a str>,
}

const SPACES: [(&str, Space); 9] = [
    ("global", Space::Global),
    ("shared", Space::Shared),
    ("shared::cta", Space::Shared),
    ("shared::cluster", Space::Cluster),
    ("local", Space::Local),
    ("param", Space::Param),
    ("param::entry", Space::Param),
    ("param::func", Space::Param),
    ("const", Space::Const),
];

impl<'a> Mnemonic<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut parts = text.split('.');
        let mut mnemonic = Self { name: parts.next().unwrap_or_default(), types: Vec::new(), modifiers: Vec::new() };
        for part in parts {
            match type_named(part) {
                Some(ty) => mnemonic.types.push(ty),
                None => mnemonic.modifiers.push(part),
            }
        }
        mnemonic
    }

    pub(super) fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub(super) fn take(&mut self, modifier: &str) -> bool {
        let before = self.modifiers.len();
        self.modifiers.retain(|&own| own != modifier);
        self.modifiers.len() < before
    }

    pub(super) fn take_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(modifier, _)| self.take(modifier)).map(|&(_, choice)| choice)
    }

    /// Takes each modifier of `list`, which spaces separate, and tells whether there was any.
    pub(super) fn take_all(&mut self, list: &str) -> bool {
        let before = self.modifiers.len();
        self.modifiers.retain(|own| !list.split(' ').any(|known| known == *own));
        self.modifiers.len() < before
    }

    /// Takes the first state space. A copy names two: that of its destination, then that of its source.
    pub(super) fn space(&mut self) -> Space {
        let named = |(at, own): (usize, &&str)| Some((at, SPACES.iter().find(|(name, _)| name == own)?.1));
        let Some((at, space)) = self.modifiers.iter().enumerate().find_map(named) else { return Space::Generic };
        self.modifiers.remove(at);
        space
    }
}

fn type_named(name: &str) -> Option<Type> {
    let (class, bits) = match name {
        "pred" => return Some(Type::PREDICATE),
        "f16" | "bf16" => (Class::Narrow, "16"),
        "f16x2" | "bf16x2" | "tf32" => (Class::Narrow, "32"),
        _ => match name.split_at_checked(1)? {
            ("b", bits) => (Class::Bits, bits),
            ("u", bits) => (Class::Unsigned, bits),
            ("s", bits) => (Class::Signed, bits),
            ("f", bits @ ("32" | "64")) => (Class::Float, bits),
            _ => return None,
        },
    };
    Some(Type { class, bits: bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64 | 128))? })
}
