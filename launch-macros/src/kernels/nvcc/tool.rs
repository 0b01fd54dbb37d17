//! Finds nvcc, and runs it.

use std::env;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// `NVCC` names the program. The others name a toolkit's folder, and are those that cudarc reads, in its order.
pub(super) const LOCATION_VARIABLES: &[&str] =
    &["NVCC", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR"];

pub(super) const PREPEND_FLAGS: &str = "NVCC_PREPEND_FLAGS";
pub(super) const APPEND_FLAGS: &str = "NVCC_APPEND_FLAGS";

/// The variables from which nvcc takes further flags, and its host compiler further folders of headers.
pub(super) const FLAG_VARIABLES: &[&str] =
    &[PREPEND_FLAGS, APPEND_FLAGS, "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE"];

/// Flags that only suit nvcc to a machine, such as those that conda and Nix set. The first list's take a value.
const MACHINE_OPTIONS: &[&str] = &["-ccbin", "--compiler-bindir", "-t", "--threads", "-Xfatbin"];
const MACHINE_SWITCHES: &[&str] = &[
    "-allow-unsupported-compiler",
    "--allow-unsupported-compiler",
    "-Wno-deprecated-gpu-targets",
    "--Wno-deprecated-gpu-targets",
];

pub(super) fn flags_in(variable: &str) -> Vec<String> {
    env::var_os(variable).unwrap_or_default().to_string_lossy().split_whitespace().map(Into::into).collect()
}

pub(super) fn flag_that_may_change_code(variable: &str) -> Option<String> {
    let mut flags = flags_in(variable).into_iter();
    while let Some(flag) = flags.next() {
        match flag.split_once('=') {
            Some((name, _)) if MACHINE_OPTIONS.contains(&name) => {}
            None if MACHINE_OPTIONS.contains(&&*flag) => _ = flags.next(),
            None if MACHINE_SWITCHES.contains(&&*flag) => {}
            _ => return Some(flag),
        }
    }
    None
}

pub(super) struct Nvcc {
    /// Absolute, since nvcc is run in several folders.
    path: PathBuf,
}

impl Nvcc {
    /// The error is a clause that says where nvcc was looked for.
    pub(super) fn find() -> Result<Self, String> {
        let variable = |name: &&str| env::var_os(name).filter(|value| !value.is_empty());
        let on_path = |name: &OsStr| {
            Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(name)))
        };
        let named = variable(&LOCATION_VARIABLES[0]);
        let candidates = match &named {
            Some(name) if Path::new(name).components().count() == 1 => on_path(name),
            Some(path) => vec![path.into()],
            None => {
                let toolkits = LOCATION_VARIABLES[1..].iter().filter_map(variable);
                toolkits.map(|toolkit| Path::new(&toolkit).join("bin/nvcc")).chain(on_path("nvcc".as_ref())).collect()
            }
        };
        let mut files =
            candidates.into_iter().flat_map(|path| [path.with_added_extension(env::consts::EXE_EXTENSION), path]);
        match (files.find(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok()), named) {
            (Some(path), _) => Ok(Self { path }),
            (None, Some(name)) => Err(format!("`NVCC` names `{}`, which was not found", name.display())),
            (None, None) => Err("nvcc was not found".into()),
        }
    }

    /// Text that changes when another nvcc would run, or this one with other flags. Getting it does not run nvcc.
    pub(super) fn identity(&self) -> String {
        let file = self.path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let flags = Vec::from_iter(FLAG_VARIABLES.iter().map(env::var_os));
        format!("{:?} {file:?} {flags:?}", self.path.canonicalize().ok())
    }

    /// Runs nvcc in `folder`, with the arguments that `add_arguments` gives it. The error has all that nvcc printed.
    pub(super) fn run(&self, folder: &Path, add_arguments: impl FnOnce(&mut Command)) -> Result<(), String> {
        let mut command = Command::new(&self.path);
        add_arguments(command.current_dir(folder));
        let output = command.output().map_err(|error| format!("cannot run `{}`: {error}", self.path.display()))?;
        let printed = [output.stdout, output.stderr].concat();
        if !output.status.success() {
            return Err(match String::from_utf8_lossy(&printed).trim() {
                "" => format!("`{}` failed with no message ({})", self.path.display(), output.status),
                printed => format!("nvcc failed:\n{printed}"),
            });
        }
        // Stable Rust gives a macro no way to emit a warning, but cargo shows what the compiler prints.
        _ = std::io::stderr().write_all(&printed);
        Ok(())
    }
}
