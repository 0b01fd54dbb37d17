//! Each thread's memo of launches that passed [`check`](super::check), so that most launches cost a
//! look-up and take no lock. It decides nothing itself: it only ever repeats a verdict of that code.
//!
//! Launches of one site mostly differ in the amount of work alone: `elements`, or else `grid`. The rules
//! limit that only from above and from below, so two launches that passed vouch for all between them. The
//! same holds for `shared`, where nothing is chosen by it.

use std::cell::{RefCell, RefMut};
use std::hint::cold_path;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::sync::Arc;

use launch_core::__private::{Choice, Extent, Key, Plan, Request, Rows, Shape, attribute_violation, units_covering};
use launch_core::Dim3;

use super::check::{self, Answer, Checked, OptIns};
use super::dry_run::Subject;
use super::route::Route;
use super::site::{Callee, DryRun, Site};
use crate::args::erased::ArgType;
use crate::driver::attribute::SharedAttributes;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::extras::Extras;
use crate::kernel::by_kernel::ByKernel;
use crate::kernel::cache;
use crate::kernel::loaded::{Home, Identity, LoadedKernel};

/// The verdicts kept for one kernel, beside the latest.
const EARLIER: usize = 7;

/// Its fields are in the order that a launch reads them.
#[repr(C)]
struct Seen {
    /// That of `kernel`, copied to spare a launch the pointer.
    identity: Identity,
    latest: Option<Passed>,
    earlier: Vec<Passed>,
    /// Counts the verdicts that made room, so that each does in turn.
    replaced: usize,
    kernel: Arc<LoadedKernel>,
}

impl AsRef<LoadedKernel> for Seen {
    fn as_ref(&self) -> &LoadedKernel {
        &self.kernel
    }
}

/// Launches that passed.
struct Passed {
    keys: Keys,
    types: Vec<&'static ArgType>,
    /// The least work on each axis, and how much more it may be.
    least: [u64; 3],
    more: [u64; 3],
    /// The work that one unit of the grid stands for, unless the span is one launch.
    work_per_unit: Option<[NonZeroU32; 3]>,
    verdict: Verdict,
    shared: RangeInclusive<u32>,
    rare: Option<Box<Rare>>,
}

/// The keys of a launch that passed, but for its work and `shared`. Its sizes fit the driver's types, and are zeros if absent.
struct Keys {
    targets: Rows,
    flags: Flags,
    /// That beside `elements`.
    grid: Dim3,
    block: Dim3,
    cluster: Dim3,
}

/// All that is on or off in a site, as one word to compare.
#[derive(Clone, Copy)]
pub(super) struct Flags(u64);

/// What only some verdicts rest on.
struct Rare {
    /// All that the checks asked of the closure of `shared`.
    answers: Vec<Answer>,
    tuned: Option<Dim3>,
    shared: SharedAttributes,
    /// If the driver was asked what is resident.
    stream: Option<usize>,
}

/// What a launch that passed comes to.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) dispatch: Dispatch,
    pub(super) opt_ins: OptIns,
    pub(super) home: Home,
    /// What the dry run is to follow, which it decides for each launch anew.
    pub(super) to_follow: Option<Subject>,
}

#[derive(Default)]
struct Memo {
    epoch: u64,
    kernels: ByKernel<Seen>,
}

impl Memo {
    #[cold]
    #[inline(never)]
    fn clear(&mut self, epoch: u64) {
        *self = Self { epoch, kernels: ByKernel::default() };
    }
}

thread_local!(static MEMO: RefCell<Memo> = RefCell::default());

/// This thread's memo, for the time of the launch of `site`. A thread that is exiting has none.
#[inline(always)]
fn borrow<'a>(_: &'a Site<'_>) -> Option<RefMut<'a, Memo>> {
    let Ok(memo) = MEMO.try_with(|memo| &raw const *memo) else { return None };
    // SAFETY: it was alive just now. Only this thread drops it, and not in the midst of a launch.
    let Ok(mut memo) = unsafe { &*memo }.try_borrow_mut() else { return None };
    let epoch = cache::epoch();
    if memo.epoch != epoch {
        memo.clear(epoch);
    }
    Some(memo)
}

