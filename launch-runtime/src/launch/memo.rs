//! Each thread's memo of launches that passed [`check`](super::check), so that most launches cost a
//! look-up and take no lock. It decides nothing itself: it only ever repeats a verdict of that code.
//!
//! Launches of one site mostly differ in the amount of work alone: `elements`, or else `grid`. The rules
//! limit that only from above and from below, so two launches that passed vouch for all between them.

use std::cell::RefCell;
use std::sync::Arc;

use launch_core::__private::{Case, Choice, Extent, Plan, Request, Rows};
use launch_core::Targets;

use super::check::{self, OptIns};
use super::site::{Callee, Site};
use crate::args::erased::ArgType;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::kernel::cache::{self, ByKernel};
use crate::kernel::loaded::{Home, Identity, LoadedKernel};

/// The verdicts kept for one kernel.
const VERDICTS: usize = 4;

#[derive(Default)]
struct Memo {
    epoch: u64,
    kernels: ByKernel<Seen>,
}

struct Seen {
    /// That of `kernel`, copied to spare a launch the pointer.
    identity: Identity,
    kernel: Arc<LoadedKernel>,
    /// The latest first.
    passed: Vec<Passed>,
}

impl AsRef<LoadedKernel> for Seen {
    fn as_ref(&self) -> &LoadedKernel {
        &self.kernel
    }
}

/// Launches that passed.
struct Passed {
    /// One of them.
    request: Request,
    targets: Option<Rows>,
    is_typed: bool,
    types: Box<[&'static ArgType]>,
    /// The least and the most work on each axis.
    least: [u64; 3],
    most: [u64; 3],
    plan: Plan,
    verdict: Verdict,
}

/// What a launch that passed comes to.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) dispatch: Dispatch,
    pub(super) opt_ins: OptIns,
    pub(super) home: Home,
}

thread_local!(static MEMO: RefCell<Memo> = RefCell::default());

/// Runs `work` on this thread's memo. A thread that is exiting has none.
#[inline]
fn with_memo<R>(work: impl FnOnce(&mut ByKernel<Seen>) -> Option<R>) -> Option<R> {
    let borrowed = |memo: &RefCell<Memo>| {
        let (mut memo, epoch) = (memo.try_borrow_mut().ok()?, cache::epoch());
        if memo.epoch != epoch {
            *memo = Memo { epoch, kernels: ByKernel::default() };
        }
        work(&mut memo.kernels)
    };
    MEMO.try_with(borrowed).ok()?
}

#[inline]
fn seen<'m>(kernels: &'m mut ByKernel<Seen>, driver: &Driver, site: &Site<'_>) -> Option<&'m mut Seen> {
    let function = site.callee.function;
    kernels.values.get_mut(&function.cu_function().addr()).filter(|seen| seen.identity.is_of(driver, function))
}

/// The verdict on `site`, if it is remembered.
#[inline]
pub(super) fn recall(driver: &Driver, site: &Site<'_>) -> Option<Verdict> {
    let work = work(&site.request).filter(|work| work.is_known())?;
    with_memo(|kernels| {
        let passed =
            seen(kernels, driver, site)?.passed.iter().find(|passed| passed.spans(work) && passed.is_like(site))?;
        let mut verdict = passed.verdict;
        if passed.least != passed.most {
            let is_derived = matches!(site.request.grid, Choice::Omitted);
            verdict.dispatch.shape.grid = if is_derived { passed.plan.covering(work).dim3() } else { work.dim3() }?;
        }
        Some(verdict)
    })
}

/// What this thread has read of the kernel of `site`.
pub(super) fn kernel(driver: &Driver, site: &Site<'_>) -> Option<Arc<LoadedKernel>> {
    with_memo(|kernels| Some(Arc::clone(&seen(kernels, driver, site)?.kernel)))
}

