//! The quick scan: reads the top level of a module, and only the names in each body.

mod assumption;
mod body;
mod header;
mod static_shared;
mod symbols;

use std::fmt;

use foldhash::HashSet;
use launch_core::__private::{KernelFacts, Kind, PtxTarget};

pub use self::assumption::{Assumption, Uncounted};
use self::body::read_body;
use self::header::Header;
use self::static_shared::{Graph, Item, NodeId, StaticShared};
use self::symbols::{Symbol, Symbols};
use crate::ScanError;
use crate::error::{Cause, Fault};
use crate::ir::System;
use crate::text::declaration::read_variables;
use crate::text::function::{opens_body, read_names};
use crate::text::lexer::{Lexer, Token};
use crate::text::source;

/// The facts of a PTX module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// `.version`.
    pub version: Version,
    /// `.target`, or the highest of several.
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
    pub facts: KernelFacts,
    /// What the parameters and the facts leave out or take for granted.
    pub assumptions: Vec<Assumption>,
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
    let Targets { highest: target, last } = read_targets(&mut lexer)?;
    let mut scanner = Scanner {
        lexer,
        symbols: Symbols::default(),
        graph: Graph::new(),
        entries: Vec::new(),
        names: HashSet::default(),
    };
    scanner.read_statements()?;

    let Scanner { mut entries, graph, lexer, .. } = scanner;
    if entries.is_empty() {
        return Err(lexer.fault(Cause::NoKernels));
    }
    for (entry, StaticShared { bytes, uncounted, .. }) in entries.iter_mut().zip(graph.sum(text.len())) {
        entry.facts.static_shared = u32::try_from(bytes).unwrap_or(u32::MAX);
        entry.facts.built_for = Some(target);
        entry.assumptions.extend(uncounted.into_iter().map(Assumption::Shared));
        entry.assumptions.extend((last != target).then_some(Assumption::Target { highest: target, last }));
        if (version.major, version.minor) < (1, 4) && entry.params.take_if(|params| params.is_empty()).is_some() {
            entry.assumptions.push(Assumption::ParametersInBody);
        }
    }
    Ok(Module { version, target, entries })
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

/// The architectures that a module names.
struct Targets {
    highest: PtxTarget,
    last: PtxTarget,
}

/// `.target sm_90a, debug`, once or more.
fn read_targets(lexer: &mut Lexer<'_>) -> Result<Targets, Fault> {
    if lexer.peek()? != Token::Directive(b".target") {
        return Err(lexer.expected("`.target` after `.version`"));
    }
    let mut targets = Vec::new();
    while matches!(lexer.peek()?, Token::Directive(b".target") | Token::Punct(b',')) {
        lexer.next()?;
        targets.extend(lexer.name()?.and_then(|name| PtxTarget::parse(&String::from_utf8_lossy(name))));
    }
    match (targets.iter().max_by_key(|target| target.capability), targets.last()) {
        (Some(&highest), Some(&last)) => Ok(Targets { highest, last }),
        _ => Err(lexer.fault(Cause::Expected("a target such as `sm_75`"))),
    }
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    symbols: Symbols<'a>,
    graph: Graph,
    /// Their shared memory is summed at the end, since a callee may be defined after them.
    entries: Vec<Entry>,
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
                Token::Directive(b".shared") => self.read_shared(begun).map(|()| Some(begun))?,
                Token::Directive(b".alias") => self.read_alias().map(|()| Some(begun))?,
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

    fn read_shared(&mut self, statement: Open) -> Result<(), Fault> {
        read_variables(&mut self.lexer, |variable| {
            let item = Item::of_shared(&variable, statement.is_extern);
            self.symbols.declare_variable(&variable, Some(Symbol::Shared(self.graph.add(item))));
        })
    }

    /// `.alias new, defined`.
    fn read_alias(&mut self) -> Result<(), Fault> {
        let alias = self.read_name()?;
        self.lexer.eat(b',')?;
        let defined = self.read_name()?;
        let (alias, defined) = (self.function(alias), self.function(defined));
        self.graph.define(alias);
        self.graph.link(alias, defined);
        Ok(())
    }

    fn read_name(&mut self) -> Result<&'a [u8], Fault> {
        self.lexer.name()?.ok_or_else(|| self.lexer.expected("a function's name"))
    }

    fn read_kernel(&mut self) -> Result<(), Fault> {
        let raw_name = self.read_name()?;
        let (name, offset) = (String::from_utf8_lossy(raw_name).into_owned(), self.lexer.start);
        let Some(Header { params, names, facts, assumptions }) = Header::read(&mut self.lexer)? else { return Ok(()) };
        if !self.names.insert(raw_name) {
            return Err(Fault { cause: Cause::Duplicate(name), offset });
        }
        self.entries.push(Entry { name, params, facts, assumptions });
        let node = self.graph.add(Item::Kernel);
        self.read_body(node, &names)
    }

    fn read_function(&mut self) -> Result<(), Fault> {
        while let Some(directive) = self.lexer.directive()? {
            if directive == b".attribute" && self.lexer.eat(b'(')? {
                self.lexer.skip_group(b'(', b')', "an attribute")?;
            }
        }
        let mut params = Vec::new();
        read_names(&mut self.lexer, &mut params)?;
        let name = self.read_name()?;
        read_names(&mut self.lexer, &mut params)?;
        let node = self.function(name);
        if !opens_body(&mut self.lexer)? {
            return Ok(());
        }
        self.graph.define(node);
        self.read_body(node, &params)
    }

    /// The function of this name, which is declared if it is new.
    fn function(&mut self, name: &'a [u8]) -> NodeId {
        if let Some(Symbol::Function(declared)) = self.symbols.get(name) {
            return declared;
        }
        // The functions that the driver supplies use no shared memory.
        let node = self.graph.add(if System::named(name).is_some() { Item::Function } else { Item::Prototype });
        self.symbols.declare(name, Some(Symbol::Function(node)));
        node
    }

    fn read_body(&mut self, function: NodeId, params: &[&'a [u8]]) -> Result<(), Fault> {
        self.symbols.open_block();
        params.iter().for_each(|name| self.symbols.declare(name, None));
        read_body(&mut self.lexer, &mut self.symbols, &mut self.graph, function)?;
        self.symbols.close_block();
        Ok(())
    }
}
