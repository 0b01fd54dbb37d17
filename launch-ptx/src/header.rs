//! Reads what stands between a kernel's name and its body.

use launch_core::__private::Kernel;
use launch_core::Dim3;

use crate::Param;
use crate::declaration::{read_type, read_variable};
use crate::error::Fault;
use crate::lexer::{Lexer, Token};

/// The parameter list, which may be absent. `None` if the size of any parameter is not certain.
pub(crate) fn read_params(lexer: &mut Lexer<'_>) -> Result<Option<Vec<Param>>, Fault> {
    let mut params = Vec::new();
    if !lexer.eat(b'(')? || lexer.eat(b')')? {
        return Ok(Some(Vec::new()));
    }
    loop {
        if lexer.peek()? != Token::Directive(b".param") {
            return Err(lexer.expected("`.param`"));
        }
        let of = read_type(lexer)?;
        let variable = read_variable(lexer, of)?.ok_or_else(|| lexer.expected("a parameter's name"))?;
        let name = String::from_utf8_lossy(variable.name).into_owned();
        let size = variable.size.and_then(|size| u32::try_from(size).ok());
        params.push(size.map(|size| Param { name, size, kind: variable.kind }));
        if lexer.eat(b')')? {
            return Ok(params.into_iter().collect());
        }
        if !lexer.eat(b',')? {
            return Err(lexer.expected("`,` or `)` after a parameter"));
        }
    }
}

/// Reads up to and including the `{` of a body. `None` for a declaration, which ends in `;`.
pub(crate) fn read_directives(lexer: &mut Lexer<'_>) -> Result<Option<Kernel>, Fault> {
    let mut facts = Kernel::UNKNOWN;
    loop {
        if lexer.peek()? == Token::End {
            return Err(lexer.expected("a body"));
        }
        match lexer.next()? {
            Token::Punct(b'{') => return Ok(Some(facts)),
            Token::Punct(b';') => return Ok(None),
            Token::Directive(b".maxntid") => facts.max_threads = read_size(lexer)?.and_then(volume),
            Token::Directive(b".reqntid") => facts.required_block = read_size(lexer)?,
            Token::Directive(b".reqnctapercluster") => facts.required_cluster = read_size(lexer)?,
            Token::Directive(b".maxclusterrank") => facts.max_cluster = read_size(lexer)?.and_then(volume),
            Token::Directive(b".explicitcluster") => facts.needs_cluster = true,
            Token::Directive(b".blocksareclusters") => facts.grid_counts_clusters = true,
            Token::Directive(b".pragma") => while !matches!(lexer.next()?, Token::Punct(b';') | Token::End) {},
            _ => {}
        }
    }
}

fn volume(size: Dim3) -> Option<u32> {
    u32::try_from(size.volume()).ok()
}

/// One to three positive integers. Anything else is for the driver to judge.
fn read_size(lexer: &mut Lexer<'_>) -> Result<Option<Dim3>, Fault> {
    let mut axes = [1; 3];
    for axis in &mut axes {
        match lexer.integer()?.map(u32::try_from) {
            Some(Ok(size @ 1..)) => *axis = size,
            _ => return Ok(None),
        }
        if !lexer.eat(b',')? {
            let is_whole = matches!(lexer.peek()?, Token::Directive(_) | Token::Punct(b'{' | b';'));
            return Ok(is_whole.then_some(Dim3::new(axes[0], axes[1], axes[2])));
        }
    }
    Ok(None)
}
