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

/// The kernel, as each member of its image has it.
pub(crate) struct Gathered {
    /// With the flags applied. With no image there is one.
    facts: Vec<KernelFacts>,
    /// One for each of those, or none with no image.
    codes: Vec<Rc<Code>>,
}

/// A kernel in one member of an image.
pub(crate) struct Code {
    pub(crate) entry: Entry,
    pub(crate) ptx: Option<FromPtx>,
}

/// The PTX that stands for a [`Code`].
pub(crate) struct FromPtx {
    pub(crate) text: Rc<[u8]>,
    target: Option<PtxTarget>,
    pub(crate) signature: Signature,
}

impl Gathered {
    pub(crate) fn demands(&self, gpu: &Gpu) -> ImageBounds {
        ImageBounds::of_gpu(gpu, &self.facts)
    }

    /// The code that `gpu` runs. One that runs none gets that of a PTX file, which is the same for all.
    pub(crate) fn code(&self, gpu: &Gpu) -> Option<Rc<Code>> {
        let is_plain = self.facts[0].contents.is_empty();
        self.codes.get(KernelFacts::pick(&self.facts, gpu.capability).or(is_plain.then_some(0))?).cloned()
    }
}

impl Code {
    /// Its parameters, if they are certain. A violation keeps a name for good, so they are never freed.
    pub(crate) fn parameters(&self) -> Option<Vec<Parameter>> {
        let parameter =
            |param: &Param| Parameter { size: param.size, kind: param.kind, name: param.name.clone().leak() };
        Some(self.entry.params.as_ref()?.iter().map(parameter).collect())
    }

    /// The target of its PTX, if it is a cubin for another. `__CUDA_ARCH__` may then make the two differ.
    pub(crate) fn other_ptx(&self) -> Option<PtxTarget> {
        self.ptx.as_ref()?.target.filter(|&target| Some(target) != self.entry.facts.built_for)
    }

    /// What its reader had to assume.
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

pub(crate) fn gather(flags: &Flags) -> Result<Gathered, BadInput> {
    let read =
        |path: &Path| codes(path, flags.kernel.as_deref()).map_err(|error| format!("{}: {error}", path.display()));
    let codes = flags.ptx.as_deref().map(read).transpose()?.unwrap_or_default();
    let with_flags = |declared: KernelFacts| KernelFacts {
        registers: flags.registers.unwrap_or(declared.registers),
        static_shared: flags.static_shared.unwrap_or(declared.static_shared),
        ..declared
    };
    let declared = |code: &Code| KernelFacts {
        launch_usage: code.ptx.as_ref().map(|ptx| ptx.signature.launch_usage),
        ..code.entry.facts
    };
    let facts = codes.iter().map(declared).chain(codes.is_empty().then_some(KernelFacts::UNKNOWN));
    Ok(Gathered { facts: facts.map(with_flags).collect(), codes: codes.into_iter().map(Rc::new).collect() })
}

fn codes(path: &Path, name: Option<&str>) -> Result<Vec<Code>, BadInput> {
    let bytes = launch_ptx::read(path)?;
    let image = Image::read(&bytes)?;
    let kernels = image.kernels();
    let texts: Vec<Option<Rc<[u8]>>> =
        image.members.iter().map(|member| Some((*member.ptx.as_ref()?.text).into())).collect();
    let outlines: Vec<_> = texts.iter().map(|text| Outline::read(text.as_ref()?).ok()).collect();
    let ptx = |member: usize, name: &str| {
        let source = image.source(member, name)?;
        let signature = Signature::read(source.entry, source.text, outlines[source.member].as_ref());
        Some(FromPtx { text: texts[source.member].clone()?, target: source.entry.facts.built_for, signature })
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
    let code = |member| {
        let mut entry = image.entry(member, &kernels[at].name)?;
        entry.facts.contents = image.contents_with(&entry.name);
        Some(Code { ptx: ptx(member, &entry.name), entry })
    };
    Ok((0..image.members.len()).filter_map(code).collect())
}
