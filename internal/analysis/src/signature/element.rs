//! Guesses the type of a buffer's elements from the accesses to it.

use foldhash::HashSet;
use launch_core::__private::{Element, Primitive};
use launch_ptx::ir::Direction;

use super::strides::Strides;
use super::types::{Types, kind};
use super::typing::{
    AS_FLOAT_BITS, BF16, BITS, F16, F32, F64, FLOAT, INTEGER, MOVED_AS_FLOAT, NULL_TEST, SIGNED, UNSIGNED, Uses,
};
use crate::origins::Origins;
use crate::values::Move;

/// The number that a value of `bytes` is or holds, by its `uses`. A block of memory has 0 bytes.
pub(super) fn primitive(uses: Uses, bytes: u64) -> Option<Primitive> {
    let is_unsigned = uses & SIGNED == 0 && (uses & UNSIGNED != 0 || matches!(bytes, 1 | 8));
    let (signed, unsigned) = match (kind(uses), bytes) {
        (F16, _) => return Some(Primitive::F16),
        (BF16, _) => return Some(Primitive::Bf16),
        (F32, 0 | 4..) => return Some(Primitive::F32),
        (F64, 0 | 8..) => return Some(Primitive::F64),
        (BITS, 1) => (Primitive::I8, Primitive::U8),
        (kind, _) if kind & (INTEGER | NULL_TEST) == 0 || uses & MOVED_AS_FLOAT != 0 => return None,
        (_, 1) => (Primitive::I8, Primitive::U8),
        _ if uses & AS_FLOAT_BITS != 0 => return None,
        (_, 2) => (Primitive::I16, Primitive::U16),
        (_, 4) => (Primitive::I32, Primitive::U32),
        (_, 8) => (Primitive::I64, Primitive::U64),
        _ => return None,
    };
    Some(if is_unsigned { unsigned } else { signed })
}

/// The element that all `moves` through one parameter agree on.
pub(super) fn element(moves: &[&Move], origins: &Origins, strides: &Strides, types: &Types) -> Option<Element> {
    let uses = |own: &Move| types.of(own.value);
    let computed: Vec<_> = moves.iter().copied().filter(|own| kind(uses(own)) != 0).collect();
    let all = computed.iter().fold(0, |all, own| all | uses(own));
    let widest = computed.iter().map(|own| own.bytes).max()?;
    let primitive = primitive(all & !AS_FLOAT_BITS, widest.into())?;
    let may_be_float = !primitive.is_float() && widest > 1 && all & AS_FLOAT_BITS != 0;
    let size = primitive.size() as u32;

    // Whether an access shows the size of the element. A store does. A load does only if the stride agrees, since a
    // compiler loads just the part of an integer that is used. This reads the low half of an `int64_t`:
    //     mul.wide.s32 %rd2, %r1, 8;  add.s64 %rd3, %rd1, %rd2;  ld.global.u32 %r2, [%rd3];
    let is_exact = |own: &Move| {
        !own.is_lane && (own.direction != Direction::Read || strides.least(own.address) == Some(own.bytes))
    };
    // Whether a load takes one field of something two or four times its size. It is so in the lines above, unless a
    // neighbour is accessed too, as by `ld.global.u32 %r3, [%rd3+4]`.
    let touched: HashSet<_> = moves.iter().map(|own| (own.address, own.offset)).collect();
    let is_field = |own: &&Move| {
        let has_neighbour = |step: i64| touched.contains(&(own.address, own.offset + step * i64::from(own.bytes)));
        own.direction == Direction::Read
            && matches!(strides.least(own.address).map(|stride| stride / own.bytes.max(1)), Some(2 | 4))
            && !has_neighbour(1)
            && !has_neighbour(-1)
    };
    let agrees = |own: &&Move| match kind(uses(own)) {
        // A mere copy agrees if it moves elements, or vectors of them.
        0 => own.bytes == 0 || own.bytes == size || (own.bytes > size && own.is_lane),
        // One instruction may serve a buffer of floats on one path, and a buffer of integers on another:
        //     selp.b64 %rd3, %floats, %integers, %p1;  st.global.b32 [%rd3], %r1;
        _ if primitive.is_float() => {
            let serves_both = !origins.of_nodes[own.address].is_power_of_two() && uses(own) & INTEGER != 0;
            kind(uses(own)) == all & FLOAT && !serves_both && (own.bytes == 0 || own.bytes >= size)
        }
        _ => own.bytes == size || !is_exact(own),
    };
    let may_be_part = match primitive.is_float() {
        // Pairs of 16-bit floats, which programs also keep in a `u32`:
        //     ld.global.b32 %r1, [%rd1];  mul.f16x2 %r2, %r1, %r1;
        true if size == 2 && computed.iter().all(|own| own.bytes != 2) => true,
        true => computed.iter().all(is_field),
        false => !computed.iter().any(|own| own.bytes == size && is_exact(own)),
    };
    // Words that are loaded as a vector and then taken apart hold something smaller:
    //     ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%rd1];  and.b32 %r5, %r1, 255;
    let is_packed = !primitive.is_float() && may_be_part && all & BITS != 0 && computed.iter().any(|own| own.is_lane);
    let is_cut = !primitive.is_float() && size > 1 && computed.iter().filter(|own| own.bytes == size).any(is_field);
    (moves.iter().all(agrees) && !is_packed && !is_cut).then_some(Element { primitive, may_be_part, may_be_float })
}
