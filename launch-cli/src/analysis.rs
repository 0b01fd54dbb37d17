//! Checks the launch on each GPU, by the rules of `launch-core`.

use launch_core::__private::{ArgumentCheck, Bounds, Case, Choice, Extent, KernelFacts, Key, Plan, Request, place};
use launch_core::{Capability, Gpu, Occupancy, Rule, Target, Violation};

use crate::arguments::{Arguments, Given};
use crate::described::Described;
use crate::dry_run::DryRun;
use crate::flags::Flags;
use crate::kernel::{FromPtx, Gathered};
use crate::style::size;

pub(crate) struct Analysis {
    /// Against the least limits of all the GPUs, so that each fix suits them all.
    pub(crate) violations: Vec<Violation>,
    pub(crate) plan: Plan,
    pub(crate) recommended: Extent,
    /// Whether the block is the recommended one because the flags gave none.
    pub(crate) block_is_ours: bool,
    /// Whether the flags say how large the grid is, so that waves mean something.
    pub(crate) has_grid: bool,
    pub(crate) gpus: Vec<OnGpu>,
    pub(crate) assumptions: Vec<String>,
    /// `None` with no `--args`.
    pub(crate) dry_run: Option<DryRun>,
    pub(crate) kernel: Gathered,
    /// The kernel's, if the flags give them.
    pub(crate) registers: Option<u32>,
    request: Request,
}

/// The launch on one GPU.
pub(crate) struct OnGpu {
    pub(crate) gpu: Gpu,
    pub(crate) name: Option<String>,
    pub(crate) violations: Vec<Violation>,
    /// `None` if such a block cannot launch there.
    pub(crate) occupancy: Option<Occupancy>,
}

impl OnGpu {
    fn new(gpu: Gpu, name: Option<String>, case: &Case) -> Self {
        let case = case.on(&gpu);
        let violations: Vec<_> = case.violations().collect();
        let block_fails = violations
            .iter()
            .filter(|found| !matches!(found.rule(), Rule::UnusedAxis | Rule::MissingShared))
            .any(|found| matches!(place(found).key, Key::Block | Key::Shared | Key::Target));
        let occupancy = Some(case.occupancy(&gpu, case.plan().block.volume()));
        Self { gpu, name, violations, occupancy: occupancy.filter(|found| !block_fails && found.blocks_per_sm > 0) }
    }

    pub(crate) fn blocks_per_sm(&self) -> u32 {
        self.occupancy.map_or(0, |occupancy| occupancy.blocks_per_sm)
    }

    pub(crate) fn threads_per_sm(&self) -> u32 {
        self.occupancy.map_or(0, |occupancy| occupancy.threads_per_sm)
    }

    /// The share of an SM's threads that the launch fills, in whole percent.
    pub(crate) fn percent(&self) -> u64 {
        u64::from(self.threads_per_sm()) * 100 / u64::from(self.gpu.limits.max_threads_per_sm)
    }

    pub(crate) fn resident_blocks(&self) -> Option<u64> {
        Some(u64::from(self.gpu.sms?) * u64::from(self.blocks_per_sm()))
    }

    pub(crate) fn resident_threads(&self) -> Option<u64> {
        Some(u64::from(self.gpu.sms?) * u64::from(self.threads_per_sm()))
    }

    /// How many times a legal launch of `plan` fills the GPU.
    pub(crate) fn waves(&self, plan: &Plan) -> Option<u128> {
        let resident = self.resident_blocks().filter(|&blocks| blocks > 0 && self.violations.is_empty())?;
        plan.shape()?;
        Some(if plan.is_empty { 0 } else { plan.blocks().div_ceil(resident.into()) })
    }
}

impl Analysis {
    pub(crate) fn new(flags: &Flags, described: Vec<Described>, gathered: Gathered) -> Self {
        let kernel = gathered.facts;
        let gpus: Vec<Gpu> = described.iter().map(|described| described.gpu).collect();
        let bounds = gpus.iter().map(|gpu| Bounds::of_gpu(gpu, &kernel)).reduce(|all, one| all.meet(&one));
        let bounds = bounds.unwrap_or(Bounds::ANY_GPU);
        let settle = |request| Case::new(request, bounds, kernel).with_auto_block(&gpus);

        let asked = request(flags, &kernel);
        let case = settle(asked).with_resident_on(&gpus);
        // With no elements to tell its rank, the recommendation takes that of the block that was given.
        let like_block =
            asked.size(Key::Block).map(|block| Extent::new(block.axes().map(|axis| if axis > 1 { 1024 } else { 1 })));
        let open = match asked.elements {
            None if like_block.is_some() => Request { elements: like_block, grid: Choice::Auto, ..asked },
            _ => asked,
        };

        let mut assumptions = assumptions(flags, &gpus, &kernel, &case.plan());
        for assumption in described.iter().flat_map(|described| &described.assumptions) {
            if !assumptions.contains(assumption) {
                assumptions.push(assumption.clone());
            }
        }
        assumptions.extend_from_slice(&gathered.assumptions);
        let mut analysis = Self {
            violations: case.violations().collect(),
            plan: case.plan(),
            recommended: settle(Request { block: Choice::Auto, ..open }).plan().block,
            block_is_ours: asked.block == Choice::Auto,
            has_grid: flags.grid.is_some() || flags.elements.is_some(),
            gpus: described.into_iter().map(|Described { gpu, name, .. }| OnGpu::new(gpu, name, &case)).collect(),
            assumptions,
            dry_run: None,
            kernel: gathered,
            registers: flags.registers,
            request: case.request,
        };
        if let Some(Arguments(arguments)) = &flags.args {
            analysis.check_arguments(arguments, &bounds);
            analysis.make_dry_run(arguments);
        }
        analysis
    }

