//! Sizes of every type are read exactly, and bad ones are named.

use launch_runtime::{Axis, Dim3, Number, Rule, Size, Sizes, launch_config};
use launch_tests::violation;

fn grid(size: impl Size) -> (u32, u32, u32) {
    launch_config!(grid = size, block = 1).unwrap().grid_dim
}

#[test]
fn every_integer_type_is_read_exactly() {
    macro_rules! check {
        ($($type:ty),+) => {$(
            assert_eq!(grid(<$type>::from(127i8 as $type)), (127, 1, 1));
            for extreme in [<$type>::MIN, <$type>::MAX] {
                match launch_config!(grid = (1, 1, extreme), block = 1) {
                    Ok(config) => assert_eq!(config.grid_dim.2.to_string(), extreme.to_string()),
                    refusal => {
                        let found = violation(refusal);
                        assert_eq!((found.value().to_string(), found.axis()), (extreme.to_string(), Some(Axis::Z)));
                        assert!(found.to_string().contains(&format!(" {extreme}")), "{found}");
                    }
                }
            }
        )+};
    }
    check!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
}

#[test]
#[expect(clippy::needless_borrows_for_generic_args)]
fn tuples_arrays_and_references_are_sizes() {
    assert_eq!([grid((2u8,)), grid([2i64]), grid(&&2)], [(2, 1, 1); 3]);
    assert_eq!([grid((2u8, 3u128)), grid([2usize, 3]), grid((&2, &&3u16))], [(2, 3, 1); 3]);
    assert_eq!([grid((2u8, 3u64, 4i16)), grid(&[2, 3, 4]), grid(Dim3::new(2, 3, 4))], [(2, 3, 4); 3]);
}

#[test]
fn nothing_is_wrapped() {
    for (sizes, rule, value) in [
        (Sizes::grid((1u64 << 32) + 1, 1), Rule::GridAxis, Number::from_u128((1 << 32) + 1)),
        (Sizes::grid((1u128 << 64) + 1, 1), Rule::OversizedNumber, Number::from_u128((1 << 64) + 1)),
        (Sizes::elements(u128::MAX, 1), Rule::OversizedNumber, Number::from_u128(u128::MAX)),
        (Sizes::elements(-1, 1), Rule::NegativeSize, Number::from_i128(-1)),
        (Sizes::grid(1, 1).covering(-1), Rule::NegativeSize, Number::from_i128(-1)),
        (Sizes::grid(1, 1).shared(-1), Rule::NegativeSize, Number::from_i128(-1)),
        (Sizes::grid(1, 1).shared(1u64 << 32), Rule::SharedMemory, Number::from_u128(1 << 32)),
    ] {
        let found = violation(launch_config(sizes));
        assert_eq!((found.rule(), found.value()), (rule, value));
    }
    let overflowing = launch_config(Sizes::grid([u64::MAX; 3], [u64::MAX; 3])).unwrap_err();
    assert_eq!(overflowing.violations().len(), 6, "{overflowing}");
}

#[test]
fn literal_arithmetic_is_exact() {
    let config = launch_config!(
        elements = (1 << 33) - 1,
        block = (0x10 | 16) * 2 + 7 % 4 - -1 + (9 >> 1 ^ 4),
        shared = 48 << 10
    );
    let config = config.unwrap();
    assert_eq!((config.grid_dim.0, config.block_dim.0, config.shared_mem_bytes), (238_609_295, 36, 49152));
    // A cast means what Rust says.
    assert_eq!(launch_config!(grid = 300u32 as u8, block = 2.9 as u32).unwrap().grid_dim.0, 44);
}
