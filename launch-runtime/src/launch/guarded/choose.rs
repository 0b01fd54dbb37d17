//! Finds the guarded copy that suits a launch, and has it made if there is none yet.

use std::rc::Rc;
use std::sync::Arc;

use launch_core::__private::{Allowed, Choice, Obstacle};
use launch_core::{Checks, Rule};
use launch_guard::{Buffer, Field, Mode};
use smallvec::SmallVec;

use super::Guard;
use crate::args::erased::Arg;
use crate::args::structs::{Placed, parameters, placed};
use crate::driver::config::SharedLimits;
use crate::driver::entry_points::FunctionAttribute;
use crate::error::failure::{Failure, Outcome};
use crate::guard::kernel::{GuardedKernel, Original, Recipe};
use crate::guard::watch::{Ticket, Watch};
use crate::kernel::guards::{GuardKey, SiteGuard};
use crate::kernel::registry::KnownKernel;
use crate::launch::Attempt;
use crate::launch::check::Checked;
use crate::launch::route::peek;

/// The bytes of each buffer of a [`Recipe`].
pub(super) type Extents = SmallVec<[u64; 8]>;

/// Every GPU holds its most threads if each has this many registers.
const REGISTERS_OF_FULL_OCCUPANCY: u32 = 32;
/// A thread's registers are allocated in multiples of this.
const REGISTER_STEP: u32 = 8;

fn not_guardable(reason: impl ToString) -> Box<Failure> {
    Failure::NotGuardable(reason.to_string()).into()
}

impl SiteGuard {
    #[inline]
    pub(super) fn ticket(&self) -> Outcome<&Ticket> {
        self.ticket.as_ref().map_err(not_guardable)
    }

    #[inline]
    fn kernel(&self) -> Outcome<Arc<GuardedKernel>> {
        self.ticket()?.kernel.upgrade().ok_or_else(|| not_guardable("its context has been destroyed"))
    }
}

