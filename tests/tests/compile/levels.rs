//! The macro, const evaluation and the run-time check give the same verdict in the same words.

#[cfg(target_os = "linux")]
mod launches;

use std::collections::BTreeMap;
use std::fmt::Write;

use launch_runtime::{Sizes, Target, Targets, launch_config};

use crate::libraries::scratch;

const CASES: usize = 200;

struct Case {
    grid: [i64; 3],
    block: [i64; 3],
    elements: Option<[i64; 3]>,
    shared: i64,
    target: Target,
}

impl Case {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let mut size =
            |edges: &[i64]| [0; 3].map(|_| if rng.u8(..3) == 0 { edges[rng.usize(..edges.len())] } else { 1 });
        let grid = size(&[2, 300, 300, 65535, 65535, 65536, 2_147_483_647, 1 << 31, 0, -1]);
        let block = size(&[2, 8, 16, 32, 32, 64, 65, 512, 1024, 1025, 0]);
        let elements = Some(size(&[2, 300, 1 << 33, 0])).filter(|_| rng.u8(..4) == 0);
        let targets: Vec<_> = Target::all().collect();
        let shared = [0, 0, 0, 16384, 49152, 49153][rng.usize(..6)];
        Self { grid, block, elements, shared, target: targets[rng.usize(..targets.len())] }
    }

    fn at_run_time(&self) -> Vec<String> {
        let sizes = Sizes::grid(self.grid, self.block).shared(self.shared).target(Targets::only(self.target));
        let outcome = launch_config(self.elements.map_or(sizes, |elements| sizes.covering(elements)));
        outcome.err().map_or(Vec::new(), |error| error.violations().iter().map(ToString::to_string).collect())
    }

    /// A function of one line, with each number written by `number`.
    fn source(&self, at: usize, number: fn(i64) -> String) -> String {
        let size = |axes: [i64; 3]| format!("({})", axes.map(number).join(", "));
        let (grid, block, shared, target) = (size(self.grid), size(self.block), number(self.shared), self.target);
        let elements = self.elements.map_or(String::new(), |elements| format!(", elements = {}", size(elements)));
        let keys = format!("grid = {grid}, block = {block}, shared = {shared}, target = {target}{elements}");
        format!("pub fn case_{at}() {{ _ = launch_runtime::launch_config!({keys}); }}")
    }
}

/// The violations that rustc reports for each line of `source`.
fn at_compile_time(name: &str, source: &str) -> BTreeMap<usize, Vec<String>> {
    let scratch = scratch(name);
    let output = scratch.write("src/lib.rs", source).check().unwrap_err();
    let mut by_line = BTreeMap::<_, Vec<_>>::new();
    for error in format!("\n{output}").split("\nerror").skip(1) {
        let Some((message, place)) = error.split_once("--> src/lib.rs:") else { continue };
        let message = message.trim_start_matches("[E0080]: evaluation panicked").trim_start_matches("[E0277]");
        let message = message.trim_start_matches(':');
        let message = message.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let line: usize = place.split(':').next().unwrap().parse().unwrap();
        by_line.entry(line - 1).or_default().extend(message.split("\nalso: ").map(str::to_owned));
    }
    by_line
}

#[test]
fn the_three_levels_agree() {
    let mut rng = fastrand::Rng::with_seed(2);
    let cases: Vec<_> = (0..CASES).map(|_| Case::random(&mut rng)).collect();
    let verdicts = cases.iter().map(Case::at_run_time).enumerate();
    let expected: BTreeMap<_, _> = verdicts.filter(|(_, violations)| !violations.is_empty()).collect();
    assert!((CASES / 4..CASES * 9 / 10).contains(&expected.len()), "{} are illegal", expected.len());

    let literal: fn(i64) -> String = |value| value.to_string();
    for (name, number) in [("literals", literal), ("consts", |value| format!("const {{ {value}i64 }}"))] {
        let mut source = String::new();
        for (at, case) in cases.iter().enumerate() {
            writeln!(source, "{}", case.source(at, number)).unwrap();
        }
        let found = at_compile_time(name, &source);
        for (at, line) in source.lines().enumerate() {
            assert_eq!(found.get(&at), expected.get(&at), "{line}");
        }
    }
}
