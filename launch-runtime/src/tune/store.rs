//! The results of this process, and of its file if it has one.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use launch_core::Dim3;

use super::file::{self, ResultKey, Results, TuningError};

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
        let outcome = file::read(&path).map(|results| self.stored = results);
        self.report(outcome);
        self.path = Some(path);
        self.write();
    }

    fn write(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| !self.found.is_empty()) {
            self.report(file::add(path, &self.found));
        }
    }

    /// Keeps a failure for `tuning_error`, and prints it unless it repeats the last one.
    fn report(&mut self, outcome: Result<(), TuningError>) {
        if let Some(error) = outcome.as_ref().err().filter(|&error| self.error.as_ref() != Some(error)) {
            // `eprintln!` would panic on a closed pipe.
            _ = std::io::stderr().write_all(format!("warning: launch-runtime: {error}\n").as_bytes());
        }
        self.error = outcome.err();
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

pub(super) fn get(key: &ResultKey) -> Option<Dim3> {
    let store = store();
    store.found.get(key).or(store.stored.get(key)).copied()
}

pub(super) fn put(key: ResultKey, block: Dim3) {
    let mut store = store();
    store.found.insert(key, block);
    store.write();
}

/// Keeps the results of `tune = true` in the file at `path`, in place of that of `LAUNCH_TUNING`.
///
/// The file is read now. It gets the results that this process has found so far, and each later one when its search
/// settles. With neither this call nor the variable, nothing is written. A problem with the file never fails a launch:
/// it is printed as one line on stderr, and [`tuning_error`] returns it.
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
