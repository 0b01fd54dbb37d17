//! An image that a module was loaded from, and what is read of it on demand.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use launch_analysis::Signature;
use launch_core::__private::Parameter;
use launch_core::Capability;
use launch_dry_run::{Program, Threads};
use launch_image::{Format, ImageError, Member, Source};
use launch_ptx::{Code, Outline, Param, ScanError};
use twox_hash::XxHash64;

use crate::error::OtherPtx;

/// An image that was read, for one kind of GPU.
pub(crate) struct Image {
    /// A number that no other image ever gets.
    pub(super) number: u64,
    pub(super) read: launch_image::Image<'static>,
    /// See [`Self::hash`]. It is set at once for a cubin or a fatbin, whose bytes are not kept.
    hash: OnceLock<u64>,
    /// The position of the member that the GPU runs.
    code: usize,
    /// The outline of the one member that is PTX, if there is one.
    outline: OnceLock<Option<Outline>>,
    /// For each kernel, its program for the dry run. `None` if it has no PTX that can be decoded.
    programs: Vec<OnceLock<Option<Box<Program>>>>,
    /// The same, for the check `threads`.
    threads: Vec<OnceLock<Option<Box<Threads>>>>,
    /// For each kernel, what the strict checks need. `None` if it has no PTX.
    strict: Vec<OnceLock<Option<Arc<Strict>>>>,
}

/// What the strict checks need of a kernel.
pub(crate) struct Strict {
    /// The parameters with their kinds, which the driver does not tell.
    pub(crate) parameters: Option<Vec<Parameter>>,
    pub(crate) signature: Signature,
    /// Whether the kernel could be decoded. If not, the signature tells nothing.
    pub(crate) is_decoded: bool,
}

impl Image {
    /// Reads `bytes`, and keeps only the PTX in them. If `bytes` are `embedded` in the program, they are not copied.
    /// If the GPU runs a cubin, `source` takes the place of that PTX.
    pub(super) fn read(
        bytes: &[u8],
        embedded: Option<&'static [u8]>,
        source: Option<Member<'static>>,
        capability: Capability,
    ) -> Result<Arc<Self>, ImageError> {
        static IMAGES: AtomicU64 = AtomicU64::new(0);
        let mut read = match embedded {
            Some(embedded) => launch_image::Image::read_for(&embedded[..bytes.len()], capability)?,
            None => launch_image::Image::read_for(bytes, capability)?.with_texts(|text| text.into_owned().into()),
        };
        let mut code = read.pick(capability).unwrap_or(0);
        if let Some(source) = source.filter(|_| read.members[code].ptx.is_none()) {
            (read.members, code) = (vec![read.members.swap_remove(code), source], 0);
        }
        Ok(Arc::new(Self {
            number: IMAGES.fetch_add(1, Ordering::Relaxed),
            hash: if read.format == Format::Text { OnceLock::new() } else { XxHash64::oneshot(0, bytes).into() },
            outline: OnceLock::new(),
            programs: read.members[code].entries.iter().map(|_| OnceLock::new()).collect(),
            threads: read.members[code].entries.iter().map(|_| OnceLock::new()).collect(),
            strict: read.members[code].entries.iter().map(|_| OnceLock::new()).collect(),
            read,
            code,
        }))
    }

    /// The XXH64 of its bytes, by which the tuning file knows it.
    pub(crate) fn hash(&self) -> u64 {
        let of_text = |text: &[u8]| XxHash64::oneshot(0, &text[launch_ptx::text_start(text)..]);
        *self.hash.get_or_init(|| self.member().ptx.as_ref().map_or(0, |ptx| of_text(&ptx.text)))
    }

    /// The member that the GPU runs.
    pub(super) fn member(&self) -> &Member<'static> {
        &self.read.members[self.code]
    }

    /// Whether it was read from the PTX file `text`.
    pub(super) fn is_of_text(&self, text: &[u8]) -> bool {
        self.read.format == Format::Text && self.member().ptx.as_ref().is_some_and(|ptx| *ptx.text == *text)
    }

    /// The PTX of the kernel at `position`, with its outline if it has one.
    fn source(&self, position: usize) -> Option<(Source<'_>, Option<&Outline>)> {
        let source = self.read.source(self.code, &self.member().entries[position].name)?;
        Some((source, self.outline.get_or_init(|| Outline::read(source.text).ok()).as_ref()))
    }

    /// The two targets, if the image's PTX is for another target than the cubin that runs.
    pub(crate) fn other_ptx(&self) -> Option<OtherPtx> {
        let (ptx, cubin) = (self.read.members.iter().find(|member| member.ptx.is_some())?.target, self.member().target);
        (ptx != cubin).then_some(OtherPtx { ptx, cubin })
    }

    /// What the strict checks need of the kernel at `position`, if it has PTX.
    pub(crate) fn strict(&self, position: usize) -> Option<Arc<Strict>> {
        self.strict[position].get_or_init(|| self.read_strict(position).map(Arc::new)).clone()
    }

    fn read_strict(&self, position: usize) -> Option<Strict> {
        let (Source { entry, text, .. }, outline) = self.source(position)?;
        let unnamed = |param: &Param| Parameter { size: param.size, kind: param.kind, name: "" };
        let signature = Signature::read(entry, text, outline);
        Some(Strict {
            is_decoded: signature != Signature::unknown(entry) || self.decode(position)?.is_ok(),
            parameters: entry.params.as_ref().map(|params| params.iter().map(unnamed).collect()),
            signature,
        })
    }

    /// The kernel at `position`, which is decoded when it is first needed.
    pub(crate) fn program(&self, position: usize) -> Option<&Program> {
        self.programs[position].get_or_init(|| Some(Box::new(Program::new(self.decode(position)?.ok()?)))).as_deref()
    }

    /// The same, prepared for the check `threads`.
    pub(crate) fn threads(&self, position: usize) -> Option<&Threads> {
        self.threads[position].get_or_init(|| Some(Box::new(Threads::new(self.decode(position)?.ok()?)))).as_deref()
    }

    /// The PTX of the kernel at `position`, for a guard.
    #[cfg(feature = "guard")]
    pub(crate) fn ptx_to_guard(
        &self,
        position: usize,
    ) -> Result<crate::guard::kernel::Source<'_>, crate::error::failure::Failure> {
        use launch_guard::NotGuardable;
        let refuse = |reason: NotGuardable| crate::error::failure::Failure::NotGuardable(reason.to_string());
        let (source, outline) = self.source(position).ok_or_else(|| refuse(NotGuardable::NoPtx))?;
        let cause = || Outline::read(source.text).err().map(|error| error.to_string()).unwrap_or_default();
        let outline = outline.ok_or_else(|| refuse(NotGuardable::Undecoded(cause())))?;
        let ptx = self.read.members[source.member].ptx.as_ref().ok_or_else(|| refuse(NotGuardable::NoPtx))?;
        Ok(crate::guard::kernel::Source { text: source.text, outline, version: ptx.version })
    }

    /// Decodes the kernel at `position` afresh. `None` if it has no PTX.
    pub(crate) fn decode(&self, position: usize) -> Option<Result<Code, ScanError>> {
        let (Source { entry, text, .. }, outline) = self.source(position)?;
        Some(match outline {
            Some(outline) => outline.decode(text, &entry.name),
            // This fails again, and tells why.
            None => Outline::read(text).and_then(|outline| outline.decode(text, &entry.name)),
        })
    }
}
