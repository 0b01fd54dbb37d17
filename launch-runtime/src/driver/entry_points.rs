//! The driver's entry points, looked up at run time.
//!
//! A library cannot see which CUDA version its user built cudarc for. cudarc lacks newer entry points
//! and result codes under an older one, and panics on a symbol that the installed driver lacks.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use cudarc::driver::CudaFunction;
use cudarc::driver::sys::{CUdevice, CUdeviceptr, CUevent, CUfunction, CUmodule, CUstream};
use launch_core::__private::Shape;
use libloading::Library;

use super::attribute::LaunchAttribute;
use super::code::Code;
use super::config::{Config, Dispatch, SmResource};

/// `CUfunction_attribute`.
#[derive(Clone, Copy)]
#[repr(i32)]
pub(crate) enum FunctionAttribute {
    MaxThreads = 0,
    StaticShared = 1,
    MaxDynamicShared = 8,
    #[cfg(feature = "guard")]
    Carveout = 9,
    NeedsCluster = 10,
    ClusterX = 11,
    ClusterY = 12,
    ClusterZ = 13,
    NonPortableCluster = 14,
    #[cfg(feature = "guard")]
    ClusterPolicy = 15,
    SharedMode = 17,
}

/// `CU_POINTER_ATTRIBUTE_DEVICE_POINTER`.
const DEVICE_POINTER: c_int = 3;

/// The `kernelParams` of a launch: a pointer to the bytes of each argument.
pub(crate) type ArgumentTable = *mut *mut c_void;