#[inline(always)]
fn seen<'m>(kernels: &'m mut ByKernel<Seen>, driver: &Driver, site: &Site<'_>) -> Option<&'m mut Seen> {
    let function = site.callee.function;
    match kernels.get(function) {
        Some(seen) if seen.identity.is_of(driver, function) => Some(seen),
        _ => None,
    }
}

/// The verdict on `site`, with the grid that its work takes, if that is remembered. This and what it calls
/// use no iterator and no `?`, since a debug build would spend most of a launch in them.
#[inline(always)]
#[expect(clippy::question_mark, reason = "as above")]
pub(super) fn recall<'a>(driver: &Driver, site: &'a Site<'_>, flags: Flags) -> Option<RefMut<'a, Verdict>> {
    let Some(memo) = borrow(site) else { return None };
    let verdict = RefMut::filter_map(
        memo,
        #[inline(always)]
        |memo| {
            let Some(seen) = seen(&mut memo.kernels, driver, site) else { return None };
            let is_latest = match &mut seen.latest {
                Some(latest) => latest.settle(site, flags),
                None => false,
            };
            match (is_latest || seen.bring_forward(site), &mut seen.latest) {
                (true, Some(latest)) => Some(&mut latest.verdict),
                _ => None,
            }
        },
    );
    verdict.ok()
}

/// What this thread has read of the kernel of `site`.
pub(super) fn kernel(driver: &Driver, site: &Site<'_>) -> Option<Arc<LoadedKernel>> {
    Some(Arc::clone(&seen(&mut borrow(site)?.kernels, driver, site)?.kernel))
}

/// Notes that `site` passed as `checked`, or gives `None`.
pub(super) fn remember(
    site: &Site<'_>,
    kernel: &Arc<LoadedKernel>,
    checked: &Checked<'_>,
    verdict: Verdict,
) -> Option<()> {
    let plan = &checked.plan;
    let kernels = &mut borrow(site)?.kernels;
    let function = site.callee.function;
    if !kernels.get(function).is_some_and(|seen| Arc::ptr_eq(&seen.kernel, kernel)) {
        let (identity, kernel) = (kernel.identity.clone(), Arc::clone(kernel));
        kernels.insert(function, Seen { identity, latest: None, earlier: Vec::new(), replaced: 0, kernel });
    }
    let seen = kernels.get(function)?;
    let work = work(&site.request).filter(|_| !plan.is_empty)?.axes();
    let keys = Keys::of(site)?;

    // A site whose other keys change from launch to launch would gain nothing from a span.
    let (Shape { block, shared: bytes, .. }, is_free) = (verdict.dispatch.shape, has_free_shared(&site.request));
    let is_like = |passed: &Passed| {
        passed.verdict.dispatch.shape.block == block
            && (is_free || passed.shared.contains(&bytes))
            && passed.is_like(site, Flags::of(site))
    };
    let has_like = seen.latest.iter().chain(&seen.earlier).any(is_like);
    let [least, most] = has_like.then(|| span(site, kernel, checked, work)).flatten().unwrap_or([work; 2]);
    let shared = if has_like && is_free { shared_span(site, kernel, checked, bytes) } else { bytes..=bytes };
    let each = |axis| NonZeroU32::new(site.request.elements.map_or(1, |_| plan.stride(axis)).try_into().ok()?);
    let work_per_unit = if least == most || !grows_with_work(&site.request, plan) {
        None
    } else {
        Some([each(0)?, each(1)?, each(2)?])
    };

    let outdated = seen.make_room(|passed| has_like && is_like(passed) && passed.is_within(least, most, &shared));
    let mut types = outdated.map_or_else(Vec::new, |outdated| outdated.types);
    types.clear();
    types.extend(site.args.iter().map(|arg| arg.ty));
    let more = [0, 1, 2].map(|axis| most[axis] - least[axis]);
    let stream = check::asks_for_resident(&site.request).then(|| stream_handle(site)).flatten();
    let rare = (stream.is_some() || site.extras.is_some()).then(|| Rare {
        answers: checked.basis.answers.take(),
        tuned: site.extras().block,
        shared: SharedAttributes::among(site.extras().attributes),
        stream,
    });
    seen.latest = Some(Passed { keys, types, least, more, work_per_unit, verdict, shared, rare: rare.map(Box::new) });
    Some(())
}

