//! Reads more of the text that the IR has spans into, for passes that write PTX.

use super::{Operand, Variable};
use crate::text::lexer::{Lexer, Token};

/// `text` on one line, with a space in the place of each comment. `None` if it is cut off or is not ASCII.
pub fn without_comments(text: &[u8]) -> Option<String> {
    let (mut lexer, mut plain, mut end) = (Lexer::new(text), String::new(), 0);
    while lexer.next().ok()? != Token::End {
        if lexer.start > end && !plain.is_empty() {
            plain.push(' ');
        }
        plain.push_str(str::from_utf8(lexer.lexeme()).ok().filter(|token| token.is_ascii())?);
        end = lexer.offset();
    }
    Some(plain)
}

impl Variable {
    /// The bytes that its initializer gives, from the `text` that was decoded. Any bytes after them start as 0.
    ///
    /// `None` unless the initializer is absent, a number, or one list of numbers.
    pub fn initial_bytes(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut lexer, mut bytes) = (Lexer::new(text), Vec::new());
        lexer.seek(self.span.end);
        if !lexer.eat(b'=').ok()? {
            return Some(bytes);
        }
        lexer.eat(b'{').ok()?;
        loop {
            let is_negative = lexer.eat(b'-').ok()?;
            let Token::Number(number) = lexer.next().ok()? else { return None };
            let bits = match (super::decode::number(number), self.is_float, self.element_size, is_negative) {
                (Operand::Integer(value), false, ..=8, true) => value.wrapping_neg(),
                (Operand::Integer(bits), false, ..=8, false) | (Operand::Double(bits), _, 8, false) => bits,
                (Operand::Single(bits), _, 4, false) => bits.into(),
                _ => return None,
            };
            bytes.extend(&bits.to_le_bytes()[..self.element_size as usize]);
            match lexer.next().ok()? {
                Token::Punct(b',') => {}
                Token::Punct(b'}' | b';') => return Some(bytes),
                _ => return None,
            }
        }
    }
}
