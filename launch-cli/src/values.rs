//! Reads the values of flags.

use std::num::IntErrorKind;

use launch_core::__private::{Allowed, Choice, Extent, allowed_named, checks_named, names_in};
use launch_core::Checks;
use launch_core::{ParseTargetError, Targets};

use crate::BadInput;

pub(crate) fn targets(text: &str) -> Result<Targets, ParseTargetError> {
    text.to_lowercase().parse()
}

pub(crate) fn size_or_auto(text: &str) -> Result<Choice, BadInput> {
    if text.eq_ignore_ascii_case("auto") { Ok(Choice::Auto) } else { size(text).map(Choice::Sized) }
}

/// Parses a size such as `32`, `32x32`, `32,32` or `(32, 32)`.
pub(crate) fn size(text: &str) -> Result<Extent, BadInput> {
    let text = text.trim();
    let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::trim);
    let inside = inside.map_or(text, |inside| inside.strip_suffix(',').unwrap_or(inside));
    let parts: Vec<&str> = inside.split(['x', 'X', '×', ',']).map(str::trim).collect();
    if parts.len() > 3 {
        return Err(format!("it has {} axes, but a size has 1 to 3", parts.len()).into());
    }
    let mut axes = [1; 3];
    for (axis, part) in axes.iter_mut().zip(parts) {
        // `1,000,000` would otherwise be read as the three axes 1, 0 and 0.
        if part.len() > 1 && part.starts_with('0') {
            return Err(format!("`{part}` starts with 0; a comma parts axes, so write a number without any").into());
        }
        *axis = number(part).map_err(|cause| format!("{cause}; write a size as 256, 32x32 or 8x8x4"))?;
    }
    Ok(Extent::new(axes))
}

/// Parses bytes such as `65536` or `64KiB`. A KB is 1024 bytes too, as in CUDA's documents.
pub(crate) fn bytes<T: TryFrom<u64>>(text: &str) -> Result<T, BadInput> {
    let digits = text.trim().trim_end_matches(char::is_alphabetic);
    let unit: u64 = match &*text.trim()[digits.len()..].to_lowercase() {
        "" | "b" | "bytes" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        unit => return Err(format!("`{unit}` is no unit; write bytes as 65536 or 64KiB").into()),
    };
    let count = number(digits.trim_end()).map_err(|cause| format!("{cause}; write bytes as 65536 or 64KiB"))?;
    let bytes = count.checked_mul(unit).and_then(|bytes| T::try_from(bytes).ok());
    bytes.ok_or_else(|| format!("that many bytes do not fit in {} bits", 8 * size_of::<T>()).into())
}

fn number(text: &str) -> Result<u64, String> {
    text.replace('_', "").parse().map_err(|error: std::num::ParseIntError| match error.kind() {
        IntErrorKind::Empty => "a number is missing".to_owned(),
        IntErrorKind::PosOverflow => format!("{text} does not fit in 64 bits"),
        _ if text.starts_with('-') => format!("{text} is negative"),
        _ => format!("`{text}` is no whole number"),
    })
}

/// Parses the names of `--checks`.
pub(crate) fn checks(list: &str) -> Result<Checks, String> {
    let all = names_in(list).try_fold(Checks::NONE, |all, name| checks_named(name).map(|one| all.union(one)));
    all.map_err(|wrong| wrong.to_string())
}

/// Parses the names of `--allow`.
pub(crate) fn allowed(list: &str) -> Result<Allowed, String> {
    let all = names_in(list).try_fold(Allowed::NONE, |all, name| allowed_named(name).map(|one| all.union(one)));
    all.map_err(|wrong| wrong.to_string())
}
