//! Lets test programs use the libraries that cargo has built for this workspace, so that nothing is built twice.

use std::sync::LazyLock;

use launch_tests::scratch::{Scratch, workspace_cargo};
use serde_json::Value;

/// The flags with which rustc finds `launch_runtime`, `launch_tests` and `half`.
pub static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    // The target folder may hold several builds of a library, and only cargo knows the current one.
    // After `cargo test --workspace`, this builds nothing.
    let mut cargo = workspace_cargo(env!("CARGO_TARGET_TMPDIR"));
    let output = cargo.args(["test", "--workspace", "--test=compile", "--no-run", "--message-format=json"]).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let messages = Vec::from_iter(messages.map(Result::unwrap));
    let files_of = |name: &str| {
        let artifacts = messages.iter().filter(|message| message["target"]["name"] == name);
        Vec::from_iter(
            artifacts.filter_map(|artifact| artifact["filenames"].as_array()).flatten().flat_map(Value::as_str),
        )
    };
    let flags = |name| {
        let library = files_of(name).into_iter().find(|file| file.ends_with(".rlib")).expect(name);
        let folder = std::path::Path::new(library).parent().unwrap().display();
        [format!("--extern={name}={library}"), format!("-Ldependency={folder}")]
    };
    ["launch_runtime", "launch_tests", "half"].map(flags).concat()
});

/// A crate outside the workspace that can use those libraries.
pub fn scratch(name: &str) -> Scratch {
    Scratch::with_flags(concat!(env!("CARGO_TARGET_TMPDIR"), "/compile"), name, &FLAGS)
}
