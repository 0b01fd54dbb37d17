//! The saved copy: nvcc's output, committed with the crate, so that the crate builds with no toolkit.

use std::fs;
use std::path::{Path, PathBuf};

use super::compiled::{Compiled, SourceFile, Unreadable};
use super::{Job, tool};

/// The folder in the crate's root. Its name has no dot, since `cargo package` may leave out hidden folders.
pub(super) const FOLDER: &str = "saved-kernels";

pub(super) struct SavedCopy<'a> {
    job: &'a Job<'a>,
    /// Such as `saved-kernels/blas-5f1c0e9a7b3d2c48.saved`. It does not end in `.ptx`, which many projects have git ignore.
    name: String,
}

pub(super) enum Unusable {
    Missing,
    Unreadable(Unreadable),
    /// These sources have changed since it was saved.
    Stale(Vec<SourceFile>),
}

impl<'a> SavedCopy<'a> {
    pub(super) fn of(job: &'a Job<'a>) -> Self {
        let stem = Path::new(&job.source).file_stem().unwrap_or_default().display();
        Self { job, name: format!("{FOLDER}/{stem}-{:016x}.saved", job.id()) }
    }

    pub(super) fn path(&self) -> PathBuf {
        self.job.root.join(&self.name)
    }

    /// What the copy holds, if it matches the sources. If `needs_all`, so must those outside the crate, unless the
    /// crate is a package.
    pub(super) fn read(&self, needs_all: bool) -> Result<Compiled, Unusable> {
        if !self.path().exists() {
            return Err(Unusable::Missing);
        }
        let mut compiled = Compiled::read(&self.path()).map_err(Unusable::Unreadable)?;
        // A package leaves out the files that are outside its crate, such as a header that a workspace shares.
        if !needs_all || self.job.root.join("Cargo.toml.orig").exists() {
            let is_here = |source: &SourceFile| self.job.root.join(&source.path).exists();
            compiled.sources.retain(|source| !source.path.starts_with("../") || is_here(source));
        }
        let changed = Vec::from_iter(compiled.sources.extract_if(.., |source| !source.is_unchanged(&self.job.root)));
        if changed.is_empty() { Ok(compiled) } else { Err(Unusable::Stale(changed)) }
    }

    pub(super) fn write(&self, compiled: &mut Compiled) -> Result<(), String> {
        let is_absolute = |source: &SourceFile| Path::new(&source.path).is_absolute();
        // What this machine's own folders lack means nothing on another.
        compiled.sources.retain(|source| !(source.was_absent() && is_absolute(source)));
        if let Some(SourceFile { path, .. }) = compiled.sources.iter().find(|source| is_absolute(source)) {
            return Err(format!(
                "cannot save a copy: other machines could not check it against `{path}`\n\
                 help: give that file's folder as a path from the crate's root"
            ));
        }
        if self.job.options.has_flag("-G --device-debug") {
            return Err("cannot save a copy: `-G` writes this machine's paths into the image\nhelp: remove it".into());
        }
        for variable in [tool::PREPEND_FLAGS, tool::APPEND_FLAGS] {
            if let Some(flag) = tool::flag_that_may_change_code(variable) {
                return Err(format!(
                    "cannot save a copy: `{variable}` has `{flag}`, and other builds would get its effect unasked\n\
                     help: take it out of that variable; if the kernels need it, add it to `#[nvcc(flags(..))]`"
                ));
            }
        }
        fs::create_dir_all(self.job.root.join(FOLDER))
            .and_then(|()| compiled.write(&self.path()))
            .map_err(|error| format!("cannot write `{}`: {error}", self.name))
    }

    /// A clause that says why the copy cannot be used.
    pub(super) fn describe(&self, unusable: &Unusable) -> String {
        let change = |source @ SourceFile { path, .. }: &SourceFile| match self.job.root.join(path).exists() {
            true if source.was_absent() => format!("`{path}` is new, and an `#include` looks for it"),
            true => format!("`{path}` has changed"),
            false => format!("`{path}` is gone"),
        };
        match unusable {
            Unusable::Missing if self.job.root.join(FOLDER).exists() => {
                format!("`{FOLDER}/` has no saved copy of this file with these `#[nvcc]` options")
            }
            Unusable::Missing => "the crate has no saved copy of this file".into(),
            Unusable::Unreadable(why) => format!("the saved copy `{}` cannot be used: {why}", self.name),
            Unusable::Stale(changed) => {
                format!("the saved copy is stale: {}", Vec::from_iter(changed.iter().map(change)).join(", "))
            }
        }
    }
}
