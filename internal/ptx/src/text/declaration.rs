//! Reads the declaration of a parameter or a variable, after its state space.

use std::ops::Range;

use launch_core::__private::Kind;

use crate::error::Fault;
use crate::text::lexer::Lexer;

/// The type that the names of one declaration share.
#[derive(Clone, Copy)]
pub(crate) struct Type {
    /// `None` for a type whose size PTX does not tell, such as `.texref`.
    pub(crate) size: Option<u64>,
    pub(crate) kind: Kind,
    pub(crate) align: Option<u64>,
    /// The bits of a scalar, or of one lane of a vector; 1 for a predicate.
    pub(crate) lane_bits: Option<u8>,
    /// 1, or the length of a vector.
    pub(crate) lanes: u8,
}

pub(crate) struct Variable<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) of: Type,
    /// `None` if it is not certain.
    pub(crate) size: Option<u64>,
    pub(crate) kind: Kind,
    /// Whether it is `name[]`.
    pub(crate) is_open: bool,
    /// The offsets in the text of its name and its dimensions.
    pub(crate) text: Range<usize>,
    /// The 3 of `name<3>`.
    pub(crate) range: Option<u64>,
}

/// Reads the directives before the name: `.align 8 .b8`, `.v2 .f32`, `.u64 .ptr .global .align 1`.
pub(crate) fn read_type(lexer: &mut Lexer<'_>) -> Result<Type, Fault> {
    let (mut lanes, mut scalar, mut align, mut lane_bits) = (1, None, None, None);
    while let Some(directive) = lexer.directive()? {
        match directive {
            b".align" => align = lexer.integer()?,
            b".pred" => lane_bits = Some(1),
            b".attribute" if lexer.eat(b'(')? => lexer.skip_group(b'(', b')', "an attribute")?,
            b".v2" => lanes = 2,
            b".v4" => lanes = 4,
            b".v8" => lanes = 8,
            _ => scalar = scalar.or(scalar_type(directive)),
        }
    }
    Ok(match scalar {
        Some(scalar) if lanes == 1 => Type { align, ..scalar },
        None => Type { size: None, kind: Kind::Bytes, align, lane_bits, lanes },
        Some(scalar) => {
            Type { size: scalar.size.map(|size| size * u64::from(lanes)), kind: Kind::Bytes, align, lanes, ..scalar }
        }
    })
}

fn scalar_type(directive: &[u8]) -> Option<Type> {
    let (kind, bits) = match directive {
        b".f16x2" | b".bf16x2" => (Kind::Bytes, &b"32"[..]),
        // Rust has no 16-bit float, so its bits may well come as a `u16`.
        b".f16" | b".bf16" => (Kind::Bytes, &b"16"[..]),
        [b'.', b'b', bits @ ..] => (Kind::Bytes, bits),
        [b'.', b'u' | b's', bits @ ..] => (Kind::Integer, bits),
        [b'.', b'f', bits @ ..] => (Kind::Float, bits),
        _ => return None,
    };
    let size = match bits {
        b"8" => 1,
        b"16" => 2,
        b"32" => 4,
        b"64" => 8,
        b"128" => 16,
        _ => return None,
    };
    Some(Type { size: Some(size), kind, align: None, lane_bits: Some(size as u8 * 8), lanes: 1 })
}

/// Reads a name and its range or array dimensions, if a name is next.
pub(crate) fn read_variable<'a>(lexer: &mut Lexer<'a>, of: Type) -> Result<Option<Variable<'a>>, Fault> {
    let Some(name) = lexer.name()? else { return Ok(None) };
    let text = lexer.start..lexer.offset();
    let mut variable = Variable { name, of, text, size: of.size, kind: of.kind, is_open: false, range: None };
    if lexer.eat(b'<')? {
        (variable.range, variable.size) = (lexer.integer()?, None);
        lexer.eat(b'>')?;
    }
    while lexer.eat(b'[')? {
        let mut length = lexer.integer()?;
        if !lexer.eat(b']')? {
            length = None;
            lexer.skip_group(b'[', b']', "an array's size")?;
        } else if length.is_none() {
            variable.is_open = true;
        }
        variable.size = variable.size.zip(length).and_then(|(size, length)| size.checked_mul(length));
        (variable.kind, variable.text.end) = (Kind::Bytes, lexer.offset());
    }
    Ok(Some(variable))
}

/// Reads a type and each name that follows it.
pub(crate) fn read_variables<'a>(lexer: &mut Lexer<'a>, mut each: impl FnMut(Variable<'a>)) -> Result<(), Fault> {
    let of = read_type(lexer)?;
    while let Some(variable) = read_variable(lexer, of)? {
        each(variable);
        if !lexer.eat(b',')? {
            break;
        }
    }
    Ok(())
}
