//! The driver's entry points and attributes that cudarc has only for some CUDA versions.
//!
//! A library cannot see which version its user built cudarc for, and cudarc panics on a symbol that
//! the installed driver lacks, so these are looked up at run time. Numbers and layouts are those of
//! `cuda.h`.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use cudarc::driver::sys::{CUdevice, CUfunction, CUresult, CUstream};
use cudarc::driver::{CudaFunction, DriverError};
use launch_core::__private::Shape;
use launch_core::Dim3;
use libloading::Library;

use crate::error::Failure;

/// `CUfunction_attribute`.
#[derive(Clone, Copy)]
#[repr(i32)]
pub(crate) enum FunctionAttribute {
    MaxThreads = 0,
    StaticShared = 1,
    MaxDynamicShared = 8,
    NeedsCluster = 10,
    ClusterX = 11,
    ClusterY = 12,
    ClusterZ = 13,
    NonPortableCluster = 14,
}

/// A launch as `cuLaunchKernelEx` and the cluster queries take it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extended {
    pub(crate) shape: Shape,
    pub(crate) cluster: Option<Dim3>,
    pub(crate) cooperative: bool,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
struct Attribute {
    id: c_uint,
    padding: c_uint,
    value: [c_uint; 16],
}

const COOPERATIVE: c_uint = 2;
const CLUSTER_DIMENSION: c_uint = 4;

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared: c_uint,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: c_uint,
}

