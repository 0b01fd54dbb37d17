//! Checks the launch on each GPU, by the rules of `launch-core`.

use std::rc::Rc;

use launch_analysis::values::Field;
use launch_core::__private::{
    ArgumentCheck, Asked, Bounds, Case, Choice, Extent, ImageBounds, KernelFacts, Key, Plan, Request, Selection,
    item_violations, size_missing_shared,
};
use launch_core::{Checks, Gpu, Violation};

use crate::arguments::{Arguments, ParsedArgument, items};
use crate::assumptions::assumptions;
use crate::checks::select;
use crate::described::DescribedGpu;
use crate::dry_run::DryRun;
use crate::flags::Flags;
use crate::kernel::{Build, KernelBuilds};
use crate::on_gpu::OnGpu;
use crate::style::size;
use crate::threads::{Comparison, Subject};

/// The elements on an axis of data whose size is not given.
const LARGE_AXIS: u64 = 1 << 30;

/// Everything that the report and the JSON show.
pub(crate) struct Analysis {
    /// The violations of the strictest limits of all the GPUs, so that each fix suits them all.
    pub(crate) violations: Vec<Violation>,
    pub(crate) plan: Plan,
    /// The block that `auto` would choose.
    pub(crate) recommended: Extent,
    /// Whether the block is the recommended one because the flags gave none.
    pub(crate) block_is_recommended: bool,
    /// Whether the flags say how large the grid is, so that waves mean something.
    pub(crate) has_grid: bool,
    pub(crate) gpus: Vec<OnGpu>,
    pub(crate) assumptions: Vec<String>,
    /// The dry run, if `--args` was given.
    pub(crate) dry_run: Option<DryRun>,
    /// The check `threads`, if it is due and `--args` was given.
    pub(crate) threads: Option<Comparison>,
    /// The facts of the kernel's build that has the least shared memory to spare.
    pub(crate) facts: KernelFacts,
    pub(crate) selection: Selection,
    request: Request,
}

impl Analysis {
    pub(crate) fn new(flags: &Flags, described: Vec<DescribedGpu>, builds: KernelBuilds) -> Self {
        let gpus: Vec<Gpu> = described.iter().map(|described| described.gpu).collect();
        let demands = gpus.iter().map(|gpu| builds.demands(gpu)).reduce(|all, one| all.strictest(&one));
        let ImageBounds { bounds, facts: kernel } =
            demands.unwrap_or(ImageBounds { bounds: Bounds::ANY_GPU, facts: KernelFacts::UNKNOWN });
        let settle = |request| Case::new(request, bounds, kernel).with_auto_block(&gpus, None);

        let selection = select(flags);
        let asked = request(flags, &kernel, &selection);
        let case = settle(asked).with_resident_on(&gpus);
        // With no `--elements`, the recommendation is for data that fills any GPU, on the axes of the given block.
        let like_block = asked.size(Key::Block).filter(|block| block.axes().iter().any(|&axis| axis > 1));
        let like_block =
            like_block.map(|block| Extent::new(block.axes().map(|axis| if axis > 1 { LARGE_AXIS } else { 1 })));
        let open = match asked.elements {
            None if like_block.is_some() => Request { elements: like_block, grid: Choice::Auto, ..asked },
            _ => asked,
        };

        let on_gpu = |DescribedGpu { gpu, name, .. }: &DescribedGpu| OnGpu {
            name: name.clone(),
            build: builds.build(gpu),
            given_registers: flags.registers,
            ..OnGpu::new(*gpu, builds.demands(gpu).facts, &case)
        };
        let each: Vec<_> = described.iter().map(on_gpu).collect();
        let mut assumptions = assumptions(flags, &each, &case.plan());
        let of_builds = each.iter().filter_map(|on| on.build.as_ref()).flat_map(|build| build.assumptions(flags));
        add_new(&mut assumptions, described.into_iter().flat_map(|described| described.assumptions).chain(of_builds));
        let mut violations: Vec<_> = case.violations().collect();
        // Builds may require different blocks or clusters, which the strictest limits do not capture.
        if violations.is_empty() {
            violations
                .extend(each.iter().map(|on| &on.violations).find(|found| !found.is_empty()).into_iter().flatten());
        }
        let mut analysis = Self {
            violations,
            plan: case.plan(),
            recommended: settle(Request { block: Choice::Auto, ..open }).plan().block,
            block_is_recommended: asked.block == Choice::Auto,
            has_grid: flags.grid.is_some() || flags.elements.is_some(),
            gpus: each,
            assumptions,
            dry_run: None,
            threads: None,
            facts: kernel,
            selection,
            request: case.request,
        };
        if let Some(Arguments(arguments)) = &flags.args {
            let subject =
                Subject { case: &case, arguments, settle: &|request| settle(request).with_resident_on(&gpus) };
            analysis.check_arguments(arguments, &bounds);
            if selection.due.contains(Checks::DRY_RUN) {
                analysis.make_dry_run(arguments);
                analysis.size_missing_shared(&case, arguments);
                analysis.offer_block_for_auto(&subject);
            } else {
                analysis.assumptions.push("there was no dry run, since --allow leaves it out".into());
            }
            if selection.due.contains(Checks::THREADS) {
                analysis.compare_threads(&subject);
            }
        }
        analysis
    }

