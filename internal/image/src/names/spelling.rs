//! Compares a name as source code spells it with the same name as a demangler does.

/// A name in pieces, without what two spellings of it may differ in: spaces, the side of `const`,
/// the type and base of a number, and the words that an integer type can do without.
pub(crate) struct Spelling(Vec<Piece>);

#[derive(PartialEq, Eq)]
enum Piece {
    /// A word before `::`.
    Scope(String),
    Word(String),
    Number(u128),
    Punct(char),
    Const,
}

impl Spelling {
    pub(crate) fn of(name: &str) -> Self {
        let name = name.replace("(anonymous namespace)::", "");
        let (mut pieces, mut rest) = (Vec::new(), name.trim_start());
        // The depths of `<` at which a `const` came before its type, to be put after it.
        let (mut leading, mut depth) = (Vec::new(), 0usize);
        while let Some(first) = rest.chars().next() {
            let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (text, after) = rest.split_at(length.max(first.len_utf8()));
            rest = after.trim_start();
            match first {
                ':' => {}
                '-' | '0'..='9' => {
                    drop_cast(&mut pieces);
                    pieces.push(number(text).map_or(Piece::Punct(first), Piece::Number));
                }
                _ if length == 0 => {
                    if first != '<' && leading.pop_if(|at| *at == depth).is_some() {
                        pieces.push(Piece::Const);
                    }
                    // The `const` of a parameter itself is no part of a signature.
                    pieces.pop_if(|last| *last == Piece::Const && depth == 0 && matches!(first, ',' | ')'));
                    depth = (depth + usize::from(first == '<')).saturating_sub(usize::from(first == '>'));
                    pieces.push(Piece::Punct(first));
                }
                _ if text == "const" && matches!(pieces.last(), Some(Piece::Punct('(' | ',' | '<'))) => {
                    leading.push(depth)
                }
                _ if text == "const" => pieces.push(Piece::Const),
                _ if rest.starts_with("::") && !rest.starts_with("::<") => pieces.push(Piece::Scope(text.into())),
                _ => push_word(&mut pieces, text),
            }
        }
        Self(pieces)
    }

    /// Whether it is `full` with none or some of its namespaces left out. A mangled name does not tell
    /// which of them are inline.
    pub(crate) fn abbreviates(&self, full: &Self) -> bool {
        let mut typed = self.0.iter().peekable();
        full.0.iter().all(|piece| typed.next_if_eq(&piece).is_some() || matches!(piece, Piece::Scope(_)))
            && typed.next().is_none()
    }
}

/// `256`, `256u`, `0400` or `0x100UL`.
fn number(text: &str) -> Option<u128> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) =
        digits.strip_prefix("0x").map_or((digits, if digits.starts_with('0') { 8 } else { 10 }), |hex| (hex, 16));
    u128::from_str_radix(digits, radix).ok()
}

/// Removes the `(unsigned int)` that a demangler puts before a number.
fn drop_cast(pieces: &mut Vec<Piece>) {
    if let [before @ .., Piece::Punct(')')] = &pieces[..]
        && let Some(open) = before.iter().rposition(|piece| matches!(piece, Piece::Punct(_)))
        && before[open] == Piece::Punct('(')
    {
        pieces.truncate(open);
    }
}

fn push_word(pieces: &mut Vec<Piece>, word: &str) {
    let last = if let Some(Piece::Word(last)) = pieces.last() { last.as_str() } else { "" };
    match (last, word) {
        ("unsigned" | "short" | "long", "int") => {}
        ("signed", "int" | "short" | "long") => {
            pieces.pop();
            pieces.push(Piece::Word(word.into()));
        }
        _ => pieces.push(Piece::Word(word.into())),
    }
}
