//! The real launch path, over the stand-in driver.
#![cfg(target_os = "linux")]

mod advice;
mod arguments;
mod cached;
mod checks;
mod cudarc;
mod custom;
mod dry_run;
mod forms;
mod guard;
mod images;
mod keys;
mod loader;
mod notices;
mod ordering;
mod public_names;
mod rare_keys;
mod refusals;
mod safe;
mod shapes;
mod strict;
mod structs;
mod tensor;
mod typed;

use launch_runtime::{LaunchError, Launched};
use launch_tests::stand_in::calls_to;

/// The one launch that the driver sees of `work`.
#[track_caller]
fn seen(work: impl FnOnce() -> Result<Launched, LaunchError>) -> String {
    let mut launches = calls_to("launch", || _ = work().unwrap());
    assert_eq!(launches.len(), 1, "{launches:?}");
    launches.remove(0)
}
