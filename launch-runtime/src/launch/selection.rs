//! Gathers what a site, its module and the environment say about the checks, for `launch-core` to decide on.

use std::ffi::OsString;
use std::sync::LazyLock;

use launch_core::__private::{Environment, Selection, WrongName};
use launch_core::Checks;

use super::site::{DryRun, Site};
use crate::error::failure::{Failure, Outcome};
use crate::kernel::loaded::LoadedKernel;

const DRY_RUN: &str = "LAUNCH_DRY_RUN";

/// The variables of the environment, which are read once.
struct Variables {
    environment: Result<Environment, WrongName<'static>>,
    /// The value of `LAUNCH_DRY_RUN`, if it means nothing.
    wrong_dry_run: Option<OsString>,
}

static VARIABLES: LazyLock<Variables> = LazyLock::new(|| {
    let value = |name| std::env::var_os(name).unwrap_or_default();
    let switch = value(DRY_RUN);
    let (dry_run, wrong_dry_run) = match switch.as_encoded_bytes() {
        b"" => (None, None),
        b"0" => (Some(false), None),
        b"1" => (Some(true), None),
        _ => (None, Some(switch)),
    };
    let list = value("LAUNCH_CHECKS").to_string_lossy().into_owned().leak();
    Variables { environment: Environment::of_list(list).map(|listed| Environment { dry_run, ..listed }), wrong_dry_run }
});

/// The checks of a launch of `kernel` at `site`.
#[inline(always)]
pub(super) fn select(site: &Site<'_>, kernel: &LoadedKernel) -> Outcome<Selection> {
    let variables = &*VARIABLES;
    let (launch, by_default) = match (site.dry_run, &variables.wrong_dry_run) {
        (DryRun::ByKey(is_on), _) => (site.request.checks.switch(Checks::DRY_RUN, is_on), Checks::NONE),
        (_, Some(value)) => return Err(Failure::Variable { name: DRY_RUN, value }.into()),
        (DryRun::ByProfile(true), _) => (site.request.checks, Checks::DRY_RUN),
        (DryRun::ByProfile(false), _) => (site.request.checks, Checks::NONE),
    };
    match variables.environment {
        Ok(environment) if site.callee.is_safe => {
            Ok(Selection::of(launch, kernel.asked, environment, by_default).guarded())
        }
        Ok(environment) => Ok(Selection::of(launch, kernel.asked, environment, by_default)),
        Err(wrong) => Err(Failure::ChecksVariable(wrong).into()),
    }
}
