//! Runs cargo from a test or a benchmark: on this workspace, or on a scratch crate outside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn cargo(folder: &Path, target: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", target).args(["--offline", "--quiet", "--color=never"]);
    cargo
}

/// `cargo` for this workspace, in the target folder of the test whose `CARGO_TARGET_TMPDIR` is `temporary`.
pub fn workspace_cargo(temporary: &str) -> Command {
    cargo(workspace(), Path::new(temporary).parent().unwrap())
}

/// A crate outside the workspace. Those under one folder share a target folder.
pub struct Scratch {
    root: PathBuf,
    rustc_flags: Vec<String>,
}

impl Scratch {
    /// A crate called `name` under `folder`, which depends on `launch-runtime` and builds it anew.
    pub fn new(folder: &str, name: &str) -> Self {
        let (scratch, runtime) = (Self::with_flags(folder, name, &[]), workspace().join("launch-runtime"));
        scratch.write("Cargo.toml", &format!("{}[dependencies]\nlaunch-runtime.path = {runtime:?}\n", manifest(name)));
        fs::copy(workspace().join("Cargo.lock"), scratch.root.join("Cargo.lock")).unwrap();
        scratch
    }

    /// A crate with no dependencies. `rustc_flags` can give it libraries that are built already.
    pub fn with_flags(folder: &str, name: &str, rustc_flags: &[String]) -> Self {
        let scratch = Self { root: Path::new(folder).join(name), rustc_flags: rustc_flags.into() };
        fs::create_dir_all(scratch.root.join("src")).unwrap();
        scratch.write("Cargo.toml", &manifest(name));
        scratch
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        fs::write(self.root.join(path), text).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// `cargo`, ready to run here.
    pub fn cargo(&self) -> Command {
        let mut cargo = cargo(&self.root, &self.root.with_file_name("target"));
        if !self.rustc_flags.is_empty() {
            // Such a crate is rewritten for each build, so incremental compilation would only take time.
            cargo.env("CARGO_ENCODED_RUSTFLAGS", self.rustc_flags.join("\x1f")).env("CARGO_INCREMENTAL", "0");
        }
        cargo
    }

    /// What `cargo check` prints if it fails.
    pub fn check(&self) -> Result<(), String> {
        let Output { status, stderr, .. } = self.cargo().arg("check").output().unwrap();
        if status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&stderr).into_owned()) }
    }
}

fn manifest(name: &str) -> String {
    format!("[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n")
}

/// A large module: `copies` of `source`, each with its kernels and functions under new names.
pub fn repeated_ptx(source: &str, copies: usize) -> String {
    let (header, body) = source.split_once(".address_size 64").unwrap();
    let copies = (0..copies)
        .map(|copy| body.replace(".entry ", &format!(".entry copy_{copy}_")).replace("_Z", &format!("_Z{copy}_")));
    format!("{header}.address_size 64{}", copies.collect::<String>())
}