    /// Checks the arguments against the kernel's parameters. Their bytes are checked against the `bounds` of all the
    /// GPUs together, and against each GPU's own.
    fn check_arguments(&mut self, arguments: &[ParsedArgument], bounds: &Bounds) {
        let given: Vec<_> = arguments.iter().map(ParsedArgument::argument).collect();
        let allowed = self.selection.allowed;
        let check = |build: Option<&Build>, bounds: &Bounds| -> Vec<Violation> {
            let ptx = build.and_then(|build| build.ptx.as_ref());
            let parameters = build.and_then(Build::parameters);
            let whole = ArgumentCheck::new(&given, parameters.as_deref(), Some(bounds));
            let violations: Vec<_> = whole.strict(ptx.map_or(&[], |ptx| &ptx.signature.roles), allowed).collect();
            let (Some(ptx), true) = (ptx, violations.is_empty()) else { return violations };
            let of_items = items(arguments).flat_map(|(index, item)| {
                let role = ptx.signature.role_at(Field { parameter: index.argument, offset: item.offset as u32 });
                item_violations(index, item.value.argument(), role, allowed)
            });
            of_items.collect()
        };
        let of_all = self.gpus.iter().map(|on| check(on.build.as_deref(), bounds)).find(|found| !found.is_empty());
        self.violations.extend(of_all.into_iter().flatten());
        for on in &mut self.gpus {
            on.violations.extend(check(on.build.as_deref(), &Bounds::of_gpu(&on.gpu, &on.facts)));
        }
    }

    /// Makes a dry run of each build of the kernel that runs on a GPU where the launch is otherwise legal. The report
    /// shows the first one that finds a fault.
    fn make_dry_run(&mut self, arguments: &[ParsedArgument]) {
        let mut made = Vec::<(Rc<Build>, DryRun)>::new();
        for on in self.gpus.iter_mut().filter(|on| on.violations.is_empty()) {
            let Some(build) = &on.build else { continue };
            let at = made.iter().position(|(other, _)| Rc::ptr_eq(build, other)).unwrap_or_else(|| {
                let dry_run = DryRun::of(build, &self.request, &self.plan, arguments);
                made.push((Rc::clone(build), dry_run.unless_of_other_ptx(build, &self.selection)));
                made.len() - 1
            });
            on.violations.extend(made[at].1.violation());
        }
        let kept = made.into_iter().map(|(_, dry_run)| dry_run).min_by_key(|dry_run| dry_run.violation().is_none());
        let dry_run = kept.unwrap_or_else(|| DryRun::Skipped("the launch is illegal without it".into()));
        self.violations.extend(dry_run.violation());
        if matches!(dry_run, DryRun::Made(_)) {
            let block = size(&self.plan.block);
            let open = [
                (!self.has_grid)
                    .then(|| "the dry run has the least grid; give the real one with --grid or --elements".into()),
                (self.block_is_recommended && self.facts.required_block.is_none())
                    .then(|| format!("the dry run has the recommended block, {block}; give another with --block")),
            ];
            self.assumptions.extend(open.into_iter().flatten());
        }
        self.assumptions.extend(dry_run.assumptions());
        self.dry_run = Some(dry_run);
    }

    /// Gives a violation for a missing `--shared` the size that a dry run finds with the strict checks off.
    fn size_missing_shared(&mut self, case: &Case, arguments: &[ParsedArgument]) {
        let given: Vec<_> = arguments.iter().map(ParsedArgument::argument).collect();
        let mut lenient = *case;
        lenient.request.checks = lenient.request.checks.strict(false);
        let dry_run = |on: &OnGpu| {
            let build = on.build.as_deref()?;
            let is_legal = lenient.on(&on.gpu, &on.facts).is_legal()
                && ArgumentCheck::new(&given, build.parameters().as_deref(), None).is_legal();
            let made = is_legal.then(|| DryRun::of(build, &lenient.request, &self.plan, arguments))?;
            made.unless_of_other_ptx(build, &self.selection).violation()
        };
        size_missing_shared(&mut self.violations, || self.gpus.iter().find_map(dry_run));
    }

    /// Analyses the launch with a block of `threads` instead, for the chart. Returns the GPU where its occupancy is
    /// lowest.
    pub(crate) fn with_threads(&self, threads: u64) -> Option<OnGpu> {
        let is_required = self.facts.required_block.filter(|block| block.volume() == threads.into());
        let block = Choice::Sized(is_required.map_or(Extent::new([threads, 1, 1]), Extent::of));
        let request =
            Request { block, shared: self.request.shared, checks: Asked::NONE.strict(false), ..Request::NONE };
        let case = Case::new(request, Bounds::ANY_GPU, self.facts);
        self.gpus.iter().map(|on| OnGpu::new(on.gpu, on.facts, &case)).min_by_key(OnGpu::percent)
    }
}

fn request(flags: &Flags, kernel: &KernelFacts, selection: &Selection) -> Request {
    let mut request = Request {
        grid: flags.grid.unwrap_or(Choice::Omitted),
        elements: flags.elements,
        block: flags.block.unwrap_or(Choice::Auto),
        shared: flags.shared.map(|bytes| Extent::new([bytes, 1, 1])),
        skip_empty: false,
        cluster: flags.cluster,
        non_portable_cluster: flags.non_portable_cluster,
        cooperative: flags.cooperative,
        dependent: flags.dependent,
        checks: selection.for_request(),
    };
    if flags.grid.is_none() && flags.elements.is_none() {
        // The default grid is one cluster. A zero in the cluster becomes 1 here, so that it is reported only once.
        let one_cluster = request.grid_step(kernel).axes().map(|axis| axis.max(1));
        request.grid = Choice::Sized(Extent::new(one_cluster));
    }
    request
}

/// Appends each of `more` that is not in `all` yet.
fn add_new(all: &mut Vec<String>, more: impl Iterator<Item = String>) {
    for one in more {
        if !all.contains(&one) {
            all.push(one);
        }
    }
}
