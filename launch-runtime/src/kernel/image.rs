//! The images that modules were loaded from.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use cudarc::driver::{CudaContext, CudaFunction, CudaModule};
use cudarc::nvrtc::Ptx;
use foldhash::HashMap;
use launch_core::__private::{Case, Demands, Parameter, Request};
use launch_core::Capability;
use launch_dry_run::Program;
use launch_image::{Format, Member, Source};
use launch_ptx::{Entry, Inferred, Outline, Param};
use twox_hash::XxHash64;

use crate::driver::device;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Subject};

/// An image that was read, for one kind of GPU.
pub(crate) struct Image {
    /// No other image has it, ever.
    number: u64,
    read: launch_image::Image<'static>,
    /// Set at once for a cubin or a fatbin, whose bytes are not kept.
    hash: OnceLock<u64>,
    /// The position of the member that the GPU runs.
    code: usize,
    /// Of its one member that is PTX, if any.
    outline: OnceLock<Option<Outline>>,
    /// One for each of its entries. `None` is one with no PTX that can be decoded.
    programs: Vec<OnceLock<Option<Box<Program>>>>,
}

/// Names a kernel of a known image for good, and keeps nothing alive.
#[derive(Clone, Copy)]
pub(crate) struct EntryId {
    pub(crate) image: u64,
    pub(crate) position: usize,
}

/// A kernel of a known image.
pub(crate) struct KnownKernel {
    pub(crate) image: Arc<Image>,
    pub(crate) position: usize,
    pub(crate) module: Weak<CudaModule>,
    /// Whether its module asks for the strict checks.
    pub(crate) is_strict: bool,
}

/// What the strict checks need of a kernel.
pub(crate) struct Strict {
    /// With their kinds, which the driver does not tell.
    pub(crate) parameters: Option<Vec<Parameter>>,
    pub(crate) signature: Inferred,
}

struct Registered {
    module: Weak<CudaModule>,
    image: Arc<Image>,
    is_strict: bool,
}

#[derive(Default)]
struct Registry {
    /// By the address of the `CUmodule`, which means this module for as long as the `Weak` is alive.
    modules: HashMap<usize, Registered>,
    /// The loads until dropped modules are next looked for.
    loads_to_sweep: usize,
}

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

static LOADS: AtomicU64 = AtomicU64::new(0);

