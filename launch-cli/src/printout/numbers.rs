//! Numbers as printouts and the people who paste them write them.

use launch_core::Dim3;

fn digits(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len()]
}

/// The whole number that `text` starts with, and what follows. `49,152` and `49 152` are one number.
pub(super) fn leading(text: &str) -> Option<(u32, &str)> {
    let mut number = digits(text).to_owned();
    let (may_have_groups, mut rest) = ((1..=3).contains(&number.len()), &text[number.len()..]);
    while let Some(group) = rest.strip_prefix([',', '.', '\'', '’', ' ', '_']).filter(|next| digits(next).len() == 3)
        && may_have_groups
    {
        number += &group[..3];
        rest = &group[3..];
    }
    let has_fraction = rest.strip_prefix([',', '.']).is_some_and(|next| !digits(next).is_empty());
    number.parse().ok().filter(|_| !has_fraction).map(|number| (number, rest))
}

/// Parses a count above zero. After a unit of KB, it is multiplied by 1024.
pub(super) fn count(text: &str) -> Option<u32> {
    let (number, rest) = leading(text)?;
    let is_kib = rest.trim_start().starts_with(['k', 'K']);
    // Refuse `1O24` and `4e3`, which would otherwise be read as 1 and 4.
    let is_whole =
        rest.trim_start_matches(char::is_alphabetic).chars().next().is_none_or(|next| !next.is_ascii_digit());
    number.checked_mul(if is_kib { 1024 } else { 1 }).filter(|&count| count > 0 && is_whole)
}

/// Parses a version such as `8.6` into its major and minor number.
pub(super) fn version(text: &str) -> Option<[u32; 2]> {
    let major = digits(text);
    let minor = digits(text[major.len()..].strip_prefix(['.', ','])?);
    Some([major.parse().ok()?, minor.parse().ok()?])
}

/// Parses a size such as `(1024, 1024, 64)`, `512 x 512 x 64`, `(512,512,64)` or `(2,147,483,647, 65,535, 65,535)`.
pub(super) fn size(text: &str) -> Option<Dim3> {
    let text = text.trim_start_matches(['(', '[', ' ']);
    let text = text.split(|c: char| matches!(c, ')' | ']') || (c.is_alphabetic() && !matches!(c, 'x' | 'X'))).next()?;
    let is_sign = |c| matches!(c, 'x' | 'X' | '×');
    let by_comma: Vec<&str> = text.split(|c| c == ',' || is_sign(c)).collect();
    let parts =
        if by_comma.len() == 3 { by_comma } else { text.split(is_sign).flat_map(|part| part.split(", ")).collect() };
    match parts[..] {
        [x, y, z] => Some(Dim3::new(count(x.trim())?, count(y.trim())?, count(z.trim())?)),
        _ => None,
    }
}
