//! The words for failures that are no broken rule.

use std::fmt;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use crate::driver::Extended;
use crate::error::{Failure, INVALID_CLUSTER_SIZE, StreamFault};

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Illegal(violations) => violations
                .iter()
                .enumerate()
                .try_for_each(|(at, violation)| write!(f, "{}{violation}", if at == 0 { "" } else { "\nalso: " })),
            Self::Stream(fault) => f.write_str(fault.words()),
            Self::Refused { error, launch } => {
                write!(f, "the driver refused {launch} with {}\nhelp: {}", Code(*error), likely_causes(*error))
            }
            Self::Load { error, version } => {
                write!(f, "the driver refused the PTX with {}\nhelp: ", Code(*error))?;
                match error.0 {
                    CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
                        write!(f, "PTX ISA {version} is newer than the driver; update that, or use an older toolkit")
                    }
                    _ => f.write_str("`ptxas` on the file shows what the driver's compiler objects to"),
                }
            }
            Self::Driver(error) => write!(f, "the driver reported {}\nhelp: {EARLIER_WORK}", Code(*error)),
            Self::NoDriver => f.write_str("no CUDA driver is installed (libcuda was not found)"),
            Self::NoSuchGpu { count: 0 } => f.write_str("the CUDA driver sees no GPU"),
            Self::NoSuchGpu { count } => write!(f, "the last GPU that the CUDA driver sees is number {}", count - 1),
        }
    }
}

const EARLIER_WORK: &str =
    "the driver may be reporting the failure of earlier work; synchronize after each step to find it";

fn likely_causes(error: DriverError) -> &'static str {
    match error.0 {
        CUresult::CUDA_ERROR_INVALID_VALUE => {
            "likely the kernel requires another block (`.reqntid`, as all of Triton's do), which `kernels!` can check\n\
             help: or its attributes were changed through cudarc since its first launch; then call `clear_cache()`"
        }
        CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => {
            "likely the kernel runs a larger block than was asked for (`.reqntid`), or the context has only part of the GPU"
        }
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES | CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
            "likely the kernel's stack and local arrays need more memory than is free"
        }
        code if code as u32 == INVALID_CLUSTER_SIZE => {
            "likely the cluster is past the kernel's `.maxclusterrank`, or does not fit this GPU or MIG slice"
        }
        _ => EARLIER_WORK,
    }
}

/// The driver's name for an error, which may be newer than cudarc's list of them.
struct Code(DriverError);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.error_name() {
            Ok(name) => f.write_str(&name.to_string_lossy()),
            Err(_) => write!(f, "error {}", self.0.0 as u32),
        }
    }
}

impl fmt::Display for Extended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cooperative = if self.cooperative { "cooperative " } else { "" };
        write!(f, "{cooperative}grid {}, block {}, shared {}", self.shape.grid, self.shape.block, self.shape.shared)?;
        self.cluster.map_or(Ok(()), |cluster| write!(f, ", cluster {cluster}"))
    }
}

impl StreamFault {
    fn words(self) -> &'static str {
        match self {
            Self::Several => {
                "the buffers in `args` belong to different streams\nhelp: add `stream = ...` to choose one"
            }
            Self::NoBuffer => "no buffer in `args` tells which stream to use\nhelp: add `stream = ...`",
            Self::ForeignStream { named: true } => {
                "the stream belongs to another context than the kernel\n\
                 help: load the module in the stream's context, or use a stream of the kernel's"
            }
            Self::ForeignStream { named: false } => {
                "the stream of the buffers belongs to another context than the kernel\n\
                 help: load the module in the buffers' context, or allocate them in the kernel's"
            }
            Self::ForeignBuffer => {
                "a buffer belongs to another context than the stream, so cudarc cannot order its uses\n\
                 help: copy it to the kernel's context first"
            }
        }
    }
}
