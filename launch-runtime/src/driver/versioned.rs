//! Types that cudarc has only for newer CUDA versions, which a library cannot ask for.
//!
//! [`with_cudarcs`] looks each name up in cudarc first. If cudarc lacks it, the name is a placeholder from here.

#![allow(dead_code, unreachable_pub, reason = "they stand in for cudarc's")]

pub struct CUtensorMap([u64; 16]);

pub struct CUlaunchAttribute([u64; 9]);

/// Defines items in which these names are cudarc's, if it has them.
macro_rules! with_cudarcs {
    ($($item:item)+) => {
        #[allow(unused_imports, reason = "which import serves depends on the version")]
        const _: () = {
            use crate::driver::versioned::*;
            {
                use cudarc::driver::sys::*;
                $($item)+
            }
        };
    };
}

pub(crate) use with_cudarcs;
