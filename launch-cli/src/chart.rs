//! The bar chart of occupancy by block size.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use crate::analysis::Analysis;
use crate::style::{GOOD, HEADING, size};

const WIDTH: usize = 20;

pub(crate) fn draw(f: &mut Formatter<'_>, analysis: &Analysis) -> fmt::Result {
    let most = analysis.gpus.iter().map(|on| u64::from(on.gpu.limits.max_threads_per_block)).min().unwrap_or(0);
    let threads = |volume: u128| u64::try_from(volume).ok().filter(|threads| (1..=most).contains(threads));
    let recommended = threads(analysis.recommended.volume());
    let yours = threads(analysis.plan.block.volume()).filter(|_| !analysis.block_is_recommended);
    let sizes: BTreeSet<u64> =
        (5..=10).filter_map(|power| threads(1 << power)).chain(recommended).chain(yours).collect();

    let of = if analysis.gpus.len() > 1 { ", on the GPU where it is lowest" } else { "" };
    writeln!(f, "\n{HEADING}Occupancy by threads per block{HEADING:#}{of}")?;
    for threads in sizes {
        let fit = analysis.with_threads(threads).filter(|on| on.occupancy.is_some());
        write!(f, "  {threads:4}  ")?;
        match &fit {
            Some(on) => {
                let filled = (on.percent() as usize * WIDTH).div_ceil(100);
                write!(f, "{}{}  {:3}%", "█".repeat(filled), "·".repeat(WIDTH - filled), on.percent())?;
            }
            None => write!(f, "cannot launch")?,
        }
        if yours == Some(threads) {
            write!(f, "  <- yours")?;
        }
        if recommended == Some(threads) && fit.is_some() {
            write!(f, "  {GOOD}<- recommended: {}{GOOD:#}", size(&analysis.recommended))?;
        }
        writeln!(f)?;
    }
    Ok(())
}
