//! Makes random launches near the limits, applies the fix that each error message offers, and checks the result.

use std::fmt::Write;

use fastrand::Rng;

/// The value of `grid` or `block`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Written {
    Auto,
    Sized([u64; 3]),
}

/// The keys of a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keys {
    pub grid: Option<Written>,
    pub elements: Option<[u64; 3]>,
    pub block: Written,
    pub shared: u64,
    pub cluster: Option<[u64; 3]>,
    pub non_portable_cluster: bool,
    pub cooperative: bool,
}

impl Keys {
    /// A random launch. Its grid has no zero and its shared memory fits sm_90, since no fix is offered for those
    /// mistakes.
    pub fn random(rng: &mut Rng) -> Self {
        fn size(rng: &mut Rng, edges: &[u64]) -> [u64; 3] {
            [1, 3, 8].map(|rarity| if rng.u8(..rarity) == 0 { edges[rng.usize(..edges.len())] } else { 1 })
        }
        let sized = Written::Sized(size(rng, &[1, 2, 3, 8, 64, 200, 264, 5000, 70_000, 1 << 31]));
        let grid = [None, Some(Written::Auto), Some(sized), Some(sized)][rng.usize(..4)];
        let block = Written::Sized(size(rng, &[1, 2, 8, 16, 32, 64, 128, 257, 1024, 2048]));
        Self {
            grid,
            elements: (grid.is_none() || rng.u8(..3) == 0).then(|| size(rng, &[3, 1000, 1_000_000, 1 << 42])),
            block: if rng.u8(..5) == 0 { Written::Auto } else { block },
            shared: [0, 0, 4096, 100_000][rng.usize(..4)],
            cluster: (rng.u8(..3) == 0).then(|| size(rng, &[0, 1, 2, 2, 3, 4, 8, 16, 32])),
            non_portable_cluster: rng.u8(..4) == 0,
            cooperative: rng.u8(..3) == 0,
        }
    }

    /// Applies each `key = value` in the last line of `message`. Returns `None` if that line has none.
    pub fn following(mut self, message: &str) -> Option<Self> {
        let advice = message.lines().next_back()?.split(", and so does").next()?;
        for (before, after) in advice.split(" = ").zip(advice.split(" = ").skip(1)) {
            let text = if after.starts_with('(') { after.split(')').next() } else { after.split([' ', ',']).next() }?;
            let size = || {
                let mut axes = text.trim_start_matches('(').split(", ").map(|axis| axis.parse().expect(message));
                [0; 3].map(|_| axes.next().unwrap_or(1))
            };
            let written = || if text == "auto" { Written::Auto } else { Written::Sized(size()) };
            match before.rsplit(' ').next()? {
                "grid" => self.grid = Some(written()),
                "block" => self.block = written(),
                "cluster" => self.cluster = Some(size()),
                "non_portable_cluster" => self.non_portable_cluster = text == "true",
                "cooperative" => self.cooperative = text == "true",
                other => panic!("`{other}` is no key of a fix: {message}"),
            }
        }
        self.elements = self.elements.filter(|_| !advice.contains("in place of `elements`"));
        advice.contains(" = ").then_some(self)
    }

    /// The same launch as flags of `launch-check`.
    pub fn flags(&self) -> String {
        let mut flags = format!("--shared {}", self.shared);
        let (elements, cluster) = (self.elements.map(Written::Sized), self.cluster.map(Written::Sized));
        for (flag, value) in
            [("grid", self.grid), ("elements", elements), ("block", Some(self.block)), ("cluster", cluster)]
        {
            match value {
                Some(Written::Sized([x, y, z])) => write!(flags, " --{flag} {x}x{y}x{z}").unwrap(),
                Some(Written::Auto) => write!(flags, " --{flag} auto").unwrap(),
                None => {}
            }
        }
        flags += if self.non_portable_cluster { " --non-portable-cluster" } else { "" };
        flags + if self.cooperative { " --cooperative" } else { "" }
    }
}

/// Applies the fixes for `rounds` random launches, asserts that each result is legal, and returns the number of fixes.
/// `violations` gives the error messages of a launch.
pub fn every_fix_is_legal(rng: &mut Rng, rounds: usize, mut violations: impl FnMut(&Keys) -> Vec<String>) -> usize {
    let mut fixes = 0;
    for _ in 0..rounds {
        let keys = Keys::random(rng);
        let mut followed = None;
        for message in violations(&keys) {
            let fixed = keys.following(&message).unwrap_or_else(|| panic!("no fix for {keys:?}: {message}"));
            if followed.replace(fixed) != Some(fixed) {
                assert_eq!(violations(&fixed), [""; 0], "after {keys:?}\n{message}");
                assert!(keys.grid != Some(Written::Auto) || fixed.grid == keys.grid, "{keys:?}\n{message}");
                fixes += 1;
            }
        }
    }
    fixes
}
