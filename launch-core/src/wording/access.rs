//! Messages about a thread's access to memory.

use super::line::{Line, SourceName};
use super::text::Text;
use crate::check::access::{BadAccess, Origin};
use crate::check::rule::Rule;
use crate::model::argument::ArgumentIndex;
use crate::size::shape::Dim3;

/// What a message can tell of the kernel that makes a bad access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AccessContext {
    /// Where the access is, if the PTX has line numbers.
    pub line: Option<Line>,
    /// The name in the source of the static shared array or the variable that is accessed.
    pub array: Option<SourceName>,
    /// Whether the first thread stays in bounds, and the kernel never compares the index that takes the witness out.
    pub is_unguarded: bool,
    /// If the block is that of `auto`: another, which was tried and passes every check.
    pub passing_block: Option<Dim3>,
}

pub(crate) const fn describe(text: &mut Text, access: &BadAccess, context: &AccessContext) {
    index(index(text.str("thread "), access.thread).str(" of block "), access.block);
    text.str(if access.is_write { " writes " } else { " reads " });
    match access.memory.origin {
        Origin::Null(position) => through_null(text, access, position),
        Origin::Stray => stray(text, access),
        _ if matches!(access.rule, Rule::WrittenBorrow) => read_only(text, access, context),
        _ if matches!(access.rule, Rule::Misaligned) => misaligned(text, access, context),
        _ => overrun(text, access, context),
    }
    if let Some(block) = context.passing_block {
        super::threads::passing_block(text, block);
    }
    if let Some(line) = &context.line {
        line.write(text.help().str("the access is at "));
    }
}

/// How far the address is past a multiple of [`known_alignment`].
pub(crate) const fn remainder(access: &BadAccess) -> u32 {
    (access.offset as i128 + access.memory.phase as i128).rem_euclid(known_alignment(access) as i128) as u32
}

/// The part of the alignment that the access needs which can be told before the launch.
const fn known_alignment(access: &BadAccess) -> u32 {
    let known = if access.aligned < access.memory.alignment { access.aligned } else { access.memory.alignment };
    if known == 0 { 1 } else { known }
}

/// What a message counts in: the elements of a buffer, or else bytes.
struct Unit {
    noun: &'static str,
    bytes: u32,
}

impl Unit {
    const fn of(access: &BadAccess) -> Self {
        match (access.memory.origin, access.memory.element_size) {
            (Origin::Buffer(_), bytes @ 1..) => Self { noun: "element", bytes },
            _ => Self { noun: "byte", bytes: 1 },
        }
    }

    /// The unit that holds the byte at `offset`.
    const fn at(&self, offset: i128) -> i128 {
        offset.div_euclid(self.bytes as i128)
    }
}

const fn through_null(text: &mut Text, access: &BadAccess, position: ArgumentIndex) {
    text.count(access.size as u128, "byte").str(" through ").argument(position);
    text.str(", which is `None`");
    wrapped(text, access);
    text.help().str("pass a buffer there, or the values that make the kernel leave it alone");
}

const fn stray(text: &mut Text, access: &BadAccess) {
    text.count(access.size as u128, "byte").str(" at address 0x");
    let mut digits = (access.offset as u64 | 1).ilog2() / 4 + 1;
    while digits > 0 {
        digits -= 1;
        let digit = (access.offset as u64 >> (4 * digits) & 15) as usize;
        text.str("0123456789abcdef".split_at(digit).1.split_at(1).0);
    }
    text.str(", which is in no buffer of this launch and in no variable of its module");
    text.help().str("a safe launch reaches only its own arguments; pass the buffer that this address belongs to");
}

const fn read_only(text: &mut Text, access: &BadAccess, context: &AccessContext) {
    touched(text, access, context);
    match access.memory.origin {
        Origin::Buffer(_) => text.str(", which is passed as `&`").help().str("pass it as `&mut`"),
        _ => text.str(", which is constant").help().str("write to a buffer or a `__device__` variable instead"),
    };
}

