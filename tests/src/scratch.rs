//! A crate outside the workspace that depends on `launch-runtime`, for running cargo on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub struct Scratch {
    root: PathBuf,
}

impl Scratch {
    /// A library called `name` under `folder`. Those under one folder share their build.
    pub fn new(folder: &str, name: &str) -> Self {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let scratch = Self { root: Path::new(folder).join(name) };
        fs::create_dir_all(scratch.root.join("src")).unwrap();
        let runtime = workspace.join("launch-runtime");
        let package = format!("[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n");
        scratch.write("Cargo.toml", &format!("{package}[dependencies]\nlaunch-runtime.path = {runtime:?}\n"));
        fs::copy(workspace.join("Cargo.lock"), scratch.root.join("Cargo.lock")).unwrap();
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
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.root).env("CARGO_TARGET_DIR", self.root.with_file_name("target"));
        cargo.args(["--offline", "--quiet", "--color=never"]);
        cargo
    }

    /// What `cargo check` prints if it fails.
    pub fn check(&self) -> Result<(), String> {
        let Output { status, stderr, .. } = self.cargo().arg("check").output().unwrap();
        if status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&stderr).into_owned()) }
    }
}

/// A large module: `copies` of `source`, each with its kernels and functions under new names.
pub fn repeated_ptx(source: &str, copies: usize) -> String {
    let (header, body) = source.split_once(".address_size 64").unwrap();
    let copies = (0..copies)
        .map(|copy| body.replace(".entry ", &format!(".entry copy_{copy}_")).replace("_Z", &format!("_Z{copy}_")));
    format!("{header}.address_size 64{}", copies.collect::<String>())
}
