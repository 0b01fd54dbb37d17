//! Each thread's memo of launches that passed [`check`](super::check), so that most launches cost a
//! look-up and take no lock. It decides nothing itself: it only ever repeats a verdict of that code.
//!
//! Launches of one site mostly differ in the amount of work alone: `elements`, or else `grid`. The rules
//! limit that only from above and from below, so two launches that passed vouch for all between them.

use std::cell::RefCell;
use std::sync::Arc;

use launch_core::__private::{Choice, Extent, Plan, Request, Rows, units_covering};
use launch_core::Dim3;

use super::check::{self, OptIns};
use super::site::{Callee, Site};
use crate::args::erased::ArgType;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::kernel::by_kernel::ByKernel;
use crate::kernel::cache;
use crate::kernel::loaded::{Home, Identity, LoadedKernel};

/// The verdicts kept for one kernel.
const VERDICTS: usize = 8;

struct Seen {
    /// That of `kernel`, copied to spare a launch the pointer.
    identity: Identity,
    kernel: Arc<LoadedKernel>,
    passed: Vec<Passed>,
    /// Counts the verdicts that made room, so that each does in turn.
    replaced: usize,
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
    targets: Rows,
    is_typed: bool,
    types: Vec<&'static ArgType>,
    /// The least and the most work on each axis.
    least: [u64; 3],
    most: [u64; 3],
    /// The work that one unit of the grid stands for, unless the span is one launch.
    work_per_unit: Option<[u64; 3]>,
    verdict: Verdict,
}

/// What a launch that passed comes to.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) dispatch: Dispatch,
    pub(super) opt_ins: OptIns,
    pub(super) home: Home,
}

#[derive(Default)]
struct Memo {
    epoch: u64,
    kernels: ByKernel<Seen>,
}

thread_local!(static MEMO: RefCell<Memo> = RefCell::default());

/// Runs `work` on this thread's memo. A thread that is exiting has none.
#[inline(always)]
fn with_memo<R>(work: impl FnOnce(&mut ByKernel<Seen>) -> Option<R>) -> Option<R> {
    let Ok(memo) = MEMO.try_with(|memo| &raw const *memo) else { return None };
    // SAFETY: it was alive just now. Only this thread drops it, and not in the midst of a call. Working
    // outside the closure keeps the result out of memory.
    let Ok(mut memo) = unsafe { &*memo }.try_borrow_mut() else { return None };
    let (memo, epoch) = (&mut *memo, cache::epoch());
    if memo.epoch != epoch {
        *memo = Memo { epoch, kernels: ByKernel::default() };
    }
    work(&mut memo.kernels)
}

#[inline(always)]
fn seen<'m>(kernels: &'m mut ByKernel<Seen>, driver: &Driver, site: &Site<'_>) -> Option<&'m mut Seen> {
    let function = site.callee.function;
    match kernels.get(function) {
        Some(seen) if seen.identity.is_of(driver, function) => Some(seen),
        _ => None,
    }
}

/// Runs `then` on the verdict on `site`, with the grid that the work of `site` takes, if that is
/// remembered. This and what it calls use no iterator, since a debug build would spend most of a launch
/// in them.
#[inline(always)]
pub(super) fn recall<R>(driver: &Driver, site: &Site<'_>, then: impl FnOnce(&Verdict) -> Option<R>) -> Option<R> {
    with_memo(
        #[inline(always)]
        |kernels| {
            let (Some(seen), Some(work)) = (seen(kernels, driver, site), work(&site.request)) else { return None };
            let mut rest = seen.passed.as_mut_slice();
            while let [passed, others @ ..] = rest {
                if passed.spans(work) && passed.is_like(site) {
                    return then(passed.verdict_for(work));
                }
                rest = others;
            }
            None
        },
    )
}

/// What this thread has read of the kernel of `site`.
pub(super) fn kernel(driver: &Driver, site: &Site<'_>) -> Option<Arc<LoadedKernel>> {
    with_memo(|kernels| Some(Arc::clone(&seen(kernels, driver, site)?.kernel)))
}

