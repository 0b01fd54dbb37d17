//! The `help:` line that offers a fix. It has three parts: conditions on the kernel, the keys that change, and the
//! outcome.
//!
//! For example: "if the kernel has one thread for each element, block = (32, 32) with grid = (2, 2) covers the same
//! threads".

use super::text::Text;
use crate::check::case::Case;
use crate::check::rule::{Finding, Rule};
use crate::choose::fix::{Fix, Remedy};
use crate::model::key::Key;
use crate::model::request::{Choice, Request};
use crate::size::extent::Extent;
use crate::size::shape::Axis;

pub(super) const fn offer(text: &mut Text, finding: &Finding, case: &Case) {
    text.help();
    let Some(fix) = case.fix() else {
        text.str(match finding.rule {
            Rule::CooperativeGrid => "use a smaller block, a smaller cluster or less shared memory",
            _ => "no legal launch was found near this one; rebuild the kernel with lower demands",
        });
        return;
    };
    match fix.remedy {
        Remedy::Swapped => text.str("grid and block look swapped: if they are, "),
        Remedy::Moved(_) => text.str("put that size on x: "),
        Remedy::TooLarge => text.str("no legal launch has that many threads; "),
        _ => &mut *text,
    };
    conditions(text, case, &fix);
    if matches!(finding.rule, Rule::CooperativeGrid)
        && let Some(grid) = case.largest_resident_grid()
    {
        text.str("grid = ").size(&grid);
        text.str(if case.request.elements.is_some() { " in place of `elements`" } else { "" });
        text.str(" fits, and so does grid = auto on any GPU");
        return;
    }
    changes(text, &case.request, &fix.request);
    outcome(text, &case.request, &fix);
}

/// Writes the items of a list. `leads` has the text before the first item, the second, and each later one.
struct List {
    leads: [&'static str; 3],
    len: usize,
}

impl List {
    const fn item<'t>(&mut self, text: &'t mut Text, words: &str) -> &'t mut Text {
        self.len += 1;
        text.str(self.leads[if self.len < 3 { self.len - 1 } else { 2 }]).str(words)
    }
}

/// Writes "if the kernel ..., ". A fix is legal, but it computes the same result only for kernels that meet these
/// conditions.
const fn conditions(text: &mut Text, case: &Case, fix: &Fix) {
    let (asked, fixed) = (&case.request, &fix.request);
    let mut list = List { leads: ["if the kernel ", " and ", " and "], len: 0 };
    let regrids = matches!(fix.remedy, Remedy::Partial) && asked.size(Key::Grid).is_some();
    let keeps_required = case.kernel.required_block.is_some() && changed(asked, fixed, Key::Grid).is_none() && !regrids;
    match fix.remedy {
        Remedy::TooLarge | Remedy::Looping => _ = list.item(text, "loops over its data"),
        Remedy::Folded => _ = list.item(text, "builds one index for each thread from all axes"),
        Remedy::Resized | Remedy::Partial if changed(asked, fixed, Key::Block).is_some() && !keeps_required => {
            list.item(text, "has one thread for each element");
        }
        _ => {}
    }
    if matches!(fix.remedy, Remedy::TooLarge | Remedy::Looping)
        && changed(asked, fixed, Key::Block).is_some()
        && case.kernel.required_block.is_none()
    {
        list.item(text, "works with any block");
    }
    if fix.has_spare_threads {
        list.item(text, "checks its bounds");
    }
    if changed(asked, fixed, Key::Cluster).is_some() && case.kernel.required_cluster.is_none() {
        list.item(text, "works with any cluster");
    }
    if asked.cooperative != fixed.cooperative {
        list.item(text, "does no grid-wide sync");
    }
    text.str(if list.len > 0 { ", " } else { "" });
}

const fn changes(text: &mut Text, asked: &Request, fixed: &Request) {
    let mut list = List { leads: ["", " with ", " and "], len: 0 };
    if let Some(cluster) = changed(asked, fixed, Key::Cluster) {
        list.item(text, "cluster = ").size(cluster);
    }
    if fixed.non_portable_cluster != asked.non_portable_cluster {
        list.item(text, "non_portable_cluster = true");
    }
    if fixed.cooperative != asked.cooperative {
        list.item(text, "cooperative = false");
    }
    if let Some(block) = changed(asked, fixed, Key::Block) {
        list.item(text, "block = ").size(block);
    }
    let drops_elements = asked.elements.is_some() && fixed.elements.is_none();
    match &fixed.grid {
        Choice::Sized(grid) if drops_elements || changed(asked, fixed, Key::Grid).is_some() => {
            list.item(text, "grid = ").size(grid).str(if drops_elements { " in place of `elements`" } else { "" });
        }
        Choice::Auto if !matches!(asked.grid, Choice::Auto) => _ = list.item(text, "grid = auto"),
        _ => {}
    }
}

const fn outcome(text: &mut Text, asked: &Request, fix: &Fix) {
    let block_changes = changed(asked, &fix.request, Key::Block).is_some();
    let threads_move = block_changes || changed(asked, &fix.request, Key::Grid).is_some();
    text.str(match fix.remedy {
        Remedy::Resized if !threads_move => " is legal",
        Remedy::Resized if asked.elements.is_some() => " covers the elements",
        Remedy::Resized if matches!(asked.size(Key::Block), Some(block) if block.has_zero() && block.axes[0] != 0) => {
            " is legal; an unused axis is 1"
        }
        Remedy::Resized => " covers the same threads",
        Remedy::Moved(Axis::Y) => " is legal, with blockIdx.x and blockIdx.y exchanged in the kernel",
        Remedy::Moved(_) => " is legal, with blockIdx.x and blockIdx.z exchanged in the kernel",
        Remedy::Folded => " has as many threads",
        Remedy::Partial if block_changes && asked.size(Key::Grid).is_some() => {
            " is legal; size the grid to cover the same threads"
        }
        Remedy::Swapped | Remedy::TooLarge | Remedy::Looping | Remedy::Partial => " is legal",
    });
}

/// The new size of `key`, if the fix has one.
const fn changed<'r>(asked: &Request, fixed: &'r Request, key: Key) -> Option<&'r Extent> {
    let (old, Some(new)) = (asked.size(key), fixed.size(key)) else { return None };
    let Some(old) = old else { return Some(new) };
    let mut axis = 0;
    while axis < 3 {
        if new.known[axis] && (!old.known[axis] || old.axes[axis] != new.axes[axis]) {
            return Some(new);
        }
        axis += 1;
    }
    None
}
