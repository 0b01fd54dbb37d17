//! Uses every public name with its type, so that a change which would break a program fails here.
//! Add to this file; never take from it. `forms.rs` and `typed.rs` do the same for the macros' syntax.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::Location;
use std::sync::Arc;

use launch_runtime::cudarc::driver::{CudaContext, CudaFunction, CudaModule, DriverError, LaunchConfig};
use launch_runtime::{
    Args, Axis, Capability, Dim3, ErrorKind, Gpu, Integer, Kernel, KernelArg, LaunchError, Launched, Limits, Number,
    Occupancy, Owner, ParseTargetError, RegisterAllocation, Resource, Rule, Size, Sizes, Target, Targets, Usage,
    Violation, clear_cache, gpu, kernels, launch_config, occupancy, targets,
};

kernels!(
    /// Attributes and a visibility are kept.
    pub(crate) mod ptx = "kernels/directives.ptx";
);

fn value<T: Copy + Debug + Eq + Send + Sync + 'static>() {}
fn key<T: Copy + Debug + Eq + Hash + Send + Sync + 'static>() {}
fn shown<T: Display>() {}
fn error<T: Error + Send + Sync + 'static>() {}
fn handle<T: Clone + Debug + Send + Sync + 'static>() {}

const _: [fn(); 27] = [
    key::<Axis>,
    key::<Capability>,
    key::<Dim3>,
    key::<ErrorKind>,
    key::<Number>,
    key::<Owner>,
    key::<Resource>,
    key::<Rule>,
    key::<Target>,
    value::<Gpu>,
    value::<Launched>,
    value::<Limits>,
    value::<Occupancy>,
    value::<RegisterAllocation>,
    value::<Targets>,
    value::<Usage>,
    value::<Violation>,
    shown::<Capability>,
    shown::<Dim3>,
    shown::<Number>,
    shown::<Owner>,
    shown::<Target>,
    error::<LaunchError>,
    error::<ParseTargetError>,
    error::<Violation>,
    handle::<ptx::Kernels>,
    handle::<Kernel<ptx::kernel::axpy>>,
];

const _: fn() = clear_cache;
const _: fn(usize) -> Result<Gpu, LaunchError> = gpu;
const _: fn(Sizes) -> Result<LaunchConfig, LaunchError> = launch_config;
const _: fn(&Arc<CudaContext>) -> Result<ptx::Kernels, LaunchError> = ptx::load;
const _: fn(&ptx::Kernels) -> &Arc<CudaModule> = ptx::Kernels::module;
const _: for<'a> fn(&'a ptx::Kernels, &str) -> Option<&'a CudaFunction> = ptx::Kernels::get;
const _: fn(&Kernel<ptx::kernel::axpy>) -> &CudaFunction = Kernel::function;
const _: fn(&LaunchError) -> ErrorKind = LaunchError::kind;
const _: fn(&LaunchError) -> &[Violation] = LaunchError::violations;
const _: fn(&LaunchError) -> Option<&str> = LaunchError::kernel;
const _: fn(&LaunchError) -> &'static Location<'static> = LaunchError::location;
const _: fn(LaunchError) -> DriverError = LaunchError::into_driver_error;
const _: [fn(&Launched) -> Dim3; 2] = [Launched::grid, Launched::block];
const _: fn(&Launched) -> u32 = Launched::shared;
const _: fn(&Launched) -> Option<Dim3> = Launched::cluster;
const _: fn(&Launched) -> bool = Launched::is_skipped;
const _: fn(&Violation) -> Rule = Violation::rule;
const _: fn(&Violation) -> Option<Axis> = Violation::axis;
const _: fn(&Violation) -> Option<usize> = Violation::argument;
const _: fn(&Violation) -> Option<launch_runtime::Witness> = Violation::witness;
const _: fn(&Violation) -> Number = Violation::value;
const _: fn(&Violation) -> u64 = Violation::limit;
const _: fn(&Violation) -> Owner = Violation::owner;
const _: [ErrorKind; 4] = [ErrorKind::Illegal, ErrorKind::Stream, ErrorKind::Driver, ErrorKind::NoGpu];
const _: ErrorKind = ErrorKind::Environment;
const _: ErrorKind = ErrorKind::Image;

const H100: Target = Target::new(Capability::new(9, 0)).unwrap();
const GPU: Gpu = Gpu::of_target(H100);
const BOTH: Targets = Targets::only(H100).union(targets!(sm_75));
const FIT: Occupancy = occupancy(H100.limits(), Usage::threads(128).registers(64).shared(1024).barriers(1));

