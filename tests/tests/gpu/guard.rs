//! What a guard catches, that the mended launch passes, and that no fault hangs the GPU.

use std::sync::Arc;

use launch_runtime::cudarc::driver::{CudaFunction, CudaModule, CudaStream};
use launch_runtime::{Args, Checks, LaunchError, Launched, Loader, Rule, fault, launch};
use launch_tests::child::alone;
use launch_tests::violation;

use crate::{Turn, gpu};

pub(crate) const FAULTS: &[u8] = include_bytes!("../../kernels/guard/faults.ptx");
const FAULTS_DEBUG: &[u8] = include_bytes!("../../kernels/guard/faults-debug.ptx");

/// A module whose launches have the guard and no other check.
pub(crate) struct Guarded {
    pub(crate) module: Arc<CudaModule>,
    pub(crate) stream: Arc<CudaStream>,
}

/// A launch of one block of a kernel that takes `out` and `at`, and perhaps an input of 128 floats.
#[derive(Clone, Copy)]
struct Case {
    kernel: &'static str,
    threads: u32,
    out: usize,
    /// The first elements of `at`. The rest are 0.
    at: &'static [i32],
}

impl Guarded {
    pub(crate) fn load(gpu: &Turn, image: &[u8]) -> Self {
        let module = Loader::new(image).checks(Checks::GUARD).allow(Checks::DRY_RUN).load(&gpu.context).unwrap();
        Self { module, stream: gpu.context.default_stream() }
    }

    pub(crate) fn kernel(&self, name: &str) -> CudaFunction {
        self.module.load_function(name).unwrap()
    }

    /// Runs `case` on a view, and asserts that the floats after the view stay as they were.
    fn run(&self, Case { kernel, threads, out: length, at }: Case) -> Result<Launched, LaunchError> {
        let mut indexes = self.stream.clone_htod(&[at, &[0; 512]].concat()).unwrap();
        let [mut out, input] = [length + 1024, 128].map(|length| self.stream.alloc_zeros::<f32>(length).unwrap());
        let (f, mut args, cooperative) = (self.kernel(kernel), Args::new(), kernel == "across_grid");
        args.push(out.slice_mut(..length)).push(&mut indexes);
        if kernel.starts_with("copy") || kernel == "gathered_sum" {
            args.push(&input);
        }
        let blocks = if cooperative || kernel == "under_lock" { 4 } else { 1 };
        let outcome =
            unsafe { launch!(f, grid = blocks, block = threads, cooperative = cooperative, sync = true, args = args) };
        if fault(self.stream.context()).is_none() {
            assert_eq!(self.stream.clone_dtoh(&out.slice(length..)).unwrap(), [0.0; 1024], "{kernel}");
        }
        outcome
    }

    /// Asserts that `good` passes, and that it breaks `rule` with `out` and `at` as given.
    fn assert_caught(&self, good: Case, out: usize, at: &'static [i32], rule: Rule) -> LaunchError {
        assert_eq!(self.run(good).unwrap().checks(), Checks::GUARD);
        let error = self.run(Case { out, at, ..good }).expect_err(good.kernel);
        assert!(error.has_run() && error.violations()[0].rule() == rule, "{error}");
        error
    }
}

fn case(kernel: &'static str, threads: u32, out: usize) -> Case {
    Case { kernel, threads, out, at: &[] }
}

