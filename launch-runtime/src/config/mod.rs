//! Checked shapes for cudarc's own builder.

mod memo;

use std::panic::Location;

use cudarc::driver::LaunchConfig;
use launch_core::__private::{Case, Extent, Request};
use launch_core::{Axis, Dim3, Targets};

use self::memo::Usual;
use crate::driver::config::for_cudarc;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Subject};
use crate::extras::Extras;
use crate::size::{Integer, Size, extent, number};

/// The keys of [`launch_config!`](crate::launch_config!), for the function of the same name.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Sizes {
    request: Request,
    targets: Option<Targets>,
}

impl Sizes {
    /// This many blocks of that many threads.
    pub fn grid(grid: impl Size, block: impl Size) -> Self {
        Self { request: Request::NONE.grid(extent(grid)).block(extent(block)), targets: None }
    }

    /// The fewest such blocks that have a thread for each of `elements`.
    pub fn elements(elements: impl Size, block: impl Size) -> Self {
        Self { request: Request::NONE.elements(extent(elements)).block(extent(block)), targets: None }
    }

    /// Which must have a thread for each of `elements`.
    pub fn covering(mut self, elements: impl Size) -> Self {
        self.request.elements = Some(extent(elements));
        self
    }

    /// With this many bytes of dynamic shared memory.
    pub fn shared(mut self, bytes: impl Integer) -> Self {
        self.request.shared = Some(Extent::ONE.with(Axis::X, number(bytes)));
        self
    }

    /// Which must be legal on all of `targets`.
    pub fn target(mut self, targets: Targets) -> Self {
        self.targets = Some(targets);
        self
    }
}

impl From<LaunchConfig> for Sizes {
    fn from(config: LaunchConfig) -> Self {
        Self { request: configured(&config), targets: None }
    }
}

/// The keys that `config =` stands for. A `LaunchConfig` has 0 bytes where `shared` was forgotten.
#[inline]
pub const fn configured(config: &LaunchConfig) -> Request {
    let LaunchConfig { grid_dim: grid, block_dim: block, shared_mem_bytes: shared } = *config;
    let request =
        Request { shared: if shared == 0 { None } else { Some(Extent::new([shared as u64, 1, 1])) }, ..Request::NONE };
    request.grid(Extent::of(Dim3::new(grid.0, grid.1, grid.2))).block(Extent::of(Dim3::new(block.0, block.1, block.2)))
}

/// [`launch_config!`](crate::launch_config!) as a function, with every check at run time.
///
/// ```
/// use launch_runtime::{Rule, Sizes, launch_config};
///
/// let config = launch_config(Sizes::elements((1920, 1080), (32, 8)).target("sm_75..".parse()?))?;
/// assert_eq!(config.grid_dim, (60, 135, 1));
///
/// let error = launch_config(Sizes::grid(1, (64, 64))).unwrap_err();
/// assert_eq!(error.violations()[0].rule(), Rule::ThreadsPerBlock);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Illegal`](crate::ErrorKind::Illegal), with every violation.
#[track_caller]
pub fn launch_config(sizes: Sizes) -> Result<LaunchConfig, LaunchError> {
    config(sizes.request, sizes.targets.as_ref())
}

/// Checks a shape. It is inlined so that a site's constants fold.
#[track_caller]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn config(request: Request, targets: Option<&Targets>) -> Result<LaunchConfig, LaunchError> {
    match Usual::of(&request, targets) {
        Some(usual) if usual.has_passed() => Ok(for_cudarc(usual.shape())),
        _ => config_anew(request, targets),
    }
}

#[cold]
#[track_caller]
fn config_anew(request: Request, targets: Option<&Targets>) -> Result<LaunchConfig, LaunchError> {
    let config = config_with(request, targets, &Extras::NONE)?;
    if let Some(usual) = Usual::of(&request, targets) {
        usual.remember();
    }
    Ok(config)
}

/// Checks a shape that may have a closure for `shared`.
#[track_caller]
pub fn config_with(
    request: Request,
    targets: Option<&Targets>,
    extras: &Extras<'_>,
) -> Result<LaunchConfig, LaunchError> {
    let case = Case::config(request, targets).with_auto_block(&[], extras.shared);
    match case.plan().shape() {
        Some(shape) if case.is_legal() => Ok(for_cudarc(shape)),
        _ => Err(LaunchError::new(Failure::Illegal(case.violations().collect()), Subject::Config, Location::caller())),
    }
}