#[test]
fn constants_have_their_values() {
    assert_eq!(H100.capability(), Capability { major: 9, minor: 0 });
    assert!(Target::all().any(|target| target.capability() > GPU.capability));
    assert_eq!((GPU.sms, GPU.max_resident_threads(), GPU.owner()), (None, None, Owner::Target(H100)));
    assert_eq!((BOTH.contains(H100), BOTH.iter().count()), (true, 2));
    assert_eq!((FIT.blocks_per_sm, FIT.threads_per_sm, FIT.bound_by), (8, 1024, Resource::Registers));

    // `rules/table.rs` reads the other fields.
    let Limits { warp_launch_granularity, barriers_per_sm, max_cluster, register_allocation, .. } = GPU.limits;
    assert_eq!((warp_launch_granularity, barriers_per_sm, max_cluster), (4, Some(64), 16));
    assert_eq!(register_allocation, RegisterAllocation::PerWarp);

    let (size, number) = (Dim3 { x: 2, y: 3, z: 4 }, Number::from_i128(-5));
    assert_eq!((size.volume(), size.into()), (24u128, (2u32, 3u32, 4u32)));
    assert_eq!((number.is_negative(), number.magnitude(), number.to_u64()), (true, 5u128, None::<u64>));
    assert_eq!(Axis::ALL.map(Axis::name), ["x", "y", "z"]);
}

#[test]
fn names_in_json_stay() {
    use Rule::*;
    let rules = [
        NegativeSize,
        OversizedNumber,
        ZeroSize,
        GridAxis,
        BlockAxis,
        ThreadsPerBlock,
        Registers,
        RegistersPerThread,
        LaunchBounds,
        RequiredBlock,
        Coverage,
        SharedMemory,
        ClusterUnsupported,
        ClusterSize,
        ClusterDividesGrid,
        RequiredCluster,
        MissingCluster,
        CooperativeUnsupported,
        CooperativeGrid,
        ArgumentCount,
        ArgumentSize,
        ArgumentType,
        ArgumentBytes,
        PtxTarget,
    ];
    for rule in rules {
        assert_eq!(rule.name().replace('_', ""), format!("{rule:?}").to_lowercase());
    }
    let resources =
        [Resource::Threads, Resource::Blocks, Resource::Registers, Resource::SharedMemory, Resource::Barriers];
    assert_eq!(resources.map(Resource::name), ["threads", "blocks", "registers", "shared_memory", "barriers"]);
    let owners = [Owner::AnyGpu, Owner::Kernel, Owner::Launch, Owner::LaunchConfig];
    assert!(
        !owners.iter().any(|owner| matches!(owner, Owner::Device { ordinal: 0u32, capability: Capability { .. }, .. }))
    );
}

#[test]
fn helpers_can_be_generic_over_sizes_and_arguments() {
    fn config(elements: impl Size, threads: impl Integer) -> LaunchConfig {
        let by_function = launch_config(Sizes::grid(9, threads).covering(elements).shared(threads).target(BOTH));
        assert_eq!(by_function.unwrap().shared_mem_bytes, 32);
        launch_config!(elements = elements, block = (threads, 1), shared = threads).unwrap()
    }
    fn list<'a, Form>(argument: impl KernelArg<'a, Form>) -> Args<'a> {
        let mut list = Args::default();
        assert!(list.is_empty());
        list.push(argument).push_null();
        list
    }
    assert_eq!(config(100, 32u8).grid_dim, launch_config(Sizes::elements(100, 32)).unwrap().grid_dim);
    assert_eq!((list(1u8).len(), format!("{:?}", list(1u8))), (2, "Args { len: 2, .. }".to_owned()));
}

#[test]
fn what_a_launch_returns_can_cross_catch_unwind() {
    fn unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe + Unpin>() {}
    let _ = (
        unwind_safe::<launch_runtime::Launched>,
        unwind_safe::<LaunchError>,
        unwind_safe::<launch_runtime::TuningError>,
    );
}

#[test]
fn each_rule_has_a_section_in_the_manual() {
    let manual = include_str!("../../../docs/errors.md");
    for rule in Rule::ALL {
        assert!(manual.contains(&format!("`{}`", rule.name())), "{rule:?}");
    }
}

#[test]
fn a_module_loads_from_any_bytes() {
    fn load(image: impl AsRef<[u8]>) -> Result<Arc<CudaModule>, LaunchError> {
        launch_runtime::load_module(&launch_tests::stand_in::context(launch_tests::stand_in::Device::Sm90), image)
    }
    assert!(load(include_str!("../../kernels/directives.ptx")).unwrap().load_function("axpy").is_ok());
}

