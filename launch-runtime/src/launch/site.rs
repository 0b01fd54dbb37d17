//! A launch as its call site gives it.

use cudarc::driver::{CudaFunction, CudaStream};
use launch_core::__private::Request;
use launch_core::Targets;

use crate::args::erased::Arg;
use crate::extras::Extras;
use crate::kernel::typed::Declaration;

/// The kernel of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Callee<'a> {
    pub(crate) function: &'a CudaFunction,
    /// `None` unless the site passes a typed kernel from `kernels!`.
    pub(crate) declaration: Option<&'static Declaration>,
    /// Whether the launch must be sound whatever the kernel does. The kernel's type decides this.
    pub(crate) is_safe: bool,
}

/// Whether a site asks for the dry run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DryRun {
    /// The value of the key `dry_run`.
    ByKey(bool),
    /// With no key: the `debug_assertions` of the site's crate, which the environment may override.
    ByProfile(bool),
}

impl DryRun {
    /// On in a release build too, unless the key or the environment turns it off.
    pub(crate) fn in_any_profile(self) -> Self {
        if let Self::ByProfile(_) = self { Self::ByProfile(true) } else { self }
    }
}

/// Every key of a call.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The kernel.
    pub callee: Callee<'a>,
    /// The keys that concern the shape.
    pub request: Request,
    /// `target`.
    pub targets: Option<&'a Targets>,
    /// `stream`.
    pub stream: Option<&'a CudaStream>,
    /// `dry_run`.
    pub dry_run: DryRun,
    /// `sync`.
    pub sync: bool,
    /// The keys that few launches have.
    pub extras: Option<&'a Extras<'a>>,
    /// `args`.
    pub args: &'a [Arg],
}

impl<'a> Site<'a> {
    pub(crate) fn extras(&self) -> &'a Extras<'a> {
        self.extras.unwrap_or(const { &Extras::NONE })
    }
}
