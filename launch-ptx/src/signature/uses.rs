//! What an instruction tells of the types of its values.

/// The ways in which a value is computed on, a bit for each.
pub(super) type Uses = u16;

pub(super) const F16: Uses = 1;
pub(super) const BF16: Uses = 1 << 1;
pub(super) const F32: Uses = 1 << 2;
pub(super) const F64: Uses = 1 << 3;
pub(super) const FLOAT: Uses = F16 | BF16 | F32 | F64;
pub(super) const INTEGER: Uses = 1 << 4;
pub(super) const SIGNED: Uses = 1 << 5;
pub(super) const UNSIGNED: Uses = 1 << 6;
/// Masks and shifts, which are done to floats too.
pub(super) const BITS: Uses = 1 << 7;
/// Only moved as a float. That does not make it one, since a copy works for any type.
pub(super) const MOVED_AS_FLOAT: Uses = 1 << 8;
/// 64 bits that are compared with zero: an integer in memory, but as a parameter maybe a pointer.
pub(super) const NULL_TEST: Uses = 1 << 9;
/// Multiplied or divided, as no pointer is.
pub(super) const FACTOR: Uses = 1 << 10;
/// Taken apart or added to as the bits of a float are, and as few integers are.
pub(super) const AS_FLOAT_BITS: Uses = 1 << 11;
/// Any that is more than a copy.
pub(super) const COMPUTED: Uses = FLOAT | INTEGER | BITS | NULL_TEST;

/// What a mnemonic tells.
#[derive(Clone, Copy)]
pub(super) struct Typing {
    pub(super) results: Uses,
    pub(super) operands: Uses,
    /// The operands that `operands` is of, from the first.
    pub(super) typed: usize,
    pub(super) form: Form,
}

/// The instructions that the decoder does not tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `cvta`: its operand is an address.
    Cast,
    /// `shfl` or `redux`: its result is like its first operand.
    Shuffle,
    /// `mma`: its last operands are like its results.
    Product,
    /// It changes nothing through its address.
    Hint,
    Other,
}

fn of_type(name: &str) -> Option<Uses> {
    Some(match name {
        "f16" | "f16x2" => F16,
        "bf16" | "bf16x2" => BF16,
        "f32" | "tf32" => F32,
        "f64" => F64,
        "s8" | "s16" | "s32" | "s64" => INTEGER | SIGNED,
        "u8" | "u16" | "u32" | "u64" => INTEGER | UNSIGNED,
        "pred" => 0,
        "b1" | "b8" | "b16" | "b32" | "b64" | "b128" | "f32x2" | "s4" | "u4" | "s16x2" | "u16x2" => BITS,
        // `e4m3x2` and the other floats that Rust has no type for.
        _ if matches!(name.as_bytes(), [b'e', b'0'..=b'9', b'm', ..] | [b'u', b'e', b'0'..=b'9', ..]) => BITS,
        _ => return None,
    })
}

impl Typing {
    pub(super) fn of(mnemonic: &str) -> Self {
        let mut parts = mnemonic.split('.');
        let name = parts.next().unwrap_or_default();
        let has = |modifier| parts.clone().any(|part| part == modifier);
        let mut types = parts.clone().filter_map(of_type);
        let first = types.next().unwrap_or(0);
        let (second, signless) = (types.next().unwrap_or(first), first & !(SIGNED | UNSIGNED));
        let moved = if first & FLOAT != 0 { MOVED_AS_FLOAT } else { 0 };
        let both = |uses, typed| Self { results: uses, operands: uses, typed, form: Form::Other };
        let untyped = |form| Self { form, ..both(0, 0) };
        // Small integers stand four to a register in a product.
        let unpacked = |uses| if uses & INTEGER == 0 { uses } else { BITS };
        match name {
            "cvta" => untyped(Form::Cast),
            "shfl" => untyped(Form::Shuffle),
            "prefetch" | "prefetchu" | "applypriority" => untyped(Form::Hint),
            "mov" | "selp" | "ld" | "ldu" | "st" | "slct" => both(moved, 2),
            "ldmatrix" | "stmatrix" | "movmatrix" | "cp" => untyped(Form::Other),
            "atom" | "red" if has("cas") || has("exch") => untyped(Form::Other),
            "wmma" if has("load") || has("store") => both(if has("s32") { first } else { unpacked(first) }, 0),
            "mma" if !has("sp") && !has("block_scale") => {
                Self { results: first, operands: unpacked(second), typed: usize::MAX, form: Form::Product }
            }
            "mma" | "wmma" | "wgmma" | "tcgen05" | "tex" | "tld4" | "suld" | "sust" | "sured" => untyped(Form::Other),
            "cvt" if has("pack") => both(BITS, usize::MAX),
            "cvt" => Self { results: first, operands: second, typed: 2, form: Form::Other },
            "setp" if has("eq") || has("ne") => {
                Self { results: 0, ..both(if first == BITS { INTEGER } else { signless }, 2) }
            }
            "setp" | "set" | "testp" => Self { results: 0, ..both(second, 2) },
            "shl" | "shr" | "bfe" | "bfind" | "dp2a" | "dp4a" | "match" | "vote" => both(BITS, 2),
            "redux" => Self { form: Form::Shuffle, ..both(signless, 1) },
            "popc" | "clz" => Self { results: INTEGER, ..both(BITS, 1) },
            _ if name.starts_with('v') => both(BITS, usize::MAX),
            // Compilers write these as signed, whatever the source says.
            "add" | "sub" | "neg" | "atom" | "red" if !has("min") && !has("max") => both(signless, usize::MAX),
            "mul" | "mad" if has("lo") => both(signless, usize::MAX),
            _ => both(first, usize::MAX),
        }
    }
}
