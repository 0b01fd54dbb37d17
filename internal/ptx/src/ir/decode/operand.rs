//! Reads the operands of an instruction.

use super::scope::Scopes;
use crate::error::{Cause, Fault};
use crate::ir::{Address, Code, Mention, Named, Operand, Register, Span, Special};
use crate::text::lexer::{Lexer, Token};

/// One operand as it is written.
pub(super) enum Written<'a> {
    One(Item<'a>),
    /// In braces or parentheses, `p|q`, or the lanes of a vector register.
    List(Vec<Item<'a>>),
    Address(Address),
}

#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) operand: Operand,
    /// Its text, if it is a bare name. It may then be a label or a function.
    pub(super) name: Option<&'a [u8]>,
}

const UNKNOWN: Item<'static> = Item { operand: Operand::Unknown, name: None };

pub(super) struct Reader<'r, 'a> {
    pub(super) lexer: &'r mut Lexer<'a>,
    pub(super) scopes: &'r mut Scopes<'a>,
    pub(super) code: &'r mut Code,
    /// The registers inside operands that are not modelled, such as the coordinates in `[texture, {%f1, %f2}]`.
    pub(super) nested: Vec<Operand>,
}

impl<'a> Reader<'_, 'a> {
    /// Reads `p` or `!p`, after an `@`.
    pub(super) fn predicate(&mut self) -> Result<Operand, Fault> {
        let operand = self.item()?.operand;
        Ok(if matches!(operand, Operand::Register(_) | Operand::Not(_)) { operand } else { Operand::Unknown })
    }

    /// Reads up to and including the `;`.
    pub(super) fn operands(&mut self) -> Result<Vec<Written<'a>>, Fault> {
        let mut all = Vec::new();
        while !self.lexer.eat(b';')? {
            if !all.is_empty() && !self.lexer.eat(b',')? {
                return Err(self.lexer.expected("`,` or `;` after an operand"));
            }
            let first_mention = self.code.mentions.len();
            let mut written = if self.lexer.eat(b'[')? {
                Written::Address(self.address()?)
            } else if self.lexer.eat(b'{')? {
                Written::List(self.list(b'}')?)
            } else if self.lexer.eat(b'(')? {
                Written::List(self.list(b')')?)
            } else {
                self.item_or_vector()?
            };
            if all.is_empty() && self.lexer.eat(b'|')? {
                written = match written {
                    Written::One(first) => Written::List(vec![first, self.item()?]),
                    Written::List(lanes) => Written::List([lanes, vec![self.item()?]].concat()),
                    address => address,
                };
            }
            // What follows qualifies an address, as `.unified` does, or makes the operand an expression.
            if self.skip_rest()? && !matches!(written, Written::Address(_)) {
                self.nest(first_mention);
                written = Written::One(UNKNOWN);
            }
            all.push(written);
        }
        Ok(all)
    }

    fn list(&mut self, close: u8) -> Result<Vec<Item<'a>>, Fault> {
        let mut items = Vec::new();
        while !self.lexer.eat(close)? {
            if !items.is_empty() && !self.lexer.eat(b',')? {
                return Err(self.lexer.expected("`,` in a list of operands"));
            }
            let (first_mention, item) = (self.code.mentions.len(), self.item()?);
            let is_plain = !self.skip_rest()? && item.operand != Operand::Unknown;
            if !is_plain {
                self.nest(first_mention);
            }
            items.push(if is_plain { item } else { UNKNOWN });
        }
        Ok(items)
    }

    /// Reads an address, after its `[`.
    fn address(&mut self) -> Result<Address, Fault> {
        let (first_mention, start) = (self.code.mentions.len(), self.lexer.start);
        let (base, offset) = (self.item()?.operand, self.offset()?);
        let is_closed = self.lexer.eat(b']')?;
        if !is_closed {
            self.skip_group(b'[', b']')?;
        }
        let span = Span { start, end: self.lexer.offset() };
        match offset {
            Some(offset) if is_closed => Ok(Address { base, offset: offset.into(), span }),
            _ => {
                self.nest(first_mention);
                Ok(Address { span, ..Address::UNKNOWN })
            }
        }
    }

    /// Reads any number of `+4` and `-4`. Gives their sum, if each is an integer and the sum has 32 bits.
    fn offset(&mut self) -> Result<Option<i32>, Fault> {
        let mut sum = Some(0i64);
        while self.lexer.eat(b'+')? || self.lexer.peek()? == Token::Punct(b'-') {
            sum = match self.item()?.operand {
                Operand::Integer(more) => sum.map(|sum| sum.wrapping_add(more.cast_signed())),
                _ => None,
            };
        }
        Ok(sum.and_then(|sum| sum.try_into().ok()))
    }

    /// Reads an item, `variable+4`, or the name of a vector register.
    fn item_or_vector(&mut self) -> Result<Written<'a>, Fault> {
        let (first_mention, item) = (self.code.mentions.len(), self.item()?);
        let operand = match (item.operand, self.code.mentions.get(first_mention)) {
            (Operand::Variable(variable), _) => match self.offset()? {
                Some(0) => item.operand,
                Some(offset) => Operand::Within(variable, offset),
                None => Operand::Unknown,
            },
            (_, Some(&Mention { named: vector @ Named::Vector { .. }, .. })) if item.name.is_some() => {
                let lane = |register| Item { operand: Operand::Register(register), name: None };
                return Ok(Written::List(registers(vector).map(lane).collect()));
            }
            _ => item.operand,
        };
        if operand == Operand::Unknown {
            self.nest(first_mention);
        }
        Ok(Written::One(Item { operand, ..item }))
    }

    fn item(&mut self) -> Result<Item<'a>, Fault> {
        let (is_negative, is_inverted) = (self.lexer.eat(b'-')?, self.lexer.eat(b'!')?);
        let is_word = |token| matches!(token, Token::Name(_) | Token::Dotted(_) | Token::Number(_)).then_some(token);
        let item = self.lexer.next_if(is_word)?.map_or(UNKNOWN, |token| self.word(token));
        let operand = match (item.operand, is_negative, is_inverted) {
            (_, false, false) => return Ok(item),
            (Operand::Register(register), false, true) => Operand::Not(register),
            (Operand::Register(register) | Operand::Part(register), ..) => Operand::Part(register),
            (Operand::Integer(value), true, false) => Operand::Integer(value.wrapping_neg()),
            (Operand::Double(bits), true, false) => Operand::Double(bits ^ 1 << 63),
            _ => Operand::Unknown,
        };
        Ok(Item { operand, name: None })
    }

    /// The meaning of the `token` that was just read. Any name but a predefined one is added to the code's mentions.
    fn word(&mut self, token: Token<'a>) -> Item<'a> {
        let (name, suffix) = match token {
            Token::Number(text) => return Item { operand: number(text), name: None },
            Token::Name(name) => (name, &b""[..]),
            Token::Dotted(text) => text.split_at(text.iter().position(|&byte| byte == b'.').unwrap_or(text.len())),
            _ => return UNKNOWN,
        };
        let bare = if suffix.is_empty() { Some(name) } else { None };
        let mut named = match self.scopes.find(self.code, name) {
            Some(named) => named,
            None if let Some(operand) = predefined(name, suffix) => return Item { operand, name: bare },
            None => Named::Other,
        };
        let mut span = Span { start: self.lexer.start, end: self.lexer.start + name.len() };
        let operand = match named {
            Named::Register(register) if suffix.is_empty() => Operand::Register(register),
            Named::Register(register) => Operand::Part(register),
            Named::Variable(variable) if suffix.is_empty() => Operand::Variable(variable),
            Named::Vector { .. } if let Some(lane) = lane(suffix).and_then(|lane| registers(named).nth(lane)) => {
                (named, span.end) = (Named::Register(lane), span.end + suffix.len());
                Operand::Register(lane)
            }
            _ => Operand::Unknown,
        };
        self.code.mentions.push(Mention { span, named });
        Item { operand, name: bare }
    }

    /// Notes that the registers mentioned from this position on are read inside a larger operand.
    fn nest(&mut self, first_mention: usize) {
        let mentioned = self.code.mentions[first_mention..].iter().flat_map(|mention| registers(mention.named));
        self.nested.extend(mentioned.map(Operand::Part));
    }

    /// Reads to the end of an operand, and tells whether anything was left of it.
    fn skip_rest(&mut self) -> Result<bool, Fault> {
        let mut has_skipped = false;
        let is_within = |token| (!matches!(token, Token::Punct(b',' | b';' | b'}' | b')'))).then_some(token);
        while let Some(token) = self.lexer.next_if(is_within)? {
            match token {
                Token::End => return Err(self.lexer.fault(Cause::Truncated("an instruction"))),
                Token::Punct(b'(') => self.skip_group(b'(', b')')?,
                Token::Punct(b'[') => self.skip_group(b'[', b']')?,
                _ => _ = self.word(token),
            }
            has_skipped = true;
        }
        Ok(has_skipped)
    }

    /// Reads past the `close` that matches an `open` already read.
    fn skip_group(&mut self, open: u8, close: u8) -> Result<(), Fault> {
        let (offset, mut depth) = (self.lexer.start, 1usize);
        while depth > 0 {
            match self.lexer.next()? {
                Token::Punct(punct) if punct == open => depth += 1,
                Token::Punct(punct) if punct == close => depth -= 1,
                Token::End => return Err(Fault { cause: Cause::Truncated("an operand"), offset }),
                token => _ = self.word(token),
            }
        }
        Ok(())
    }
}

