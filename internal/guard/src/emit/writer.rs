//! The state of writing one function, and the values that its checks compare with.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};

use launch_ptx::ir::{Operand, Register, Space, Special};

use super::declare::variable_name;
use crate::plan::Plan;
use crate::plan::body::Body;
use crate::region::{RegionId, Start, address_bits};
use crate::table::{HEADER, Limit, Table, Word};

/// Writes one statement.
macro_rules! put {
    ($writer:expr, $($format:tt)+) => {{
        let statement = format!($($format)+);
        $writer.put(&statement)
    }};
}

/// Writes an instruction whose result is a new register of this many bits, and gives that register.
macro_rules! op {
    ($writer:expr, $bits:expr, $mnemonic:literal, $($operand:expr),+) => {{
        let operands = [$($operand.to_string()),+].join(", ");
        let result = $writer.temporary($bits);
        put!($writer, "{} {result}, {operands};", format!($mnemonic));
        result
    }};
}

/// The text of an operand.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Value(pub(super) String);

impl Value {
    pub(super) fn of(text: impl Display) -> Self {
        Self(text.to_string())
    }

    pub(super) fn register(Register(number): Register) -> Self {
        Self(format!("%r{number}"))
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What the functions of a module share.
pub(super) struct Module {
    pub(super) table: Table,
    pub(super) most_words: usize,
    /// For each function, the extra parameters that it takes.
    pub(super) needs: Vec<BTreeSet<Carried>>,
}

/// A value of 64 bits that a callee may be unable to find by itself. Its callers then pass it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Carried {
    /// The word at this position of the table.
    Word(usize),
    /// The start of a region, as a generic address or as one of the region's own space.
    Start {
        region: RegionId,
        is_generic: bool,
    },
    Bytes(RegionId),
}

impl Display for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(at) => write!(f, "%word{at}"),
            Self::Start { region, is_generic: true } => write!(f, "%generic{region}"),
            Self::Start { region, is_generic: false } => write!(f, "%start{region}"),
            Self::Bytes(region) => write!(f, "%bytes{region}"),
        }
    }
}

/// Code that picks the region nearest to a bad address, among these.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Locator {
    pub(super) is_generic: bool,
    pub(super) bits: u8,
    pub(super) regions: Vec<RegionId>,
}

pub(super) struct Writer<'w> {
    pub(super) plan: &'w Plan<'w>,
    pub(super) body: &'w Body<'w>,
    pub(super) function: usize,
    pub(super) module: &'w mut Module,
    pub(super) text: String,
    /// The code that runs only after a bad access. It goes after the function's last return.
    pub(super) cold: String,
    /// How many new registers there are of each width.
    pub(super) temporaries: BTreeMap<u8, usize>,
    /// Each with its label.
    pub(super) locators: BTreeMap<Locator, Value>,
    /// The factors of each fused product, by its position.
    pub(super) factors: BTreeMap<usize, [Value; 2]>,
    labels: usize,
}

/// The start of the names of the new registers of this width.
pub(super) fn temporary_stem(bits: u8) -> String {
    if bits == 1 { "%gp".to_owned() } else { format!("%g{bits}_") }
}

pub(super) fn axis_name(axis: usize) -> char {
    ['x', 'y', 'z'][axis]
}

impl<'w> Writer<'w> {
    pub(super) fn new(plan: &'w Plan<'w>, module: &'w mut Module, function: usize) -> Self {
        let (text, cold, temporaries, locators, factors) = Default::default();
        Self {
            plan,
            body: &plan.bodies[function],
            function,
            module,
            text,
            cold,
            temporaries,
            locators,
            factors,
            labels: 0,
        }
    }

    pub(super) fn put(&mut self, statement: &str) {
        _ = writeln!(self.text, "\t{statement}");
    }

    pub(super) fn put_label(&mut self, label: &Value) {
        _ = writeln!(self.text, "{label}:");
    }

