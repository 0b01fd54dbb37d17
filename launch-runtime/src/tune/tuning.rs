//! The tuning of one kernel for one class of launches, and the table of them all.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use foldhash::HashMap;
use launch_core::Dim3;

use super::class::Class;
use super::file::ResultKey;
use super::recent::Fingerprint;
use super::search::{Search, Time, Trial, distance};
use super::store;
use crate::driver::entry_points::Driver;
use crate::driver::stopwatch::Stopwatch;
use crate::kernel::by_kernel::ByKernel;
use crate::kernel::loaded::{Identity, LoadedKernel};
use crate::kernel::registry::KnownKernel;
use crate::launch::preview;
use crate::launch::site::Site;

/// A smaller block leaves lanes idle.
const LEAST_THREADS: u128 = 32;
/// The most sizes of launches whose block is kept.
const MOST_PASSED: usize = 4096;

pub(super) enum Tuning {
    Searching(Box<Searching>),
    Settled(Settled),
    /// The kernel requires its block.
    Needless,
}

pub(super) struct Settled {
    /// The winner, then the other candidates from the nearest on.
    pub(super) blocks: Arc<[Dim3]>,
    /// The block that has passed the checks.
    pub(super) passed: HashMap<Fingerprint, Dim3>,
    pub(super) winner_has_passed: bool,
}

pub(super) struct Searching {
    pub(super) search: Search,
    pub(super) running: Vec<Running>,
    /// With those that the search has dropped, which may suit other sizes.
    candidates: Vec<Dim3>,
    /// `None` for a plain function, which has no name that lasts.
    subject: Option<ResultKey>,
}

/// A trial that the GPU may not have finished.
pub(super) struct Running {
    pub(super) trial: Trial,
    pub(super) stopwatch: Stopwatch,
    pub(super) work: f64,
}

struct OfKernel {
    kernel: Arc<LoadedKernel>,
    classes: Vec<(Class, Arc<Shared>)>,
}

impl AsRef<LoadedKernel> for OfKernel {
    fn as_ref(&self) -> &LoadedKernel {
        &self.kernel
    }
}

/// A [`Tuning`] for all threads. None holds it during a launch.
pub(super) struct Shared {
    tuning: Mutex<Tuning>,
    pub(super) identity: Identity,
}

impl Shared {
    /// That of `site`, unless there is nothing to tune.
    pub(super) fn of(driver: &Driver, site: &Site<'_>) -> Option<Arc<Self>> {
        static TABLE: LazyLock<Mutex<ByKernel<OfKernel>>> = LazyLock::new(Mutex::default);
        let table = || TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        let (class, function) = (Class::of(site)?, site.callee.function);
        let is_current = |known: &&mut OfKernel| known.kernel.identity.is_of(driver, function);
        let find = |known: &mut OfKernel| {
            known.classes.iter().find(|(other, _)| *other == class).map(|(_, found)| Arc::clone(found))
        };
        if let Some(found) = table().get(function).filter(is_current).and_then(find) {
            return Some(found);
        }
        // This calls the program's closure, and so holds no lock.
        let (kernel, tuning) = Tuning::new(driver, site, class)?;
        let mut table = table();
        if table.get(function).filter(is_current).is_none() {
            table.insert(function, OfKernel { kernel, classes: Vec::new() });
        }
        let known = table.get(function)?;
        if find(known).is_none() {
            known
                .classes
                .push((class, Arc::new(Self { tuning: Mutex::new(tuning), identity: known.kernel.identity.clone() })));
        }
        find(known)
    }

    /// With the times that have arrived.
    pub(super) fn lock(&self) -> MutexGuard<'_, Tuning> {
        let mut tuning = self.lock_as_is();
        if let Tuning::Searching(searching) = &mut *tuning
            && let Some(block) = searching.collect()
        {
            searching.subject.take().into_iter().for_each(|subject| store::put(subject, block));
            *tuning = Tuning::settled(block, std::mem::take(&mut searching.candidates));
        }
        tuning
    }

    /// With no call to the driver.
    pub(super) fn lock_as_is(&self) -> MutexGuard<'_, Tuning> {
        self.tuning.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tuning {
    fn new(driver: &Driver, site: &Site<'_>, class: Class) -> Option<(Arc<LoadedKernel>, Self)> {
        let (kernel, case) = preview(driver, site)?;
        let auto = case.plan().block.dim3()?;
        if kernel.facts.required_block.is_some() {
            return Some((kernel, Self::Needless));
        }
        let subject = KnownKernel::of(driver, site.callee.function).map(|known| {
            let (name, gpu) = (driver.device_name(kernel.home.device).unwrap_or_default(), &kernel.gpu);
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
        // A file can be edited, and another shape than these could make a kernel do its work twice.
        let tuning = match subject.as_ref().and_then(store::get).filter(|stored| candidates.contains(stored)) {
            Some(stored) => Self::settled(stored, candidates),
            None => {
                let search = Search::new(auto, candidates.clone());
                Self::Searching(Box::new(Searching { search, running: Vec::new(), candidates, subject }))
            }
        };
        Some((kernel, tuning))
    }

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
