//! A tuple among the arguments, which the kernel gets as one struct.
//!
//! A launch first [packs](Packed::of) its arguments. Each tuple becomes a value that has the struct's bytes, and the items of all
//! tuples follow the last parameter. So code that looks for buffers finds them all in one flat list.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use bumpalo::Bump;
use launch_core::__private::{Argument, ArgumentIndex, TupleLayout};
use smallvec::SmallVec;

use super::class::Class;
use super::erased::{Arg, ArgPointers, ArgType};
use super::kernel_arg::{KernelArg, Sealed};

/// The class of a tuple whose items have the classes in `T`.
pub struct Struct<T>(PhantomData<T>);

/// The form of a tuple whose items have the forms in `T`.
pub struct AsStruct<T>(PhantomData<T>);

impl<T, Forms> Sealed<AsStruct<Forms>> for T {}

/// Implements the traits for tuples of each length up to that given.
macro_rules! tuples {
    () => {};
    ($first:ident $form:ident $($rest:tt)*) => {
        tuples!(@all $first $form $($rest)*);
        tuples!($($rest)*);
    };
    (@all $($item:ident $form:ident)+) => {
        impl<$($item: Class),+> Class for Struct<($($item,)+)> {
            type Inner = ();

            const ARGUMENT: Argument = {
                let mut layout = TupleLayout::EMPTY;
                $(layout.push(&$item::ARGUMENT);)+
                layout.argument()
            };
        }

        #[diagnostic::do_not_recommend]
        impl<'a, $($form, $item: KernelArg<'a, $form>),+> KernelArg<'a, AsStruct<($($form,)+)>> for ($($item,)+) {
            type Class = Struct<($($item::Class,)+)>;

            const HOLDS_BUFFER: bool = $($item::HOLDS_BUFFER)||+;

            #[expect(non_snake_case, reason = "each value is named for its type")]
            fn erase(&mut self) -> Arg {
                let ty = const {
                    &ArgType::of_tuple(|data, each| {
                        // SAFETY: the `data` of this type points to a `Self`, which is mutably borrowed.
                        let ($($item,)+) = unsafe { &mut *data.cast::<Self>() };
                        $(each(<$item as KernelArg<'a, $form>>::erase($item));)+
                    })
                };
                Arg::new(ty, ArgPointers::of_value((&raw mut *self).cast()))
            }
        }
    };
}

tuples!(A FA B FB C FC D FD E FE F FF G FG H FH I FI J FJ K FK L FL M FM N FN O FO P FP);

/// A tuple of these `items`, which are erased already. It is valid while `arena` is.
pub(super) fn of_items(items: &[Arg], arena: &Bump) -> Arg {
    // SAFETY: the `data` of this type points to a slice of items.
    const LISTED: &ArgType =
        &ArgType::of_tuple(|data, each| unsafe { &*data.cast::<&[Arg]>() }.iter().copied().for_each(each));
    let slice: &mut &[Arg] = arena.alloc(arena.alloc_slice_copy(items));
    Arg::new(LISTED, ArgPointers::of_value((&raw mut *slice).cast()))
}

/// Whether `args` have a tuple that is not yet packed.
#[inline(always)]
pub(crate) fn has_tuples(mut args: &[Arg]) -> bool {
    // An iterator would be slow in a debug build.
    while let [Arg { ty: ArgType { unpack: None, .. }, .. }, later @ ..] = args {
        args = later;
    }
    !args.is_empty()
}

/// The memory for packed arguments. Unless they are many or large, it is all on the stack.
#[derive(Default)]
pub(crate) struct Packed {
    args: SmallVec<[Arg; 16]>,
    /// The offset of each item of the tuple at hand.
    offsets: SmallVec<[usize; 8]>,
    /// The structs, one after the other.
    bytes: SmallVec<[MaybeUninit<u8>; 128]>,
}

