//! An argument without its type, so that one function that is not generic can launch.

use std::any::type_name;
use std::ffi::c_void;
use std::rc::Rc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaEvent, CudaStream, LaunchArgs};
use launch_core::__private::{Argument, Encoding, Passing, Primitive, Type};

/// One argument. Whoever holds it also holds the borrow that `data` came from.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub(crate) ty: &'static ArgType,
    pub(crate) at: ArgPointers,
    pub(super) proof: Proof,
    /// Whether it is an item of a tuple that has been packed, and so no parameter.
    pub(super) is_item: bool,
}

/// What shows a safe launch that any bits are a valid element of a `&mut` buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Proof {
    None,
    /// The buffer is written at the site, which compiles only if its class is `Confined`.
    Class,
    /// It came through `ArgRef::write_pod`.
    #[cfg(feature = "guard")]
    Pod,
}

/// The pointers of an argument.
#[derive(Clone, Copy, Debug)]
pub struct ArgPointers {
    /// cudarc's struct of a buffer, or else the bytes that the kernel gets.
    pub(crate) data: *mut c_void,
    /// A buffer's stream, which the buffer keeps alive in an `Arc`. Null for a value and for `None`.
    pub(super) stream: *const CudaStream,
}

impl ArgPointers {
    #[inline(always)]
    pub(super) const fn of_value(data: *mut c_void) -> Self {
        Self { data, stream: std::ptr::null() }
    }
}

/// What an argument's type tells.
#[derive(Debug)]
pub struct ArgType {
    /// The size of a value, or of a buffer's element.
    pub(crate) size: usize,
    pub(crate) align: usize,
    /// Tells whether that type is a number or an array. It is a function because `type_name` is not `const`.
    inner: fn() -> Type,
    pub(crate) buffer: Option<BufferType>,
    /// For a tuple that is not yet packed, visits its items. It takes the `data` of an argument of this type.
    pub(super) unpack: Option<Unpack>,
    /// For a packed tuple, the offset of each item. It is empty for anything else.
    pub(super) offsets: &'static [usize],
}

type Unpack = unsafe fn(*mut c_void, &mut dyn FnMut(Arg));

/// How to use a buffer. Each function takes the `data` of a [`Buffer`] of this type.
#[derive(Debug)]
pub(crate) struct BufferType {
    pub(crate) is_mut: bool,
    /// Whether its elements are primitive numbers.
    #[cfg_attr(not(feature = "guard"), expect(dead_code))]
    pub(super) holds_numbers: fn() -> bool,
    /// Whether its `device_ptr` may order a stream that tracks no events: unified memory, and foreign types.
    pub(crate) always_waits: bool,
    pub(super) len: unsafe fn(*mut c_void) -> usize,
    pub(super) access: unsafe fn(*mut c_void, &CudaStream) -> Access<'static>,
    /// `None` for a foreign type: a program's own `DevicePtr`, which cudarc's builder does not take.
    pub(super) push: Option<Push>,
}

type Push = unsafe fn(*mut c_void, &mut LaunchArgs<'_>) -> Option<KeptAlive<'static>>;

impl BufferType {
    pub(crate) fn is_foreign(&self) -> bool {
        self.push.is_none()
    }
}

/// What a buffer needs after a launch.
#[derive(Clone, Copy)]
pub(crate) enum After<'a> {
    Nothing,
    Record(&'a CudaEvent),
    Synchronize,
}

/// What cudarc's `device_ptr` gives.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) address: CUdeviceptr,
    pub(crate) after: After<'a>,
}

/// Keeps alive a view that cudarc's builder points into.
pub(crate) type KeptAlive<'a> = Rc<dyn Opaque + 'a>;

pub(crate) trait Opaque {}

impl<T> Opaque for T {}

/// An argument that is a buffer, and not `None`.
#[derive(Clone, Copy)]
pub(crate) struct Buffer<'a> {
    pub(crate) ty: &'a BufferType,
    pub(crate) stream: &'a CudaStream,
    data: *mut c_void,
}

impl ArgType {
    pub(super) const fn of<T>(buffer: Option<BufferType>) -> Self {
        Self {
            size: size_of::<T>(),
            align: align_of::<T>(),
            inner: inner_type::<T>,
            buffer,
            unpack: None,
            offsets: &[],
        }
    }

    pub(super) const fn of_tuple(unpack: Unpack) -> Self {
        Self { unpack: Some(unpack), ..Self::of::<()>(None) }
    }

    pub(super) fn of_struct(whole: Argument, offsets: &'static [usize]) -> Self {
        Self { size: whole.size, align: whole.align, offsets, ..Self::of::<()>(None) }
    }
}

/// Classifies `T` by its name, since `TypeId` would need `T` to be `'static`.
fn inner_type<T>() -> Type {
    let name = type_name::<T>();
    match (name.as_bytes(), Primitive::named(name)) {
        (_, Some(primitive)) => Type::Primitive(primitive),
        ([b'[', ..], None) => Type::Array,
        (_, None) => Type::Other,
    }
}

/// Whether `T` is a primitive number. A type of the program's could have the name of one, so this does not go by names.
pub(super) fn is_number<T>() -> bool {
    macro_rules! is_any {
        ($($number:ty),+) => { [$(typeid::of::<$number>()),+].contains(&typeid::of::<T>()) };
    }
    #[cfg(feature = "f16")]
    if is_any!(half::f16, half::bf16) {
        return true;
    }
    is_any!(f32, f64, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize)
}

#[cfg(feature = "guard")]
impl Arg {
    /// The bytes that the kernel can be given.
    pub(crate) fn size(&self) -> usize {
        if self.ty.buffer.is_some() { size_of::<CUdeviceptr>() } else { self.ty.size }
    }

