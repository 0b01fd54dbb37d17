//! Tells which other launches are legal, given some that have passed, so that those need no check.
//!
//! The rules limit each size only from above or from below. A new rule for which that does not hold must be named in
//! [`Span::of`].

use super::case::Case;
use crate::model::plan::{Plan, grid_covering};
use crate::model::request::{Choice, Request};
use crate::size::extent::Extent;
use crate::size::shape::{Dim3, Shape};

/// Launches that differ only in their sizes, and are all legal.
#[derive(Clone, Copy, Debug)]
pub struct LegalRange {
    /// Any one of them.
    request: Request,
    /// The largest grid, block and `shared` among them.
    largest: Shape,
    span: Span,
}

#[derive(Clone, Copy, Debug)]
enum Span {
    /// Any grid, block and `shared` that are no larger on any axis. If 40 blocks of 256 threads passed, so do 7 of 100.
    Smaller,
    /// Any `elements.x` or `grid.x` between two that passed with the same block. This is for launches with `auto`, or
    /// whose grid and block limit each other. One unit of the grid covers `per_unit` of that work.
    Between { least: u64, most: u64, per_unit: u64 },
    /// Only the launch with this much work on x.
    Exactly(u64),
}

impl Span {
    #[inline]
    fn of(case: &Case, plan: &Plan) -> Self {
        let (request, [x, y, z]) = (&case.request, work(&case.request).axes);
        let has_grid = matches!(request.grid, Choice::Sized(_));
        match (&request.grid, &request.block) {
            // A cluster must divide the grid. And the grid follows from the work only if just one of the two is given.
            _ if plan.cluster.is_some() || has_grid == request.elements.is_some() => Self::Exactly(x),
            // As a row of work grows, the block of `auto` only grows. For other work it may change and change back.
            (_, Choice::Auto) if request.cooperative || y != 1 || z != 1 => Self::Exactly(x),
            (Choice::Sized(_) | Choice::Omitted, Choice::Sized(_))
                if !request.cooperative && case.kernel.required_block.is_none() =>
            {
                Self::Smaller
            }
            _ => {
                let per_unit = if has_grid { 1 } else { plan.stride(0) };
                Self::Between { least: x, most: most_work(request, plan.grid.axes[0], per_unit), per_unit }
            }
        }
    }
}

/// The most work on x that gives the same shape as `request`, whose grid has `grid_x` units.
fn most_work(request: &Request, grid_x: u64, per_unit: u64) -> u64 {
    let (x, covered) = (work(request).axes[0], grid_x.saturating_mul(per_unit));
    match request.block {
        // Only the grid of `auto` covers less than the work. It has then stopped growing.
        Choice::Sized(_) if covered < x => u64::MAX,
        _ => covered.max(x),
    }
}

/// `block`, which has passed in `case`, with as many threads on x as are legal.
fn widest(case: &Case, block: Dim3) -> Dim3 {
    let wide = Dim3 { x: (case.bounds.threads.limit / (block.y * block.z)).min(case.bounds.block[0].limit), ..block };
    if (Case { request: case.request.block(Extent::of(wide)), ..*case }).is_legal() { wide } else { block }
}

impl LegalRange {
    /// The range around a `case` that has passed with `plan` and its `shape`, and is not empty.
    #[inline]
    pub fn of(case: &Case, plan: &Plan, shape: Shape) -> Self {
        Self { request: case.request, largest: shape, span: Span::of(case, plan) }
    }

    /// The shape of `request`, if it lies in the range.
    #[inline]
    pub fn shape_of(&self, request: &Request) -> Option<Shape> {
        let (work, largest) = (work(request), &self.largest);
        match (self.span, &request.block) {
            _ if !self.differs_only_in_span(request) => None,
            (Span::Smaller, Choice::Sized(block)) => {
                let grid = if request.elements.is_some() { &grid_covering(work, block, &Extent::ONE) } else { work };
                let shared = request.shared_bytes();
                match (within(grid, &largest.grid), within(block, &largest.block)) {
                    (Some(grid), Some(block)) if shared <= largest.shared as u64 => {
                        Some(Shape { grid, block, shared: shared as u32 })
                    }
                    _ => None,
                }
            }
            (Span::Between { least, most, per_unit }, _) if (least..=most).contains(&work.axes[0]) => {
                // The grid of `auto` stops growing at what is resident.
                let x = work.axes[0].div_ceil(per_unit).min(largest.grid.x as u64) as u32;
                Some(Shape { grid: Dim3 { x, ..largest.grid }, ..*largest })
            }
            (Span::Exactly(x), _) if x == work.axes[0] => Some(*largest),
            _ => None,
        }
    }

