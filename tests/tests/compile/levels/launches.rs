//! The levels agree on a `launch!` too, whose verdict and fixes depend on the kernel.

use std::collections::BTreeMap;

use launch_runtime::{LaunchError, Launched, Rule, kernels, launch};
use launch_tests::stand_in::{Device, context};

use super::{CASES, at_compile_time};

kernels!(mod ptx = "kernels/directives.ptx");

struct Case {
    /// A field of `ptx::Kernels`, or its plain function.
    kernel: &'static str,
    target: &'static str,
    grid: [i64; 3],
    block: [i64; 3],
    elements: Option<[i64; 3]>,
    cluster: Option<[i64; 3]>,
    shared: i64,
    non_portable_cluster: bool,
    cooperative: bool,
}

/// Launches `$case` with each of its numbers in a variable. Each step adds a key to those in brackets.
macro_rules! launch_case {
    ($case:ident, $kernel:expr) => {
        match $case.cluster {
            Some(cluster) => launch_case!($case, $kernel, elements[cluster = cluster,]),
            None => launch_case!($case, $kernel, elements[]),
        }
    };
    ($case:ident, $kernel:expr, elements[$($keys:tt)*]) => {
        match $case.elements {
            Some(elements) => launch_case!($case, $kernel, target[$($keys)* elements = elements,]),
            None => launch_case!($case, $kernel, target[$($keys)*]),
        }
    };
    ($case:ident, $kernel:expr, target[$($keys:tt)*]) => {
        match $case.target {
            "sm_90" => launch_case!($case, $kernel, [$($keys)* target = sm_90]),
            _ => launch_case!($case, $kernel, [$($keys)* target = sm_120]),
        }
    };
    ($case:ident, $kernel:expr, [$($keys:tt)*]) => {
        unsafe {
            launch!(
                $kernel,
                grid = $case.grid,
                block = $case.block,
                shared = $case.shared,
                non_portable_cluster = $case.non_portable_cluster,
                cooperative = $case.cooperative,
                $($keys)*
            )
        }
    };
}

type Launcher = fn(&Case, &ptx::Kernels) -> Result<Launched, LaunchError>;

const KERNELS: [(&str, Launcher); 8] = [
    ("plain.function()", |case, k| launch_case!(case, k.plain.function())),
    ("at_most_256", |case, k| launch_case!(case, k.at_most_256)),
    ("exactly_128", |case, k| launch_case!(case, k.exactly_128)),
    ("exactly_16x8x2", |case, k| launch_case!(case, k.exactly_16x8x2)),
    ("pairs", |case, k| launch_case!(case, k.pairs)),
    ("any_cluster", |case, k| launch_case!(case, k.any_cluster, elements[cluster = case.cluster.unwrap(),])),
    ("small_clusters", |case, k| launch_case!(case, k.small_clusters)),
    ("static_40k", |case, k| launch_case!(case, k.static_40k)),
];

impl Case {
    fn random(rng: &mut fastrand::Rng) -> Self {
        fn pick<T: Copy>(rng: &mut fastrand::Rng, all: &[T]) -> T {
            all[rng.usize(..all.len())]
        }
        let grids = [[8, 1, 1], [8, 1, 1], [16, 2, 1], [16, 2, 1], [3, 1, 1], [2, 65536, 1], [0, 1, 1]];
        let blocks = [[1; 3], [1; 3], [128, 1, 1], [128, 1, 1], [16, 8, 2], [512, 1, 1], [64, 64, 1], [1, 1, 65]];
        let clusters = [[1; 3], [2, 1, 1], [2, 1, 1], [4, 2, 1], [16, 1, 1], [32, 1, 1], [2, 0, 1]];
        let (kernel, _) = pick(rng, &KERNELS);
        Self {
            kernel,
            target: pick(rng, &["sm_90", "sm_120"]),
            grid: pick(rng, &grids),
            block: pick(rng, &blocks),
            elements: Some(pick(rng, &[[1000, 1, 1], [1000, 1, 1], [0, 1, 1]])).filter(|_| rng.u8(..3) == 0),
            // A launch that lacks a key which its kernel needs does not compile at any level.
            cluster: Some(pick(rng, &clusters)).filter(|_| kernel == "any_cluster" || rng.u8(..3) == 0),
            shared: pick(rng, &[0, 0, 0, 0, 0, 65536, 200_000, 300_000]),
            non_portable_cluster: rng.bool(),
            cooperative: rng.u8(..4) == 0,
        }
    }

