//! Gathers what the flags tell of the kernel.

use std::path::Path;
use std::rc::Rc;

use launch_analysis::Signature;
use launch_core::__private::{ImageBounds, KernelFacts, Parameter, PtxTarget};
use launch_core::Gpu;
use launch_image::Image;
use launch_ptx::{Assumption, Entry, Outline, Param};

use crate::BadInput;
use crate::flags::Flags;

/// Every build of the kernel: one for each member of its image.
pub(crate) struct KernelBuilds {
    /// The facts of each build, with the flags applied. With no image, there is one entry, from the flags alone.
    facts: Vec<KernelFacts>,
    /// The builds, in the order of `facts`. It is empty with no image.
    builds: Vec<Rc<Build>>,
}

/// The kernel as one member of an image (a PTX module or a cubin) has it.
pub(crate) struct Build {
    pub(crate) entry: Entry,
    pub(crate) ptx: Option<PtxSource>,
}

/// The PTX of a [`Build`]. For a cubin, it comes from another member of the fatbin.
pub(crate) struct PtxSource {
    pub(crate) text: Rc<[u8]>,
    target: Option<PtxTarget>,
    pub(crate) signature: Signature,
    /// Why the kernel cannot be decoded, if it cannot.
    pub(crate) decode_error: Option<String>,
}

impl KernelBuilds {
    pub(crate) fn demands(&self, gpu: &Gpu) -> ImageBounds {
        ImageBounds::of_gpu(gpu, &self.facts)
    }

    /// The build that `gpu` runs. A lone PTX file is returned even if `gpu` cannot run it, since it is the only build.
    pub(crate) fn build(&self, gpu: &Gpu) -> Option<Rc<Build>> {
        let is_lone_ptx = self.facts[0].contents.is_empty();
        self.builds.get(KernelFacts::pick(&self.facts, gpu.capability).or(is_lone_ptx.then_some(0))?).cloned()
    }

    /// The build that `gpu` runs. With no GPU, it is the last that has PTX, or else the first.
    pub(crate) fn build_to_guard(&self, gpu: Option<&Gpu>) -> Option<Rc<Build>> {
        match gpu {
            Some(gpu) => self.build(gpu),
            None => self.builds.iter().rfind(|build| build.ptx.is_some()).or(self.builds.first()).cloned(),
        }
    }
}

impl Build {
    /// The kernel's parameters, if they are certain. Their names are leaked, because a `Violation` holds a `&'static
    /// str`.
    pub(crate) fn parameters(&self) -> Option<Vec<Parameter>> {
        let parameter =
            |param: &Param| Parameter { size: param.size, kind: param.kind, name: param.name.clone().leak() };
        Some(self.entry.params.as_ref()?.iter().map(parameter).collect())
    }

    /// The target of the PTX, if this build is a cubin for a different one. `__CUDA_ARCH__` may then make the two
    /// differ.
    pub(crate) fn other_ptx(&self) -> Option<PtxTarget> {
        self.ptx.as_ref()?.target.filter(|&target| Some(target) != self.entry.facts.built_for)
    }

    /// The assumptions that were made in reading this build.
    pub(crate) fn assumptions(&self, flags: &Flags) -> Vec<String> {
        let words = |assumption: &Assumption| match assumption {
            Assumption::Shared(_) if flags.static_shared.is_some() => None,
            Assumption::Shared(_) => {
                Some(format!("{assumption}; `nvcc -Xptxas -v` prints the bytes for --static-shared"))
            }
            _ => Some(assumption.to_string()),
        };
        let of_source = self.entry.facts.built_for.and_then(|built| match &self.ptx {
            None => Some(format!(
                "the launch would pass the dry run and the strict checks, and no integer stands for a float: the image \
                 has no PTX of the kernel for {built}"
            )),
            Some(_) => self.other_ptx().map(|ptx| format!("the cubin for {built} does what the PTX for {ptx} does")),
        });
        self.entry.assumptions.iter().filter_map(words).chain(of_source).collect()
    }
}

pub(crate) fn gather(flags: &Flags) -> Result<KernelBuilds, BadInput> {
    let read = |path: &Path| {
        read_builds(path, flags.kernel.as_deref()).map_err(|error| format!("{}: {error}", path.display()))
    };
    let builds = flags.ptx.as_deref().map(read).transpose()?.unwrap_or_default();
    let with_flags = |declared: KernelFacts| KernelFacts {
        registers: flags.registers.unwrap_or(declared.registers),
        static_shared: flags.static_shared.unwrap_or(declared.static_shared),
        ..declared
    };
    let declared = |build: &Build| KernelFacts {
        launch_usage: build.ptx.as_ref().map(|ptx| ptx.signature.launch_usage),
        ..build.entry.facts
    };
    let facts = builds.iter().map(declared).chain(builds.is_empty().then_some(KernelFacts::UNKNOWN));
    Ok(KernelBuilds { facts: facts.map(with_flags).collect(), builds: builds.into_iter().map(Rc::new).collect() })
}

fn read_builds(path: &Path, name: Option<&str>) -> Result<Vec<Build>, BadInput> {
    let bytes = launch_ptx::read(path)?;
    let image = Image::read(&bytes)?;
    let kernels = image.kernels();
    let texts: Vec<Option<Rc<[u8]>>> =
        image.members.iter().map(|member| Some((*member.ptx.as_ref()?.text).into())).collect();
    let outlines: Vec<_> = texts.iter().map(|text| Outline::read(text.as_ref()?).ok()).collect();
    let ptx = |member: usize, name: &str| {
        let source = image.source(member, name)?;
        let signature = Signature::read(source.entry, source.text, outlines[source.member].as_ref());
        let decode = || match &outlines[source.member] {
            Some(outline) => outline.decode(source.text, name).err(),
            None => Outline::read(source.text).err(),
        };
        let decode_error = (signature == Signature::unknown(source.entry)).then(decode).flatten();
        Some(PtxSource {
            text: texts[source.member].clone()?,
            target: source.entry.facts.built_for,
            signature,
            decode_error: decode_error.map(|error| error.to_string()),
        })
    };
    let at = match name {
        Some(name) => launch_image::find_kernel(&kernels, name)?,
        None if kernels.len() == 1 => 0,
        None => {
            let describe = |entry: &Entry| {
                (0..image.members.len())
                    .find_map(|at| ptx(at, &entry.name)?.signature.tuple(&image.entry(at, &entry.name)?))
            };
            return Err(format!(
                "it has several kernels; pick one with --kernel:{}",
                launch_image::Choices::described(&kernels, describe)
            )
            .into());
        }
    };
    let build = |member| {
        let mut entry = image.entry(member, &kernels[at].name)?;
        entry.facts.contents = image.contents_with(&entry.name);
        Some(Build { ptx: ptx(member, &entry.name), entry })
    };
    Ok((0..image.members.len()).filter_map(build).collect())
}
