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
    /// The case that decides whether `request` is legal for a kernel with these `builds`, of which there is at least
    /// one.
    ///
    /// With `targets`, it must be legal on each of them. With none, it must be legal for some build.
    pub const fn of_image(request: Request, builds: &[KernelFacts], targets: Option<&Targets>) -> Self {
        let Some(targets) = targets else { return Self::of_any_build(request, builds) };
        let ImageBounds { bounds, facts } = ImageBounds::of_targets(targets, builds);
        let (all, mut row) = (Self::new(request, bounds, facts), 0);
        // Builds may also require different blocks or clusters, which the strictest limits do not capture.
        let may_differ = builds.len() > 1 && Self::any_requires(builds) && all.is_legal();
        while may_differ && row < TABLE.len() {
            let one = Self::on_target(request, builds, Target::at(row));
            if targets.contains(Target::at(row)) && !one.is_legal() {
                return one;
            }
            row += 1;
        }
        all
    }

    const fn on_target(request: Request, builds: &[KernelFacts], target: Target) -> Self {
        let ImageBounds { bounds, facts } = ImageBounds::of_gpu(&Gpu::of_target(target), builds);
        Self::new(request, bounds, facts)
    }

    /// Whether any build requires a particular block, or a cluster.
    const fn any_requires(mut builds: &[KernelFacts]) -> bool {
        while let [build, rest @ ..] = builds {
            if build.required_block.is_some() || build.required_cluster.is_some() || build.needs_cluster {
                return true;
            }
            builds = rest;
        }
        false
    }

    /// A legal case if some build has one on some GPU. Otherwise the case that allows the largest block, to report.
    const fn of_any_build(request: Request, builds: &[KernelFacts]) -> Self {
        let (mut widest, mut at) = (None::<Self>, 0);
        while at < builds.len() {
            let (build, mut row) = (&builds[at], 0);
            at += 1;
            // A cubin is tried on each target that runs it. PTX, and a cubin for a target that the table lacks, are
            // tried once against the loosest limits.
            let is_known_cubin =
                matches!(build.built_for, Some(built) if build.is_cubin && Target::new(built.capability).is_some());
            while row < if is_known_cubin { TABLE.len() } else { 1 } {
                let target = Target::at(row);
                row += 1;
                let case = match is_known_cubin {
                    true if build.runs_on(target.capability()) => {
                        Self::on_target(request, core::slice::from_ref(build), target)
                    }
                    true => continue,
                    false => Self::new(request, Bounds::ANY_GPU, *build),
                };
                if (builds.len() == 1 && !is_known_cubin) || case.is_legal() {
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
    /// Chooses the parameter list to check `given` against. `lists` has one for each of `builds`.
    ///
    /// With `targets`, the arguments must fit the build of each target, so a list that they do not fit is chosen. With
    /// none, one fitting build is enough, so a list that they fit is chosen. If there is no such list, it is the last
    /// one tried.
    pub const fn parameters_to_check(
        given: &[Argument],
        lists: &[&'a [Parameter]],
        builds: &[KernelFacts],
        targets: Option<&Targets>,
    ) -> Option<&'a [Parameter]> {
        let (mut deciding, mut next) = (None, 0);
        while next < if targets.is_some() { TABLE.len() } else { lists.len() } {
            let build = match targets {
                Some(targets) if targets.contains(Target::at(next)) => {
                    KernelFacts::pick(builds, Target::at(next).capability())
                }
                Some(_) => None,
                None => Some(next),
            };
            next += 1;
            if let Some(build) = build {
                deciding = Some(lists[build]);
                if ArgumentCheck::new(given, deciding, None).is_legal() == targets.is_none() {
                    break;
                }
            }
        }
        deciding
    }
}