#[test]
#[ignore = "needs a GPU"]
fn each_bad_access_that_depends_on_data_is_caught_and_its_mended_launch_passes() {
    use Rule::{BufferOverrun, Misaligned, SharedOverrun, VariableOverrun};
    let gpu = gpu();
    for image in [FAULTS, FAULTS_DEBUG] {
        let k = Guarded::load(&gpu, image);
        for name in ["scatter", "unless_negative", "counted", "last_ticket", "below_constant"] {
            let error = k.assert_caught(case(name, 256, 256), 255, &[], BufferOverrun).to_string();
            assert!(
                error.contains("element 255 of argument 1, which has 255") && error.contains("faults.cu:"),
                "{error}"
            );
        }
        for (good, at, rule, words) in [
            (
                case("scatter", 32, 32),
                &[0, 0, -3][..],
                BufferOverrun,
                "thread (2, 0, 0) of block (0, 0, 0) writes element 4294967295",
            ),
            (case("gathered_sum", 32, 32), &[5, 128], BufferOverrun, "reads element 128 of argument 3"),
            (case("in_variables", 32, 32), &[8], VariableOverrun, "`totals`"),
            (case("in_variables", 32, 32), &[7, 4], VariableOverrun, "`weights`"),
            (case("in_local_array", 32, 32), &[1000], VariableOverrun, "local memory"),
            (case("copy_async", 32, 32), &[4], BufferOverrun, "of argument 3"),
            (case("copy_async", 16, 32), &[1], Misaligned, "multiple of 16"),
            (case("matrix_rows", 32, 32), &[8], SharedOverrun, "`rows`"),
            (case("matrix_tile", 32, 256), &[8], BufferOverrun, "of argument 1"),
            // A thread that simply left these would make others wait for ever.
            (case("under_lock", 32, 32), &[32], BufferOverrun, "element 32"),
            (case("until_done", 128, 32), &[32], BufferOverrun, "element 32"),
            (case("across_grid", 64, 256), &[256], BufferOverrun, "element 256"),
            (case("at_mbarrier", 128, 32), &[32], BufferOverrun, "element 32"),
        ] {
            let error = k.assert_caught(good, good.out, at, rule).to_string();
            assert!(error.contains(words) && !error.contains("lost"), "{error}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_bugs_of_public_programs_are_caught_and_their_mended_forms_pass() {
    let gpu = gpu();
    for image in [FAULTS, FAULTS_DEBUG] {
        let k = Guarded::load(&gpu, image);
        let s = &k.stream;
        let routed = |length| {
            let (y, starts) = (s.alloc_zeros::<i32>(length).unwrap(), s.clone_htod(&[0, 100, 200, 300, 400]).unwrap());
            unsafe {
                launch!(
                    k.kernel("routed_tile"),
                    grid = (4, 4),
                    block = 256,
                    args = (&y, &starts, &mut s.alloc_zeros::<i32>(4).unwrap())
                )
            }
        };
        let scan = |name| {
            let (rows, modes) = (s.alloc_zeros::<f32>(655_361).unwrap(), s.clone_htod(&[1 << 30; 4]).unwrap());
            let sums = &mut s.alloc_zeros::<f32>(4).unwrap();
            unsafe { launch!(k.kernel(name), grid = 4, block = 128, args = (rows.slice(1..), &modes, sums, 163_840)) }
        };
        let tally = |name| {
            let (values, bins) = (s.clone_htod(&vec![63u32; 16_128]).unwrap(), &mut s.alloc_zeros::<u32>(64).unwrap());
            unsafe { launch!(k.kernel(name), grid = 2, block = 128, args = (&values, bins, 16_128)) }
        };
        let found =
            [routed(14_400), scan("scan_any_row"), tally("tally_32_bins")].map(|outcome| violation(outcome).rule());
        assert_eq!(found, [Rule::BufferOverrun, Rule::Misaligned, Rule::SharedOverrun]);
        for mended in [routed(19_008), scan("scan_aligned_row"), tally("tally_64_bins")] {
            assert_eq!(mended.unwrap().checks(), Checks::GUARD);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn an_access_through_either_of_two_buffers_is_held_to_both() {
    let gpu = gpu();
    let k = Guarded::load(&gpu, FAULTS);
    let [mut ping, mut pong] = [8, 4].map(|length| k.stream.alloc_zeros::<f32>(length).unwrap());
    let mut run = |at: [i32; 2]| unsafe {
        launch!(
            k.kernel("ping_pong"),
            grid = 1,
            block = 1,
            args = (&mut ping, &mut pong, &k.stream.clone_htod(&at).unwrap())
        )
    };
    run([1, 7]).unwrap();
    assert_eq!(violation(run([2, 7])).argument(), Some(1));
}

#[test]
#[ignore = "needs a GPU"]
fn the_context_works_after_a_thousand_faults() {
    let gpu = gpu();
    let k = Guarded::load(&gpu, FAULTS);
    for out in (0..1000).map(|round| 1 + round % 255) {
        assert_eq!(violation(k.run(case("scatter", 256, out))).limit(), 4 * out as u64);
    }
    k.run(case("scatter", 256, 256)).unwrap();
}

fn ends_its_context(good: Case, at: &'static [i32]) {
    let gpu = gpu();
    alone(|| {
        let error = Guarded::load(&gpu, FAULTS).assert_caught(good, good.out, at, Rule::BufferOverrun);
        assert!(error.to_string().contains("the context is lost"), "{error}");
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_with_a_counted_barrier_traps_and_says_so() {
    ends_its_context(case("at_counted_barrier", 128, 32), &[32]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_with_a_bulk_copy_traps_and_says_so() {
    ends_its_context(case("copy_bulk", 128, 128), &[4]);
}
