//! Compares implementations on a noisy machine. They take turns, so that noise affects all alike, and each round gives
//! one ratio.

use std::fmt;
use std::time::Instant;

/// The median of some samples, with their quartiles.
#[derive(Clone, Copy)]
pub struct Spread {
    pub median: f64,
    low: f64,
    high: f64,
}

impl Spread {
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let quartile = |nth: usize| sorted[(sorted.len() - 1) * nth / 4];
        Self { median: quartile(2), low: quartile(1), high: quartile(3) }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} ({:.3} to {:.3})", self.median, self.low, self.high)
    }
}

/// The measurement of one implementation in each round.
pub struct Laps(Vec<f64>);

impl Laps {
    pub fn median(&self) -> f64 {
        Spread::of(self.0.iter().copied()).median
    }

    /// Applies `compare` to this measurement and the other's in each round, and summarises the results.
    pub fn against(&self, other: &Self, compare: impl Fn(f64, f64) -> f64) -> Spread {
        Spread::of(self.0.iter().zip(&other.0).map(|(&ours, &theirs)| compare(ours, theirs)))
    }

    /// The ratio of this measurement to the other's.
    pub fn over(&self, other: &Self) -> Spread {
        self.against(other, |ours, theirs| ours / theirs)
    }
}

/// Measures `N` implementations, each once a round, in a rotating order and after one round to warm up. `lap` takes the
/// index of an implementation and returns its measurement.
pub fn race<const N: usize>(rounds: usize, mut lap: impl FnMut(usize) -> f64) -> [Laps; N] {
    let mut laps = [const { Laps(Vec::new()) }; N];
    (0..N).for_each(|contender| _ = lap(contender));
    for round in 0..rounds {
        for contender in (0..N).map(|turn| (round + turn) % N) {
            laps[contender].0.push(lap(contender));
        }
    }
    laps
}

/// Calls `work(0)` to `work(count - 1)`, and returns the mean time of a call in nanoseconds.
#[inline(never)]
pub fn nanoseconds_each(count: usize, work: impl FnMut(usize)) -> f64 {
    let start = Instant::now();
    (0..count).for_each(work);
    start.elapsed().as_secs_f64() * 1e9 / count as f64
}
