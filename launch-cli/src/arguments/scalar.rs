//! Primitive types, and their literals.

use std::num::IntErrorKind;

use half::{bf16, f16};
use launch_core::__private::{Encoding, Primitive};

pub(super) fn named(name: &str) -> Result<Primitive, String> {
    Primitive::named(name).ok_or_else(|| {
        let names: Vec<_> = Primitive::ALL.iter().map(|primitive| primitive.name()).collect();
        format!("`{name}` is no type of an element; those are {}, and arrays of them", names.join(", "))
    })
}

/// The type of the first number in `text` that has a suffix. The length in `[x; 4usize]` does not count.
pub(super) fn suffix_in(text: &str) -> Option<Primitive> {
    let values = text.split(['[', ']', ',']).filter_map(|part| part.split(';').next());
    values.filter_map(|value| suffixed(value.trim()).1).next()
}

/// The bytes of an integer literal. Returns `None` if it is out of range, and an error if it is malformed.
fn integer(primitive: Primitive, digits: &str, is_negative: bool) -> Option<Result<Vec<u8>, String>> {
    let unused = u128::BITS as usize - 8 * primitive.size();
    let most = match (primitive.encoding(), is_negative) {
        (Encoding::Signed, _) => (u128::MAX >> unused >> 1) + u128::from(is_negative),
        (_, true) => 0,
        (_, false) => u128::MAX >> unused,
    };
    let bytes = |magnitude: u128| if is_negative { magnitude.wrapping_neg() } else { magnitude }.to_le_bytes();
    match whole(digits) {
        Ok(magnitude) if magnitude > most => None,
        Ok(magnitude) => Some(Ok(bytes(magnitude)[..primitive.size()].into())),
        Err(cause) => Some(Err(cause)),
    }
}

/// The bytes of a float literal. Returns `None` if it is out of range, and an error if it is malformed.
fn float(primitive: Primitive, digits: &str, is_negative: bool) -> Option<Result<Vec<u8>, String>> {
    let text = format!("{}{}", if is_negative { "-" } else { "" }, digits.replace('_', ""));
    // An `f32` is parsed directly, since going through `f64` would round it twice.
    let (Ok(single), Ok(double)) = (text.parse::<f32>(), text.parse::<f64>()) else {
        return Some(Err(format!("`{digits}` is no decimal number")));
    };
    let (is_finite, bytes) = match primitive {
        Primitive::Bf16 => (bf16::from_f64(double).is_finite(), bf16::from_f64(double).to_le_bytes().into()),
        Primitive::F16 => (f16::from_f64(double).is_finite(), f16::from_f64(double).to_le_bytes().into()),
        Primitive::F32 => (single.is_finite(), single.to_le_bytes().into()),
        _ => (double.is_finite(), double.to_le_bytes().into()),
    };
    is_finite.then_some(Ok(bytes))
}

/// Splits a literal into its digits and the type of its suffix. In `0x1f32`, `f32` is three digits and no suffix.
fn suffixed(literal: &str) -> (&str, Option<Primitive>) {
    let is_hexadecimal = literal.contains("0x");
    let may_end = |primitive: &Primitive| *primitive != Primitive::Bool && !(primitive.is_float() && is_hexadecimal);
    let split = |primitive: Primitive| Some((literal.strip_suffix(primitive.name())?, Some(primitive)));
    Primitive::ALL.iter().copied().filter(may_end).find_map(split).unwrap_or((literal, None))
}

/// Parses a whole number such as `1_000`, `0xff`, `0o17` or `0b11`.
fn whole(digits: &str) -> Result<u128, String> {
    let prefixed = |(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix));
    let (bare, radix) = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(prefixed).unwrap_or((digits, 10));
    let starts_well = digits.starts_with(|first: char| first.is_ascii_digit()) && !bare.contains('+');
    match u128::from_str_radix(&bare.replace('_', ""), radix) {
        Ok(number) if starts_well => Ok(number),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Err(format!("{digits} does not fit in 128 bits")),
        _ if digits.is_empty() => Err("a number is missing".into()),
        _ => Err(format!("`{digits}` is no whole number")),
    }
}

/// Parses the length of an array, or an end of a range.
pub(super) fn count(text: &str) -> Result<u64, String> {
    let text = text.trim();
    if text.starts_with('-') {
        return Err(format!("{text} is negative"));
    }
    let number = whole(text.strip_suffix("usize").unwrap_or(text))?;
    number.try_into().map_err(|_| format!("{text} does not fit in 64 bits"))
}

/// Parses a literal into its type and its bytes. A literal with no suffix has the `inferred` type.
pub(super) fn read(text: &str, inferred: Option<Primitive>) -> Result<(Primitive, Vec<u8>), String> {
    if let Ok(flag) = text.parse::<bool>() {
        return Ok((Primitive::Bool, vec![flag.into()]));
    }
    let magnitude = text.strip_prefix('-').map(str::trim_start);
    let (digits, suffix) = suffixed(magnitude.unwrap_or(text));
    if !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return Err(
            "expected a buffer such as `&[f32; 1000]`, a number such as `5i32`, a `bool`, an array or `None`".into()
        );
    }
    let primitive = suffix.or(inferred).ok_or("a number ends in its type, as in `1000i32` or `2.0f32`")?;
    let bytes = match primitive.is_float() {
        true => float(primitive, digits, magnitude.is_some()),
        false => integer(primitive, digits, magnitude.is_some()),
    };
    Ok((primitive, bytes.ok_or_else(|| format!("`{text}` does not fit in `{}`", primitive.name()))??))
}
