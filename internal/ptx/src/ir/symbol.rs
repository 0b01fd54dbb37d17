//! The name that a variable has in its source.

/// The last identifier of a mangled `symbol`, as `tile` for `_ZZ6matmulE4tile`. Any other symbol is its own name.
///
/// Only that identifier is wanted, and it stands last, after its length. A full demangling would add the enclosing
/// function with all its template arguments.
pub fn source_name(symbol: &str) -> &str {
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return symbol;
    }
    // What may follow the identifier: the hash of a Rust item, the `E` that closes a namespace, or the `_0` that
    // tells two variables of one name apart.
    let without_hash = symbol.rsplit_once("17h").filter(|(_, hash)| hash.len() == "0123456789abcdefE".len());
    let without_number = symbol.rsplit_once('_').filter(|(_, number)| number.parse::<u8>().is_ok());
    let heads = [
        without_hash.map(|(head, _)| head),
        Some(symbol),
        symbol.strip_suffix('E'),
        without_number.map(|(head, _)| head),
    ];
    heads.into_iter().flatten().find_map(last_identifier).unwrap_or(symbol)
}

/// The longest end of `text` that comes right after its own length in decimal.
fn last_identifier(text: &str) -> Option<&str> {
    let mut splits = (1..text.len()).filter_map(|at| text.split_at_checked(at));
    let is_identifier = |(head, name): &(&str, &str)| {
        !name.starts_with(|first: char| first.is_ascii_digit()) && head.ends_with(&name.len().to_string())
    };
    splits.find(is_identifier).map(|(_, name)| name)
}
