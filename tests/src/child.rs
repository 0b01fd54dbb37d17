//! Runs a part of a test in a process of its own.

use std::process::Command;

const IN_CHILD: &str = "LAUNCH_TESTS_IN_CHILD";

/// The lines that `scenario` prints to stderr in a process with these `variables`.
///
/// That process runs the calling test again up to this call, so a test can call this only once.
pub fn printed(variables: &[(&str, &str)], scenario: impl FnOnce()) -> Vec<String> {
    if std::env::var_os(IN_CHILD).is_some() {
        scenario();
        std::process::exit(42);
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]).env(IN_CHILD, "1");
    let output =
        child.env_remove("LAUNCH_CHECKS").env_remove("LAUNCH_DRY_RUN").envs(variables.to_vec()).output().unwrap();
    assert_eq!(output.status.code(), Some(42), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr).unwrap().lines().map(str::to_owned).collect()
}

/// Runs `scenario` in a process of its own, since it ends a context or changes what all tests share.
pub fn alone(scenario: impl FnOnce()) {
    printed(&[], scenario);
}
