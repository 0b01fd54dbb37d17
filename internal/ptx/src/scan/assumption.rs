//! What the facts of a kernel take for granted.

use std::fmt;

use launch_core::__private::PtxTarget;

use crate::error::Shortened;

/// Something that the PTX does not settle for a kernel. It displays as what is assumed in its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// The kernel may have more static shared memory than was counted.
    Shared(Uncounted),
    /// A directive is left out, since its name or its value is not understood.
    Directive(String),
    /// The size of the parameter of this name is not certain, so the kernel has no list of them.
    ParameterSize(String),
    /// The parameter of this name is `.hidden`. ptxas does not list it for the driver, nor do we.
    HiddenParameter(String),
    /// The parameters are declared in the body, as before PTX 1.4, so the kernel has no list of them.
    ParametersInBody,
    /// A lower `.target` follows the highest. The ISA goes by the highest, and ptxas by the last.
    Target {
        /// The one that the facts have.
        highest: PtxTarget,
        /// The one that ptxas takes.
        last: PtxTarget,
    },
}

/// Why a sum of static shared memory may be short of ptxas's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncounted {
    /// The module has too many paths from kernels to arrays to follow them all.
    Stopped,
    /// The kernel reaches an array whose size is not certain.
    ArraySize,
    /// It reaches an `.extern` array of fixed size, which counts only where no other module defines it.
    ExternArray,
    /// It calls a function that the module does not define.
    ExternFunction,
    /// It calls through a pointer, or takes a function's address.
    Pointer,
    /// It has several arrays, or one before the dynamic array, and ptxas aligns each.
    Padding,
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shared(uncounted) => f.write_str(match uncounted {
                Uncounted::Stopped => "no shared arrays lie past where counting stopped, in a call graph too large",
                Uncounted::ArraySize => "a shared array whose size cannot be read takes no memory",
                Uncounted::ExternArray => "an `.extern .shared` array of fixed size takes no memory",
                Uncounted::ExternFunction => "functions that the PTX calls and does not define use no shared memory",
                Uncounted::Pointer => "functions reached through a pointer use no shared memory",
                Uncounted::Padding => "the kernel's shared arrays need no padding",
            }),
            Self::Directive(name) => {
                write!(f, "`{}`, which cannot be read, does not limit the launch", Shortened(name))
            }
            Self::ParameterSize(name) => {
                write!(f, "nothing about the parameters, since the size of `{}` is not certain", Shortened(name))
            }
            Self::HiddenParameter(name) => write!(f, "the `.hidden` parameter `{}` takes no argument", Shortened(name)),
            Self::ParametersInBody => f.write_str("nothing about the parameters, which PTX before 1.4 does not list"),
            Self::Target { highest, last } => {
                write!(f, "the PTX needs its highest `.target`, {highest}, though ptxas goes by the last, {last}")
            }
        }
    }
}
