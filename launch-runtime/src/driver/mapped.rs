//! Host memory that kernels can write. It is ours and is never freed, so it can be read whatever becomes of the context.

use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::AtomicU64;

use cudarc::driver::sys::CUdeviceptr;

use super::code::Code;
use super::entry_points::Driver;

/// `CU_MEMHOSTREGISTER_DEVICEMAP`.
const DEVICE_MAP: c_uint = 2;
/// `CU_POINTER_ATTRIBUTE_MEMORY_TYPE`.
const MEMORY_TYPE: c_int = 2;

/// Whole pages of memory, which is what the driver maps.
#[repr(C, align(4096))]
pub(crate) struct Pages<const WORDS: usize>(pub(crate) [AtomicU64; WORDS]);

impl<const WORDS: usize> Pages<WORDS> {
    pub(crate) fn leak() -> &'static Self {
        Box::leak(Box::new(Self([const { AtomicU64::new(0) }; WORDS])))
    }

    fn start(&self) -> *mut c_void {
        self.0.as_ptr().cast_mut().cast()
    }

    /// Maps it into the current context, until that is destroyed. Gives its address there.
    pub(crate) fn map(&'static self, driver: &Driver) -> Result<CUdeviceptr, Code> {
        let (register, address_of) = driver.register_host.zip(driver.mapped_address).ok_or(Code::NOT_SUPPORTED)?;
        let mut address = 0;
        // SAFETY: the memory lives for ever and holds only atomics. The driver writes one `CUdeviceptr`.
        driver.beside_captures(|| unsafe {
            register(self.start(), size_of::<Self>(), DEVICE_MAP).result()?;
            address_of(&raw mut address, self.start(), 0).result()
        })?;
        Ok(address)
    }

    /// Whether it is mapped. It no longer is once the context that mapped it has been destroyed.
    pub(crate) fn is_mapped(&self, driver: &Driver) -> Result<bool, Code> {
        let (ask, mut kind): (_, c_uint) = (driver.pointer_attributes.ok_or(Code::NOT_SUPPORTED)?, 0);
        // SAFETY: the driver takes any address, and writes one `unsigned int`. That is 0 for memory that it does not know.
        unsafe { ask(1, &MEMORY_TYPE, &(&raw mut kind).cast(), self.start().addr() as CUdeviceptr) }.result()?;
        Ok(kind != 0)
    }
}