/// Forgets the kernel of `site`.
pub(super) fn forget(site: &Site<'_>) {
    if let Some(mut memo) = borrow(site) {
        memo.kernels.remove(site.callee.function);
    }
}

#[inline(always)]
fn work(request: &Request) -> Option<&Extent> {
    match (&request.elements, &request.grid) {
        (Some(size), _) | (None, Choice::Sized(size)) => Some(size),
        (None, grid) => {
            cold_path();
            matches!(grid, Choice::Auto).then_some(&Extent::ONE)
        }
    }
}

/// Whether the grid is the least that covers the work. That of `auto` stops at what is resident.
fn grows_with_work(request: &Request, plan: &Plan) -> bool {
    request.grid != Choice::Auto || request.elements.is_some_and(|elements| plan.covering(&elements) == plan.grid)
}

/// The stream of a launch that depends on what is resident, since that of a green context has fewer SMs.
#[cold]
fn stream_handle(site: &Site<'_>) -> Option<usize> {
    Some(Route::of(site).ok()?.handle().addr())
}

/// The least and the most work around `work` that pass too, with the same block.
fn span(site: &Site<'_>, kernel: &LoadedKernel, checked: &Checked<'_>, work: [u64; 3]) -> Option<[[u64; 3]; 2]> {
    let (request, plan) = (site.request, &checked.plan);
    // A cluster must divide the grid, and a grid beside `elements` changes with them.
    if plan.cluster.is_some() || request.elements.is_some() == matches!(request.grid, Choice::Sized(_)) {
        return None;
    }
    let passes = |work: &[u64; 3]| {
        let request = if request.elements.is_some() {
            request.elements(Extent::new(*work))
        } else {
            request.grid(Extent::new(*work))
        };
        let case = check::case(site, request, kernel, &checked.basis, &kernel.gpu);
        let case = checked.case.resident().map_or(case, |resident| case.with_resident(resident));
        let (other, grows) = (case.plan(), grows_with_work(&site.request, plan));
        case.is_legal()
            && other.block == plan.block
            && if grows { grows_with_work(&request, &other) } else { other.grid == plan.grid }
    };
    let most = work.map(|axis| axis.checked_next_power_of_two().unwrap_or(axis));
    // `auto` shapes a block of several axes by the powers of two that the work lies between.
    let is_shaped = matches!(request.block, Choice::Auto) && work[1..] != [1, 1];
    let least = [[1; 3], most.map(|axis| axis / 2 + 1)].into_iter().skip(is_shaped.into()).find(passes);
    Some([least, Some(most).filter(passes)].map(|end| end.unwrap_or(work)))
}

/// Whether `shared` is a number that neither the block nor what is resident depends on.
fn has_free_shared(request: &Request) -> bool {
    request.shared.is_some() && request.block != Choice::Auto && !check::asks_for_resident(request)
}

/// The amounts of `shared` around `bytes` that pass too, with the same opt-in.
fn shared_span(site: &Site<'_>, kernel: &LoadedKernel, checked: &Checked<'_>, bytes: u32) -> RangeInclusive<u32> {
    let (least, most) = checked.opt_ins.shared.map_or((0, kernel.shared_as_is), |most| (kernel.shared_as_is + 1, most));
    let request = Request { shared: Some(Extent::new([most.into(), 1, 1])), ..site.request };
    least..=if check::case(site, request, kernel, &checked.basis, &kernel.gpu).is_legal() { most } else { bytes }
}