    /// Runs `write` with its output going to the cold code.
    pub(super) fn in_cold(&mut self, write: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.text, &mut self.cold);
        write(self);
        std::mem::swap(&mut self.text, &mut self.cold);
    }

    pub(super) fn temporary(&mut self, bits: u8) -> Value {
        let count = self.temporaries.entry(bits).or_default();
        *count += 1;
        Value(format!("{}{}", temporary_stem(bits), *count - 1))
    }

    pub(super) fn new_label(&mut self) -> Value {
        self.labels += 1;
        Value(format!("$G{}", self.labels))
    }

    pub(super) fn bits(&self, register: Register) -> u8 {
        self.plan.kernel.code.registers[register.0 as usize]
    }

    /// The predicate that holds if all of `predicates` do. `None` if there are none.
    pub(super) fn all_of(&mut self, predicates: impl IntoIterator<Item = Value>) -> Option<Value> {
        predicates.into_iter().reduce(|all, one| op!(self, 1, "and.pred", all, one))
    }

    /// `value`, which has `from` bits, with `to` bits. It is cut, or extended with zeros.
    pub(super) fn resized(&mut self, value: Value, from: u8, to: u8) -> Value {
        if from == to { value } else { op!(self, to, "cvt.u{to}.u{from}", value) }
    }

    /// The text of an operand that the IR has whole.
    pub(super) fn operand(&self, operand: Operand) -> Value {
        Value(match operand {
            Operand::Register(register) => return Value::register(register),
            Operand::Not(register) => format!("!{}", Value::register(register)),
            Operand::Integer(value) if value == 1 << 63 => format!("{value:#x}"),
            Operand::Integer(value) => value.cast_signed().to_string(),
            Operand::Single(bits) => format!("0f{bits:08X}"),
            Operand::Double(bits) => format!("0d{bits:016X}"),
            Operand::Variable(variable) => match self.plan.regions.all[self.plan.regions.of_variable[variable]].start {
                Start::Placed(address) => format!("{address:#x}"),
                Start::Declared(first) => variable_name(self.plan, first),
                _ => variable_name(self.plan, variable),
            },
            Operand::Within(variable, offset) => format!("{}+{offset}", self.operand(Operand::Variable(variable))),
            Operand::Special(Special::Thread(axis)) => format!("%tid.{}", axis_name(axis)),
            Operand::Special(Special::Threads(axis)) => format!("%ntid.{}", axis_name(axis)),
            Operand::Special(Special::Block(axis)) => format!("%ctaid.{}", axis_name(axis)),
            Operand::Special(Special::Blocks(axis)) => format!("%nctaid.{}", axis_name(axis)),
            Operand::Special(Special::Lane) => "%laneid".to_owned(),
            // `support` and `is_pure` let no other form come here. The assembler would refuse this.
            _ => "?".to_owned(),
        })
    }

    /// One of the words that every table starts with.
    pub(super) fn header_word(&mut self, word: Word) -> Value {
        self.carried(Carried::Word(HEADER.iter().position(|&own| own == word).unwrap_or(0)))
    }

    /// The start of `region`, as an address that an access in `space` takes.
    pub(super) fn start(&mut self, region: RegionId, space: Space) -> Value {
        let is_generic = space == Space::Generic && self.plan.regions.all[region].space != Space::Global;
        let start = self.carried(Carried::Start { region, is_generic });
        self.resized(start, 64, address_bits(space))
    }

    /// The size of `region`, if it is the same in each call of this function.
    fn constant_bytes(&self, region: RegionId) -> Option<u64> {
        let own = &self.plan.regions.all[region];
        own.bytes.filter(|_| own.owner.is_none_or(|owner| owner == self.function))
    }

    /// The table's word for this `limit` of `region`, in `bits`. `None` outside the kernel, and once the table is full.
    pub(super) fn limit_from_host(&mut self, region: RegionId, limit: Limit, bits: u8) -> Option<Value> {
        let (Start::Buffer(buffer), 0) = (self.plan.regions.all[region].start, self.function) else { return None };
        let (words, word) = (&mut self.module.table.words, Word::Limit(buffer, limit));
        let at = words.iter().position(|&own| own == word).unwrap_or(words.len());
        if at == words.len() {
            (at < self.module.most_words).then(|| words.push(word))?;
        }
        Some(self.table_word(at, bits))
    }

    /// The number of offsets in `region` at which `span` bytes fit, in `bits`.
    pub(super) fn offsets(&mut self, region: RegionId, span: u64, bits: u8) -> Value {
        if let Some(bytes) = self.constant_bytes(region) {
            return Value::of(Limit::Offsets(span).of(bytes));
        }
        self.limit_from_host(region, Limit::Offsets(span), bits).unwrap_or_else(|| {
            let bytes = self.carried(Carried::Bytes(region));
            let room = op!(self, 64, "sub.s64", bytes, span - 1);
            let limit = op!(self, 64, "max.s64", room, 0);
            self.resized(limit, 64, bits)
        })
    }

    /// The number of offsets in `region` at which a word of this `size` has its last byte, if it has any inside.
    pub(super) fn word_ends(&mut self, region: RegionId, size: u64, bits: u8) -> Value {
        if let Some(bytes) = self.constant_bytes(region) {
            return Value::of(Limit::WordEnds(size).of(bytes));
        }
        self.limit_from_host(region, Limit::WordEnds(size), bits).unwrap_or_else(|| {
            let bytes = self.carried(Carried::Bytes(region));
            let (ends, is_empty) = (op!(self, 64, "add.s64", bytes, size - 1), op!(self, 1, "setp.eq.u64", bytes, 0));
            let limit = op!(self, 64, "selp.b64", 0, ends, is_empty);
            self.resized(limit, 64, bits)
        })
    }

    fn table_word(&mut self, at: usize, bits: u8) -> Value {
        op!(self, bits, "ld.param.u{bits}", format!("[guard_table+{}]", 8 * at))
    }

    /// A register with the value of `carried`. It is computed here if it can be, and is otherwise a parameter.
    pub(super) fn carried(&mut self, carried: Carried) -> Value {
        let is_kernel = self.function == 0;
        let own = match carried {
            Carried::Word(at) => is_kernel.then(|| self.table_word(at, 64)),
            Carried::Start { region, is_generic } => self.own_start(region, is_generic),
            Carried::Bytes(region) => self.own_bytes(region),
        };
        own.unwrap_or_else(|| {
            // The kernel lacks only the stacks of functions that are not running. Those are empty.
            if is_kernel {
                return op!(self, 64, "mov.u64", 0);
            }
            self.module.needs[self.function].insert(carried);
            Value::of(carried)
        })
    }

    fn own_start(&mut self, region: RegionId, is_generic: bool) -> Option<Value> {
        let (plan, own) = (self.plan, &self.plan.regions.all[region]);
        let start = match own.start {
            _ if own.owner.is_some_and(|owner| owner != self.function) => return None,
            Start::Buffer(_) if self.function != 0 => return None,
            Start::Buffer(buffer) => {
                let field = plan.options.buffers[buffer].field;
                let parameter = self.operand(plan.kernel.code.functions[0].parameters[field.parameter]);
                op!(self, 64, "ld.param.u64", format!("[{parameter}+{}]", field.offset))
            }
            Start::Declared(variable) => op!(self, 64, "mov.u64", variable_name(plan, variable)),
            Start::Placed(address) => op!(self, 64, "mov.u64", format!("{address:#x}")),
            Start::Workspace => {
                let (low, high) = (op!(self, 32, "mov.u32", "%envreg2"), op!(self, 32, "mov.u32", "%envreg1"));
                op!(self, 64, "mov.b64", format!("{{{low}, {high}}}"))
            }
            Start::Reserved => {
                let start = op!(self, 32, "mov.u32", "%reserved_smem_offset_begin");
                self.resized(start, 32, 64)
            }
        };
        Some(match own.space {
            Space::Shared if is_generic => op!(self, 64, "cvta.shared.u64", start),
            Space::Local if is_generic => op!(self, 64, "cvta.local.u64", start),
            Space::Param if is_generic => op!(self, 64, "cvta.param.u64", start),
            _ => start,
        })
    }

    fn own_bytes(&mut self, region: RegionId) -> Option<Value> {
        let own = &self.plan.regions.all[region];
        let (word, special) = match own.start {
            _ if let Some(bytes) = self.constant_bytes(region) => return Some(op!(self, 64, "mov.u64", bytes)),
            _ if own.owner.is_some() => return None,
            Start::Buffer(buffer) => (Some(Word::Limit(buffer, Limit::BYTES)), ""),
            Start::Workspace => (Some(Word::WorkspaceBytes), ""),
            Start::Reserved => (None, "%reserved_smem_offset_cap"),
            Start::Declared(_) | Start::Placed(_) => (None, "%dynamic_smem_size"),
        };
        if let Some(word) = word {
            let at = self.module.table.words.iter().position(|&own| own == word).filter(|_| self.function == 0)?;
            return Some(self.table_word(at, 64));
        }
        let bytes = op!(self, 32, "mov.u32", special);
        Some(self.resized(bytes, 32, 64))
    }
}