    /// Only the device tells how many blocks it holds at once.
    fn at_run_time(&self, kernels: &ptx::Kernels) -> Vec<String> {
        let (_, launcher) = KERNELS.iter().find(|(name, _)| *name == self.kernel).unwrap();
        let Err(error) = launcher(self, kernels) else { return Vec::new() };
        assert!(!error.violations().is_empty(), "{error}");
        let early = error.violations().iter().filter(|violation| violation.rule() != Rule::CooperativeGrid);
        early.map(ToString::to_string).collect()
    }

    /// A function of one line, with each value put between `open` and `close`.
    fn source(&self, at: usize, [open, close]: [&str; 2]) -> String {
        let value = |value: &dyn std::fmt::Display| format!("{open}{value}{close}");
        let size = |axes: [i64; 3]| format!("({})", axes.map(|axis| value(&axis)).join(", "));
        let keys = [
            ("grid", Some(size(self.grid))),
            ("block", Some(size(self.block))),
            ("elements", self.elements.map(size)),
            ("cluster", self.cluster.map(size)),
            ("shared", Some(value(&self.shared))),
            ("non_portable_cluster", Some(value(&self.non_portable_cluster))),
            ("cooperative", Some(value(&self.cooperative))),
            ("target", Some(self.target.to_owned())),
        ];
        let keys: String = keys.into_iter().filter_map(|(key, value)| Some(format!(", {key} = {}", value?))).collect();
        let launch = format!("launch_runtime::launch!(k.{}{keys})", self.kernel);
        format!("pub fn case_{at}(k: &ptx::Kernels) {{ _ = unsafe {{ {launch} }}; }}\n")
    }
}

#[test]
fn the_three_levels_agree() {
    let kernels = ptx::load(&context(Device::Sm90)).unwrap();
    let mut rng = fastrand::Rng::with_seed(3);
    let cases: Vec<_> = (0..CASES).map(|_| Case::random(&mut rng)).collect();
    let verdicts = cases.iter().map(|case| case.at_run_time(&kernels)).enumerate();
    let expected: BTreeMap<_, _> = verdicts.filter(|(_, violations)| !violations.is_empty()).collect();
    assert!((CASES / 4..CASES * 9 / 10).contains(&expected.len()), "{} are illegal", expected.len());

    let module = concat!("launch_runtime::kernels!(pub mod ptx = \"", env!("FIXTURES"), "/directives.ptx\");");
    for (name, brackets) in [("launch_literals", ["", ""]), ("launch_consts", ["const { ", " }"])] {
        let lines: Vec<_> = cases.iter().enumerate().map(|(at, case)| case.source(at, brackets)).collect();
        let found = at_compile_time(name, &(lines.concat() + module));
        for (at, line) in lines.iter().enumerate() {
            // Only the run time knows the SMs, so it may offer a cooperative grid where the compiler offers `auto`.
            let without_fix = |message: &String| match message.rsplit_once('\n') {
                Some((rest, _)) if cases[at].cooperative => rest.to_owned(),
                _ => message.clone(),
            };
            let [found, expected] =
                [&found, &expected].map(|all| Some(Vec::from_iter(all.get(&at)?.iter().map(without_fix))));
            assert_eq!(found, expected, "{line}");
        }
    }
}
