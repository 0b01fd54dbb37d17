//! Brackets and separators.

/// The change in bracket depth at `character`: 1, -1 or 0.
fn step(character: char) -> isize {
    isize::from(matches!(character, '[' | '(')) - isize::from(matches!(character, ']' | ')'))
}

/// Splits `text` at each `separator` outside brackets, and trims the parts. A trailing comma is allowed.
pub(super) fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let ends = |character| {
        depth = (depth + step(character)).max(0);
        character == separator && depth == 0
    };
    let mut parts: Vec<&str> = text.split(ends).map(str::trim).collect();
    parts.pop_if(|last| separator == ',' && last.is_empty());
    parts
}

/// Refuses brackets that do not pair, or that nest deeper than `most`.
pub(super) fn check_brackets(text: &str, most: usize) -> Result<(), String> {
    let mut open = Vec::new();
    for character in text.chars() {
        match character {
            '[' | '(' if open.len() == most => return Err(format!("brackets nest at most {most} deep")),
            '[' => open.push(']'),
            '(' => open.push(')'),
            ']' | ')' if open.pop() != Some(character) => return Err(format!("`{character}` closes nothing")),
            _ => {}
        }
    }
    open.last().map_or(Ok(()), |close| Err(format!("`{close}` is missing")))
}

/// If `text` starts with a bracket, the text inside the pair and the text after it.
fn group(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (text, mut depth) = (text.trim().strip_prefix(open)?, 1);
    let end = text.find(|character| {
        depth += step(character);
        depth == 0
    })?;
    Some((text[..end].trim(), text[end..].strip_prefix(close)?))
}

/// [`group`], for square brackets.
pub(super) fn bracketed(text: &str) -> Option<(&str, &str)> {
    group(text, '[', ']')
}

/// The text inside the brackets, if one pair encloses all of `text`.
pub(super) fn inside(text: &str, open: char, close: char) -> Option<&str> {
    group(text, open, close).and_then(|(inside, rest)| rest.is_empty().then_some(inside))
}
