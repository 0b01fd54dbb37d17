//! The messages for failures that are no broken rule.

use std::fmt;

use cudarc::driver::sys::CUresult;

use super::failure::{DriverFailure, Failure, StreamFault};
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Illegal(violations) => violations
                .iter()
                .enumerate()
                .try_for_each(|(at, violation)| write!(f, "{}{violation}", if at == 0 { "" } else { "\nalso: " })),
            Self::Stream(fault) => f.write_str(fault.message()),
            Self::Refused { error, dispatch } => {
                write!(f, "the driver refused {dispatch} with {error}\nhelp: {}", likely_causes(*error))
            }
            Self::Load { error, version: None } => {
                write!(
                    f,
                    "the driver refused the image with {error}\nhelp: it takes PTX, or a cubin or a fatbin for this GPU"
                )
            }
            Self::Load { error, version: Some(version) } => {
                write!(f, "the driver refused the PTX with {error}\nhelp: ")?;
                match error.source.0 {
                    CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
                        write!(f, "PTX ISA {version} is newer than the driver; update that, or use an older toolkit")
                    }
                    _ => f.write_str("`ptxas` on the file shows what the driver's compiler objects to"),
                }
            }
            Self::Damaged(error) => write!(f, "{error}\nhelp: build or copy the file again"),
            Self::Driver(error) if error.code == Code::NOT_PERMITTED => write!(
                f,
                "the driver reported {error}\nhelp: unified memory that is attached to one stream can be used on no other"
            ),
            Self::Driver(error) if error.source.0 == CUresult::CUDA_ERROR_NOT_FOUND => f.write_str(
                "the module has no such kernel\nhelp: C++ mangles a name unless the kernel is `extern \"C\"`",
            ),
            Self::OptIn(error) | Self::Driver(error) => write!(f, "the driver reported {error}\nhelp: {EARLIER_WORK}"),
            Self::Variable { name, value } => {
                write!(f, "`{name}` is `{}`, but must be `1` or `0`\nhelp: or leave it unset", value.display())
            }
            Self::ChecksVariable(wrong) => write!(f, "in `LAUNCH_CHECKS`, {wrong}"),
            Self::Source(why) => {
                write!(f, "its `source` is not PTX: {why}\nhelp: pass the PTX that the cubin was compiled from")
            }
            Self::Stopped(stopped) => {
                write!(f, "{}\nhelp: that access was not made, but buffers may be partly written", stopped.violation)?;
                if stopped.has_trapped {
                    f.write_str(
                        "\nhelp: the kernel has trapped, so the context is lost, and each later call on it fails",
                    )?;
                }
                Ok(())
            }
            Self::NotGuardable(why) => write!(
                f,
                "it cannot be guarded, since {why}\n\
                 help: launch it with `unsafe`, as the `CudaFunction` that `module().load_function(..)` gives"
            ),
            Self::TooOldToGuard { version, .. } => write!(
                f,
                "the driver is too old to guard it, since its PTX is of ISA {version}\n\
                 help: update the driver, or build the kernel with an older toolkit"
            ),
            Self::NoDriver => f.write_str("no CUDA driver is installed (libcuda was not found)"),
            Self::NoSuchGpu { count: 0 } => f.write_str("the CUDA driver sees no GPU"),
            Self::NoSuchGpu { count } => write!(f, "the last GPU that the CUDA driver sees is number {}", count - 1),
        }
    }
}

const EARLIER_WORK: &str =
    "the driver may be reporting the failure of earlier work; synchronize after each step to find it";

fn likely_causes(error: DriverFailure) -> &'static str {
    match error.source.0 {
        CUresult::CUDA_ERROR_INVALID_VALUE => {
            "likely the kernel requires another block (`.reqntid`, as all of Triton's do), which `load_module` and `kernels!` can check\n\
             help: or its attributes were changed through cudarc since its first launch; then call `clear_cache()`\n\
             help: or one of the launch's `attributes` does not suit it"
        }
        CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => {
            "likely the kernel runs a larger block than was asked for (`.reqntid`), or the context has only part of the GPU"
        }
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES | CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
            "likely the kernel's stack and local arrays need more memory than is free"
        }
        _ if error.code == Code::INVALID_CLUSTER_SIZE => {
            "likely the cluster is past the kernel's `.maxclusterrank`, or does not fit this GPU or MIG slice"
        }
        _ => EARLIER_WORK,
    }
}

/// Shows the driver's own name for the error, which may be newer than cudarc's list of them.
impl fmt::Display for DriverFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Driver::get().and_then(|driver| driver.error_name(self.code)) {
            Some(name) => f.write_str(&name.to_string_lossy()),
            None => write!(f, "error {}", self.code.0),
        }
    }
}

impl fmt::Display for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cooperative = if self.cooperative { "cooperative " } else { "" };
        let dependent = if self.dependent { "dependent " } else { "" };
        write!(
            f,
            "{dependent}{cooperative}grid {}, block {}, shared {}",
            self.shape.grid, self.shape.block, self.shape.shared
        )?;
        self.cluster.map_or(Ok(()), |cluster| write!(f, ", cluster {cluster}"))
    }
}

impl StreamFault {
    fn message(self) -> &'static str {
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
            Self::SafeInCapture => {
                "a safe launch cannot be captured, since the graph would outlive the borrows of its buffers\n\
                 help: capture `unsafe { launch!(kernel.function(), checks = [guard], ..) }`"
            }
            Self::SafeOnPerThreadStream => {
                "a safe launch cannot use `per_thread_stream()`, since another thread could free a buffer while it runs\n\
                 help: launch and allocate on `default_stream()` or on a `new_stream()`"
            }
            Self::UnreachableBuffer => {
                "a buffer lies on another GPU, which the kernel's context cannot reach\n\
                 help: copy it to the kernel's context first, or enable peer access"
            }
        }
    }
}