impl Seen {
    /// Makes the verdict on `site` the latest, if it is an earlier one.
    #[cold]
    #[inline(never)]
    fn bring_forward(&mut self, site: &Site<'_>) -> bool {
        let found = self.earlier.iter_mut().find_map(|passed| passed.settle(site, Flags::of(site)).then_some(passed));
        found.zip(self.latest.as_mut()).map(|(found, latest)| std::mem::swap(found, latest)).is_some()
    }

    /// Moves the latest verdict among the earlier ones, and gives any that is left with no place.
    fn make_room(&mut self, is_outdated: impl Fn(&Passed) -> bool) -> Option<Passed> {
        let latest = self.latest.take()?;
        if is_outdated(&latest) {
            return Some(latest);
        }
        let slot = self.earlier.iter().position(is_outdated).or_else(|| {
            self.replaced += 1;
            (self.earlier.len() == EARLIER).then_some(self.replaced % EARLIER)
        });
        let Some(slot) = slot else {
            self.earlier.reserve_exact(1);
            self.earlier.push(latest);
            return None;
        };
        Some(std::mem::replace(&mut self.earlier[slot], latest))
    }
}

impl Passed {
    #[inline(always)]
    fn spans(&self, work: &Extent) -> bool {
        let ([x, y, z], least, more) = (work.axes(), &self.least, &self.more);
        // What is less than the least wraps to more than any.
        work.is_known()
            && x.wrapping_sub(least[0]) <= more[0]
            && y.wrapping_sub(least[1]) <= more[1]
            && z.wrapping_sub(least[2]) <= more[2]
    }

    fn is_within(&self, least: [u64; 3], most: [u64; 3], shared: &RangeInclusive<u32>) -> bool {
        (0..3).all(|axis| least[axis] <= self.least[axis] && self.least[axis] + self.more[axis] <= most[axis])
            && shared.contains(self.shared.start())
            && shared.contains(self.shared.end())
    }

    /// Whether `site` is one of these launches. If so, the verdict has its grid and its bytes. Inlined, it would run
    /// out of registers.
    #[inline(never)]
    fn settle(&mut self, site: &Site<'_>, flags: Flags) -> bool {
        let Some(work) = work(&site.request) else { return false };
        if !self.spans(work) {
            cold_path();
            return false;
        }
        let [x, y, z] = work.axes();
        if let Some(each) = &self.work_per_unit {
            // It is no larger than the grid of `most`, which passed.
            self.verdict.dispatch.shape.grid = Dim3 {
                x: units_covering(x, each[0].get() as u64) as u32,
                y: units_covering(y, each[1].get() as u64) as u32,
                z: units_covering(z, each[2].get() as u64) as u32,
            };
        }
        self.is_like(site, flags) && (flags.0 & Flags::HAS_MORE_SIZES == 0 || self.settle_shared(&site.request))
    }

    #[inline(never)]
    fn settle_shared(&mut self, request: &Request) -> bool {
        let Some(bytes) = &request.shared else { return true };
        let Some(Dim3 { x: bytes, .. }) = bytes.dim3() else { return false };
        self.verdict.dispatch.shape.shared = bytes;
        self.shared.contains(&bytes)
    }

    /// Whether `site` differs in no more than its work and `shared`.
    #[inline(always)]
    fn is_like(&self, site: &Site<'_>, flags: Flags) -> bool {
        let (ours, types, args, mut at) = (&self.keys, self.types.as_slice(), site.args, 0);
        if args.len() != types.len()
            || !ours.are_of(site, flags)
            || matches!(&self.rare, Some(rare) if !rare.holds_for(site))
        {
            return false;
        }
        while at < args.len() && std::ptr::eq(args[at].ty, types[at]) {
            at += 1;
        }
        at == args.len()
    }
}