/// Notes that `site` passed as `case`. One that asks the driver what is resident must ask each time.
pub(super) fn remember(site: &Site<'_>, kernel: &Arc<LoadedKernel>, case: &Case, verdict: Verdict) {
    with_memo(|kernels| {
        let address = site.callee.function.cu_function().addr();
        if !kernels.values.get(&address).is_some_and(|seen| Arc::ptr_eq(&seen.kernel, kernel)) {
            let seen = Seen { identity: kernel.identity.clone(), kernel: Arc::clone(kernel), passed: Vec::new() };
            kernels.insert(site.callee.function, seen);
        }
        let (all, plan) = (&mut kernels.values.get_mut(&address)?.passed, case.plan());
        let work = work(&site.request).filter(|_| !check::asks_for_resident(&site.request) && !plan.is_empty)?.axes();

        // A site whose other keys change from launch to launch would gain nothing from a span.
        let like = all.iter().position(|passed| passed.is_like(site) && passed.plan.block == plan.block);
        let [least, most] = like.and_then(|_| span(site, kernel, &plan, work)).unwrap_or([work; 2]);
        let types = site.args.iter().map(|arg| arg.ty);
        let oldest =
            like.filter(|&like| all[like].is_within(least, most)).or((all.len() == VERDICTS).then_some(VERDICTS - 1));
        let reused = oldest.map(|oldest| all.remove(oldest).types).filter(|old| old.len() == types.len());
        let types = match reused {
            Some(mut old) => {
                old.iter_mut().zip(types).for_each(|(old, new)| *old = new);
                old
            }
            None => types.collect(),
        };
        let (targets, is_typed) = (site.targets.map(rows), site.callee.declaration.is_some());
        all.reserve_exact(1);
        all.insert(0, Passed { request: site.request, targets, is_typed, types, least, most, plan, verdict });
        Some(())
    });
}

/// Forgets the kernel of `site`.
pub(super) fn forget(site: &Site<'_>) {
    with_memo(|kernels| kernels.values.remove(&site.callee.function.cu_function().addr()));
}

fn rows(targets: &Targets) -> Rows {
    targets.into()
}

#[inline]
fn work(request: &Request) -> Option<&Extent> {
    match (&request.elements, &request.grid) {
        (Some(size), _) | (None, Choice::Sized(size)) => Some(size),
        (None, _) => None,
    }
}

/// The least and the most work around `work` that pass too, with the same block.
fn span(site: &Site<'_>, kernel: &LoadedKernel, plan: &Plan, work: [u64; 3]) -> Option<[[u64; 3]; 2]> {
    let request = site.request;
    // A cluster must divide the grid, and a grid beside `elements` changes with them.
    if plan.cluster.is_some() || (request.elements.is_some() && !matches!(request.grid, Choice::Omitted)) {
        return None;
    }
    let passes = |work: &[u64; 3]| {
        let request = if request.elements.is_some() {
            request.elements(Extent::new(*work))
        } else {
            request.grid(Extent::new(*work))
        };
        let case = check::case(site, request, kernel, &kernel.gpu);
        case.is_legal() && case.plan().block == plan.block
    };
    let most = work.map(|axis| axis.checked_next_power_of_two().unwrap_or(axis));
    // `auto` shapes a block of several axes by the powers of two that the work lies between.
    let is_shaped = matches!(request.block, Choice::Auto) && work[1..] != [1, 1];
    let least = if is_shaped { most.map(|axis| axis / 2 + 1) } else { [1; 3] };
    Some([least, most].map(|end| Some(end).filter(passes).unwrap_or(work)))
}

impl Passed {
    #[inline]
    fn spans(&self, work: &Extent) -> bool {
        let ([x, y, z], least, most) = (work.axes(), &self.least, &self.most);
        least[0] <= x && x <= most[0] && least[1] <= y && y <= most[1] && least[2] <= z && z <= most[2]
    }

    fn is_within(&self, least: [u64; 3], most: [u64; 3]) -> bool {
        (0..3).all(|axis| least[axis] <= self.least[axis] && self.most[axis] <= most[axis])
    }

    /// Whether `site` differs in no more than its work. Nothing is left to `..`, so that a new key does
    /// not compile until it is compared.
    #[inline]
    fn is_like(&self, site: &Site<'_>) -> bool {
        // The function has found this memo, and the stream is checked on every launch.
        let Site { callee: Callee { function: _, declaration }, request, targets, stream: _, args } = site;
        let Request { grid, elements, block, shared, cluster, non_portable_cluster, cooperative } = request;
        let ours = &self.request;
        let is_same_work = match (elements, &ours.elements) {
            (Some(_), Some(_)) => *grid == ours.grid,
            (None, None) => true,
            _ => false,
        };
        is_same_work
            && *block == ours.block
            && *shared == ours.shared
            && *cluster == ours.cluster
            && *non_portable_cluster == ours.non_portable_cluster
            && *cooperative == ours.cooperative
            && targets.map(rows) == self.targets
            && declaration.is_some() == self.is_typed
            && args.len() == self.types.len()
            && args.iter().zip(&self.types).all(|(arg, &ty)| std::ptr::eq(arg.ty, ty))
    }
}