    /// Against the kernel's parameters, and against the `bounds` of all the GPUs and of each.
    fn check_arguments(&mut self, arguments: &[Given], bounds: &Bounds) {
        let given: Vec<_> = arguments.iter().map(Given::argument).collect();
        let parameters = self.kernel.ptx.as_ref().and_then(FromPtx::parameters);
        let strict = self.kernel.ptx.as_ref().filter(|_| self.request.is_strict(false));
        let roles = strict.map_or(&[][..], |ptx| &ptx.signature.roles);
        self.violations.extend(ArgumentCheck::new(&given, parameters.as_deref(), Some(bounds)).strict(roles));
        for on in &mut self.gpus {
            let bounds = Bounds::of_gpu(&on.gpu, &self.kernel.facts);
            on.violations.extend(ArgumentCheck::new(&given, parameters.as_deref(), Some(&bounds)).strict(roles));
        }
    }

    /// Its verdict holds for each GPU that would get that far.
    fn make_dry_run(&mut self, arguments: &[Given]) {
        let Some(ptx) = &self.kernel.ptx else { return };
        let legal: Vec<_> = self.gpus.iter_mut().filter(|on| on.violations.is_empty()).collect();
        let dry_run = match legal.is_empty() {
            true => DryRun::Skipped("the launch is illegal without it".into()),
            false => DryRun::of(ptx, &self.request, &self.plan, arguments),
        };
        self.violations.extend(dry_run.violation());
        legal.into_iter().for_each(|on| on.violations.extend(dry_run.violation()));
        if matches!(dry_run, DryRun::Made(_)) {
            let block = size(&self.plan.block);
            let open = [
                (!self.has_grid)
                    .then(|| "the dry run has the least grid; give the real one with --grid or --elements".into()),
                (self.block_is_ours && self.kernel.facts.required_block.is_none())
                    .then(|| format!("the dry run has the recommended block, {block}; give another with --block")),
            ];
            self.assumptions.extend(open.into_iter().flatten());
        }
        self.assumptions.extend(dry_run.assumptions());
        self.dry_run = Some(dry_run);
    }

    /// The same kernel and shared memory with a block of `threads`, on the GPU that it fills least.
    pub(crate) fn with_threads(&self, threads: u64) -> Option<OnGpu> {
        let is_required = self.kernel.facts.required_block.filter(|block| block.volume() == threads.into());
        let block = Choice::Sized(is_required.map_or(Extent::new([threads, 1, 1]), Extent::of));
        let request = Request { block, shared: self.request.shared, strict: Some(false), ..Request::NONE };
        let case = Case::new(request, Bounds::ANY_GPU, self.kernel.facts);
        self.gpus.iter().map(|on| OnGpu::new(on.gpu, None, &case)).min_by_key(OnGpu::percent)
    }
}

fn request(flags: &Flags, kernel: &KernelFacts) -> Request {
    let mut request = Request {
        grid: flags.grid.unwrap_or(Choice::Omitted),
        elements: flags.elements,
        block: flags.block.unwrap_or(Choice::Auto),
        shared: flags.shared.map(|bytes| Extent::new([bytes, 1, 1])),
        cluster: flags.cluster,
        non_portable_cluster: flags.non_portable_cluster,
        cooperative: flags.cooperative,
        dependent: flags.dependent,
        strict: Some(flags.strict),
    };
    if flags.grid.is_none() && flags.elements.is_none() {
        // A wrong cluster is one mistake, so the grid that stands in for it has no zero.
        let one_cluster = request.grid_step(kernel).axes().map(|axis| axis.max(1));
        request.grid = Choice::Sized(Extent::new(one_cluster));
    }
    request
}

fn assumptions(flags: &Flags, gpus: &[Gpu], kernel: &KernelFacts, plan: &Plan) -> Vec<String> {
    let lacks_sms = gpus.iter().any(|gpu| gpu.sms.is_none());
    let from = |major, minor| gpus.iter().any(|gpu| gpu.capability >= Capability::new(major, minor));
    let may_be_oversized =
        |gpu: &Gpu| gpu.capability == Capability::new(10, 7) || Target::new(gpu.capability).is_none();
    let is_past_default = gpus.iter().any(|gpu| kernel.static_shared > gpu.limits.shared_per_block);
    let applying = [
        (
            flags.registers.is_none(),
            "registers do not limit the kernel; `nvcc -Xptxas -v` prints the number for --registers",
        ),
        (
            flags.static_shared.is_none() && flags.ptx.is_none(),
            "the kernel has no `__shared__` arrays; give their bytes with --static-shared",
        ),
        (lacks_sms, "nothing about the number of SMs, so figures are for one SM; give it with --sms"),
        (lacks_sms && flags.cooperative, "the cooperative grid fits on the GPU, which only --sms can tell"),
        (plan.cluster.is_some(), "clusters pack as single blocks do; a real GPU may hold fewer, and `launch!` asks it"),
        (
            is_past_default && from(9, 0),
            "CUDA 13 compiles the kernel, in the driver or for a target with the suffix `a`; nothing else allows this much static shared memory",
        ),
        (
            plan.shared > 0 && gpus.iter().any(may_be_oversized),
            "the kernel is not in the driver's oversized shared memory mode, which allows more; `launch!` asks it",
        ),
        (from(10, 0), "the kernel takes none of the virtual resources that also limit blocks per SM from sm_100 on"),
    ];
    applying.into_iter().filter(|&(applies, _)| applies).map(|(_, words)| words.to_owned()).collect()
}