    /// Whether a safe launch can take it. A buffer must be cudarc's, and if it is `&mut` any bits must be an element.
    #[inline]
    pub(crate) fn is_confined(&self) -> bool {
        self.ty.buffer.as_ref().is_none_or(|buffer| {
            !buffer.is_foreign() && (!buffer.is_mut || self.proof != Proof::None || (buffer.holds_numbers)())
        })
    }
}

impl Arg {
    #[inline(always)]
    pub(super) const fn new(ty: &'static ArgType, at: ArgPointers) -> Self {
        Self { ty, at, proof: Proof::None, is_item: false }
    }

    /// Visits the items of a tuple that is not yet packed.
    pub(super) fn for_each_item(&self, each: &mut dyn FnMut(Self)) {
        if let Some(unpack) = self.ty.unpack {
            // SAFETY: whoever holds the argument borrows the tuple.
            unsafe { unpack(self.at.data, each) }
        }
    }

    /// The argument as the rules see it.
    #[inline(always)]
    pub(crate) fn argument(&self) -> Argument {
        let ty = self.ty;
        match (&ty.buffer, self.at.stream as usize) {
            (None, _) if !ty.offsets.is_empty() => Argument { size: ty.size, align: ty.align, passing: Passing::Tuple },
            (None, _) => Argument { size: ty.size, align: ty.align, passing: Passing::Value((ty.inner)()) },
            (Some(_), 0) => Argument::pointer(Passing::Null),
            (Some(buffer), _) => Argument::pointer(Passing::Buffer { is_mut: buffer.is_mut, element: (ty.inner)() }),
        }
    }

    /// A number that two arguments share only if [`Self::argument`] is the same for both.
    #[inline(always)]
    pub(crate) fn type_id(&self) -> usize {
        self.ty as *const ArgType as usize | (self.at.stream as usize == 0) as usize
    }

    #[inline(always)]
    pub(crate) fn buffer(&self) -> Option<Buffer<'_>> {
        let (Some(ty), 1..) = (&self.ty.buffer, self.at.stream as usize) else { return None };
        // SAFETY: whoever holds the argument borrows the buffer, which keeps its stream alive.
        Some(Buffer { ty, stream: unsafe { &*self.at.stream }, data: self.at.data })
    }

    /// Whether it is an integer whose value, read as signed or as unsigned, is the same in its lowest `bytes`.
    pub(crate) fn fits_in(&self, bytes: usize) -> bool {
        let Passing::Value(Type::Primitive(primitive)) = self.argument().passing else { return false };
        let mut words = Vec::new();
        if primitive.is_float() || !(1..self.ty.size).contains(&bytes) || !self.append_value(&mut words) {
            return false;
        }
        let value = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes).take(self.ty.size));
        let (kept, dropped) = value.split_at(bytes);
        let is_negative = primitive.encoding() == Encoding::Signed && kept[bytes - 1] >= 0x80;
        dropped.iter().all(|&byte| byte == 0) || (is_negative && dropped.iter().all(|&byte| byte == 0xff))
    }

    /// Appends the bytes of a value, with zeros to fill the last word. It gives `false`, and appends nothing, for a
    /// buffer, and where [`load_byte`] has no assembly.
    #[inline(always)]
    pub(crate) fn append_value(&self, words: &mut Vec<u64>) -> bool {
        if self.ty.buffer.is_some() || cfg!(miri) || !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return false;
        }
        let (size, start) = (self.ty.size, words.len());
        words.resize(start + size.div_ceil(size_of::<u64>()), 0);
        for at in 0..size {
            // SAFETY: the value is borrowed, and `words` has room for each of its bytes.
            unsafe {
                words.as_mut_ptr().add(start).cast::<u8>().add(at).write(load_byte(self.at.data.cast::<u8>().add(at)))
            };
        }
        true
    }
}

/// The byte at `address`, which may be a struct's padding. Rust must not read that, so the processor loads it, as it
/// does for the driver. Rust sees only a register that the assembly has written, which is always a number.
///
/// # Safety
///
/// `address` lies within a value that is borrowed.
#[inline(always)]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(unused, reason = "it is not called"))]
unsafe fn load_byte(address: *const u8) -> u8 {
    let mut byte = 0u32;
    // SAFETY: by the caller's promise. The instruction reads that byte and nothing else.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("movzx {0:e}, byte ptr [{1}]", inout(reg) byte, in(reg) address, options(nostack, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("ldrb {0:w}, [{1}]", inout(reg) byte, in(reg) address, options(nostack, readonly));
    }
    byte as u8
}

impl<'a> Buffer<'a> {
    /// The number of its elements.
    pub(crate) fn len(self) -> usize {
        // SAFETY: the buffer is borrowed for `'a`.
        unsafe { (self.ty.len)(self.data) }
    }

    /// cudarc's `device_ptr`, which makes `stream` wait if the buffer is unified or its own
    /// `CudaContext` value tracks events. Nothing is recorded.
    #[inline(always)]
    pub(crate) fn access(self, stream: &CudaStream) -> Access<'a> {
        // SAFETY: the buffer is borrowed for `'a`, mutably if its type says so.
        unsafe { (self.ty.access)(self.data, stream) }
    }

    /// # Safety
    ///
    /// `builder` is not used after the result is dropped.
    pub(crate) unsafe fn push(self, builder: &mut LaunchArgs<'a>) -> Option<KeptAlive<'a>> {
        // SAFETY: as above, and by the caller's promise.
        unsafe { self.ty.push?(self.data, builder) }
    }
}
