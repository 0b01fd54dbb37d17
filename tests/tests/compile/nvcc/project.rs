//! A crate with a `.cu` file, beside a mock toolkit and a cache folder of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::libraries::FLAGS;

const VARIABLES: &[&str] = &[
    "LAUNCH_KERNELS",
    "CARGO_PRIMARY_PACKAGE",
    "NVCC",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
    "CPATH",
];

pub struct Project {
    /// Holds all that the test writes.
    pub folder: PathBuf,
    /// The crate, in a folder whose name needs quoting and escaping.
    pub root: PathBuf,
}

impl Project {
    /// Its kernel allows 128 threads, as `src/threads.cuh` says, and is launched with that many.
    pub fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvcc").join(name);
        _ = fs::remove_dir_all(&folder);
        let project = Self { root: folder.join("my café"), folder };
        project.write("Cargo.toml", "[package]\nname = \"app\"\nedition = \"2024\"\n[workspace]\n");
        project.write("src/k.cu", "#include \"threads.cuh\"\n").write("src/threads.cuh", "#define THREADS 128\n");
        project.write_call("", 128).write("../toolkit/bin/include/cuda_runtime.h", "");
        let mock = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compile/nvcc/mock-nvcc");
        std::os::unix::fs::symlink(mock, project.folder.join("toolkit/bin/nvcc")).unwrap();
        project
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Writes a library that embeds `src/k.cu`, and launches its kernel with `block` threads.
    pub fn write_call(&self, attribute: &str, block: u32) -> &Self {
        let launch = format!("_ = unsafe {{ launch_runtime::launch!(k.k, grid = 1, block = {block}) }};");
        let module = format!("launch_runtime::kernels!({attribute} pub mod k = \"src/k.cu\");");
        self.write("src/lib.rs", &format!("{module}\npub fn run(k: &k::Kernels) {{ {launch} }}\n"))
    }

    /// Cargo on a machine with no toolkit. `arguments` are separated by spaces.
    pub fn cargo(&self, arguments: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.root).args(["--offline", "--color=never"]).args(arguments.split(' '));
        for variable in VARIABLES {
            cargo.env_remove(variable);
        }
        cargo.env("PATH", path_without_nvcc()).env("XDG_CACHE_HOME", self.folder.join("cache"));
        cargo.env("CARGO_TARGET_DIR", self.folder.join("target")).env("CARGO_INCREMENTAL", "0");
        cargo.env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f")).env("CARGO_ENCODED_RUSTDOCFLAGS", FLAGS.join("\x1f"));
        cargo
    }

    /// Cargo on a machine with the mock.
    pub fn with_nvcc(&self, arguments: &str) -> Command {
        let mut cargo = self.cargo(arguments);
        cargo.env("NVCC", self.folder.join("toolkit/bin/nvcc"));
        cargo
    }

    /// Saves a copy with the mock.
    pub fn save(&self) -> &Self {
        passes(self.with_nvcc("check").env("LAUNCH_KERNELS", "save"));
        self
    }

    /// The paths of the saved copies, from the root.
    pub fn saved(&self) -> Vec<String> {
        let files = fs::read_dir(self.root.join("saved-kernels")).into_iter().flatten();
        files.map(|file| format!("saved-kernels/{}", file.unwrap().file_name().display())).collect()
    }

    /// The arguments of each run of the mock.
    pub fn runs(&self) -> Vec<String> {
        fs::read_to_string(self.folder.join("toolkit/bin/runs")).unwrap_or_default().lines().map(Into::into).collect()
    }
}

pub fn path_without_nvcc() -> OsString {
    let path = env::var_os("PATH").unwrap();
    env::join_paths(env::split_paths(&path).filter(|folder| !folder.join("nvcc").exists())).unwrap()
}

/// Asserts that the command succeeds, and gives what it printed on stderr.
#[track_caller]
pub fn passes(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

/// Asserts that the command fails and prints `text`, and gives all that it printed on stderr.
#[track_caller]
pub fn fails(command: &mut Command, text: &str) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(!output.status.success() && printed.contains(text), "expected a failure with {text:?}:\n{printed}");
    printed
}