impl Packed {
    /// `args` with each tuple packed. The program's code that gives an item runs once, here.
    pub(crate) fn of(&mut self, args: &[Arg]) -> &[Arg] {
        let tuples = || (0..args.len()).filter(|&at| args[at].ty.unpack.is_some());
        self.args.extend_from_slice(args);
        for at in tuples() {
            self.offsets.clear();
            let (first_item, whole) = (self.args.len(), self.append(args[at]));
            let start = self.bytes.len();
            self.bytes.resize(start + whole.size, MaybeUninit::new(0));
            for (item, &offset) in self.args[first_item..].iter().zip(&self.offsets) {
                if item.ty.buffer.is_none() {
                    let place = self.bytes[start + offset..][..item.ty.size].as_mut_ptr();
                    // SAFETY: the value is borrowed, and `place` is as large.
                    unsafe { place.copy_from_nonoverlapping(item.at.data.cast(), item.ty.size) };
                }
            }
            self.args[at].ty = packed_type(whole, &self.offsets);
        }
        // Only now do the bytes stay where they are.
        let mut next = self.bytes.as_mut_ptr();
        for at in tuples() {
            self.args[at] = Arg::new(self.args[at].ty, ArgPointers::of_value(next.cast()));
            next = next.wrapping_add(self.args[at].ty.size);
        }
        &self.args
    }

    /// Appends `arg`, or the items in it, with offsets from its own start, and tells its size.
    fn append(&mut self, arg: Arg) -> Argument {
        if arg.ty.unpack.is_none() {
            self.args.push(Arg { is_item: true, ..arg });
            self.offsets.push(0);
            return arg.argument();
        }
        let mut layout = TupleLayout::EMPTY;
        arg.for_each_item(&mut |item| {
            let first = self.offsets.len();
            let offset = layout.push(&self.append(item));
            self.offsets[first..].iter_mut().for_each(|inner| *inner += offset);
        });
        layout.argument()
    }
}

/// The one `ArgType` for structs of this layout. A program has few layouts, since each follows from types.
fn packed_type(whole: Argument, offsets: &[usize]) -> &'static ArgType {
    static ALL: Mutex<Vec<&'static ArgType>> = Mutex::new(Vec::new());
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    let known = all.iter().copied().find(|ty| (ty.size, ty.align, ty.offsets) == (whole.size, whole.align, offsets));
    known.unwrap_or_else(|| {
        let new = Box::leak(Box::new(ArgType::of_struct(whole, offsets.to_vec().leak())));
        all.push(new);
        new
    })
}

/// Those of the packed `args` that the kernel has a parameter for.
#[inline(always)]
pub(crate) fn parameters(mut args: &[Arg]) -> &[Arg] {
    while let [earlier @ .., Arg { is_item: true, .. }] = args {
        args = earlier;
    }
    args
}

/// One of the packed arguments, and where the kernel finds it.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub(crate) arg: &'a Arg,
    pub(crate) index: ArgumentIndex,
    /// The bytes from the start of its parameter.
    pub(crate) offset: usize,
}

/// The items of the tuples among the packed `args`, in their order.
pub(crate) fn items(args: &[Arg]) -> impl Iterator<Item = Placed<'_>> {
    let (parameters, items) = args.split_at(parameters(args).len());
    let places = parameters.iter().enumerate().flat_map(|(argument, arg)| {
        (0..).zip(arg.ty.offsets).map(move |(item, &offset)| (ArgumentIndex { argument, item: Some(item) }, offset))
    });
    items.iter().zip(places).map(|(arg, (index, offset))| Placed { arg, index, offset })
}

/// Each of the packed `args`, in their order.
#[cfg(feature = "guard")]
pub(crate) fn placed(args: &[Arg]) -> impl Iterator<Item = Placed<'_>> {
    let whole = |(at, arg)| Placed { arg, index: ArgumentIndex::whole(at), offset: 0 };
    parameters(args).iter().enumerate().map(whole).chain(items(args))
}

/// Writes the address of each buffer that is an item into its struct.
///
/// # Safety
///
/// `args` are packed, and `table` has a pointer to the bytes of each. For a buffer those are its address.
pub(crate) unsafe fn write_addresses(args: &[Arg], table: &[*mut c_void]) {
    for (item, address) in
        items(args).zip(&table[parameters(args).len()..]).filter(|(item, _)| item.arg.ty.buffer.is_some())
    {
        // SAFETY: by the caller's promise. The bytes of a struct are the launch's own, and have room at that offset.
        unsafe { table[item.index.argument].byte_add(item.offset).cast::<u64>().write_unaligned(*address.cast()) };
    }
}
