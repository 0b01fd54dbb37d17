//! Why a file gave no kernels.

use std::fmt;

use launch_core::__private::PtxTarget;
use launch_ptx::{MAX_BYTES, ScanError};

/// The most members of a fatbin.
pub(crate) const MOST_MEMBERS: usize = 256;
/// The most bytes that all of them unpack to. One may have [`MAX_BYTES`].
pub(crate) const MOST_UNPACKED: u64 = 1 << 30;

#[derive(Debug)]
#[cfg_attr(not(feature = "cubin"), expect(dead_code, reason = "the readers give most of these"))]
pub(crate) enum Cause {
    Ptx(ScanError),
    #[cfg(not(feature = "cubin"))]
    NeedsFeature,
    TooLarge,
    /// What is cut off or makes no sense, in a cubin or in a fatbin.
    Corrupt(&'static str, String),
    /// What the readers do not understand, and a newer toolkit may have written.
    Unfamiliar(&'static str, String),
    Host,
    Relocatable,
    Abi(u8),
    NoKernels,
    NoCode,
    Concatenated,
    TooManyMembers,
    UnpacksTo(u64),
    AllUnpackTo(u64),
    InMember {
        target: PtxTarget,
        is_cubin: bool,
        cause: Box<Cause>,
    },
}

/// Input that is no image with kernels in it. The message gives the cause.
#[derive(Debug)]
pub struct ImageError(pub(crate) Cause);

impl ImageError {
    /// Whether the file is certainly damaged. After any other error, a driver may still be able to load it.
    pub fn is_damage(&self) -> bool {
        match &self.0 {
            Cause::InMember { cause, .. } => matches!(**cause, Cause::Corrupt(..)),
            cause => matches!(cause, Cause::Corrupt(..)),
        }
    }
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ImageError {}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ptx(error) => error.fmt(f),
            #[cfg(not(feature = "cubin"))]
            Self::NeedsFeature => {
                f.write_str("it is a cubin or a fatbin, which needs the `cubin` feature of `launch-runtime`")
            }
            Self::TooLarge => write!(f, "it is larger than the limit of {} MiB", MAX_BYTES >> 20),
            Self::Corrupt(format, detail) => write!(f, "the {format} is truncated or corrupt: {detail}"),
            Self::Unfamiliar(format, detail) => {
                write!(f, "the {format} is corrupt, or from a toolkit that is not known: {detail}")
            }
            Self::Host => {
                f.write_str("it is a host object or program, not a cubin; build one with `nvcc -cubin` or `-fatbin`")
            }
            Self::Relocatable => {
                f.write_str("it is a relocatable cubin; build it without `-rdc`, or link it with `nvcc -dlink -cubin`")
            }
            Self::Abi(version) => write!(f, "it is a cubin of the unknown ABI version {version}; 7 and 8 are read"),
            Self::NoKernels => {
                f.write_str("the cubin has no kernel; is it `__global__`, and instantiated if a template?")
            }
            Self::NoCode => f.write_str("the fatbin has neither a cubin nor PTX; is it built with `-dlto`?"),
            Self::Concatenated => f.write_str("the fatbin's members are packed together; build it without `-concat`"),
            Self::TooManyMembers => write!(f, "the fatbin has more members than the limit of {MOST_MEMBERS}"),
            Self::UnpacksTo(bytes) => {
                write!(f, "it would unpack to {bytes} bytes, past the limit of {} MiB", MAX_BYTES >> 20)
            }
            Self::AllUnpackTo(bytes) => {
                write!(f, "the fatbin would unpack to {bytes} bytes, past the limit of {} MiB", MOST_UNPACKED >> 20)
            }
            Self::InMember { target, is_cubin, cause } => {
                write!(f, "in the fatbin's {} for {target}: {cause}", if *is_cubin { "cubin" } else { "PTX" })
            }
        }
    }
}