const fn overrun(text: &mut Text, access: &BadAccess, context: &AccessContext) {
    let unit = Unit::of(access);
    let (start, end) = (access.offset as i128, access.offset as i128 + access.size as i128);
    touched(text, access, context).str(", which has ").wide(unit.at(access.memory.bytes as i128) as u128);
    wrapped(text, access);
    if start < 0 {
        text.help().str("that is before its start, so more room at the end would not help");
        return;
    }
    let needed = unit.at(end - 1) as u128 + 1;
    match access.memory.origin {
        Origin::DynamicShared => text.help().str("this launch needs at least shared = ").wide(needed),
        _ => text.help().str("this launch needs at least ").count(needed, unit.noun).str(" there"),
    };
    if matches!(access.memory.origin, Origin::StaticShared) {
        text.help().str("its size is fixed in the kernel; use the block and the sizes that it was written for");
    } else if matches!(access.rule, Rule::VariableOverrun) {
        text.help().str("its size is fixed in the kernel; keep the index within it");
    } else if start < access.memory.bytes as i128 {
        text.help().str("the access takes ").count(access.size as u128, "byte");
        text.str(" at once, and only its start is inside");
    }
    if context.is_unguarded && matches!(access.memory.origin, Origin::Buffer(_)) {
        text.help().str("the kernel never compares this thread's index with a length; ");
        text.str("add a guard such as `if (i < n)`, or launch fewer threads");
    }
}

const fn misaligned(text: &mut Text, access: &BadAccess, context: &AccessContext) {
    let (known, unit) = (known_alignment(access), Unit::of(access));
    touched(text, access, context)
        .str(" in one access, whose address must be a multiple of ")
        .num(access.aligned as u64);
    text.str(", but is ").num(remainder(access) as u64).str(" past ");
    if known == access.aligned {
        text.str("one")
    } else {
        text.str("a multiple of ").num(known as u64)
    };
    wrapped(text, access);
    text.help();
    if matches!(access.memory.origin, Origin::Buffer(_)) && access.offset % known as i64 == 0 {
        let step = access.aligned >> (unit.bytes | access.aligned).trailing_zeros();
        text.str("start the view at a multiple of ").count(step as u128, unit.noun).str(" from the buffer's start");
    } else {
        signed(text.str("the kernel's index gives byte "), access.offset as i128);
        text.str("; make each stride and offset in it a multiple of ").count(access.aligned as u128, "byte");
    }
    text.str(", or use a kernel with narrower accesses");
}

/// Writes what is accessed, as `element 999 of argument 2` or `bytes 0 to 3 of the dynamic shared memory`.
const fn touched<'t>(text: &'t mut Text, access: &BadAccess, context: &AccessContext) -> &'t mut Text {
    let (unit, start) = (Unit::of(access), access.offset as i128);
    let (first, last) = (unit.at(start), unit.at(start + access.size as i128 - 1));
    if first < last {
        signed(signed(text.str(unit.noun).str("s "), first).str(" to "), last);
    } else {
        signed(text.str(unit.noun).str(" "), first);
    }
    match access.memory.origin {
        Origin::Buffer(position) | Origin::Null(position) => text.str(" of ").argument(position),
        Origin::Value(position) => text.str(" of ").argument(ArgumentIndex::whole(position)),
        Origin::Variable | Origin::Stray => match &context.array {
            Some(name) => name.write(text.str(" of the variable `")).str("`"),
            None => text.str(" of a variable"),
        },
        Origin::Stack => text.str(" of its local memory"),
        Origin::StaticShared => match &context.array {
            Some(name) => name.write(text.str(" of the static shared array `")).str("`"),
            None => text.str(" of a static shared array"),
        },
        Origin::DynamicShared => text.str(" of the dynamic shared memory"),
    }
}

/// Adds a `help:` line if a 32-bit index wrapped.
const fn wrapped(text: &mut Text, access: &BadAccess) {
    if access.has_wrapped {
        text.help().str("a 32-bit index wrapped on the way there; compute it in 64 bits, or keep it in range");
    }
}

pub(super) const fn index(text: &mut Text, Dim3 { x, y, z }: Dim3) -> &mut Text {
    text.str("(").num(x as u64).str(", ").num(y as u64).str(", ").num(z as u64).str(")")
}

const fn signed(text: &mut Text, value: i128) -> &mut Text {
    text.str(if value < 0 { "-" } else { "" }).wide(value.unsigned_abs())
}
