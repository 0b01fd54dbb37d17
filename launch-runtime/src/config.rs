//! Checked shapes for cudarc's own builder.

use std::cell::RefCell;
use std::panic::Location;

use cudarc::driver::LaunchConfig;
use launch_core::__private::{Case, Extent, LegalRange, Request, Rows};
use launch_core::{Axis, Dim3, Targets};

use crate::driver::config::for_cudarc;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};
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
    /// `grid` blocks, each of `block` threads.
    pub fn grid(grid: impl Size, block: impl Size) -> Self {
        Self { request: Request::NONE.grid(extent(grid)).block(extent(block)), targets: None }
    }

    /// The fewest blocks of `block` threads that have a thread for each of `elements`.
    pub fn elements(elements: impl Size, block: impl Size) -> Self {
        Self { request: Request::NONE.elements(extent(elements)).block(extent(block)), targets: None }
    }

    /// Requires the grid to have a thread for each of `elements`.
    pub fn covering(mut self, elements: impl Size) -> Self {
        self.request.elements = Some(extent(elements));
        self
    }

    /// Gives each block this many bytes of dynamic shared memory.
    pub fn shared(mut self, bytes: impl Integer) -> Self {
        self.request.shared = Some(Extent::ONE.with(Axis::X, number(bytes)));
        self
    }

    /// Requires the launch to be legal on all of `targets`.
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

/// The keys that `config =` stands for. 0 bytes count as no `shared`, which the strict checks look for.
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
    config(sizes.request, sizes.targets.as_ref(), None)
}

/// Checks the shape of a `launch_config!`, whose `extras` may have a closure for `shared`.
#[track_caller]
pub fn config(
    request: Request,
    targets: Option<&Targets>,
    extras: Option<&Extras<'_>>,
) -> Result<LaunchConfig, LaunchError> {
    // What has lately passed on this thread, with its targets.
    thread_local!(static PASSED: RefCell<Option<(Rows, LegalRange)>> = const { RefCell::new(None) });
    let rows = Rows::of_targets(targets);
    let known = PASSED.with_borrow(|passed| passed.as_ref().filter(|(ours, _)| *ours == rows)?.1.shape_of(&request));
    if let (Some(shape), None) = (known, extras) {
        return Ok(for_cudarc(shape));
    }
    let case = Case::config(request, targets).with_auto_block(&[], extras.and_then(|extras| extras.shared));
    let plan = case.plan();
    let Some(shape) = plan.shape().filter(|_| case.allows(&plan)) else {
        return Err(LaunchError::new(
            Failure::Illegal(case.violations().collect()),
            Operation::Config,
            Location::caller(),
        ));
    };
    PASSED.with_borrow_mut(|passed| {
        if !passed.as_mut().is_some_and(|(ours, range)| *ours == rows && range.widen(&case, shape)) {
            *passed = Some((rows, LegalRange::of(&case, &plan, shape)));
        }
    });
    Ok(for_cudarc(shape))
}