impl Extended {
    fn with_config<R>(&self, stream: CUstream, call: impl FnOnce(&Config) -> R) -> R {
        let attribute = |id, first: [c_uint; 3]| {
            let mut value = [0; 16];
            value[..3].copy_from_slice(&first);
            Attribute { id, padding: 0, value }
        };
        let axes = |size: Dim3| [size.x, size.y, size.z];
        let both = [attribute(COOPERATIVE, [1, 0, 0]), attribute(CLUSTER_DIMENSION, self.cluster.map_or([0; 3], axes))];
        let wanted = &both[usize::from(!self.cooperative)..1 + usize::from(self.cluster.is_some())];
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

type ClusterQuery = unsafe extern "C" fn(*mut c_int, CUfunction, *const Config) -> CUresult;
type LaunchEx = unsafe extern "C" fn(*const Config, CUfunction, *mut *mut c_void, *mut *mut c_void) -> CUresult;

pub(crate) struct Driver {
    /// What `cuInit` said.
    pub(crate) initialized: Result<(), DriverError>,
    device_attribute: unsafe extern "C" fn(*mut c_int, c_int, CUdevice) -> CUresult,
    get_attribute: unsafe extern "C" fn(*mut c_int, FunctionAttribute, CUfunction) -> CUresult,
    set_attribute: unsafe extern "C" fn(CUfunction, FunctionAttribute, c_int) -> CUresult,
    /// From 11.8, like the two queries.
    launch_ex: Option<LaunchEx>,
    active_clusters: Option<ClusterQuery>,
    largest_cluster: Option<ClusterQuery>,
    /// From 12.3.
    name: Option<unsafe extern "C" fn(*mut *const c_char, CUfunction) -> CUresult>,
    /// From 12.4.
    parameter: Option<unsafe extern "C" fn(CUfunction, usize, *mut usize, *mut usize) -> CUresult>,
    _library: Library,
}

/// In the order in which cudarc tries them.
const LIBRARIES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

const NOT_SUPPORTED: DriverError = DriverError(CUresult::CUDA_ERROR_NOT_SUPPORTED);

impl Driver {
    pub(crate) fn get() -> Result<&'static Self, Failure> {
        static DRIVER: OnceLock<Option<Driver>> = OnceLock::new();
        DRIVER.get_or_init(|| LIBRARIES.iter().find_map(|name| Self::open(name))).as_ref().ok_or(Failure::NoDriver)
    }

    fn open(name: &str) -> Option<Self> {
        // SAFETY: this is the library that cudarc loads. Each field has the type that `cuda.h` gives
        // its symbol, and `_library` keeps them loaded. `cuInit` may be called any number of times.
        unsafe {
            let library = Library::new(name).ok()?;
            let initialized = symbol::<unsafe extern "C" fn(c_uint) -> CUresult>(&library, "cuInit")?(0);
            // The toolkit's stub exists to be linked against, and is no driver.
            if initialized == CUresult::CUDA_ERROR_STUB_LIBRARY {
                return None;
            }
            Some(Self {
                initialized: initialized.result(),
                device_attribute: symbol(&library, "cuDeviceGetAttribute")?,
                get_attribute: symbol(&library, "cuFuncGetAttribute")?,
                set_attribute: symbol(&library, "cuFuncSetAttribute")?,
                launch_ex: symbol(&library, "cuLaunchKernelEx"),
                active_clusters: symbol(&library, "cuOccupancyMaxActiveClusters"),
                largest_cluster: symbol(&library, "cuOccupancyMaxPotentialClusterSize"),
                name: symbol(&library, "cuFuncGetName"),
                parameter: symbol(&library, "cuFuncGetParamInfo"),
                _library: library,
            })
        }
    }

    pub(crate) fn device_attribute(&self, device: CUdevice, attribute: c_int) -> Result<u32, DriverError> {
        // SAFETY: the driver checks both numbers, and writes one `int`.
        count(|value| unsafe { (self.device_attribute)(value, attribute, device) })
    }

    pub(crate) fn attribute(&self, function: &CudaFunction, attribute: FunctionAttribute) -> Result<u32, DriverError> {
        // SAFETY: the function is loaded while it is borrowed, and the driver writes one `int`.
        count(|value| unsafe { (self.get_attribute)(value, attribute, function.cu_function()) })
    }

    pub(crate) fn set(
        &self,
        function: &CudaFunction,
        attribute: FunctionAttribute,
        value: u32,
    ) -> Result<(), DriverError> {
        let value = c_int::try_from(value).map_err(|_| DriverError(CUresult::CUDA_ERROR_INVALID_VALUE))?;
        // SAFETY: the function is loaded while it is borrowed.
        unsafe { (self.set_attribute)(function.cu_function(), attribute, value) }.result()
    }

    pub(crate) fn name(&self, function: &CudaFunction) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: the function is loaded while it is borrowed, and its name is a C string that lives
        // as long.
        unsafe {
            self.name?(&raw mut name, function.cu_function()).result().ok()?;
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }

    /// The size of each parameter, if this driver can tell.
    pub(crate) fn parameter_sizes(&self, function: &CudaFunction) -> Option<Vec<u32>> {
        let mut sizes = Vec::new();
        loop {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the function is loaded while it is borrowed, and the driver writes two `size_t`s.
            match unsafe { self.parameter?(function.cu_function(), sizes.len(), &raw mut offset, &raw mut size) } {
                CUresult::CUDA_SUCCESS => sizes.push(size.try_into().ok()?),
                // This is how the driver says that the list has ended.
                CUresult::CUDA_ERROR_INVALID_VALUE => return Some(sizes),
                _ => return None,
            }
        }
    }

    /// How many clusters of this launch the current context holds at once.
    pub(crate) fn active_clusters(&self, function: &CudaFunction, launch: &Extended) -> Result<u32, DriverError> {
        ask(self.active_clusters, function, launch)
    }

    /// The most blocks that a cluster of this launch may have.
    pub(crate) fn largest_cluster(&self, function: &CudaFunction, launch: &Extended) -> Result<u32, DriverError> {
        ask(self.largest_cluster, function, launch)
    }

    /// # Safety
    ///
    /// As for `cuLaunchKernelEx`.
    pub(crate) unsafe fn launch(
        &self,
        function: &CudaFunction,
        launch: &Extended,
        stream: CUstream,
        arguments: *mut *mut c_void,
    ) -> Result<(), DriverError> {
        let launch_ex = self.launch_ex.ok_or(NOT_SUPPORTED)?;
        // SAFETY: the config and its attributes outlive the call; the rest is the caller's promise.
        launch.with_config(stream, |config| unsafe {
            launch_ex(config, function.cu_function(), arguments, std::ptr::null_mut()).result()
        })
    }
}

/// # Safety
///
/// `F` is the type of the symbol, and is not used after `library` is dropped.
unsafe fn symbol<F: Copy>(library: &Library, name: &str) -> Option<F> {
    // SAFETY: by the caller's promise.
    unsafe { library.get::<F>(name) }.ok().map(|symbol| *symbol)
}

fn ask(query: Option<ClusterQuery>, function: &CudaFunction, launch: &Extended) -> Result<u32, DriverError> {
    let query = query.ok_or(NOT_SUPPORTED)?;
    launch.with_config(std::ptr::null_mut(), |config| {
        // SAFETY: the function is loaded while it is borrowed, the config outlives the call, and the
        // driver writes one `int`.
        count(|value| unsafe { query(value, function.cu_function(), config) })
    })
}

/// The count that `call` writes.
fn count(call: impl FnOnce(*mut c_int) -> CUresult) -> Result<u32, DriverError> {
    let mut value = 0;
    call(&raw mut value).result()?;
    u32::try_from(value).map_err(|_| DriverError(CUresult::CUDA_ERROR_INVALID_VALUE))
}
