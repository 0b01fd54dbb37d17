//! Finds the shared variables that a function uses and the functions that it calls.

use crate::error::{Cause, Fault};
use crate::scan::static_shared::{Graph, Item, NodeId};
use crate::scan::symbols::{Symbol, Symbols};
use crate::text::declaration::read_variables;
use crate::text::lexer::{Lexer, Token};

/// Where in a statement a token stands, which tells what a name there means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// A name is a label or an opcode.
    Start,
    Operands,
    /// In a `call`, before the function.
    Callee,
    /// In a statement that is no instruction.
    Directive,
}

/// Reads the body of `function` after its `{`, and adds what it uses to `graph`.
pub(crate) fn read_body<'a>(
    lexer: &mut Lexer<'a>,
    symbols: &mut Symbols<'a>,
    graph: &mut Graph,
    function: NodeId,
) -> Result<(), Fault> {
    let (offset, mut depth, mut place) = (lexer.start, 1usize, Place::Start);
    symbols.open_block();
    while depth > 0 {
        if place != Place::Start && !symbols.has_percent_name {
            lexer.skip_plain_operands();
        }
        match (lexer.next()?, place) {
            (Token::Punct(b';'), Place::Callee) => {
                graph.link(function, Graph::POINTER);
                place = Place::Start;
            }
            (Token::Punct(b';'), _) => place = Place::Start,
            (Token::Punct(b'{'), _) => {
                symbols.open_block();
                depth += 1;
            }
            (Token::Punct(b'}'), _) => {
                symbols.close_block();
                depth -= 1;
            }
            (Token::End, _) => return Err(Fault { cause: Cause::Truncated("a function's body"), offset }),
            (token, Place::Start) => place = start_statement(token, lexer, symbols, graph, function)?,
            // The `cta` of `.shared::cta`.
            (Token::Punct(b':'), Place::Operands) => _ = lexer.name()?,
            (Token::Name(name), Place::Operands | Place::Callee) => match symbols.get(name) {
                Some(Symbol::Shared(variable)) => graph.link(function, variable),
                Some(Symbol::Function(callee)) if place == Place::Callee => {
                    graph.link(function, callee);
                    place = Place::Operands;
                }
                // A function whose address is only taken may never run, so it does not count.
                Some(Symbol::Function(_)) => graph.link(function, Graph::POINTER),
                None => {}
            },
            _ => {}
        }
    }
    Ok(())
}

/// Reads `token` at the start of a statement, and gives the place of what is left.
#[inline]
fn start_statement<'a>(
    token: Token<'a>,
    lexer: &mut Lexer<'a>,
    symbols: &mut Symbols<'a>,
    graph: &mut Graph,
    function: NodeId,
) -> Result<Place, Fault> {
    Ok(match token {
        Token::Name(label) if lexer.eat(b':')? => {
            symbols.declare(label, None);
            Place::Start
        }
        // `@p` or `@!p`.
        Token::Punct(b'@') => {
            if lexer.next()? == Token::Punct(b'!') {
                lexer.next()?;
            }
            Place::Start
        }
        // `.loc 1 2 3, function_name LABEL, inlined_at 1 2 3` has no `;`.
        Token::Name(b"function_name") => lexer.name().map(|_| Place::Start)?,
        Token::Name(b"inlined_at") | Token::Directive(b".loc" | b".loc_intermediate" | b".file" | b".align") => {
            Place::Start
        }
        Token::Name(b"call") | Token::Dotted([b'c', b'a', b'l', b'l', b'.', ..]) => Place::Callee,
        Token::Name(_) | Token::Dotted(_) => Place::Operands,
        Token::Directive(b".shared") => {
            read_variables(lexer, |variable| {
                // ptxas keeps an array that a function declares even if nothing names it.
                let array = graph.add(Item::of_shared(&variable, false));
                graph.link(function, array);
                symbols.declare_variable(&variable, Some(Symbol::Shared(array)));
            })?;
            Place::Directive
        }
        Token::Directive(b".reg" | b".local" | b".param" | b".global" | b".const") => {
            read_variables(lexer, |variable| symbols.declare_variable(&variable, None))?;
            Place::Directive
        }
        Token::Directive(_) => Place::Directive,
        _ => Place::Start,
    })
}
