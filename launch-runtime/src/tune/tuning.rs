//! The tuning of one kernel for one class of launches, and the table of them all.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use foldhash::HashMap;
use launch_core::Dim3;

use super::class::SizeClass;
use super::file::ResultKey;
use super::fingerprint::Fingerprint;
use super::misfits::Misfits;
use super::search::{Search, Time, Trial, distance};
use super::store;
use crate::driver::entry_points::Driver;
use crate::driver::stopwatch::Stopwatch;
use crate::kernel::loaded::{Identity, LoadedKernel};
use crate::kernel::registry::KnownKernel;
use crate::kernel::table::KernelTable;
use crate::launch::site::Site;
use crate::launch::{is_guarded, preview};

/// The threads of the smallest candidate. A smaller block would leave lanes of its warp idle.
const LEAST_THREADS: u128 = 32;
/// The most rows of [`Settled::passed`].
const MOST_PASSED: usize = 4096;

pub(super) enum Tuning {
    Searching(Box<Searching>),
    Settled(Settled),
}

pub(super) struct Settled {
    /// The winner, then the other candidates from the nearest on.
    pub(super) blocks: Arc<[Dim3]>,
    /// For each launch that has been seen, the block that passed its checks.
    pub(super) passed: HashMap<Fingerprint, Dim3>,
    pub(super) winner_has_passed: bool,
}

pub(super) struct Searching {
    pub(super) search: Search,
    pub(super) running: Vec<Running>,
    /// All candidate blocks, even those that the search has dropped: they may suit other sizes.
    candidates: Vec<Dim3>,
    /// `None` for a plain function, which has no name that lasts.
    result_key: Option<ResultKey>,
}

/// A trial that the GPU may not have finished.
pub(super) struct Running {
    pub(super) trial: Trial,
    pub(super) stopwatch: Stopwatch,
    pub(super) work: f64,
}

struct KernelTunings {
    identity: Identity,
    classes: Vec<(SizeClass, Arc<SharedTuning>)>,
}

impl AsRef<Identity> for KernelTunings {
    fn as_ref(&self) -> &Identity {
        &self.identity
    }
}

/// A [`Tuning`] that all threads share. None holds its lock during a launch.
pub(super) struct SharedTuning {
    tuning: Mutex<Tuning>,
    pub(super) misfits: Misfits,
}

impl SharedTuning {
    /// The tuning for launches like `site`, unless there is nothing to tune.
    pub(super) fn of(driver: &Driver, site: &Site<'_>, kernel: &LoadedKernel) -> Option<Arc<Self>> {
        static TABLE: LazyLock<Mutex<KernelTable<KernelTunings>>> = LazyLock::new(Mutex::default);
        let table = || TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        let class = SizeClass::of(site, is_guarded(site, kernel)).filter(|_| kernel.facts.required_block.is_none())?;
        let (function, is_current) = (site.callee.function, |row: &&mut KernelTunings| row.identity == kernel.identity);
        let find = |row: &mut KernelTunings| {
            row.classes.iter().find(|(other, _)| *other == class).map(|(_, found)| Arc::clone(found))
        };
        if let Some(found) = table().get(function).filter(is_current).and_then(find) {
            return Some(found);
        }
        // `Self::new` calls the program's closure for `shared`, so no lock is held for it.
        let (tuning, mut table) = (Self::new(driver, site, kernel, class)?, table());
        if table.get(function).filter(is_current).is_none() {
            table.insert(function, KernelTunings { identity: kernel.identity.clone(), classes: Vec::new() });
        }
        let row = table.get(function)?;
        if find(row).is_none() {
            row.classes.push((class, Arc::new(tuning)));
        }
        find(row)
    }

    /// Locks it, and asks the driver for the times that have arrived, which may settle the search.
    pub(super) fn lock_and_collect(&self) -> MutexGuard<'_, Tuning> {
        let mut tuning = self.lock();
        if let Tuning::Searching(searching) = &mut *tuning
            && let Some(block) = searching.collect()
        {
            searching.result_key.take().into_iter().for_each(|result_key| store::put(result_key, block));
            *tuning = Tuning::settled(block, std::mem::take(&mut searching.candidates));
        }
        tuning
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Tuning> {
        self.tuning.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new(driver: &Driver, site: &Site<'_>, kernel: &LoadedKernel, class: SizeClass) -> Option<Self> {
        let case = preview(driver, site, kernel);
        let auto = case.plan().block.dim3()?;
        let result_key = KnownKernel::of(driver, site.callee.function).map(|known| {
            let (name, gpu) = (driver.device_name(kernel.context.device).unwrap_or_default(), &kernel.gpu);
            ResultKey {
                kernel: known.entry().name.clone(),
                gpu: format!("{name}, {}, {} SMs", gpu.capability, gpu.sms.unwrap_or(0)),
                sizes: class.to_string(),
                image: format!("{:016x}", known.image.hash()),
            }
        });
        let others = case.powers_of_two().filter(|block| block.volume() >= LEAST_THREADS && class.admits(block));
        let candidates: Vec<_> =
            others.filter_map(|block| block.dim3()).filter(|&block| block != auto).chain([auto]).collect();
        let mut nearest = candidates.clone();
        nearest.sort_by_key(|&block| distance(block, auto));
        let misfits = Misfits::among(nearest);
        // A file can be edited, and a block that is no candidate could make a kernel do its work twice. An earlier
        // release may have stored a misfit.
        let is_fit = |stored: &Dim3| candidates.contains(stored) && !misfits.has(driver, site, kernel, *stored);
        let tuning = match result_key.as_ref().and_then(store::get).filter(is_fit) {
            Some(stored) => Tuning::settled(stored, candidates),
            None => {
                let search = Search::new(auto, candidates.clone());
                Tuning::Searching(Box::new(Searching { search, running: Vec::new(), candidates, result_key }))
            }
        };
        Some(Self { tuning: Mutex::new(tuning), misfits })
    }
}

impl Tuning {
    fn settled(winner: Dim3, mut candidates: Vec<Dim3>) -> Self {
        candidates.sort_by_key(|&block| distance(block, winner));
        Self::Settled(Settled { blocks: candidates.into(), passed: HashMap::default(), winner_has_passed: false })
    }

    /// Notes that `block` has passed for launches with this `fingerprint`.
    pub(super) fn note(&mut self, fingerprint: Fingerprint, block: Dim3) {
        if let Self::Settled(Settled { blocks, passed, winner_has_passed }) = self {
            *winner_has_passed |= block == blocks[0];
            if passed.len() == MOST_PASSED {
                passed.clear();
            }
            passed.insert(fingerprint, block);
        }
    }
}

impl Searching {
    /// Takes the times that have arrived, and gives the winner if that settles it.
    fn collect(&mut self) -> Option<Dim3> {
        // Launches mostly end in order, so one that has not ended spares asking about the rest.
        while let Some(Poll::Ready(microseconds)) = self.running.first().map(|running| running.stopwatch.read()) {
            let Running { trial, work, .. } = self.running.remove(0);
            self.search.report(trial, microseconds.map(|microseconds| Time { microseconds, work }));
        }
        self.search.advance();
        self.search.settled()
    }
}