impl Attempt<'_> {
    #[inline]
    pub(super) fn choose_guard(&self, mode: Mode, checked: &Checked<'_>) -> Outcome<Guard> {
        // `__CUDA_ARCH__` may make the PTX of another target compute something else than the cubin does.
        if self.kernel.has_other_ptx && !self.selection.asked_in_code.contains(Checks::GUARD) {
            return Err(not_guardable("its PTX is for another target"));
        }
        let mut extents = Extents::new();
        let are_aligned = self.measure(checked, &mut extents)?;
        let allowed_rules = if mode == Mode::Safe { 0 } else { self.selection.allowed.rule_bits() };
        let key = GuardKey { location: self.location, mode, are_aligned, allowed_rules, max_registers: None };
        let mut site = self.site_guard(key)?;
        let mut kernel = site.kernel()?;
        // Checks take registers. A limit on those makes the kernel slower, so it is set only where the launch needs it.
        let most = self.kernel.facts.registers.next_multiple_of(REGISTER_STEP).max(REGISTERS_OF_FULL_OCCUPANCY);
        if kernel.registers > most && self.needs_original_occupancy(checked, &kernel) {
            site = self.site_guard(GuardKey { max_registers: Some(most), ..key })?;
            kernel = site.kernel()?;
        }
        let shared = match self.kernel.facts.shared_by_mode {
            Some(_) => SharedLimits { without_opt_in: u32::MAX, ..kernel.shared },
            None => kernel.shared,
        };
        self.opt_in(&kernel.function, shared, &checked.shape)?;
        Ok(Guard { site, kernel, extents })
    }

    /// Whether the launch could fail or hang if fewer of its threads were resident than the original kernel's.
    fn needs_original_occupancy(&self, checked: &Checked<'_>, guarded: &GuardedKernel) -> bool {
        let dispatch = &checked.shape.dispatch;
        dispatch.shape.block.volume() > guarded.max_threads.into()
            || dispatch.cooperative
            || dispatch.cluster.is_some()
            || matches!(self.site.request.grid, Choice::Auto)
            || guarded.guarded.may_wait
    }

    /// Appends the bytes of each buffer to `extents`, and tells whether all start at a multiple of 16.
    fn measure(&self, checked: &Checked<'_>, extents: &mut Extents) -> Outcome<bool> {
        let mut low_bits = 0;
        for arg in self.site.args.iter().filter(|arg| arg.ty.buffer.is_some()) {
            let (address, length) = match arg.buffer().zip(checked.route.stream) {
                Some((buffer, stream)) => (peek(buffer, stream)?.address, buffer.len()),
                None => (0, 0),
            };
            // The guard's arithmetic needs two spare bits.
            let bytes = (length as u64).checked_mul(arg.ty.size as u64).filter(|bytes| bytes >> 62 == 0);
            let bytes = bytes.ok_or_else(|| not_guardable("a buffer claims more bytes than any GPU has"))?;
            extents.push(if address == 0 { 0 } else { bytes });
            low_bits |= address % 16;
        }
        Ok(low_bits == 0)
    }

    /// The copy for `key` and this launch's arguments, from this thread's cache if it is there.
    #[inline(always)]
    fn site_guard(&self, key: GuardKey) -> Outcome<Rc<SiteGuard>> {
        let types = || self.site.args.iter().map(Arg::type_id);
        let is_it = |known: &&Rc<SiteGuard>| known.key == key && types().eq(known.arguments.iter().copied());
        if let Some(known) = self.kernel.guards.borrow().sites.iter().find(is_it) {
            return Ok(Rc::clone(known));
        }
        let ticket = match self.new_ticket(&self.recipe(key)).map_err(|failure| *failure) {
            Ok(ticket) => Ok(ticket),
            Err(Failure::NotGuardable(reason)) => Err(reason),
            Err(failure) => return Err(failure.into()),
        };
        let new = Rc::new(SiteGuard { key, arguments: types().collect(), ticket });
        self.kernel.guards.borrow_mut().sites.push(Rc::clone(&new));
        Ok(new)
    }

    #[cold]
    fn recipe(&self, GuardKey { mode, are_aligned, allowed_rules, max_registers, .. }: GuardKey) -> Recipe {
        let buffer = |Placed { arg, index, offset }: Placed<'_>| {
            Some(Buffer {
                field: Field { parameter: index.argument, offset: u32::try_from(offset).unwrap_or(u32::MAX) },
                item: index.item,
                element_size: u32::try_from(arg.ty.size.max(1)).unwrap_or(1),
                is_writable: arg.ty.buffer.as_ref()?.is_mut || mode == Mode::Checked,
            })
        };
        let is_lifted = |rule: &Rule| {
            rule.checks().contains(Checks::GUARD) && Allowed::of_rule_bits(allowed_rules).lifts(Checks::GUARD, *rule)
        };
        let allowed = Rule::ALL.iter().copied().filter(is_lifted).collect();
        Recipe {
            mode,
            buffers: placed(self.site.args).filter_map(buffer).collect(),
            are_aligned,
            allowed,
            max_registers,
        }
    }

    #[cold]
    fn new_ticket(&self, recipe: &Recipe) -> Outcome<Ticket> {
        let Self { driver, site, kernel, .. } = *self;
        let known =
            KnownKernel::of(driver, site.callee.function).ok_or_else(|| not_guardable(Obstacle::PlainFunction))?;
        let module = known.module.upgrade().ok_or_else(|| not_guardable(Obstacle::PlainFunction))?;
        let ptx = known.image.ptx_to_guard(known.position)?;
        let original = Original { module: &module, name: &known.entry().name, ptx };
        // This binds the kernel's context.
        site.callee.function.num_regs()?;
        let watch = Watch::of(kernel.context.handle, kernel.context.device)?;
        let ticket = watch.ticket(driver, &original, recipe, self.location)?;
        if let Some(guarded) = ticket.kernel.upgrade() {
            // The driver reads as many bytes of each argument as the guarded kernel declares.
            let (args, declared) = (parameters(site.args), &guarded.guarded.parameter_bytes);
            if args.len() != declared.len()
                || args.iter().zip(declared).any(|(arg, &bytes)| (arg.size() as u64) < bytes)
            {
                return Err(not_guardable("its PTX has other parameters than the code that the GPU runs"));
            }
            self.copy_attributes(&guarded)?;
            kernel.guards.borrow_mut().gaps.clone_from(&guarded.guarded.gaps);
        }
        Ok(ticket)
    }

    /// Gives the `guarded` copy the attributes that the program has set on the original. The opt-ins follow each launch.
    fn copy_attributes(&self, guarded: &GuardedKernel) -> Outcome {
        use FunctionAttribute::{Carveout, ClusterPolicy, ClusterX, ClusterY, ClusterZ, SharedMode};
        let Self { driver, site, kernel, .. } = *self;
        let of_clusters = [ClusterX, ClusterY, ClusterZ, ClusterPolicy].into_iter();
        let all = of_clusters.filter(|_| kernel.gpu.limits.max_cluster > 0).chain([Carveout]);
        for attribute in all.chain(kernel.facts.shared_by_mode.map(|_| SharedMode)) {
            // An attribute that is unset may read as -1, which is an error here.
            if let Ok(value) = driver.attribute(site.callee.function, attribute)
                && driver.attribute(&guarded.function, attribute) != Ok(value)
            {
                driver.set(&guarded.function, attribute, value).map_err(|code| Failure::OptIn(code.into()))?;
            }
        }
        Ok(())
    }
}
