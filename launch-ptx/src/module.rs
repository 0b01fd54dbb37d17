//! Reads the top level of a module.

use std::collections::HashSet;
use std::fmt;

use launch_core::__private::{Kernel, Kind, PtxTarget};

use crate::body::read_body;
use crate::declaration::read_variables;
use crate::error::{Cause, Fault};
use crate::header::{read_directives, read_params};
use crate::lexer::{Lexer, Token};
use crate::reach::{Graph, NodeId};
use crate::symbols::{Symbol, Symbols};
use crate::{ScanError, source};

/// The facts of a PTX module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// `.version`.
    pub version: Version,
    /// `.target`.
    pub target: PtxTarget,
    /// Its kernels in the order of the text; at least one.
    pub entries: Vec<Entry>,
}

/// A version of the PTX ISA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// The number before the point.
    pub major: u32,
    /// The number after the point.
    pub minor: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// One `.entry`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name in the PTX, mangled unless it is `extern "C"`.
    pub name: String,
    /// Its parameters, unless the size of one is not certain.
    pub params: Option<Vec<Param>>,
    /// Its directives and its static shared memory.
    pub facts: Kernel,
}

/// One `.param` of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its name in the PTX.
    pub name: String,
    /// Its size in bytes.
    pub size: u32,
    /// How the kernel reads it.
    pub kind: Kind,
}

/// Reads the facts of the PTX in `bytes`, in time linear in their number.
pub fn scan(bytes: &[u8]) -> Result<Module, ScanError> {
    let text = source::text(bytes)?;
    read_module(text).map_err(|fault| fault.locate(text))
}

fn read_module(text: &[u8]) -> Result<Module, Fault> {
    let mut lexer = Lexer::new(text);
    if lexer.next()? != Token::Directive(b".version") {
        return Err(lexer.fault(source::not_ptx(text)));
    }
    let version = read_version(&mut lexer)?;
    let target = read_target(&mut lexer)?;
    let mut scanner = Scanner {
        lexer,
        symbols: Symbols::new(),
        graph: Graph::new(text.len()),
        kernels: Vec::new(),
        names: HashSet::new(),
    };
    scanner.read_statements()?;

    let Scanner { kernels, mut graph, lexer, .. } = scanner;
    if kernels.is_empty() {
        return Err(lexer.fault(Cause::NoKernels));
    }
    let complete = |Defined { mut entry, node }| {
        entry.facts.static_shared = u32::try_from(graph.bytes_reached(node)).unwrap_or(u32::MAX);
        entry.facts.built_for = Some(target);
        entry
    };
    Ok(Module { version, target, entries: kernels.into_iter().map(complete).collect() })
}

fn read_version(lexer: &mut Lexer<'_>) -> Result<Version, Fault> {
    if let Token::Number(number) = lexer.peek()?
        && let Some((major, minor)) = String::from_utf8_lossy(number).split_once('.')
        && let (Ok(major), Ok(minor)) = (major.parse(), minor.parse())
    {
        lexer.next()?;
        return Ok(Version { major, minor });
    }
    Err(lexer.expected("a version such as `8.0`"))
}

/// `.target sm_90a, debug`.
fn read_target(lexer: &mut Lexer<'_>) -> Result<PtxTarget, Fault> {
    if lexer.peek()? != Token::Directive(b".target") {
        return Err(lexer.expected("`.target` after `.version`"));
    }
    lexer.next()?;
    let mut target = None;
    while let Some(name) = lexer.name()? {
        target = target.or(PtxTarget::parse(&String::from_utf8_lossy(name)));
        if !lexer.eat(b',')? {
            break;
        }
    }
    target.ok_or_else(|| lexer.fault(Cause::Expected("a target such as `sm_75`")))
}

/// A kernel whose shared memory is not summed yet, since a callee may be defined after it.
struct Defined {
    entry: Entry,
    node: NodeId,
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    symbols: Symbols<'a>,
    graph: Graph,
    kernels: Vec<Defined>,
    names: HashSet<&'a [u8]>,
}

/// A top-level statement that has begun and not ended.
#[derive(Clone, Copy)]
struct Open {
    offset: usize,
    is_extern: bool,
}

impl<'a> Scanner<'a> {
    fn read_statements(&mut self) -> Result<(), Fault> {
        let mut open = None::<Open>;
        loop {
            let token = self.lexer.next()?;
            let begun = open.unwrap_or(Open { offset: self.lexer.start, is_extern: false });
            open = match token {
                Token::End if open.is_some() => {
                    return Err(Fault { cause: Cause::Truncated("a statement"), offset: begun.offset });
                }
                Token::End => return Ok(()),
                Token::Directive(b".entry") => self.read_kernel().map(|()| None)?,
                Token::Directive(b".func") => self.read_function().map(|()| None)?,
                Token::Directive(b".extern") => Some(Open { is_extern: true, ..begun }),
                // `.extern .shared` is the dynamic kind, or belongs to another module.
                Token::Directive(b".shared") if !begun.is_extern => self.read_shared().map(|()| Some(begun))?,
                // These three end with their line. Every other directive opens a statement.
                Token::Directive(b".file" | b".address_size" | b".target") => open,
                Token::Directive(_) => Some(begun),
                Token::Punct(b'{') => {
                    self.lexer.skip_group(b'{', b'}', "a section or an initializer").map(|()| None)?
                }
                Token::Punct(b'}') => return Err(self.lexer.fault(Cause::Expected("a statement, not `}`"))),
                Token::Punct(b';') => None,
                _ => open,
            };
        }
    }

    fn read_shared(&mut self) -> Result<(), Fault> {
        read_variables(&mut self.lexer, |variable| {
            self.symbols.set(variable.name, Some(Symbol::Shared(self.graph.add(variable.size.unwrap_or(0)))));
        })
    }

    fn read_name(&mut self) -> Result<&'a [u8], Fault> {
        self.lexer.name()?.ok_or_else(|| self.lexer.expected("a function's name"))
    }

    fn read_kernel(&mut self) -> Result<(), Fault> {
        let raw_name = self.read_name()?;
        let (name, offset) = (String::from_utf8_lossy(raw_name).into_owned(), self.lexer.start);
        let params = read_params(&mut self.lexer)?;
        let Some(facts) = read_directives(&mut self.lexer)? else { return Ok(()) };
        if !self.names.insert(raw_name) {
            return Err(Fault { cause: Cause::Duplicate(name), offset });
        }
        let node = self.graph.add(0);
        self.kernels.push(Defined { entry: Entry { name, params, facts }, node });
        read_body(&mut self.lexer, &mut self.symbols, &mut self.graph, node)
    }

    fn read_function(&mut self) -> Result<(), Fault> {
        // Before the name stand `.attribute(..)` and the returned value.
        loop {
            match self.lexer.peek()? {
                Token::Directive(_) => _ = self.lexer.next()?,
                _ if self.lexer.eat(b'(')? => self.lexer.skip_group(b'(', b')', "a function's header")?,
                _ => break,
            }
        }
        let name = self.read_name()?;
        let node = match self.symbols.get(name) {
            Some(Symbol::Function(declared)) => declared,
            _ => self.graph.add(0),
        };
        self.symbols.set(name, Some(Symbol::Function(node)));
        match read_directives(&mut self.lexer)? {
            Some(_) => read_body(&mut self.lexer, &mut self.symbols, &mut self.graph, node),
            None => Ok(()),
        }
    }
}