/// Notes that `site` passed with `plan`. One that asks the driver what is resident must ask each time.
pub(super) fn remember(site: &Site<'_>, kernel: &Arc<LoadedKernel>, plan: &Plan, verdict: Verdict) {
    with_memo(|kernels| {
        let function = site.callee.function;
        if !kernels.get(function).is_some_and(|seen| Arc::ptr_eq(&seen.kernel, kernel)) {
            let seen =
                Seen { identity: kernel.identity.clone(), kernel: Arc::clone(kernel), passed: Vec::new(), replaced: 0 };
            kernels.insert(function, seen);
        }
        let Seen { passed: all, replaced, .. } = kernels.get(function)?;
        let work = work(&site.request).filter(|_| !check::asks_for_resident(&site.request) && !plan.is_empty)?.axes();

        // A site whose other keys change from launch to launch would gain nothing from a span.
        let block = verdict.dispatch.shape.block;
        let like = all.iter().position(|passed| passed.verdict.dispatch.shape.block == block && passed.is_like(site));
        let [least, most] = like.and_then(|_| span(site, kernel, plan, work)).unwrap_or([work; 2]);
        let slot = like.filter(|&like| all[like].is_within(least, most)).or_else(|| {
            *replaced += 1;
            (all.len() == VERDICTS).then_some(*replaced % VERDICTS)
        });

        let mut types = slot.map_or_else(Vec::new, |slot| std::mem::take(&mut all[slot].types));
        types.clear();
        types.extend(site.args.iter().map(|arg| arg.ty));
        let each = |axis| if site.request.elements.is_some() { plan.stride(axis) } else { 1 };
        let work_per_unit = (least != most).then(|| [0, 1, 2].map(each));
        let (targets, is_typed) = (Rows::of_targets(site.targets), site.callee.declaration.is_some());
        let passed = Passed { request: site.request, targets, is_typed, types, least, most, work_per_unit, verdict };
        match slot {
            Some(slot) => all[slot] = passed,
            None => {
                all.reserve_exact(1);
                all.push(passed);
            }
        }
        Some(())
    });
}

/// Forgets the kernel of `site`.
pub(super) fn forget(site: &Site<'_>) {
    with_memo(|kernels| kernels.remove(site.callee.function));
}

#[inline(always)]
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
    #[inline(always)]
    fn spans(&self, work: &Extent) -> bool {
        let ([x, y, z], least, most) = (work.axes(), &self.least, &self.most);
        work.is_known()
            && least[0] <= x
            && x <= most[0]
            && least[1] <= y
            && y <= most[1]
            && least[2] <= z
            && z <= most[2]
    }

    fn is_within(&self, least: [u64; 3], most: [u64; 3]) -> bool {
        (0..3).all(|axis| least[axis] <= self.least[axis] && self.most[axis] <= most[axis])
    }

    #[inline(always)]
    fn verdict_for(&mut self, work: &Extent) -> &Verdict {
        let [x, y, z] = work.axes();
        if let Some(each) = &self.work_per_unit {
            // It is no larger than the grid of `most`, which passed.
            self.verdict.dispatch.shape.grid = Dim3 {
                x: units_covering(x, each[0]) as u32,
                y: units_covering(y, each[1]) as u32,
                z: units_covering(z, each[2]) as u32,
            };
        }
        &self.verdict
    }

    /// Whether `site` differs in no more than its work. Nothing is left to `..`, so that a new key does
    /// not compile until it is compared.
    #[inline(always)]
    fn is_like(&self, site: &Site<'_>) -> bool {
        // The function has found this memo, and the stream is checked on every launch.
        let Site { callee: Callee { function: _, declaration }, request, targets, stream: _, args } = site;
        let Request { grid, elements, block, shared, cluster, non_portable_cluster, cooperative } = request;
        let (ours, types, mut at) = (&self.request, self.types.as_slice(), 0);
        if args.len() != types.len() {
            return false;
        }
        while at < args.len() && std::ptr::eq(args[at].ty, types[at]) {
            at += 1;
        }
        at == args.len()
            && match (elements, &ours.elements) {
                (Some(_), Some(_)) => is_same(grid, &ours.grid),
                (None, None) => true,
                _ => false,
            }
            && is_same(block, &ours.block)
            && shared.is(&ours.shared.axes())
            && match (cluster, &ours.cluster) {
                (Some(theirs), Some(ours)) => theirs.is(&ours.axes()),
                (None, None) => true,
                _ => false,
            }
            && *non_portable_cluster == ours.non_portable_cluster
            && *cooperative == ours.cooperative
            && Rows::of_targets(*targets).0 == self.targets.0
            && declaration.is_some() == self.is_typed
    }
}

#[inline(always)]
fn is_same(one: &Choice, other: &Choice) -> bool {
    match (one, other) {
        (Choice::Sized(one), Choice::Sized(other)) => one.is(&other.axes()),
        (Choice::Omitted, Choice::Omitted) | (Choice::Auto, Choice::Auto) => true,
        _ => false,
    }
}
