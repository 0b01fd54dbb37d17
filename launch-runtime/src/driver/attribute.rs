//! Launch attributes of the driver. Numbers and layouts are those of `cuda.h`.

use std::ffi::c_uint;
use std::fmt;
use std::mem::MaybeUninit;

use super::versioned::with_cudarcs;

pub(super) const COOPERATIVE: c_uint = 2;
pub(super) const CLUSTER_DIMENSION: c_uint = 4;
pub(super) const DEPENDENT: c_uint = 6;
pub(super) const PRIORITY: c_uint = 8;
const CARVEOUT: c_uint = 14;
const SHARED_MODE: c_uint = 18;

/// One of the `attributes` of a [`launch!`](crate::launch).
///
/// Any that has no function here is made as cudarc's `sys::CUlaunchAttribute`, which `attributes` takes too,
/// and which converts with `into`.
///
/// ```no_run
/// # use launch_runtime::cudarc::driver::CudaFunction;
/// use launch_runtime::{LaunchAttribute, launch};
///
/// # fn run(kernel: &CudaFunction) -> Result<(), launch_runtime::LaunchError> {
/// unsafe { launch!(kernel, grid = 1, block = 256, attributes = [LaunchAttribute::priority(-1)]) }?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct LaunchAttribute {
    pub(crate) id: c_uint,
    padding: MaybeUninit<c_uint>,
    /// A union.
    pub(super) value: [MaybeUninit<c_uint>; 16],
}

impl LaunchAttribute {
    /// The launch's priority in place of its stream's. A lower number goes first, and the driver keeps it within
    /// the range of the GPU.
    #[must_use]
    pub const fn priority(priority: i32) -> Self {
        Self::new(PRIORITY, [priority.cast_unsigned(), 0, 0])
    }

    pub(super) const fn new(id: c_uint, [a, b, c]: [c_uint; 3]) -> Self {
        let mut value = [MaybeUninit::new(0); 16];
        (value[0], value[1], value[2]) = (MaybeUninit::new(a), MaybeUninit::new(b), MaybeUninit::new(c));
        Self { id, padding: MaybeUninit::new(0), value }
    }
}

/// The attributes that change how much shared memory a launch gets, and so what the checks must allow.
pub(crate) struct SharedAttributes {
    /// The preferred percentage of an SM's shared memory.
    pub(crate) carveout: Option<u8>,
    /// A `CUsharedMemoryMode` other than the default.
    pub(crate) mode: Option<u32>,
}

impl SharedAttributes {
    pub(crate) fn among(mut attributes: &[LaunchAttribute]) -> Self {
        let mut found = Self { carveout: None, mode: None };
        while let [attribute, rest @ ..] = attributes {
            attributes = rest;
            let (CARVEOUT | SHARED_MODE) = attribute.id else { continue };
            // SAFETY: the caller of `launch!` promises a valid attribute, and the value of both is 32 bits wide.
            match (attribute.id, unsafe { attribute.value[0].assume_init() }) {
                (CARVEOUT, percent @ ..=100) => found.carveout = Some(percent as u8),
                (SHARED_MODE, mode @ 1..) => found.mode = Some(mode),
                _ => {}
            }
        }
        found
    }
}

impl fmt::Debug for LaunchAttribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LaunchAttribute").field("id", &self.id).finish_non_exhaustive()
    }
}

/// # Safety
///
/// The type is laid out as a [`LaunchAttribute`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a launch attribute",
    note = "`attributes` takes an array, a slice or a `Vec` of `LaunchAttribute` or of cudarc's `CUlaunchAttribute`"
)]
pub unsafe trait Attribute {}

// SAFETY: it is one.
#[diagnostic::do_not_recommend]
unsafe impl Attribute for LaunchAttribute {}

with_cudarcs! {
    // SAFETY: both are the driver's struct, as a test in `config.rs` asserts.
    #[diagnostic::do_not_recommend]
    unsafe impl Attribute for CUlaunchAttribute {}

    impl From<CUlaunchAttribute> for LaunchAttribute {
        fn from(attribute: CUlaunchAttribute) -> Self {
            attributes(&[attribute])[0]
        }
    }
}

/// `all` as our own type.
pub(crate) fn attributes<A: Attribute>(all: &[A]) -> &[LaunchAttribute] {
    const { assert!(size_of::<A>() == size_of::<LaunchAttribute>() && align_of::<A>() == align_of::<LaunchAttribute>()) };
    // SAFETY: by the contract of the trait.
    unsafe { std::slice::from_raw_parts(all.as_ptr().cast(), all.len()) }
}
