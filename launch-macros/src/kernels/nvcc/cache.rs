//! Keeps nvcc's latest result for each job in the user's cache folder.
//!
//! A macro is not told where cargo's target folder is, and an editor expands macros in a process of its own. The user's
//! folder serves every profile, the editor and the terminal alike. If it cannot be written, nvcc runs each time.

use std::fs::{self, File};
use std::path::PathBuf;

use super::Job;
use super::compile::compile;
use super::compiled::{Compiled, hash};
use super::tool::Nvcc;

fn folder() -> Option<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" };
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("launch-runtime/kernels");
    fs::create_dir_all(&folder).ok().map(|()| folder)
}

pub(super) fn get_or_compile(job: &Job<'_>, nvcc: &Nvcc) -> Result<Compiled, String> {
    let Some(folder) = folder() else { return compile(job, nvcc) };
    let key = [env!("CARGO_PKG_VERSION").into(), job.root.display().to_string(), job.id().to_string(), nvcc.identity()];
    let path = folder.join(format!("{:016x}", hash(key)));
    // Cargo compiles a library and its tests at once. With the lock, the second waits for the first's result.
    let _lock = File::create(path.with_extension("lock")).and_then(|file| file.lock().map(|()| file));
    match Compiled::read(&path) {
        Ok(compiled) if compiled.sources.iter().all(|source| source.is_unchanged(&job.root)) => Ok(compiled),
        _ => compile(job, nvcc).inspect(|compiled| _ = compiled.write(&path)),
    }
}

/// A file that changed after this build began. Cargo's next command rebuilds a crate that includes it.
pub(super) fn just_modified_file() -> Option<PathBuf> {
    let path = folder()?.join("rebuild");
    fs::write(&path, "\n").ok().map(|()| path)
}