impl Rare {
    /// Attributes go to the driver from the site, so any that pass will do.
    #[cold]
    #[inline(never)]
    fn holds_for(&self, site: &Site<'_>) -> bool {
        let Extras { shared, attributes, block, stopwatch: _ } = site.extras();
        attributes.iter().all(|attribute| attribute_violation(attribute.id).is_none())
            && SharedAttributes::among(attributes) == self.shared
            && *block == self.tuned
            && (self.stream.is_none() || self.stream == stream_handle(site))
            && shared.is_some() != self.answers.is_empty()
            && shared.is_none_or(|shared| self.answers.iter().all(|answer| shared(answer.block) == answer.bytes))
    }
}

impl Keys {
    fn of(site: &Site<'_>) -> Option<Self> {
        let size = |key| site.request.size(key).map_or(Some(Dim3::new(0, 0, 0)), Extent::dim3);
        Some(Self {
            targets: Rows::of_targets(site.targets),
            flags: Flags::of(site),
            grid: size(Key::Grid)?,
            block: size(Key::Block)?,
            cluster: size(Key::Cluster)?,
        })
    }

    /// The `flags` of `site` tell which sizes it has.
    #[inline(always)]
    fn are_of(&self, site: &Site<'_>, flags: Flags) -> bool {
        flags.0 == self.flags.0
            && Rows::of_targets(site.targets).0 == self.targets.0
            && !matches!(&site.request.block, Choice::Sized(block) if !is(block, &self.block))
            && (flags.0 & Flags::HAS_MORE_SIZES == 0 || self.has_other_sizes_of(&site.request))
    }

    #[inline(never)]
    fn has_other_sizes_of(&self, Request { grid, elements, cluster, .. }: &Request) -> bool {
        !matches!((grid, elements), (Choice::Sized(grid), Some(_)) if !is(grid, &self.grid))
            && !matches!(cluster, Some(cluster) if !is(cluster, &self.cluster))
    }
}

#[inline(always)]
fn is(size: &Extent, kept: &Dim3) -> bool {
    size.is(&[kept.x as u64, kept.y as u64, kept.z as u64])
}

impl Flags {
    /// Set for sizes besides the work and the block.
    const HAS_MORE_SIZES: u64 = 1;

    /// Nothing is left to `..`, so that a new key does not compile until it is compared, here or in [`Passed::settle`].
    #[inline(always)]
    pub(super) fn of(site: &Site<'_>) -> Self {
        // The function has found this memo, and the stream is checked on every launch.
        let Site {
            callee: Callee { function: _, declaration },
            request,
            targets: _,
            stream: _,
            dry_run,
            extras,
            args: _,
        } = site;
        let Request {
            grid,
            elements,
            block,
            shared,
            cluster,
            skip_empty,
            non_portable_cluster,
            cooperative,
            dependent,
            strict,
        } = request;
        let (has_grid, has_elements) = (matches!(grid, Choice::Sized(_)), elements.is_some());
        let mut word = 0;
        macro_rules! bits {
            ($($bit:expr),+) => { $(word = word << 1 | $bit as u64;)+ };
        }
        bits!(
            *skip_empty,
            *non_portable_cluster,
            *cooperative,
            *dependent,
            strict.is_some(),
            matches!(strict, Some(true))
        );
        bits!(matches!(dry_run, DryRun::ByKey(_)), matches!(dry_run, DryRun::ByKey(true) | DryRun::ByProfile(true)));
        bits!(
            declaration.is_some(),
            extras.is_some(),
            matches!(block, Choice::Auto),
            matches!(block, Choice::Sized(_))
        );
        bits!(matches!(grid, Choice::Auto), has_grid, has_elements, shared.is_some(), cluster.is_some());
        bits!((has_grid && has_elements) || shared.is_some() || cluster.is_some());
        Self(word)
    }
}
