//! One member of an image: a cubin, or a PTX module.

use std::borrow::Cow;
use std::collections::HashMap;

use launch_core::__private::{KernelFacts, PtxTarget};
use launch_ptx::{Entry, Version};

use crate::error::Cause;

/// A cubin or a PTX module.
#[derive(Debug)]
pub struct Member<'a> {
    /// What it is built for.
    pub target: PtxTarget,
    /// Its kernels; at least one.
    pub entries: Vec<Entry>,
    /// `None` for a cubin.
    pub ptx: Option<Ptx<'a>>,
    /// The position in `entries` of each kernel's name.
    by_name: HashMap<String, usize>,
}

/// The text of a PTX module.
#[derive(Debug)]
pub struct Ptx<'a> {
    /// As the file has it, or unpacked.
    pub text: Cow<'a, [u8]>,
    /// `.version`.
    pub version: Version,
}

/// What decides whether a GPU takes a member.
pub(crate) fn built(target: PtxTarget, is_cubin: bool) -> KernelFacts {
    KernelFacts { built_for: Some(target), is_cubin, ..KernelFacts::UNKNOWN }
}

impl<'a> Member<'a> {
    pub(crate) fn new(target: PtxTarget, entries: Vec<Entry>, ptx: Option<Ptx<'a>>) -> Self {
        let by_name = entries.iter().enumerate().map(|(position, entry)| (entry.name.clone(), position)).collect();
        Self { target, entries, ptx, by_name }
    }

    pub(crate) fn of_ptx(text: Cow<'a, [u8]>) -> Result<Self, Cause> {
        let module = launch_ptx::scan(&text).map_err(Cause::Ptx)?;
        Ok(Self::new(module.target, module.entries, Some(Ptx { text, version: module.version })))
    }

    pub(crate) fn built(&self) -> KernelFacts {
        built(self.target, self.ptx.is_none())
    }

    /// The position of the kernel whose name in the code is `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The kernel whose name in the code is `name`.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        Some(&self.entries[self.position(name)?])
    }

    /// The same member, with its PTX text passed through `keep`.
    pub fn with_text<'b>(self, keep: impl FnOnce(Cow<'a, [u8]>) -> Cow<'b, [u8]>) -> Member<'b> {
        let Self { target, entries, ptx, by_name } = self;
        Member { target, entries, ptx: ptx.map(|Ptx { text, version }| Ptx { text: keep(text), version }), by_name }
    }
}

/// The position among `all` of the PTX that is most like the code for `target`: the newest that is no newer, or
/// else the oldest.
pub(crate) fn nearest_ptx(all: &[KernelFacts], target: PtxTarget) -> Option<usize> {
    let ptx = || {
        all.iter().enumerate().filter(|(_, code)| !code.is_cubin).filter_map(|(at, code)| Some((at, code.built_for?)))
    };
    let earlier = ptx().filter(|(_, ptx)| ptx.capability <= target.capability);
    let newest = earlier.max_by_key(|(_, ptx)| (ptx.capability, ptx.portability == target.portability));
    newest.or_else(|| ptx().min_by_key(|(_, ptx)| ptx.capability)).map(|(at, _)| at)
}
