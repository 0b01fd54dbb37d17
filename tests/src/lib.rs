//! What the tests and the benchmarks share.

pub mod advice;
pub mod changing;
pub mod child;
pub mod csv;
pub mod instructions;
pub mod race;
pub mod recorded;
pub mod scratch;
#[cfg(target_os = "linux")]
pub mod stand_in;
pub mod warps;

use std::sync::Arc;

use launch_runtime::cudarc::driver::{CudaContext, CudaFunction};
use launch_runtime::cudarc::nvrtc::Ptx;
use launch_runtime::{LaunchError, Violation};

/// The snippets of the manual, as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/checks.md")]
#[doc = include_str!("../../docs/dry-run.md")]
#[doc = include_str!("../../docs/from-cudarc.md")]
#[doc = include_str!("../../docs/grids-and-blocks.md")]
#[doc = include_str!("../../docs/guard.md")]
#[doc = include_str!("../../docs/safety.md")]
#[doc = include_str!("../../docs/threads.md")]
#[doc = include_str!("../../docs/tuning.md")]
struct Manual;

/// Loads a plain function `k` with these parameter types, such as `"u64 f32"`, directives and body.
pub fn kernel(context: &Arc<CudaContext>, parameters: &str, directives: &str, body: &str) -> CudaFunction {
    context.load_module(Ptx::from_src(ptx(parameters, directives, body))).unwrap().load_function("k").unwrap()
}

/// Like [`kernel`], but loaded by our `load_module`, so that the checks have its PTX.
pub fn known_kernel(context: &Arc<CudaContext>, parameters: &str, directives: &str, body: &str) -> CudaFunction {
    launch_runtime::load_module(context, ptx(parameters, directives, body)).unwrap().load_function("k").unwrap()
}

fn ptx(parameters: &str, directives: &str, body: &str) -> String {
    let declare = |(at, kind): (usize, &str)| match kind.strip_prefix("bytes") {
        Some(length) => format!(".param .align 4 .b8 p{at}[{length}]"),
        None => format!(".param .{kind} p{at}"),
    };
    let parameters = parameters.split_whitespace().enumerate().map(declare).collect::<Vec<_>>().join(", ");
    let target = if directives.contains("cluster") { 90 } else { 75 };
    let header = format!(".version 8.0\n.target sm_{target}\n.address_size 64");
    format!("{header}\n.visible .entry k({parameters})\n{directives}\n{{\n{body}\nret;\n}}\n")
}

/// A launch attribute by its `CUlaunchAttributeID`, for which cudarc may have no name.
pub fn attribute(id: u32, value: u32) -> launch_runtime::LaunchAttribute {
    let mut words = [0; 18];
    (words[0], words[2]) = (id, value);
    // SAFETY: this is the layout of `CUlaunchAttribute`.
    unsafe { std::mem::transmute::<[u32; 18], _>(words) }
}

/// `CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT`.
pub const CARVEOUT: u32 = 14;

/// The one violation of a refused launch.
#[track_caller]
pub fn violation<T: std::fmt::Debug>(outcome: Result<T, LaunchError>) -> Violation {
    let error = outcome.expect_err("the launch was accepted");
    assert_eq!(error.violations().len(), 1, "{error}");
    error.violations()[0]
}

/// Asserts that a launch was refused for this rule alone, with this value and limit, and gives the message.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(
    outcome: Result<T, LaunchError>,
    rule: launch_runtime::Rule,
    value: u64,
    limit: u64,
) -> String {
    let found = violation(outcome);
    assert_eq!((found.rule(), found.value().to_u64(), found.limit()), (rule, Some(value), limit), "{found}");
    found.to_string()
}