fn registers(named: Named) -> impl Iterator<Item = Register> {
    let numbers = match named {
        Named::Register(Register(only)) => only..only + 1,
        Named::Vector { first: Register(first), lanes } => first..first + u32::from(lanes),
        Named::Variable(_) | Named::Other => 0..0,
    };
    numbers.map(Register)
}

/// The lane of a vector register that `.x` to `.w`, or `.r` to `.a`, picks.
fn lane(suffix: &[u8]) -> Option<usize> {
    let &[b'.', letter] = suffix else { return None };
    b"xyzwrgba".iter().position(|&known| known == letter).map(|at| at % 4)
}

pub(in crate::ir) fn number(text: &[u8]) -> Operand {
    let hex = |digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let operand = match text {
        [b'0', b'f' | b'F', digits @ ..] => hex(digits).and_then(|bits| bits.try_into().ok()).map(Operand::Single),
        [b'0', b'd' | b'D', digits @ ..] => hex(digits).map(Operand::Double),
        _ if text.contains(&b'.') => String::from_utf8_lossy(text).parse().ok().map(f64::to_bits).map(Operand::Double),
        _ => Lexer::new(text).integer().ok().flatten().map(Operand::Integer),
    };
    operand.unwrap_or(Operand::Unknown)
}

/// The special registers that the launch does not decide, each without its `%` and any number at its end.
const OTHER_SPECIALS: &str = "nwarpid nsmid gridid is_explicit_cluster clock clock_hi pm pm0_ pm1_ pm2_ pm3_ pm4_ pm5_ pm6_ \
    pm7_ envreg globaltimer globaltimer_lo globaltimer_hi current_graph_exec ntid nctaid nclusterid cluster_nctaid \
    perctamemoryoffset perctamemorysize";