/// Counts the modules of known images, each before the program gets it.
#[inline(always)]
pub(super) fn loads() -> u64 {
    LOADS.load(Ordering::Relaxed)
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Loads a module as cudarc's `load_module` does, and remembers its image.
///
/// `image` is PTX, a cubin or a fatbin. Each `CudaFunction` of the module, however it is obtained, is then
/// a kernel of a *known image*: [`launch!`](crate::launch) also checks it against what only the image
/// tells, such as `.reqntid`, and asks the driver nothing to recognise it. An image that the driver loads
/// and this crate cannot read still loads, and its kernels are plain functions.
///
/// ```no_run
/// # use launch_runtime::cudarc::driver::CudaContext;
/// let context = CudaContext::new(0)?;
/// let module = launch_runtime::load_module(&context, std::fs::read("blas.ptx")?)?;
/// let axpy = module.load_function("axpy")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Dropping the module unloads it at once. The copy of its text on the host is freed by a later load.
///
/// # Errors
///
/// If the driver refuses the image. Where the GPU can run none of its code, the error says so.
#[track_caller]
pub fn load_module(context: &Arc<CudaContext>, image: impl AsRef<[u8]>) -> Result<Arc<CudaModule>, LaunchError> {
    let location = Location::caller();
    load(context, image.as_ref(), None, false)
        .map_err(|failure| LaunchError::new(failure, Subject::Module(None), location))
}

/// [`load_module`], with the [strict checks](crate::launch#strict-checks) on each launch of its kernels.
///
/// A kernel's signature is read from its PTX at its first launch. `strict = false` exempts one launch.
///
/// # Errors
///
/// As for [`load_module`].
#[track_caller]
pub fn load_module_strict(context: &Arc<CudaContext>, image: impl AsRef<[u8]>) -> Result<Arc<CudaModule>, LaunchError> {
    let location = Location::caller();
    load(context, image.as_ref(), None, true)
        .map_err(|failure| LaunchError::new(failure, Subject::Module(None), location))
}

/// Loads `bytes`. If they are `embedded` in the program, no copy of them is kept.
pub(super) fn load(
    context: &Arc<CudaContext>,
    bytes: &[u8],
    embedded: Option<&'static [u8]>,
    is_strict: bool,
) -> Result<Arc<CudaModule>, Failure> {
    let driver = Driver::get().ok_or(Failure::NoDriver)?;
    let gpu = device::limits(driver, context.cu_device())?;
    let image = Image::read(bytes, embedded, gpu.capability);
    // `Ptx::from_src` would panic on the NUL that NVRTC leaves.
    let module = match context.load_module(Ptx::from_binary([&bytes[launch_ptx::text_start(bytes)..], &[0]].concat())) {
        Ok(module) => module,
        Err(error) => {
            if let Some(image) = &image {
                let Demands { bounds, facts } = Demands::of_gpu(&gpu, &image.read.targets());
                Failure::unless_legal(Case::new(Request::NONE, bounds, facts).violations())?;
            }
            let version = image.and_then(|image| Some(image.member().ptx.as_ref()?.version));
            return Err(Failure::Load { error: error.into(), version });
        }
    };
    // A `CudaModule` does not give its handle, but the driver gives that of a function.
    if let Some(image) = image
        && let Ok(first) = module.load_function(&image.member().entries[0].name)
        && let Some(handle) = driver.module(&first)
    {
        registry().insert(handle, Registered { module: Arc::downgrade(&module), image, is_strict });
        LOADS.fetch_add(1, Ordering::Relaxed);
    }
    Ok(module)
}

impl Registry {
    fn insert(&mut self, handle: usize, registered: Registered) {
        self.modules.insert(handle, registered);
        // Among few modules each load sweeps, and among many the cost is spread.
        self.loads_to_sweep = self.loads_to_sweep.saturating_sub(1);
        if self.loads_to_sweep == 0 {
            self.sweep();
        }
    }

    fn sweep(&mut self) {
        self.modules.retain(|_, registered| registered.module.strong_count() > 0);
        self.loads_to_sweep = self.modules.len() / 64;
    }
}

/// Frees the images of dropped modules.
pub(super) fn sweep() {
    registry().sweep();
}

impl Image {
    /// A program that loads one PTX file into several contexts gets one copy of it, unless it has very many. Of
    /// any other image, only the PTX within is kept.
    fn read(mut bytes: &[u8], embedded: Option<&'static [u8]>, capability: Capability) -> Option<Arc<Self>> {
        static IMAGES: AtomicU64 = AtomicU64::new(0);
        if Format::of(bytes) == Format::Text {
            // The driver reads text up to a NUL.
            bytes = std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, std::ffi::CStr::to_bytes);
            let has_it = |image: &Self| image.member().ptx.as_ref().is_some_and(|ptx| *ptx.text == *bytes);
            let is_same =
                |registered: &&Registered| registered.image.read.format == Format::Text && has_it(&registered.image);
            if let Some(registered) = registry().modules.values().take(1024).find(is_same) {
                return Some(Arc::clone(&registered.image));
            }
        }
        let read = match embedded {
            Some(embedded) => launch_image::Image::read_for(&embedded[..bytes.len()], capability).ok()?,
            None => launch_image::Image::read_for(bytes, capability).ok()?.with_texts(|text| text.into_owned().into()),
        };
        let code = read.pick(capability).unwrap_or(0);
        Some(Arc::new(Self {
            number: IMAGES.fetch_add(1, Ordering::Relaxed),
            hash: if read.format == Format::Text { OnceLock::new() } else { XxHash64::oneshot(0, bytes).into() },
            outline: OnceLock::new(),
            programs: read.members[code].entries.iter().map(|_| OnceLock::new()).collect(),
            read,
            code,
        }))
    }

    /// The XXH64 of its bytes, which stored results of tuning go by.
    pub(crate) fn hash(&self) -> u64 {
        let of_text = |text: &[u8]| XxHash64::oneshot(0, &text[launch_ptx::text_start(text)..]);
        *self.hash.get_or_init(|| self.member().ptx.as_ref().map_or(0, |ptx| of_text(&ptx.text)))
    }

    fn member(&self) -> &Member<'static> {
        &self.read.members[self.code]
    }

    /// That of `function`, if `entry` is still its name.
    pub(crate) fn of(driver: &Driver, function: &CudaFunction, entry: EntryId) -> Option<Arc<Self>> {
        let handle = driver.module(function)?;
        Some(Arc::clone(&registry().modules.get(&handle)?.image)).filter(|image| image.number == entry.image)
    }

    /// The PTX of the kernel at `position`, with its outline if it has one.
    fn source(&self, position: usize) -> Option<(Source<'_>, Option<&Outline>)> {
        let source = self.read.source(self.code, &self.member().entries[position].name)?;
        Some((source, self.outline.get_or_init(|| Outline::read(source.text).ok()).as_ref()))
    }

    /// What the strict checks need of the kernel at `position`, if it has PTX.
    pub(crate) fn strict(&self, position: usize) -> Option<Strict> {
        let (Source { entry, text, .. }, outline) = self.source(position)?;
        let unnamed = |param: &Param| Parameter { size: param.size, kind: param.kind, name: "" };
        Some(Strict {
            parameters: entry.params.as_ref().map(|params| params.iter().map(unnamed).collect()),
            signature: Inferred::read(entry, text, outline),
        })
    }

    /// The kernel at `position`, which is decoded when it is first needed.
    pub(crate) fn program(&self, position: usize) -> Option<&Program> {
        let decode = || {
            let (Source { entry, text, .. }, outline) = self.source(position)?;
            Some(Box::new(Program::new(outline?.decode(text, &entry.name).ok()?)))
        };
        self.programs[position].get_or_init(decode).as_deref()
    }
}

impl KnownKernel {
    pub(crate) fn of(driver: &Driver, function: &CudaFunction) -> Option<Self> {
        let (module, image, is_strict) = {
            let (handle, registry) = (driver.module(function)?, registry());
            let registered = registry.modules.get(&handle)?;
            // If it is alive it is the module of `function`, which outlives this reference.
            (registered.module.upgrade()?, Arc::clone(&registered.image), registered.is_strict)
        };
        let position = match driver.name(function) {
            Some(name) => image.member().position(&name)?,
            // A driver before CUDA 12.3 tells no names.
            None => image.member().entries.iter().position(|entry| {
                module.load_function(&entry.name).is_ok_and(|named| named.cu_function() == function.cu_function())
            })?,
        };
        Some(Self { image, position, module: Arc::downgrade(&module), is_strict })
    }

    pub(crate) fn id(&self) -> EntryId {
        EntryId { image: self.image.number, position: self.position }
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.image.member().entries[self.position]
    }
}
