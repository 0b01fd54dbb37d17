//! The arguments of a launch: what may be one, and the small value that a site turns each into.

mod buffer;
pub(crate) mod class;
pub(crate) mod custom;
pub(crate) mod erased;
mod foreign;
pub(crate) mod kernel_arg;
pub(crate) mod list;
pub(crate) mod structs;
pub(crate) mod tuple;
mod value;

pub use buffer::Null;

/// These need no driver, so that Miri can run them.
#[cfg(test)]
mod tests {
    use super::erased::Arg;
    use super::list::Args;
    use super::tuple::{Erased, Pair, argument, argument_list};

    fn assert_holds_the_values(args: &[Arg]) {
        let [byte, null, pair] = args else { panic!("{args:?}") };
        // SAFETY: each caller passes values of these types.
        let values =
            unsafe { (*byte.at.data.cast::<u8>(), *null.at.data.cast::<u64>(), *pair.at.data.cast::<[u128; 2]>()) };
        assert_eq!(values, (1, 0, [2, 3]));
    }

    #[test]
    fn a_tuple_has_the_bytes_of_its_struct() {
        let mut list = Args::new();
        list.push((1u8, (&{ 2u16 }, 3u8), super::Null::None));
        for args in [list.erased(), argument(&mut ((1u8, (2u16, 3u8), super::Null::None),)).erased()] {
            let mut packed = super::structs::Packed::default();
            let [whole, items @ ..] = packed.of(args) else { panic!("{args:?}") };
            assert_eq!((whole.ty.size, whole.ty.offsets, items.len()), (16, &[0, 2, 4, 8][..], 4));
            // SAFETY: it has that size, and no item has padding.
            assert_eq!(unsafe { *whole.at.data.cast::<[u8; 8]>() }, [1, 0, 2, 0, 3, 0, 0, 0]);
        }
    }

    #[test]
    fn each_form_of_a_list_points_to_its_values() {
        let (byte, null, pair) = (1u8, super::Null::None, [2u128, 3]);
        assert_holds_the_values(
            Pair(argument(&mut (byte,)), Pair(argument(&mut (null,)), argument(&mut (&pair,)))).erased(),
        );
        assert_holds_the_values(argument_list(&mut ((byte, null, pair),)).erased());
        for _ in 0..2 {
            assert_holds_the_values(Args::new().push(byte).push(null).push(&{ pair }).erased());
        }
    }
}
