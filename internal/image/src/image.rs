//! An image of any format, and which of its code a GPU runs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use launch_analysis::Signature;
use launch_core::__private::KernelFacts;
use launch_core::Capability;
use launch_ptx::{Entry, MAX_BYTES};

use crate::error::{Cause, ImageError};
use crate::layout;
use crate::member::{Member, nearest_ptx};

/// How far the static shared memory of a cubin may be from that of PTX which is taken for its source.
const MOST_PADDING: u32 = 128;

/// What a file is, by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Anything else, which may be PTX.
    Text,
    /// An ELF file.
    Cubin,
    /// Cubins and PTX for several targets.
    Fatbin,
}

impl Format {
    /// The format of `bytes`, by how they start.
    pub fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0x7f, b'E', b'L', b'F', ..] => Self::Cubin,
            [0x50, 0xed, 0x55, 0xba, ..] => Self::Fatbin,
            _ => Self::Text,
        }
    }
}

/// Checks that a cubin or a fatbin points to nothing outside itself, since the driver does not. Text always passes.
pub fn check_layout(bytes: &[u8]) -> Result<(), ImageError> {
    match Format::of(bytes) {
        Format::Text => Ok(()),
        Format::Cubin => layout::check_cubin(bytes).map_err(ImageError),
        Format::Fatbin => layout::check_fatbin(bytes).map_err(ImageError),
    }
}

/// PTX, a cubin or a fatbin.
#[derive(Debug)]
pub struct Image<'a> {
    /// What the file is.
    pub format: Format,
    /// The members that were read; at least one.
    pub members: Vec<Member<'a>>,
    /// What each member of the file is built for, even one that was not read.
    all: Vec<KernelFacts>,
}

/// A kernel's PTX.
#[derive(Clone, Copy, Debug)]
pub struct Source<'i> {
    /// The position in [`Image::members`] of the member that has it.
    pub member: usize,
    /// The text of the member.
    pub text: &'i [u8],
    /// The kernel, as that member declares it.
    pub entry: &'i Entry,
}

impl<'a> Image<'a> {
    /// Reads every member.
    pub fn read(bytes: &'a [u8]) -> Result<Self, ImageError> {
        Self::read_some(bytes, None).map_err(ImageError)
    }

    /// Reads only the member that a GPU of `capability` runs, or else the first, and the PTX that is most like it.
    pub fn read_for(bytes: &'a [u8], capability: Capability) -> Result<Self, ImageError> {
        Self::read_some(bytes, Some(capability)).map_err(ImageError)
    }

    #[cfg_attr(not(feature = "cubin"), expect(unused_variables, reason = "only a fatbin has a choice"))]
    fn read_some(bytes: &'a [u8], only: Option<Capability>) -> Result<Self, Cause> {
        let format = Format::of(bytes);
        let member = match format {
            Format::Text => Member::of_ptx(bytes.into())?,
            _ if bytes.len() as u64 > MAX_BYTES => return Err(Cause::TooLarge),
            #[cfg(not(feature = "cubin"))]
            _ => return Err(Cause::NeedsFeature),
            #[cfg(feature = "cubin")]
            Format::Cubin => crate::cubin::read(bytes, launch_core::__private::Portability::Later)?,
            #[cfg(feature = "cubin")]
            Format::Fatbin => {
                let packed = crate::fatbin::members(bytes)?;
                let all: Vec<_> = packed.iter().map(|member| member.built()).collect();
                let code = only.map(|capability| KernelFacts::pick(&all, capability).unwrap_or(0));
                let ptx = code.and_then(|code| nearest_ptx(&all, all[code].built_for?));
                let wanted = (0..all.len()).filter(|&at| code.is_none_or(|code| at == code) || ptx == Some(at));
                return Ok(Self {
                    format,
                    members: wanted.map(|at| packed[at].read()).collect::<Result<_, _>>()?,
                    all,
                });
            }
        };
        Ok(Self { format, all: vec![member.built()], members: vec![member] })
    }

