//! Reads the operands of an instruction.

use super::scope::Scopes;
use super::{Address, Code, Operand, Register, Special};
use crate::error::{Cause, Fault};
use crate::lexer::{Lexer, Token};

/// One operand as it is written.
pub(super) enum Written<'a> {
    One(Item<'a>),
    /// In braces or parentheses, or `p|q`.
    List(Vec<Item<'a>>),
    Address(Address),
}

#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) operand: Operand,
    /// The register that it changes as a result, also if only a part of that is named.
    pub(super) register: Option<Register>,
    /// If it is a bare name, which may be a label or a function.
    pub(super) name: Option<&'a [u8]>,
}

const UNKNOWN: Item<'static> = Item { operand: Operand::Unknown, register: None, name: None };

pub(super) struct Reader<'r, 'a> {
    pub(super) lexer: &'r mut Lexer<'a>,
    pub(super) scopes: &'r mut Scopes<'a>,
    pub(super) code: &'r mut Code,
}

impl<'a> Reader<'_, 'a> {
    /// Reads up to and including the `;`.
    pub(super) fn operands(&mut self) -> Result<Vec<Written<'a>>, Fault> {
        let mut all = Vec::new();
        while !self.lexer.eat(b';')? {
            if !all.is_empty() && !self.lexer.eat(b',')? {
                return Err(self.lexer.expected("`,` or `;` after an operand"));
            }
            let mut written = if self.lexer.eat(b'[')? {
                Written::Address(self.address()?)
            } else if self.lexer.eat(b'{')? {
                Written::List(self.list(b'}')?)
            } else if self.lexer.eat(b'(')? {
                Written::List(self.list(b')')?)
            } else {
                Written::One(self.item()?)
            };
            if all.is_empty() && self.lexer.eat(b'|')? {
                written = match written {
                    Written::One(first) => Written::List(vec![first, self.item()?]),
                    Written::List(lanes) => Written::List([lanes, vec![self.item()?]].concat()),
                    address => address,
                };
            }
            // What follows makes it an expression, or qualifies an address.
            if self.skip_rest()? {
                written = match written {
                    Written::Address(address) => Written::Address(address),
                    _ => Written::One(UNKNOWN),
                };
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
            let item = self.item()?;
            items.push(if self.skip_rest()? { UNKNOWN } else { item });
        }
        Ok(items)
    }

    /// After the `[`.
    fn address(&mut self) -> Result<Address, Fault> {
        let mut address = Address { base: self.item()?.operand, offset: 0 };
        while self.lexer.eat(b'+')? || self.lexer.peek()? == Token::Punct(b'-') {
            match self.item()?.operand {
                Operand::Integer(more) => address.offset = address.offset.wrapping_add(more.cast_signed()),
                _ => address.base = Operand::Unknown,
            }
        }
        // The offset is a signed integer of 32 bits.
        if !self.lexer.eat(b']')? {
            self.lexer.skip_group(b'[', b']', "an address")?;
        } else if i32::try_from(address.offset).is_ok() {
            return Ok(address);
        }
        Ok(Address { base: Operand::Unknown, offset: 0 })
    }

    fn item(&mut self) -> Result<Item<'a>, Fault> {
        let (is_negative, is_inverted) = (self.lexer.eat(b'-')?, self.lexer.eat(b'!')?);
        let is_word = |token| matches!(token, Token::Name(_) | Token::Dotted(_) | Token::Number(_)).then_some(token);
        let item = match self.lexer.next_if(is_word)? {
            Some(Token::Number(text)) => Item { operand: number(text), ..UNKNOWN },
            Some(Token::Name(name)) => {
                let operand = self.scopes.find(self.code, name).unwrap_or_else(|| special(name, b""));
                Item { operand, register: register(operand), name: Some(name) }
            }
            Some(Token::Dotted(text)) => {
                let (name, part) = text.split_at(text.iter().position(|&byte| byte == b'.').unwrap_or(text.len()));
                match self.scopes.find(self.code, name) {
                    Some(whole) => Item { register: register(whole), ..UNKNOWN },
                    None => Item { operand: special(name, part), ..UNKNOWN },
                }
            }
            _ => UNKNOWN,
        };
        let operand = match (item.operand, is_negative, is_inverted) {
            (_, false, false) => return Ok(item),
            (Operand::Register(register), false, true) => Operand::Not(register),
            (Operand::Integer(value), true, false) => Operand::Integer(value.wrapping_neg()),
            (Operand::Double(bits), true, false) => Operand::Double(bits ^ 1 << 63),
            _ => Operand::Unknown,
        };
        Ok(Item { operand, ..UNKNOWN })
    }

    /// Skips to the end of an operand, and tells whether anything was left of it.
    fn skip_rest(&mut self) -> Result<bool, Fault> {
        let mut has_skipped = false;
        let is_within = |token| (!matches!(token, Token::Punct(b',' | b';' | b'}' | b')'))).then_some(token);
        while let Some(token) = self.lexer.next_if(is_within)? {
            match token {
                Token::End => return Err(self.lexer.fault(Cause::Truncated("an instruction"))),
                Token::Punct(b'(') => self.lexer.skip_group(b'(', b')', "an operand")?,
                Token::Punct(b'[') => self.lexer.skip_group(b'[', b']', "an operand")?,
                _ => {}
            }
            has_skipped = true;
        }
        Ok(has_skipped)
    }
}

fn register(operand: Operand) -> Option<Register> {
    if let Operand::Register(register) = operand { Some(register) } else { None }
}

fn number(text: &[u8]) -> Operand {
    let hex = |digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let operand = match text {
        [b'0', b'f' | b'F', digits @ ..] => hex(digits).and_then(|bits| bits.try_into().ok()).map(Operand::Single),
        [b'0', b'd' | b'D', digits @ ..] => hex(digits).map(Operand::Double),
        _ if text.contains(&b'.') => String::from_utf8_lossy(text).parse().ok().map(f64::to_bits).map(Operand::Double),
        _ => Lexer::new(text).integer().ok().flatten().map(Operand::Integer),
    };
    operand.unwrap_or(Operand::Unknown)
}

fn special(name: &[u8], part: &[u8]) -> Operand {
    let axis = [b".x", b".y", b".z"].iter().position(|axis| *axis == part);
    Operand::Special(match (name, axis) {
        (b"WARP_SZ", None) => return Operand::Integer(32),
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
        _ => return Operand::Unknown,
    })
}
