//! Messages about arguments.

use super::strict;
use super::text::Text;
use crate::check::arguments::Mismatch;
use crate::check::rule::{Finding, Rule};
use crate::model::argument::{Kind, Passing};
use crate::model::signature::Role;

/// A parameter with a longer name is shown by its number. Such a name is mangled, and would bury the message.
const LONGEST_NAME: usize = 100;

pub(crate) const fn mismatch(text: &mut Text, rule: Rule, mismatch: &Mismatch) {
    let Mismatch { index, given, parameter, role, .. } = *mismatch;
    if strict::argument(text.argument(index).str(" is "), rule, mismatch) {
        return;
    }
    let is_tuple = matches!(given.passing, Passing::Tuple);
    match is_tuple {
        true => text.str("a tuple of ").count(given.size as u128, "byte"),
        false => describe(text, given.kind(), given.size as u64),
    };
    if parameter.name.is_empty() || parameter.name.len() > LONGEST_NAME {
        text.str(", but the kernel's parameter ").num(index.argument as u64 + 1);
    } else {
        text.str(", but the kernel's parameter `").str(parameter.name).str("`");
    }
    let kind = if matches!(role, Role::Pointer(..)) { Kind::Pointer } else { parameter.kind };
    describe(text.str(" takes "), kind, parameter.size as u64).help();
    match (kind, parameter.size) {
        (Kind::Bytes, _) if is_tuple => text.str(
            "give the tuple the struct's fields, in their order and each as wide: a `usize` has 8 bytes, and an `int` 4",
        ),
        _ if is_tuple => text.str("a tuple among the arguments is one struct; pass its items one by one"),
        (Kind::Pointer, _) => text.str("pass a buffer; a raw address is a `u64`"),
        (Kind::Float, 4) => text.str("pass an `f32`; a literal needs its suffix, as in `2.0f32`"),
        (Kind::Float, 8) => text.str("pass an `f64`"),
        (_, 1) => text.str("pass a `u8`, an `i8` or a `bool`"),
        (Kind::Integer, 2) if !matches!(given.kind(), Kind::Float) => text.str("pass a `u16` or an `i16`"),
        (_, 2) => text.str(
            "pass a value of 2 bytes: a `half::f16` for a `__half` or a `half::bf16` for a `__nv_bfloat16`, \
             with cudarc's `f16` feature, or an `i16` for a `short`",
        ),
        (Kind::Integer, 4) => text.str("pass a `u32` or an `i32`; `u32::try_from(n)?` converts a `usize`"),
        (Kind::Integer, 8) => text.str("pass a buffer if it is a pointer, or else a `usize`, a `u64` or an `i64`"),
        (_, 4) => text.str("pass a value of 4 bytes: an `f32` for a `float`, an `i32` for an `int`"),
        (_, 8) => text
            .str("pass a value of 8 bytes: a buffer for a pointer, an `f64` for a `double`, a `usize` for a `size_t`"),
        (_, size) => text
            .str("pass a value of ")
            .count(size as u128, "byte")
            .str("; a struct needs `#[repr(C)]` and the same fields, or is written as the tuple of those"),
    };
}

const fn describe(text: &mut Text, kind: Kind, size: u64) -> &mut Text {
    let what = match kind {
        Kind::Integer => "an integer",
        Kind::Float => "a float",
        Kind::Pointer => "a pointer",
        Kind::Bytes => "a value",
    };
    text.str(what).str(" of ").count(size as u128, "byte")
}

/// Writes the message about the whole list: its length, or its bytes.
pub(crate) const fn totals(text: &mut Text, finding: &Finding) {
    let (value, limit) = (finding.value.magnitude(), finding.limit as u128);
    if matches!(finding.rule, Rule::ArgumentBytes) {
        text.str("the arguments take ").count(value, "byte").but_allows(finding.owner, finding.limit);
        text.help().str("copy large values into a device buffer, and pass that");
        return;
    }
    text.str("the launch has ").count(value, "argument").str(", but the kernel takes ").wide(limit).help();
    if value < limit {
        text.str("add ").count(limit - value, "argument").str(" to `args`; `None` is a null pointer");
    } else {
        text.str("remove ").count(value - limit, "argument").str(" from `args`");
    }
}
