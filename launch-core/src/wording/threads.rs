//! Messages of the rules that compare threads.

use super::access::index;
use super::line::{Line, SourceName};
use super::strict::offer_exemption;
use super::text::Text;
use crate::check::access::Origin;
use crate::check::threads::{Hazard, Location, ThreadIndex};
use crate::size::extent::Extent;
use crate::size::shape::{Axis, Dim3, Shape};

/// What the message of a [`Hazard`] can tell of the launch and its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HazardContext {
    /// The shape that was launched.
    pub shape: Shape,
    /// Another shape, which was tried and passes every check.
    pub fix: Option<Shape>,
    /// The name in the source of the static shared array that is accessed.
    pub array: Option<SourceName>,
    /// Where the witness makes its access, if the PTX has line numbers.
    pub line: Option<Line>,
}

pub(crate) const fn describe(text: &mut Text, hazard: &Hazard, context: &HazardContext) {
    match *hazard {
        Hazard::ShortGrid { thread, location, is_write, axis, needed } => {
            short_grid(text, thread.block, &location, is_write, axis, context.shape.grid);
            match &context.fix {
                Some(fix) => size(text.help().str("grid = "), fix.grid)
                    .str(" covers all that the kernel's bounds test lets through"),
                None => {
                    text.help().str("the kernel's bounds test lets ").count(needed as u128, "block").str(" through")
                }
            };
            text.str("; check for a division that rounds down");
        }
        Hazard::ShortBlock { writer, location, .. } => {
            element(thread(text, writer, false).str(" would write "), &location, context);
            index(text.str(", but block "), context.shape.block).str(" has no such thread, and no other writes it");
            if !other_shape(text, context, "") {
                text.help().str("use the block that the kernel was written for, or make its index follow `blockDim`");
            }
        }
        Hazard::UnwrittenShared { reader, location, is_written_later } => {
            element(thread(text, reader, false).str(" reads "), &location, context);
            text.str(if is_written_later { " before any thread of block " } else { ", which no thread of block " });
            index(text, context.shape.block).str(if is_written_later { " has written it" } else { " writes" });
            if !other_shape(text, context, "") {
                text.help()
                    .str("shared memory starts with leftover values; make the kernel write that element first, ");
                text.str("also in threads that have no work, or use the block that it was written for");
            }
        }
        Hazard::MissingBarrier { reader, writer, location } => {
            element(thread(text, reader, false).str(" reads "), &location, context);
            index(text.str(", which thread "), writer.thread)
                .str(" of another warp writes, with no barrier between the two");
            text.help().str("put `__syncthreads()` between the write and the read");
            other_shape(text, context, "or, if the kernel was written for it, ");
        }
        Hazard::WriteRace { writers: [first, second], location, is_update } => {
            let are_apart = !is_same(first.block, second.block);
            thread(thread(text, first, are_apart).str(" and "), second, are_apart);
            text.str(if is_update { " both update " } else { " store different values to " });
            element(text, &location, context).str(", and nothing orders them");
            text.help().str("give each thread an element of its own, or combine their values with an atomic such as ");
            text.str("`atomicAdd`; check the index, and any pitch or stride among the arguments");
            other_shape(text, context, "or, if the kernel was written for it, ");
        }
        Hazard::UnusedAxis { axis, reads_another: true } => {
            let Dim3 { x, y, z } = context.shape.grid;
            text.str("the grid has ").count([x, y, z][axis as usize] as u128, "block").str(" on ").str(axis.name());
            text.str(", but the kernel never reads `blockIdx.").str(axis.name()).str("`, so they all do the same work");
            text.help().str("make the kernel's index depend on `blockIdx.").str(axis.name()).str("`");
            if let Some(fix) = &context.fix {
                size(text.help().str("or, if that axis has no work, grid = "), fix.grid).str(" passes every check");
            }
        }
        Hazard::UnusedAxis { reads_another: false, .. } => {
            text.str("the grid has ").count(context.shape.grid.volume(), "block");
            text.str(", but the kernel never reads `blockIdx`, so they all do the same work");
            text.help().str("make the kernel's index `blockIdx.x * blockDim.x + threadIdx.x`");
            if context.fix.is_some() {
                text.help().str("or, if one block is meant to do all the work, grid = 1 passes every check");
            }
        }
    }
    if let Some(line) = &context.line {
        line.write(text.help().str("the access is at "));
    }
    offer_exemption(text, hazard.rule());
}

/// Adds the help for a launch whose `block = auto` was refused.
pub(crate) const fn passing_block(text: &mut Text, block: Dim3) {
    size(text.help().str("`auto` chose this block without knowing the kernel's indices; block = "), block);
    text.str(" passes every check");
}

const fn short_grid(text: &mut Text, block: Dim3, location: &Location, is_write: bool, axis: Axis, grid: Dim3) {
    let is_flat = matches!(axis, Axis::X) && grid.y == 1 && grid.z == 1;
    if is_flat {
        text.str("block ").num(block.x as u64)
    } else {
        index(text.str("block "), block)
    };
    text.str(if is_write { " would write" } else { " would read" }).str(" elements from ").num(position(location));
    if let Origin::Buffer(argument) = location.origin {
        text.str(" of ").argument(argument);
    }
    text.str(", but the grid has ").count([grid.x, grid.y, grid.z][axis as usize] as u128, "block");
    if !is_flat {
        text.str(" on ").str(axis.name());
    }
}

/// Writes the fix after `opening`, and returns whether there is one.
const fn other_shape(text: &mut Text, context: &HazardContext, opening: &str) -> bool {
    let Some(fix) = &context.fix else { return false };
    size(size(text.help().str(opening).str("block = "), fix.block).str(" with grid = "), fix.grid);
    if fix.shared != context.shape.shared {
        text.str(" and shared = ").num(fix.shared as u64);
    }
    text.str(" passes every check");
    true
}

/// Names a thread. The first block goes without saying, unless the message names another too.
const fn thread(text: &mut Text, thread: ThreadIndex, names_block: bool) -> &mut Text {
    index(text.str("thread "), thread.thread);
    if names_block || !is_same(thread.block, Dim3::new(0, 0, 0)) {
        index(text.str(" of block "), thread.block);
    }
    text
}

const fn element<'t>(text: &'t mut Text, location: &Location, context: &HazardContext) -> &'t mut Text {
    text.str("element ").num(position(location)).str(" of ");
    match (location.origin, &context.array) {
        (Origin::Buffer(argument), _) => text.argument(argument),
        (Origin::StaticShared, Some(name)) => name.write(text.str("`")).str("`"),
        (Origin::StaticShared, None) => text.str("a static shared array"),
        _ => text.str("the dynamic shared memory"),
    }
}

const fn position(location: &Location) -> u64 {
    location.offset.unsigned_abs() / if location.size == 0 { 1 } else { location.size as u64 }
}

const fn size(text: &mut Text, size: Dim3) -> &mut Text {
    text.size(&Extent::of(size))
}

const fn is_same(one: Dim3, other: Dim3) -> bool {
    one.x == other.x && one.y == other.y && one.z == other.z
}
