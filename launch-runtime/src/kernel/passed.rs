//! What has lately passed the checks for one kernel, so that a like launch need not meet them all again.

use launch_core::__private::{Bounds, Case, LegalRange, Plan, Request, Rows};
use launch_core::Dim3;

use crate::args::erased::Arg;
use crate::driver::config::Dispatch;

/// All that decides which limits and parameters a launch of the kernel is checked against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Criteria {
    pub(crate) targets: Rows,
    pub(crate) is_typed: bool,
    pub(crate) is_strict: bool,
    /// The rules that are allowed, as `Allowed::rule_bits` gives them.
    pub(crate) allowed_rules: u64,
}

/// A shape that is legal, and what the kernel must opt in to for it.
#[derive(Clone, Copy)]
pub(crate) struct LegalShape {
    pub(crate) dispatch: Dispatch,
    /// The blocks that one unit of the grid stands for.
    pub(crate) unit: Dim3,
    /// The dynamic shared memory that the kernel must allow. Under a carveout it may be more than the launch has.
    pub(crate) allowed_shared: u32,
    pub(crate) has_large_cluster: bool,
    /// Whether the checks need an answer that the driver gives only once the kernel has opted in.
    pub(crate) is_provisional: bool,
}

impl LegalShape {
    pub(crate) fn is_empty(&self) -> bool {
        self.dispatch.shape.grid.x == 0
    }
}

pub(crate) struct Passed {
    pub(crate) criteria: Criteria,
    /// The strictest limits of the GPU and the targets.
    pub(crate) bounds: Bounds,
    /// The [`Arg::type_id`] of each of the latest arguments that passed, and then a 0. Empty if none have.
    arguments: Vec<usize>,
    /// The latest shapes that passed. If they depend on what is resident they hold for one stream, whose id
    /// follows, since a green context has fewer SMs.
    shapes: Option<(LegalRange, LegalShape, usize)>,
}

impl Passed {
    /// For a plain launch with no targets, which has these `bounds`.
    pub(super) fn new(bounds: Bounds) -> Self {
        let criteria = Criteria { targets: Rows(0), is_typed: false, is_strict: false, allowed_rules: 0 };
        Self { criteria, bounds, arguments: Vec::new(), shapes: None }
    }

    pub(crate) fn restart(&mut self, criteria: Criteria, bounds: Bounds) {
        (self.criteria, self.bounds, self.shapes) = (criteria, bounds, None);
        self.arguments.clear();
    }

    pub(crate) fn has_arguments(&self, args: &[Arg]) -> bool {
        let (ids, mut at) = (self.arguments.as_slice(), 0);
        while ids.len() > args.len() && at < args.len() && args[at].type_id() == ids[at] {
            at += 1;
        }
        at == args.len() && at + 1 == ids.len()
    }

    pub(crate) fn add_arguments(&mut self, args: &[Arg]) {
        self.arguments.clear();
        self.arguments.extend(args.iter().map(Arg::type_id).chain([0]));
    }

    #[inline]
    pub(crate) fn shape_of(&self, request: &Request, stream: usize) -> Option<LegalShape> {
        let (range, legal, _) = self.shapes.as_ref().filter(|(.., ours)| *ours == stream)?;
        let shape = range.shape_of(request)?;
        Some(LegalShape { dispatch: Dispatch { shape, ..legal.dispatch }, allowed_shared: shape.shared, ..*legal })
    }

    #[inline]
    pub(crate) fn add_shape(&mut self, case: &Case, plan: &Plan, legal: LegalShape, stream: usize) {
        let shape = legal.dispatch.shape;
        if !self.shapes.as_mut().is_some_and(|(range, _, ours)| *ours == stream && range.widen(case, shape)) {
            self.shapes = Some((LegalRange::of(case, plan, shape), legal, stream));
        }
    }
}
