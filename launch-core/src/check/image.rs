//! Checks a launch against an image, before the GPU is known.

use super::arguments::ArgumentCheck;
use super::case::Case;
use crate::gpu::capability::Capability;
use crate::gpu::device::Gpu;
use crate::gpu::table::TABLE;
use crate::gpu::target::Target;
use crate::model::argument::{Argument, Parameter};
use crate::model::bounds::Bounds;
use crate::model::image_bounds::ImageBounds;
use crate::model::kernel::KernelFacts;
use crate::model::request::Request;
use crate::model::targets::Targets;

impl Case {
    /// `request` for a kernel with these `codes`, of which there is at least one. It is legal if it is on each of
    /// `targets`, or with none named, if any code can run it.
    pub const fn of_image(request: Request, codes: &[KernelFacts], targets: Option<&Targets>) -> Self {
        let Some(targets) = targets else { return Self::of_any_code(request, codes) };
        let ImageBounds { bounds, facts } = ImageBounds::of_targets(targets, codes);
        let (all, mut row) = (Self::new(request, bounds, facts), 0);
        // Codes may also differ in what they require, which is no limit to take the least of.
        let may_differ = codes.len() > 1 && Self::any_requires(codes) && all.is_legal();
        while may_differ && row < TABLE.len() {
            let one = Self::on_target(request, codes, Target::at(row));
            if targets.contains(Target::at(row)) && !one.is_legal() {
                return one;
            }
            row += 1;
        }
        all
    }

    const fn on_target(request: Request, codes: &[KernelFacts], target: Target) -> Self {
        let ImageBounds { bounds, facts } = ImageBounds::of_gpu(&Gpu::of_target(target), codes);
        Self::new(request, bounds, facts)
    }

    const fn any_requires(mut codes: &[KernelFacts]) -> bool {
        while let [code, rest @ ..] = codes {
            if code.required_block.is_some() || code.required_cluster.is_some() || code.needs_cluster {
                return true;
            }
            codes = rest;
        }
        false
    }

    /// A legal case if there is one, and else the one that allows the largest block.
    const fn of_any_code(request: Request, codes: &[KernelFacts]) -> Self {
        let (mut widest, mut at) = (None::<Self>, 0);
        while at < codes.len() {
            let (code, mut row) = (&codes[at], 0);
            at += 1;
            // PTX may be compiled for any GPU, and a cubin may be for one that the table lacks.
            let is_bound =
                matches!(code.built_for, Some(built) if code.is_cubin && Target::new(built.capability).is_some());
            while row < if is_bound { TABLE.len() } else { 1 } {
                let target = Target::at(row);
                row += 1;
                let case = match is_bound {
                    true if code.runs_on(target.capability()) => {
                        Self::on_target(request, core::slice::from_ref(code), target)
                    }
                    true => continue,
                    false => Self::new(request, Bounds::ANY_GPU, *code),
                };
                if (codes.len() == 1 && !is_bound) || case.is_legal() {
                    return case;
                }
                if !matches!(&widest, Some(widest) if widest.bounds.threads.limit >= case.bounds.threads.limit) {
                    widest = Some(case);
                }
            }
        }
        widest.expect("an image has code")
    }
}

impl KernelFacts {
    /// Whether this is a desktop GPU's cubin and `capability` a Tegra chip's, which runs it only from some version of
    /// CUDA on.
    pub const fn is_desktop_cubin_on_tegra(&self, capability: Capability) -> bool {
        matches!(self.built_for, Some(built) if self.is_cubin && capability.is_tegra() && !built.capability.is_tegra())
            && self.runs_on(capability)
    }
}

impl<'a> ArgumentCheck<'a> {
    /// The one of `lists`, which are those of `codes`, to check `given` against: one that it does not fit, of a
    /// code that one of `targets` runs, or with none named, one that it fits.
    pub const fn parameters_to_check(
        given: &[Argument],
        lists: &[&'a [Parameter]],
        codes: &[KernelFacts],
        targets: Option<&Targets>,
    ) -> Option<&'a [Parameter]> {
        let (mut deciding, mut next) = (None, 0);
        while next < if targets.is_some() { TABLE.len() } else { lists.len() } {
            let code = match targets {
                Some(targets) if targets.contains(Target::at(next)) => {
                    KernelFacts::pick(codes, Target::at(next).capability())
                }
                Some(_) => None,
                None => Some(next),
            };
            next += 1;
            if let Some(code) = code {
                deciding = Some(lists[code]);
                if ArgumentCheck::new(given, deciding, None).is_legal() == targets.is_none() {
                    break;
                }
            }
        }
        deciding
    }
}