fn is_other_special(name: &[u8]) -> bool {
    let stem = str::from_utf8(name).ok().and_then(|name| name.strip_prefix('%'));
    stem.is_some_and(|stem| {
        OTHER_SPECIALS.split(' ').any(|known| known == stem.trim_end_matches(|c: char| c.is_ascii_digit()))
    })
}

/// The meaning of a name that PTX itself defines.
fn predefined(name: &[u8], part: &[u8]) -> Option<Operand> {
    let axis = [b".x", b".y", b".z"].iter().position(|axis| *axis == part);
    Some(Operand::Special(match (name, axis) {
        (b"WARP_SZ", None) => return Some(Operand::Integer(32)),
        (b"_", None) => return Some(Operand::Sink),
        (b"%laneid", None) => Special::Lane,
        (b"%cluster_ctarank", None) => Special::RankInCluster,
        (b"%cluster_nctarank", None) => Special::RanksInCluster,
        (b"%dynamic_smem_size", None) => Special::DynamicShared,
        (b"%envreg1" | b"%envreg2", None) => Special::Workspace,
        (b"%tid", Some(axis)) => Special::Thread(axis),
        (b"%ntid", Some(axis)) => Special::Threads(axis),
        (b"%ctaid", Some(axis)) => Special::Block(axis),
        (b"%nctaid", Some(axis)) => Special::Blocks(axis),
        (b"%cluster_ctaid", Some(axis)) => Special::BlockInCluster(axis),
        (b"%cluster_nctaid", Some(axis)) => Special::BlocksInCluster(axis),
        (b"%clusterid", Some(axis)) => Special::Cluster(axis),
        (b"%nclusterid", Some(axis)) => Special::Clusters(axis),
        (b"%total_smem_size" | b"%aggr_smem_size", None) => Special::AllShared,
        (b"%warpid" | b"%smid" | b"%tid" | b"%ctaid" | b"%clusterid" | b"%cluster_ctaid", None) => Special::Placement,
        _ if name.starts_with(b"%lanemask_") => Special::LaneMask,
        _ if name.starts_with(b"%reserved_smem_offset") => Special::ReservedShared,
        _ if is_other_special(name) => Special::Other,
        _ => return None,
    }))
}