    /// Widens the range to a `case` that has passed with `shape`, or gives `false` if it is too unlike the others.
    #[inline]
    pub fn widen(&mut self, case: &Case, shape: Shape) -> bool {
        let (request, Shape { grid, block, .. }) = (&case.request, self.largest);
        let is_alike = self.differs_only_in_span(request);
        match &mut self.span {
            // Each axis of a grid has its own limit, but a block's axes share one.
            Span::Smaller if is_alike => {
                self.largest.shared = self.largest.shared.max(shape.shared);
                self.largest.grid =
                    Dim3::new(grid.x.max(shape.grid.x), grid.y.max(shape.grid.y), grid.z.max(shape.grid.z));
                if within(&Extent::of(shape.block), &block).is_none() {
                    self.largest.block = widest(case, shape.block);
                }
            }
            Span::Between { least, most, per_unit }
                if is_alike && (shape.block, shape.grid.y, shape.grid.z) == (block, grid.y, grid.z) =>
            {
                *least = work(request).axes[0].min(*least);
                *most = most_work(request, shape.grid.x.into(), *per_unit).max(*most);
                self.largest.grid.x = grid.x.max(shape.grid.x);
            }
            _ => return false,
        }
        true
    }

    /// Nothing is left to `..`, so that a new key does not compile until it is compared.
    #[inline(always)]
    fn differs_only_in_span(&self, request: &Request) -> bool {
        let Request {
            skip_empty,
            non_portable_cluster,
            cooperative,
            dependent,
            // A range is only asked about launches that have the same checks.
            checks: _,
            grid,
            elements,
            block,
            shared,
            cluster,
        } = request;
        // The first axis of each size that must be equal. 3 is none.
        let (ours, of_work, of_others) =
            if let Span::Smaller = self.span { (&self.request, 3, 3) } else { (&self.request, 1, 0) };
        same_choice(block, &ours.block, of_others)
            && same_choice(grid, &ours.grid, if elements.is_some() { 0 } else { of_work })
            && same_option(elements, &ours.elements, of_work)
            && same_option(shared, &ours.shared, of_others)
            && same_option(cluster, &ours.cluster, 0)
            && (*skip_empty == ours.skip_empty) & (*non_portable_cluster == ours.non_portable_cluster)
            && (*cooperative == ours.cooperative) & (*dependent == ours.dependent)
    }
}

#[inline(always)]
fn work(request: &Request) -> &Extent {
    match (&request.elements, &request.grid) {
        (Some(size), _) | (None, Choice::Sized(size)) => size,
        _ => &Extent::ONE,
    }
}

/// `size`, if each axis is known, is not zero and is no larger than in `most`.
#[inline(always)]
fn within(size: &Extent, most: &Dim3) -> Option<Dim3> {
    let [x, y, z] = size.axes;
    let fits = size.is_known() && !size.has_zero() && x <= most.x as u64 && y <= most.y as u64 && z <= most.z as u64;
    if fits { Some(Dim3 { x: x as u32, y: y as u32, z: z as u32 }) } else { None }
}

/// Whether `new` is known, and equals `old` on each axis from `first` on.
#[inline(always)]
fn same(new: &Extent, old: &Extent, first: usize) -> bool {
    let ([x, y, z], [old_x, old_y, old_z]) = (new.axes, old.axes);
    new.is_known() && (first > 0 || x == old_x) && (first > 1 || y == old_y) && (first > 2 || z == old_z)
}

#[inline(always)]
fn same_option(new: &Option<Extent>, old: &Option<Extent>, first: usize) -> bool {
    match (new, old) {
        (Some(new), Some(old)) => same(new, old, first),
        (new, old) => matches!((new, old), (None, None)),
    }
}

#[inline(always)]
fn same_choice(new: &Choice, old: &Choice, first: usize) -> bool {
    match (new, old) {
        (Choice::Sized(new), Choice::Sized(old)) => same(new, old, first),
        (new, old) => matches!((new, old), (Choice::Auto, Choice::Auto) | (Choice::Omitted, Choice::Omitted)),
    }
}
