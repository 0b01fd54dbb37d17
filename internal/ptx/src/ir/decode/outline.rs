//! Finds where a module defines each function and variable, so that one kernel can be decoded alone.

use foldhash::HashMap;

use super::decode;
use super::scope::{Definitions, Home, declared};
use crate::ScanError;
use crate::error::{Cause, Fault};
use crate::ir::{Code, Space, Span, Storage, Variable};
use crate::text::declaration::read_variables;
use crate::text::function::{opens_body, read_names};
use crate::text::lexer::{Lexer, Token};
use crate::text::source::{self, file_name};

/// What a module defines at its top level.
#[derive(Debug)]
pub struct Outline(Definitions);

impl Outline {
    /// Reads the outline of the PTX in `bytes`, in time linear in their number.
    pub fn read(bytes: &[u8]) -> Result<Self, ScanError> {
        let text = source::text(bytes)?;
        read(&mut Lexer::new(text)).map(Self).map_err(|fault| fault.locate(text))
    }

    /// The code of the kernel called `name` in the `bytes` that this was read from.
    pub fn decode(&self, bytes: &[u8], name: &str) -> Result<Code, ScanError> {
        let text = bytes.get(source::text_start(bytes)..).unwrap_or_default();
        let &start = self.0.functions.get(name.as_bytes()).ok_or(Cause::NoKernels)?;
        decode(text, &self.0, start).map_err(|fault| fault.locate(text))
    }

    /// The module's `.version` and `.target` directives.
    pub fn header(&self) -> &[Span] {
        &self.0.header
    }

    /// The variables at the module's top level, in the order of the text.
    pub fn variables(&self) -> Vec<&Variable> {
        let mut all = Vec::from_iter(self.0.variables.values());
        all.sort_by_key(|variable| variable.span.start);
        all
    }
}

fn read(lexer: &mut Lexer<'_>) -> Result<Definitions, Fault> {
    let mut found = Definitions {
        functions: HashMap::default(),
        variables: HashMap::default(),
        files: HashMap::default(),
        header: Vec::new(),
    };
    let mut is_extern = false;
    loop {
        match lexer.next()? {
            Token::End => return Ok(found),
            Token::Directive(b".extern") => {
                is_extern = true;
                continue;
            }
            Token::Directive(b".address_size") if lexer.integer()? != Some(64) => {
                return Err(lexer.fault(Cause::Expected("addresses of 64 bits")));
            }
            Token::Directive(b".version" | b".target") => {
                let start = lexer.start;
                lexer.next()?;
                let mut end = lexer.offset();
                while lexer.eat(b',')? && lexer.name()?.is_some() {
                    end = lexer.offset();
                }
                found.header.push(Span { start, end });
            }
            Token::Directive(b".file") => {
                if let (Some(number), Token::String) = (lexer.integer()?, lexer.peek()?) {
                    lexer.next()?;
                    found.files.insert(number, file_name(lexer.lexeme()));
                }
            }
            Token::Directive(b".entry" | b".func") => read_function(lexer, &mut found)?,
            Token::Directive(space @ (b".shared" | b".global" | b".const" | b".local")) => {
                read_variables(lexer, |variable| {
                    let (space, storage) = match (space, is_extern) {
                        (b".shared", false) => (Space::Shared, Storage::Shared),
                        (b".shared", true) if variable.is_open => (Space::Shared, Storage::DynamicShared),
                        (b".shared", true) => (Space::Shared, Storage::Elsewhere),
                        (b".global", _) => (Space::Global, Storage::Module),
                        (b".const", _) => (Space::Const, Storage::Module),
                        _ => (Space::Local, Storage::Elsewhere),
                    };
                    found.variables.insert(variable.name.into(), declared(&variable, Home { space, storage }));
                })?
            }
            Token::Directive(b".nv_intermediate_source_section") if lexer.eat(b'{')? => {
                lexer.skip_group(b'{', b'}', "a section")?;
            }
            Token::Punct(b'{') => lexer.skip_block()?,
            _ => {}
        }
        is_extern = false;
    }
}

fn read_function(lexer: &mut Lexer<'_>, found: &mut Definitions) -> Result<(), Fault> {
    while lexer.directive()?.is_some() {
        if lexer.lexeme() == b".attribute" && lexer.eat(b'(')? {
            lexer.skip_group(b'(', b')', "an attribute")?;
        }
    }
    let start = lexer.offset();
    read_names(lexer, &mut Vec::new())?;
    let name = lexer.name()?.ok_or_else(|| lexer.expected("a function's name"))?;
    if lexer.eat(b'(')? {
        lexer.skip_group(b'(', b')', "a function's header")?;
    }
    if opens_body(lexer)? {
        found.functions.insert(name.into(), start);
        lexer.skip_block()?;
    }
    Ok(())
}