#[test]
fn strict_checks_arguments_and_tuning_keep_their_names() {
    use launch_runtime::cudarc::driver::{CudaSlice, LaunchConfig};
    use launch_runtime::{ArgRef, AsKernelArg, LaunchAttribute, Launched, TuningError};

    struct Own(CudaSlice<f32>);
    impl AsKernelArg for Own {
        fn as_kernel_arg(&self) -> ArgRef<'_> {
            ArgRef::read(&self.0)
        }
    }
    impl launch_runtime::AsKernelArgMut for Own {
        fn as_kernel_arg_mut(&mut self) -> ArgRef<'_> {
            ArgRef::write(&mut self.0)
        }
    }
    let context = launch_tests::stand_in::context(launch_tests::stand_in::Device::Sm90);
    let module: Result<Arc<CudaModule>, LaunchError> =
        launch_runtime::load_module_strict(&context, include_str!("../../kernels/directives.ptx"));
    let own = Own(context.default_stream().alloc_zeros(1).unwrap());
    assert!(module.is_ok() && Args::new().push(&own).push(ArgRef::null()).push(ArgRef::value(&1)).len() == 3);

    let _: fn(i32) -> LaunchAttribute = LaunchAttribute::priority;
    let _: fn(LaunchConfig) -> Sizes = Sizes::from;
    let _: fn(&Launched) -> bool = Launched::is_settled;
    let _: fn(&TuningError) -> &std::path::Path = TuningError::path;
    let _: fn(std::path::PathBuf) = launch_runtime::set_tuning_file;
    let error: Option<Box<dyn std::error::Error + Send + Sync>> = launch_runtime::tuning_error().map(Into::into);
    assert!(error.is_none());
    let strict = [Rule::WrittenBorrow, Rule::ElementType, Rule::PointerExpected, Rule::UnusedAxis, Rule::MissingShared];
    let names = strict.into_iter().chain([Rule::MissingWait, Rule::AttributeHasKey]).map(Rule::name);
    assert_eq!(
        Vec::from_iter(names).join(" "),
        "written_borrow element_type pointer_expected unused_axis missing_shared missing_wait attribute_has_key"
    );
}

#[test]
fn the_names_of_the_checks() {
    use launch_runtime::cudarc::driver::{CudaContext, CudaModule};
    use launch_runtime::cudarc::nvrtc::Ptx;
    use launch_runtime::{Checks, LaunchError, Launched, Loader, PtxSource, Rule};

    const HOST: Checks = Checks::DRY_RUN.union(Checks::STRICT).union(Checks::THREADS);
    let mut checks = Checks::default();
    assert!(checks.is_empty() && checks == Checks::NONE && checks.to_string() == "none");
    checks |= HOST | Checks::GUARD;
    assert!(Checks::ALL.contains(checks) && checks.difference(HOST) == Checks::GUARD);
    let names = Vec::from_iter(checks.iter().map(|check| check.to_string()));
    assert_eq!(names, ["dry_run", "strict", "threads", "guard"]);
    assert!(Rule::WrittenBorrow.checks().contains(Checks::STRICT) && Rule::GridAxis.checks().is_empty());

    fn with_source(ptx: impl PtxSource) -> Loader {
        Loader::new([0u8]).source(ptx).checks(Checks::STRICT).allow(Rule::WrittenBorrow).allow(Checks::DRY_RUN).clone()
    }
    let _ = [with_source(""), with_source(String::new()), with_source(b""), with_source(vec![0u8])];
    assert!(format!("{:?}", with_source(Ptx::from_src(""))).contains("strict"));
    let _: fn(Ptx) -> Loader = Loader::from;
    let _: fn(&Loader, &std::sync::Arc<CudaContext>) -> Result<std::sync::Arc<CudaModule>, LaunchError> = Loader::load;
    let _: fn(&Launched) -> Checks = Launched::checks;
}

#[test]
fn the_names_of_guards_and_safe_launches() {
    use std::sync::Arc;

    use launch_runtime::cudarc::driver::{CudaContext, CudaFunction, CudaModule, CudaSlice};
    use launch_runtime::{ArgRef, ErrorKind, LaunchError, Loader, Rule, SafeFunction, SafeModule, fault};

    fn is_shareable<T: Clone + std::fmt::Debug + Send + Sync>() {}
    let _ = (is_shareable::<SafeModule>, is_shareable::<SafeFunction>, ErrorKind::NotGuardable);
    let _: fn(&CudaContext) -> Option<LaunchError> = fault;
    let _: fn(&LaunchError) -> bool = LaunchError::has_run;
    let _: fn(&Loader, &Arc<CudaContext>) -> Result<SafeModule, LaunchError> = Loader::load_safe;
    let _: fn(&SafeModule, &str) -> Result<SafeFunction, LaunchError> = SafeModule::load_function;
    let _: fn(&SafeModule) -> &Arc<CudaModule> = SafeModule::module;
    let _: fn(&SafeFunction) -> &CudaFunction = SafeFunction::function;
    let _: fn(&mut CudaSlice<[f32; 3]>) -> ArgRef<'_> = |buffer| ArgRef::write_pod(buffer);
    use Rule::{ForeignBuffer, InvalidBits, RawAttribute, StrayAddress, UnsafeOverlap, VariableOverrun};
    assert_eq!(
        [VariableOverrun, StrayAddress, InvalidBits, ForeignBuffer, RawAttribute, UnsafeOverlap]
            .map(Rule::name)
            .join(" "),
        "variable_overrun stray_address invalid_bits foreign_buffer raw_attribute unsafe_overlap"
    );
}

#[test]
fn the_rules_of_threads_keep_their_names() {
    use launch_runtime::Checks;

    let rules = [Rule::ShortGrid, Rule::ShortBlock, Rule::UnwrittenShared, Rule::MissingBarrier, Rule::WriteRace];
    assert_eq!(
        rules.map(Rule::name),
        ["short_grid", "short_block", "unwritten_shared", "missing_barrier", "write_race"]
    );
    assert!(rules.iter().chain([&Rule::UnusedAxis]).all(|rule| rule.checks().contains(Checks::THREADS)));
}
