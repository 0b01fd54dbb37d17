//! Why a check that was asked for cannot run, and what to do about it.

use core::fmt;

use crate::gpu::capability::PtxTarget;

/// What keeps a check from running. It displays as the reason and the cure, on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle<'a> {
    /// The kernel's image is not known.
    PlainFunction,
    /// The module is loaded from a cudarc `Ptx` that does not give its bytes.
    HiddenImage,
    /// The driver loads the image, but we cannot read it, for this reason.
    UnreadableImage(&'a str),
    /// The kernel runs from a cubin, and the image has no PTX that matches it.
    NoPtx,
    /// The kernel runs from a cubin, and the image has only the PTX of another target.
    OtherPtx {
        /// The target of the PTX.
        ptx: PtxTarget,
        /// The target of the cubin.
        cubin: PtxTarget,
    },
    /// The kernel's PTX cannot be decoded, for this reason.
    Undecodable(&'a str),
    /// An axis of the grid has 2^32 blocks or more.
    HugeGrid,
    /// The command was given no arguments to follow the kernel with.
    NoArguments,
    /// The kernel cannot be guarded, for this reason.
    NotGuardable(&'a str),
    /// The program was built without the feature `guard`.
    NoGuardFeature,
    /// The command launches nothing, and a guard runs on the GPU.
    NoLaunch,
}

impl fmt::Display for Obstacle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PlainFunction => f.write_str(
                "it is a plain function, whose PTX is not known; load its module with `Loader` or `kernels!`",
            ),
            Self::HiddenImage => f.write_str("its `Ptx` hides its bytes; pass the bytes to `Loader::new`"),
            Self::UnreadableImage(why) => write!(f, "its image cannot be read ({why}); load PTX as nvcc writes it"),
            Self::NoPtx => f.write_str(
                "its cubin comes with no PTX that matches it; add the PTX to the fatbin, or give it to `Loader::source`",
            ),
            Self::OtherPtx { ptx, cubin } => write!(
                f,
                "its cubin for {cubin} may differ from its PTX for {ptx}; add PTX for {cubin}, or ask for the check in the code"
            ),
            Self::Undecodable(why) => {
                write!(f, "its PTX cannot be decoded ({why}); change that part of the kernel, or allow the check")
            }
            Self::HugeGrid => f.write_str("an axis of its grid has 2^32 blocks or more; launch it in parts"),
            Self::NoArguments => f.write_str("its arguments are not known; give them with --args"),
            Self::NotGuardable(why) => write!(f, "{why}; change that part of the kernel, or allow the check"),
            Self::NoGuardFeature => f.write_str("launch-runtime was built without its feature `guard`; turn that on"),
            Self::NoLaunch => f.write_str("a guard runs on the GPU; ask for it in the program"),
        }
    }
}