macro_rules! entry_points {
    ($(
        $(#[$doc:meta])* $field:ident $(in $optional:ident)? = $symbol:ident($($parameter:ty),+);
    )+) => {
        pub(crate) struct Driver {
            /// What `cuInit` said.
            pub(crate) initialized: Result<(), Code>,
            $($(#[$doc])* pub(super) $field: entry_points!(@type $($optional)? (unsafe extern "C" fn($($parameter),+) -> Code)),)+
            _library: Library,
        }

        impl Driver {
            fn open(library: Library) -> Option<Self> {
                // SAFETY: each field has the type that `cuda.h` gives its symbol, and `_library` keeps
                // them loaded. `cuInit` may be called any number of times.
                unsafe {
                    Some(Self {
                        initialized: library.get::<unsafe extern "C" fn(c_uint) -> Code>("cuInit").ok()?(0).result(),
                        $($field: entry_points!(@value $($optional)? (library.get(stringify!($symbol)).ok().map(|found| *found))),)+
                        _library: library,
                    })
                }
            }
        }
    };
    (@type Option ($type:ty)) => { Option<$type> };
    (@type ($type:ty)) => { $type };
    (@value Option ($found:expr)) => { $found };
    (@value ($found:expr)) => { $found? };
}

entry_points! {
    device_attribute = cuDeviceGetAttribute(*mut c_int, c_int, CUdevice);
    get_attribute = cuFuncGetAttribute(*mut c_int, FunctionAttribute, CUfunction);
    set_attribute = cuFuncSetAttribute(CUfunction, FunctionAttribute, c_int);
    launch = cuLaunchKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, ArgumentTable, ArgumentTable);
    launch_cooperative in Option = cuLaunchCooperativeKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, ArgumentTable);
    error_name in Option = cuGetErrorName(Code, *mut *const c_char);
    version in Option = cuDriverGetVersion(*mut c_int);
    module in Option = cuFuncGetModule(*mut CUmodule, CUfunction);
    pointer_attribute in Option = cuPointerGetAttribute(*mut CUdeviceptr, c_int, CUdeviceptr);
    device_name in Option = cuDeviceGetName(*mut c_char, c_int, CUdevice);
    is_capturing in Option = cuStreamIsCapturing(CUstream, *mut c_uint);
    exchange_capture_mode in Option = cuThreadExchangeStreamCaptureMode(*mut c_uint);
    create_event in Option = cuEventCreate(*mut CUevent, c_uint);
    record_event in Option = cuEventRecord(CUevent, CUstream);
    elapsed_time in Option = cuEventElapsedTime(*mut f32, CUevent, CUevent);
    destroy_event in Option = cuEventDestroy_v2(CUevent);
    #[cfg_attr(not(feature = "guard"), expect(dead_code))]
    pointer_attributes in Option = cuPointerGetAttributes(c_uint, *const c_int, *const *mut c_void, CUdeviceptr);
    #[cfg_attr(not(feature = "guard"), expect(dead_code))]
    register_host in Option = cuMemHostRegister_v2(*mut c_void, usize, c_uint);
    #[cfg_attr(not(feature = "guard"), expect(dead_code))]
    mapped_address in Option = cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    /// This and the next two exist from CUDA 11.8.
    launch_ex in Option = cuLaunchKernelEx(*const Config, CUfunction, ArgumentTable, ArgumentTable);
    active_clusters in Option = cuOccupancyMaxActiveClusters(*mut c_int, CUfunction, *const Config);
    largest_cluster in Option = cuOccupancyMaxPotentialClusterSize(*mut c_int, CUfunction, *const Config);
    /// Exists from CUDA 12.3.
    name in Option = cuFuncGetName(*mut *const c_char, CUfunction);
    /// This and the next two exist from CUDA 12.4.
    parameter in Option = cuFuncGetParamInfo(CUfunction, usize, *mut usize, *mut usize);
    green_context in Option = cuStreamGetGreenCtx(CUstream, *mut *mut c_void);
    green_resource in Option = cuGreenCtxGetDevResource(*mut c_void, *mut SmResource, c_uint);
    /// Exists from CUDA 13.2.
    parameter_count in Option = cuFuncGetParamCount(CUfunction, *mut usize);
}

type ClusterQuery = unsafe extern "C" fn(*mut c_int, CUfunction, *const Config) -> Code;

impl Driver {
    /// `None` if there is no driver. The toolkit's stub, which exists only to be linked against, counts as none.
    pub(crate) fn get() -> Option<&'static Self> {
        static DRIVER: OnceLock<Option<Driver>> = OnceLock::new();
        let open = || Self::open(super::library::open()?).filter(|found| found.initialized != Err(Code::STUB_LIBRARY));
        DRIVER.get_or_init(open).as_ref()
    }

    /// The CUDA version that it supports, such as 12040.
    pub(crate) fn version(&self) -> u32 {
        // SAFETY: the driver writes one `int`.
        self.version.and_then(|version| count(|value| unsafe { version(value) }).ok()).unwrap_or(0)
    }

    pub(crate) fn error_name(&self, code: Code) -> Option<&CStr> {
        let mut name = std::ptr::null();
        // SAFETY: the driver takes any number, and gives a static C string or fails.
        unsafe { self.error_name?(code, &raw mut name).result().ok().map(|()| CStr::from_ptr(name)) }
    }

    pub(crate) fn device_attribute(&self, device: CUdevice, attribute: c_int) -> Result<u32, Code> {
        // SAFETY: the driver checks both numbers, and writes one `int`.
        count(|value| unsafe { (self.device_attribute)(value, attribute, device) })
    }

    pub(crate) fn device_name(&self, device: CUdevice) -> Option<String> {
        let mut name = [0u8; 256];
        // SAFETY: the driver checks the device, and writes at most that many bytes.
        unsafe { self.device_name?(name.as_mut_ptr().cast(), name.len() as c_int - 1, device) }.result().ok()?;
        Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned())
    }

    pub(crate) fn attribute(&self, function: &CudaFunction, attribute: FunctionAttribute) -> Result<u32, Code> {
        // SAFETY: the function is loaded while it is borrowed, and the driver writes one `int`.
        count(|value| unsafe { (self.get_attribute)(value, attribute, function.cu_function()) })
    }

    pub(crate) fn set(&self, function: &CudaFunction, attribute: FunctionAttribute, value: u32) -> Result<(), Code> {
        let value = c_int::try_from(value).map_err(|_| Code::INVALID_VALUE)?;
        // SAFETY: the function is loaded while it is borrowed.
        unsafe { (self.set_attribute)(function.cu_function(), attribute, value) }.result()
    }

    /// The address of the function's `CUmodule`.
    pub(crate) fn module(&self, function: &CudaFunction) -> Option<usize> {
        let mut module = null_mut();
        // SAFETY: the function is loaded while it is borrowed, and the driver writes one handle.
        unsafe { self.module?(&raw mut module, function.cu_function()) }.result().ok().map(|()| module.addr())
    }

    /// The function's name, as a C string that lives as long as the function does.
    pub(crate) fn name_pointer(&self, function: &CudaFunction) -> Option<*const c_char> {
        let mut name = std::ptr::null();
        // SAFETY: the function is loaded while it is borrowed, and the driver writes one pointer.
        unsafe { self.name?(&raw mut name, function.cu_function()) }.result().ok()?;
        (!name.is_null()).then_some(name)
    }

    pub(crate) fn name(&self, function: &CudaFunction) -> Option<String> {
        // SAFETY: the function is still borrowed.
        self.name_pointer(function).map(|name| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }

    /// The size of each parameter, if this driver can tell.
    pub(crate) fn parameter_sizes(&self, function: &CudaFunction) -> Option<Vec<u32>> {
        let (mut sizes, mut count) = (Vec::new(), usize::MAX);
        if let Some(parameter_count) = self.parameter_count {
            // SAFETY: the function is loaded while it is borrowed, and the driver writes one `size_t`.
            unsafe { parameter_count(function.cu_function(), &raw mut count) }.result().ok()?;
        }
        while sizes.len() < count {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the function is loaded while it is borrowed, and the driver writes two `size_t`s.
            match unsafe { self.parameter?(function.cu_function(), sizes.len(), &raw mut offset, &raw mut size) } {
                Code(0) => sizes.push(size.try_into().ok()?),
                // This is how a driver that cannot count says that the list has ended.
                Code::INVALID_VALUE => break,
                _ => return None,
            }
        }
        Some(sizes)
    }

    /// Whether kernels of the current context can use `address`.
    pub(crate) fn can_reach(&self, address: CUdeviceptr) -> bool {
        let mut mapped = 0;
        // SAFETY: the driver takes any address, and writes one `CUdeviceptr`.
        self.pointer_attribute
            .is_some_and(|get| unsafe { get(&raw mut mapped, DEVICE_POINTER, address) } != Code::INVALID_VALUE)
    }

    /// The stream to name in a query about `stream`. Naming the legacy default stream ends a blocking stream's capture.
    /// So during one, the thread's own default stream stands in, although it never shows a green context.
    fn for_query(&self, stream: CUstream) -> CUstream {
        const LEGACY: usize = 1;
        const PER_THREAD: usize = 2;
        // SAFETY: the driver writes one enum. This call fails during such a capture, and does not end it.
        let fails = || self.is_capturing.is_some_and(|ask| unsafe { ask(stream, &mut 0) } != Code(0));
        if stream.addr() <= LEGACY && fails() { std::ptr::without_provenance_mut(PER_THREAD) } else { stream }
    }

    /// The SMs of the green context that `stream` belongs to, if it belongs to one.
    ///
    /// # Safety
    ///
    /// `stream` is alive, or is a default stream, which is that of the current context.
    pub(crate) unsafe fn green_sms(&self, stream: CUstream) -> Option<u32> {
        let (mut context, mut resource) = (null_mut(), SmResource::EMPTY);
        // SAFETY: by the caller's promise. A live stream keeps its green context alive, and the driver
        // writes one handle and one `CUdevResource`.
        unsafe {
            self.green_context?(self.for_query(stream), &raw mut context)
                .result()
                .ok()
                .filter(|()| !context.is_null())?;
            self.green_resource?(context, &raw mut resource, SmResource::KIND).result().ok()?;
        }
        Some(resource.sms)
    }

    /// How many clusters of this launch the context of `stream` holds at once.
    ///
    /// # Safety
    ///
    /// As for [`Self::green_sms`].
    pub(crate) unsafe fn active_clusters(
        &self,
        function: &CudaFunction,
        dispatch: &Dispatch,
        stream: CUstream,
    ) -> Result<u32, Code> {
        // SAFETY: by the caller's promise.
        unsafe { ask(self.active_clusters, function, dispatch, self.for_query(stream)) }
    }

    /// The most blocks that a cluster of this launch may have in the current context.
    pub(crate) fn largest_cluster(&self, function: &CudaFunction, dispatch: &Dispatch) -> Result<u32, Code> {
        // SAFETY: a null stream is the default stream.
        unsafe { ask(self.largest_cluster, function, dispatch, self.for_query(null_mut())) }
    }

    /// Launches by the oldest entry point that can express `dispatch` and the program's `more` attributes.
    ///
    /// # Safety
    ///
    /// As for `cuLaunchKernelEx`.
    #[inline(always)]
    pub(crate) unsafe fn launch(
        &self,
        function: &CudaFunction,
        dispatch: &Dispatch,
        more: &[LaunchAttribute],
        stream: CUstream,
        table: ArgumentTable,
    ) -> Result<(), Code> {
        let (Shape { grid, block, shared }, f) = (dispatch.shape, function.cu_function());
        // SAFETY: the config and its attributes outlive the call; the rest is the caller's promise.
        unsafe {
            if dispatch.is_extended() || !more.is_empty() {
                let launch = self.launch_ex.ok_or(Code::NOT_SUPPORTED)?;
                dispatch.with_config(stream, more, |config| launch(config, f, table, null_mut()))
            } else if !dispatch.cooperative {
                (self.launch)(f, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, table, null_mut())
            } else {
                let launch = self.launch_cooperative.ok_or(Code::NOT_SUPPORTED)?;
                launch(f, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, table)
            }
        }
        .result()
    }
}

/// # Safety
///
/// As for [`Driver::green_sms`].
unsafe fn ask(
    query: Option<ClusterQuery>,
    function: &CudaFunction,
    dispatch: &Dispatch,
    stream: CUstream,
) -> Result<u32, Code> {
    let query = query.ok_or(Code::NOT_SUPPORTED)?;
    dispatch.with_config(stream, &[], |config| {
        // SAFETY: the function is loaded while it is borrowed, the config outlives the call, and the
        // driver writes one `int`.
        count(|value| unsafe { query(value, function.cu_function(), config) })
    })
}

/// The count that `call` writes.
fn count(call: impl FnOnce(*mut c_int) -> Code) -> Result<u32, Code> {
    let mut value = 0;
    call(&raw mut value).result()?;
    u32::try_from(value).map_err(|_| Code::INVALID_VALUE)
}
