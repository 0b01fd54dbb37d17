//! The results of this process, and of its file if it has one.

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use launch_core::Dim3;

use super::file::{self, Results, Subject, TuningError};

#[derive(Default)]
struct Store {
    path: Option<PathBuf>,
    /// What the file had.
    stored: Results,
    /// What has settled in this process.
    found: Results,
    error: Option<TuningError>,
}

impl Store {
    fn open(&mut self, path: PathBuf) {
        // The program may change its directory.
        let path = std::path::absolute(&path).unwrap_or(path);
        self.stored.clear();
        self.error = file::read(&path).map(|results| self.stored = results).err();
        self.path = Some(path);
        self.write();
    }

    fn write(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| !self.found.is_empty()) {
            self.error = file::add(path, &self.found).err();
        }
    }
}

fn store() -> MutexGuard<'static, Store> {
    static STORE: LazyLock<Mutex<Store>> = LazyLock::new(|| {
        let mut store = Store::default();
        std::env::var_os("LAUNCH_TUNING")
            .into_iter()
            .filter(|path| !path.is_empty())
            .for_each(|path| store.open(path.into()));
        Mutex::new(store)
    });
    STORE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn get(subject: &Subject) -> Option<Dim3> {
    let store = store();
    store.found.get(subject).or(store.stored.get(subject)).copied()
}

pub(super) fn put(subject: Subject, block: Dim3) {
    let mut store = store();
    store.found.insert(subject, block);
    store.write();
}

/// Keeps the results of `tune = true` in the file at `path`, in place of that of `LAUNCH_TUNING`.
///
/// The file is read now. It gets what this process has found, and is added to whenever a search settles. Searches that have begun go on.
/// With neither this nor the variable, nothing is written. No trouble with the file fails a launch:
/// [`tuning_error`] tells of it.
pub fn set_tuning_file(path: impl Into<PathBuf>) {
    store().open(path.into());
}

/// What went wrong when the file of tuning results was last read or written, if anything.
///
/// A file that is torn, foreign or of a newer version is never overwritten, and tuning goes on in memory.
#[must_use]
pub fn tuning_error() -> Option<TuningError> {
    store().error.clone()
}
