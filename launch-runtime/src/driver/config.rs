//! A launch in the driver's own terms. Numbers and layouts are those of `cuda.h`.

use std::ffi::c_uint;

use cudarc::driver::LaunchConfig;
use cudarc::driver::sys::CUstream;
use launch_core::__private::Shape;
use launch_core::Dim3;
use smallvec::SmallVec;

use super::attribute::{CLUSTER_DIMENSION, COOPERATIVE, DEPENDENT, LaunchAttribute};

/// `shape` as cudarc's builder takes it.
pub(crate) fn for_cudarc(shape: Shape) -> LaunchConfig {
    LaunchConfig { grid_dim: shape.grid.into(), block_dim: shape.block.into(), shared_mem_bytes: shape.shared }
}

/// All that the driver is told of a launch, but for the kernel, the stream, the arguments and the
/// program's own attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dispatch {
    pub(crate) shape: Shape,
    pub(crate) cluster: Option<Dim3>,
    pub(crate) cooperative: bool,
    pub(crate) dependent: bool,
}

/// The shared memory of a loaded kernel.
#[derive(Clone, Copy)]
pub(crate) struct SharedLimits {
    pub(crate) static_bytes: u32,
    /// The most dynamic shared memory that a launch can have with no opt-in.
    pub(crate) without_opt_in: u32,
}

/// `CUlaunchConfig`.
#[repr(C)]
pub(super) struct Config {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared: c_uint,
    stream: CUstream,
    attributes: *const LaunchAttribute,
    attribute_count: c_uint,
}

/// `CUdevResource` of the SM kind, with room for what later drivers append.
#[repr(C, align(8))]
pub(super) struct SmResource {
    header: [u8; 96],
    pub(super) sms: c_uint,
    rest: [u8; 156],
}

impl SmResource {
    /// `CU_DEV_RESOURCE_TYPE_SM`.
    pub(super) const KIND: c_uint = 1;
    pub(super) const EMPTY: Self = Self { header: [0; 96], sms: 0, rest: [0; 156] };
}

impl Dispatch {
    /// A launch to ask the driver about.
    pub(crate) fn one_cluster(cluster: Dim3, block: Dim3, shared: u32) -> Self {
        Self {
            shape: Shape { grid: cluster, block, shared },
            cluster: Some(cluster),
            cooperative: false,
            dependent: false,
        }
    }

    /// Whether only `cuLaunchKernelEx` can express it, which cudarc's builder does not call.
    pub(crate) fn is_extended(&self) -> bool {
        matches!(self, Self { cluster: Some(_), .. } | Self { dependent: true, .. })
    }

    pub(super) fn with_config<R>(
        &self,
        stream: CUstream,
        more: &[LaunchAttribute],
        call: impl FnOnce(&Config) -> R,
    ) -> R {
        let (axes, mut wanted) = (|size: Dim3| [size.x, size.y, size.z], SmallVec::<[_; 6]>::new());
        if self.cooperative {
            wanted.push(LaunchAttribute::new(COOPERATIVE, [1, 0, 0]));
        }
        if let Some(cluster) = self.cluster {
            wanted.push(LaunchAttribute::new(CLUSTER_DIMENSION, axes(cluster)));
        }
        if self.dependent {
            wanted.push(LaunchAttribute::new(DEPENDENT, [1, 0, 0]));
        }
        wanted.extend_from_slice(more);
        call(&Config {
            grid: axes(self.shape.grid),
            block: axes(self.shape.block),
            shared: self.shape.shared,
            stream,
            attributes: wanted.as_ptr(),
            attribute_count: wanted.len() as c_uint,
        })
    }
}

/// cudarc has these types only for newer CUDA versions, which a library cannot ask for.
#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use cudarc::driver::sys;

    use super::*;

    #[test]
    fn layouts_are_those_of_cudarc() {
        macro_rules! same {
            ($ours:ty, $theirs:ty: $($field:ident = $name:ident),+) => {
                assert_eq!((size_of::<$ours>(), align_of::<$ours>()), (size_of::<$theirs>(), align_of::<$theirs>()));
                $(assert_eq!(offset_of!($ours, $field), offset_of!($theirs, $name));)+
            };
        }
        same!(LaunchAttribute, sys::CUlaunchAttribute: id = id, value = value);
        same!(Config, sys::CUlaunchConfig: grid = gridDimX, block = blockDimX, shared = sharedMemBytes);
        same!(Config, sys::CUlaunchConfig: stream = hStream, attributes = attrs, attribute_count = numAttrs);
        assert_eq!(offset_of!(SmResource, sms), offset_of!(sys::CUdevResource, __bindgen_anon_1));
        assert!(size_of::<SmResource>() >= size_of::<sys::CUdevResource>());

        assert_eq!(COOPERATIVE, sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE as c_uint);
        assert_eq!(CLUSTER_DIMENSION, sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION as c_uint);
        assert_eq!(
            DEPENDENT,
            sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION as c_uint
        );
        assert_eq!(LaunchAttribute::priority(0).id, sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PRIORITY as c_uint);
        assert_eq!(SmResource::KIND, sys::CUdevResourceType::CU_DEV_RESOURCE_TYPE_SM as c_uint);
    }
}
