//! The driver's result codes, which may be newer than cudarc's `CUresult`.

use cudarc::driver::DriverError;
use cudarc::driver::sys::{CUDA_VERSION, CUresult};

/// A `CUresult` as a plain number. The driver may return one that cudarc's enum has no variant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Code(pub(crate) u32);

impl Code {
    pub(crate) const INVALID_VALUE: Self = Self(1);
    pub(crate) const STUB_LIBRARY: Self = Self(34);
    pub(crate) const NO_DEVICE: Self = Self(100);
    #[cfg(feature = "guard")]
    pub(crate) const NOT_FOUND: Self = Self(500);
    pub(crate) const NOT_READY: Self = Self(600);
    #[cfg(feature = "guard")]
    pub(crate) const ILLEGAL_ADDRESS: Self = Self(700);
    pub(crate) const NOT_PERMITTED: Self = Self(800);
    pub(crate) const NOT_SUPPORTED: Self = Self(801);
    pub(crate) const INVALID_CLUSTER_SIZE: Self = Self(912);

    #[inline(always)]
    pub(crate) fn result(self) -> Result<(), Self> {
        if self.0 == 0 { Ok(()) } else { Err(self) }
    }

    /// The first CUDA version for which cudarc has a variant for this code.
    fn since(self) -> Option<u32> {
        Some(match self.0 {
            0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => 11040,
            700..=705 | 708..=720 | 800..=809 | 900..=911 | 999 => 11040,
            46 => 11070,
            810 | 912 => 11080,
            811 | 812 => 12000,
            225 => 12010,
            402 => 12030,
            913..=915 => 12040,
            226 | 721 | 916 => 12080,
            36 => 13000,
            917 => 13010,
            918 => 13030,
            47 | 227 | 919 => 13040,
            _ => return None,
        })
    }

    /// cudarc's error of this number, or `CUDA_ERROR_UNKNOWN` if the version that it is built for has none.
    pub(crate) fn nearest(self) -> DriverError {
        if self.since().is_none_or(|version| version > CUDA_VERSION) {
            return DriverError(CUresult::CUDA_ERROR_UNKNOWN);
        }
        // SAFETY: `CUresult` is `repr(u32)`, and has this variant from that version on.
        DriverError(unsafe { std::mem::transmute::<u32, CUresult>(self.0) })
    }
}

impl From<DriverError> for Code {
    fn from(error: DriverError) -> Self {
        Self(error.0 as u32)
    }
}
