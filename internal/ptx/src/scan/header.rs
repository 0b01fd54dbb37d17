//! Reads what stands between a kernel's name and its body: its parameters and its directives.

use launch_core::__private::KernelFacts;
use launch_core::Dim3;

use crate::error::Fault;
use crate::text::declaration::{read_type, read_variable};
use crate::text::function::{skip_pragma, starts_statement};
use crate::text::lexer::{Lexer, Token};
use crate::{Assumption, Param};

/// What a kernel's header declares.
pub(crate) struct Header<'a> {
    /// `None` if the size of any is not certain.
    pub(crate) params: Option<Vec<Param>>,
    /// The names of all parameters, which hide the module's names in the body.
    pub(crate) names: Vec<&'a [u8]>,
    pub(crate) facts: KernelFacts,
    pub(crate) assumptions: Vec<Assumption>,
}

impl<'a> Header<'a> {
    /// Reads up to and including the `{` of a body. `None` for a declaration, which ends in `;`.
    pub(crate) fn read(lexer: &mut Lexer<'a>) -> Result<Option<Self>, Fault> {
        let mut header =
            Self { params: Some(Vec::new()), names: Vec::new(), facts: KernelFacts::UNKNOWN, assumptions: Vec::new() };
        if lexer.eat(b'(')? && !lexer.eat(b')')? {
            header.read_param(lexer)?;
            while !lexer.eat(b')')? {
                if !lexer.eat(b',')? {
                    return Err(lexer.expected("`,` or `)` after a parameter"));
                }
                header.read_param(lexer)?;
            }
        }
        loop {
            match lexer.next_if(|token| (!starts_statement(token)).then_some(token))? {
                None => return Err(lexer.expected("a body")),
                Some(Token::Punct(b'{')) => return Ok(Some(header)),
                Some(Token::Punct(b';')) => return Ok(None),
                Some(Token::Directive(directive)) => header.read_directive(lexer, directive)?,
                Some(_) => {}
            }
        }
    }

    fn read_param(&mut self, lexer: &mut Lexer<'a>) -> Result<(), Fault> {
        let mut is_hidden = false;
        loop {
            match lexer.peek()? {
                Token::Directive(b".param") => break,
                Token::Directive(b".hidden") => is_hidden = true,
                Token::Directive(_) | Token::Number(_) => {}
                _ => return Err(lexer.expected("`.param`")),
            }
            lexer.next()?;
        }
        let of = read_type(lexer)?;
        let variable = read_variable(lexer, of)?.ok_or_else(|| lexer.expected("a parameter's name"))?;
        self.names.push(variable.name);
        let name = String::from_utf8_lossy(variable.name).into_owned();
        match (variable.size.and_then(|size| u32::try_from(size).ok()), &mut self.params) {
            (_, None) => {}
            _ if is_hidden => self.assumptions.push(Assumption::HiddenParameter(name)),
            (Some(size), Some(params)) => params.push(Param { name, size, kind: variable.kind }),
            (None, _) => {
                self.params = None;
                self.assumptions.push(Assumption::ParameterSize(name));
            }
        }
        Ok(())
    }

    fn read_directive(&mut self, lexer: &mut Lexer<'_>, directive: &[u8]) -> Result<(), Fault> {
        let mut leave_out = || self.assumptions.push(Assumption::Directive(String::from_utf8_lossy(directive).into()));
        let mut size = || {
            let size = read_size(lexer)?;
            if size.is_none() {
                leave_out();
            }
            Ok::<_, Fault>(size)
        };
        match directive {
            b".maxntid" => self.facts.max_threads = size()?.and_then(volume),
            b".reqntid" => self.facts.required_block = size()?,
            b".reqnctapercluster" => self.facts.required_cluster = size()?,
            b".maxclusterrank" => self.facts.max_cluster = size()?.and_then(volume),
            b".explicitcluster" => self.facts.needs_cluster = true,
            b".blocksareclusters" => self.facts.grid_counts_clusters = true,
            b".pragma" => skip_pragma(lexer)?,
            // These guide the allocation of registers, of which the PTX tells nothing anyway.
            b".maxnreg" | b".local_maxnreg" | b".minnctapersm" | b".maxnctapersm" => {}
            _ => leave_out(),
        }
        Ok(())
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
