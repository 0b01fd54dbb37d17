//! Reads the parts of a function's header that stand around its name.

use super::declaration::read_variables;
use super::lexer::{Lexer, Token};
use crate::error::Fault;

/// Adds the names in a `.func`'s list of parameters or results to `names`, if such a list is next.
pub(crate) fn read_names<'a>(lexer: &mut Lexer<'a>, names: &mut Vec<&'a [u8]>) -> Result<(), Fault> {
    if lexer.eat(b'(')? {
        while matches!(lexer.peek()?, Token::Directive(_)) {
            read_variables(lexer, |variable| names.push(variable.name))?;
        }
        lexer.skip_group(b'(', b')', "a function's header")?;
    }
    Ok(())
}

/// Reads the rest of a `.func`'s header, and the `{` of its body if it has one. A prototype needs no `;`.
pub(crate) fn opens_body(lexer: &mut Lexer<'_>) -> Result<bool, Fault> {
    loop {
        match lexer.next_if(|token| (!starts_statement(token)).then_some(token))? {
            Some(Token::Punct(b'{')) => return Ok(true),
            Some(Token::Punct(b';')) | None => return Ok(false),
            Some(Token::Directive(b".pragma")) => skip_pragma(lexer)?,
            Some(_) => {}
        }
    }
}

/// A `.pragma` has its own `;`, even in a header.
pub(crate) fn skip_pragma(lexer: &mut Lexer<'_>) -> Result<(), Fault> {
    while !matches!(lexer.next()?, Token::Punct(b';') | Token::End) {}
    Ok(())
}

/// Whether `token` can only stand after a header, at the top level.
pub(crate) fn starts_statement(token: Token<'_>) -> bool {
    let Token::Directive(directive) = token else { return token == Token::End };
    let is_linkage = matches!(directive, b".visible" | b".extern" | b".weak" | b".common");
    let is_space = matches!(directive, b".shared" | b".global" | b".const" | b".local" | b".tex");
    is_linkage || is_space || matches!(directive, b".entry" | b".func" | b".alias" | b".section" | b".file")
}
