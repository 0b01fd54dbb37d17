//! Finds the shared variables that a function uses and the functions that it calls.

use crate::declaration::read_variables;
use crate::error::{Cause, Fault};
use crate::lexer::{Lexer, Token};
use crate::reach::{Graph, NodeId};
use crate::symbols::{Symbol, Symbols};

/// What a declaration inside a body hides, to be put back at the end of its block.
struct Hidden<'a> {
    depth: usize,
    name: &'a [u8],
    symbol: Option<Symbol>,
}

/// Reads the body of `function` after its `{`, and adds what it uses to `graph`.
pub(crate) fn read_body<'a>(
    lexer: &mut Lexer<'a>,
    symbols: &mut Symbols<'a>,
    graph: &mut Graph,
    function: NodeId,
) -> Result<(), Fault> {
    let (offset, mut depth, mut in_call) = (lexer.start, 1usize, false);
    let mut hidden: Vec<Hidden<'a>> = Vec::new();
    while depth > 0 {
        lexer.skip_plain_operands();
        match lexer.next()? {
            Token::Punct(b';') => in_call = false,
            Token::Punct(b'{') => depth += 1,
            Token::Punct(b'}') => {
                while let Some(Hidden { name, symbol, .. }) = hidden.pop_if(|last| last.depth == depth) {
                    symbols.set(name, symbol);
                }
                depth -= 1;
            }
            Token::Name(b"call") | Token::Dotted([b'c', b'a', b'l', b'l', b'.', ..]) => in_call = true,
            Token::Name(name) => match symbols.get(name) {
                Some(Symbol::Shared(variable)) => graph.link(function, variable),
                // A function whose address is only taken may never run, so it does not count.
                Some(Symbol::Function(callee)) if in_call => graph.link(function, callee),
                _ => {}
            },
            Token::Directive(space @ (b".shared" | b".reg" | b".local" | b".param")) => {
                read_variables(lexer, |variable| {
                    let shared =
                        variable.size.filter(|_| space == b".shared").map(|size| Symbol::Shared(graph.add(size)));
                    let symbol = symbols.set(variable.name, shared);
                    if shared.or(symbol).is_some() {
                        hidden.push(Hidden { depth, name: variable.name, symbol });
                    }
                })?;
            }
            Token::End => return Err(Fault { cause: Cause::Truncated("a function's body"), offset }),
            _ => {}
        }
    }
    Ok(())
}