    /// The same image, with each PTX text passed through `keep`, which may copy it or borrow it from elsewhere.
    pub fn with_texts<'b>(self, keep: impl Fn(Cow<'a, [u8]>) -> Cow<'b, [u8]>) -> Image<'b> {
        let members = self.members.into_iter().map(|member| member.with_text(&keep)).collect();
        Image { format: self.format, members, all: self.all }
    }

    /// Whether each member has the kernel `name`. A source may define one for some targets alone.
    pub fn is_everywhere(&self, name: &str) -> bool {
        self.members.iter().all(|member| member.position(name).is_some())
    }

    /// The kernels of all members, each as the first member that has it declares it.
    pub fn kernels(&self) -> Vec<Entry> {
        let mut seen = HashSet::new();
        self.members
            .iter()
            .flat_map(|member| &member.entries)
            .filter(|entry| seen.insert(&entry.name))
            .cloned()
            .collect()
    }

    /// The position of the member that a GPU of `capability` runs.
    pub fn pick(&self, capability: Capability) -> Option<usize> {
        KernelFacts::pick(&Vec::from_iter(self.members.iter().map(Member::built)), capability)
    }

    /// What each member of the file is built for, with [`Self::contents`].
    pub fn targets(&self) -> Vec<KernelFacts> {
        let contents = self.contents();
        self.all.iter().map(|&built| KernelFacts { contents, ..built }).collect()
    }

    /// `cubins for sm_75, sm_80 and PTX for compute_80`; nothing for a PTX file. A violation keeps it for good, so
    /// each distinct one is stored once and never freed.
    pub fn contents(&self) -> &'static str {
        self.listing(&self.all, "")
    }

    /// [`Self::contents`], of only the members that have the kernel `name`.
    pub fn contents_with(&self, name: &str) -> &'static str {
        let having = self.members.iter().filter(|member| member.position(name).is_some());
        self.listing(
            &Vec::from_iter(having.map(Member::built)),
            if self.is_everywhere(name) { "" } else { "this kernel only in " },
        )
    }

    fn listing(&self, codes: &[KernelFacts], lead: &str) -> &'static str {
        static STORED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
        let list = |is_cubin: bool| {
            let targets = codes.iter().filter(|code| code.is_cubin == is_cubin).filter_map(|code| code.built_for);
            let mut names = Vec::from_iter(targets.map(|target| target.to_string()));
            names.dedup();
            let joined = names.join(", ");
            match (names.len(), is_cubin) {
                (0, _) => None,
                (1, true) => Some(format!("a cubin for {joined}")),
                (_, true) => Some(format!("cubins for {joined}")),
                (_, false) => Some(format!("PTX for {}", joined.replace("sm_", "compute_"))),
            }
        };
        if self.format == Format::Text {
            return "";
        }
        let words = lead.to_owned() + &Vec::from_iter([list(true), list(false)].into_iter().flatten()).join(" and ");
        let mut stored = STORED.lock().unwrap_or_else(PoisonError::into_inner);
        stored.iter().copied().find(|&stored| stored == words).unwrap_or_else(|| {
            let words = &*words.leak();
            stored.push(words);
            words
        })
    }

    /// The PTX of the kernel `name` of the member at `position`. PTX of another target stands for a cubin only if
    /// both have the same parameters, bounds and shared memory, since the source may depend on `__CUDA_ARCH__`.
    pub fn source(&self, position: usize, name: &str) -> Option<Source<'_>> {
        let code = &self.members[position];
        let nearest = || nearest_ptx(&Vec::from_iter(self.members.iter().map(Member::built)), code.target);
        let member = if code.ptx.is_some() { position } else { nearest()? };
        let (ptx, ours) = (&self.members[member], code.entry(name)?);
        let (entry, text) = (ptx.entry(name)?, &*ptx.ptx.as_ref()?.text);
        let sizes = |entry: &Entry| entry.params.as_ref().map(|all| Vec::from_iter(all.iter().map(|param| param.size)));
        let is_alike = (entry.facts.max_threads, entry.facts.required_block)
            == (ours.facts.max_threads, ours.facts.required_block)
            && entry.facts.static_shared.abs_diff(ours.facts.static_shared) <= MOST_PADDING;
        let stands_for_it =
            member == position || (sizes(entry) == sizes(ours) && (is_alike || ptx.target == code.target));
        stands_for_it.then_some(Source { member, text, entry })
    }

    /// The kernel `name` of the member at `position`, with the kinds and names of its parameters if PTX tells them.
    pub fn entry(&self, position: usize, name: &str) -> Option<Entry> {
        let mut entry = self.members[position].entry(name)?.clone();
        if let Some(source) = self.source(position, name).filter(|source| source.member != position) {
            entry.params.clone_from(&source.entry.params);
        }
        Some(entry)
    }

    /// For each of `kernels`, the signature that holds for all members, unless one has no PTX.
    pub fn signatures(&self, kernels: &[Entry]) -> Vec<Option<Signature>> {
        let read = |member: &Member<'_>| Some(Signature::read_all(&member.entries, &member.ptx.as_ref()?.text));
        let all: Vec<_> = self.members.iter().map(read).collect();
        let common = |kernel: &Entry| {
            let mut each = (0..self.members.len()).map(|position| {
                let member = self.source(position, &kernel.name)?.member;
                all[member].as_ref()?.get(self.members[member].position(&kernel.name)?)
            });
            let first = each.next()??.clone();
            each.try_fold(first, |mut common, other| {
                common.keep_common(other?);
                Some(common)
            })
        };
        kernels.iter().map(common).collect()
    }
}
