//! What a mnemonic tells about the types of its values.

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
/// Only moved as a float, as by `ld.global.f32`. It need not be one, since a copy works for any type.
pub(super) const MOVED_AS_FLOAT: Uses = 1 << 8;
/// 64 bits that are compared with zero: an integer in memory, but as a parameter maybe a pointer.
pub(super) const NULL_TEST: Uses = 1 << 9;
/// Multiplied or divided, as no pointer is.
pub(super) const FACTOR: Uses = 1 << 10;
/// Taken apart or added to as the bits of a float are, and as few integers are.
pub(super) const AS_FLOAT_BITS: Uses = 1 << 11;
/// Any use that is more than a copy.
pub(super) const COMPUTED: Uses = FLOAT | INTEGER | BITS | NULL_TEST;

/// What a mnemonic tells.
#[derive(Clone, Copy)]
pub(super) struct Typing {
    pub(super) results: Uses,
    pub(super) operands: Uses,
    /// How many operands, from the first, `operands` applies to.
    pub(super) typed: usize,
    /// Whether its last operands have the type of its results, as the accumulators of `mma` do.
    pub(super) accumulates: bool,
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
    /// The typing of an instruction that uses all its values in one way.
    pub(super) fn all(uses: Uses) -> Self {
        Self { results: uses, operands: uses, typed: usize::MAX, accumulates: false }
    }

    pub(super) fn of(mnemonic: &str) -> Self {
        let mut parts = mnemonic.split('.');
        let name = parts.next().unwrap_or_default();
        let has = |modifier| parts.clone().any(|part| part == modifier);
        let mut types = parts.clone().filter_map(of_type);
        let first = types.next().unwrap_or(0);
        let (second, signless) = (types.next().unwrap_or(first), first & !(SIGNED | UNSIGNED));
        let moved = if first & FLOAT != 0 { MOVED_AS_FLOAT } else { 0 };
        let both = |uses, typed| Self { typed, ..Self::all(uses) };
        let untyped = Self::all(0);
        // Small integers stand four to a register in a product.
        let unpacked = |uses| if uses & INTEGER == 0 { uses } else { BITS };
        match name {
            "cvta" | "shfl" | "prefetch" | "prefetchu" | "applypriority" => untyped,
            "mov" | "selp" | "ld" | "ldu" | "st" | "slct" => both(moved, 2),
            "ldmatrix" | "stmatrix" | "movmatrix" | "cp" => untyped,
            "atom" | "red" if has("cas") || has("exch") => untyped,
            "wmma" if has("load") || has("store") => both(if has("s32") { first } else { unpacked(first) }, 0),
            "mma" if !has("sp") && !has("block_scale") => {
                Self { results: first, operands: unpacked(second), typed: usize::MAX, accumulates: true }
            }
            "mma" | "wmma" | "wgmma" | "tcgen05" | "tex" | "tld4" | "suld" | "sust" | "sured" => untyped,
            "cvt" if has("pack") => Self::all(BITS),
            "cvt" => Self { results: first, ..both(second, 2) },
            "setp" if has("eq") || has("ne") => {
                Self { results: 0, ..both(if first == BITS { INTEGER } else { signless }, 2) }
            }
            "setp" | "set" | "testp" => Self { results: 0, ..both(second, 2) },
            "shl" | "shr" | "bfe" | "bfind" | "dp2a" | "dp4a" | "match" | "vote" => both(BITS, 2),
            "redux" => both(signless, 1),
            "popc" | "clz" => Self { results: INTEGER, ..both(BITS, 1) },
            _ if name.starts_with('v') => Self::all(BITS),
            // Compilers write these as signed, whatever the source says.
            "add" | "sub" | "neg" | "atom" | "red" if !has("min") && !has("max") => Self::all(signless),
            "mul" | "mad" if has("lo") => Self::all(signless),
            _ => Self::all(first),
        }
    }
}
