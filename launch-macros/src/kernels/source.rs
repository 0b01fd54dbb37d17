//! Reads the image of a `kernels!`, and names its fields.

use std::collections::HashSet;

use launch_analysis::Signature;
use launch_image::{Format, Image};
use launch_ptx::Entry;
use proc_macro2::TokenStream;
use syn::ext::IdentExt;

use super::input::{Input, NamedFile};
use super::parse::Syntax;
use super::safety::{Safety, of_safe_module};
use crate::errors::Errors;

/// The private field of `Kernels`.
pub(super) const LOADED: &str = "__loaded";

/// Names that no field can have, even as a raw identifier.
const RESERVED: &[&str] = &["self", "Self", "super", "crate", "_", LOADED];

/// Signatures are always read from PTX up to this size. For more, they are read only for the strict checks or rustdoc.
const MAX_BYTES_FOR_SIGNATURES: usize = 512 << 10;

pub(super) struct Source {
    /// The path as the program gave it.
    pub(super) given: String,
    /// An expression for the bytes of the image.
    pub(super) expression: TokenStream,
    /// The bytes to skip at the start of the file, such as a byte order mark.
    pub(super) text_start: usize,
    /// What the image is built for, in words.
    pub(super) targets: String,
    pub(super) kernels: Vec<Kernel>,
    /// Whether signatures were read. A kernel with no PTX has none either way.
    pub(super) has_signatures: bool,
    /// The field name of each kernel.
    pub(super) fields: Vec<String>,
    pub(super) hashed_fields: Vec<HashedField>,
}

pub(super) struct Kernel {
    /// The kernel as each member of the image (a PTX module or a cubin) declares it.
    pub(super) builds: Vec<Entry>,
    /// Whether the image has PTX for every one of those builds.
    pub(super) has_ptx: bool,
    pub(super) signature: Option<Signature>,
    pub(super) safety: Safety,
}

/// A kernel written in Rust has a hash in its mangled name. Its field omits the hash, and this hidden second field
/// keeps it.
pub(super) struct HashedField {
    pub(super) name: String,
    /// The index of the kernel in `Source::kernels`.
    pub(super) kernel: usize,
}

impl Source {
    pub(super) fn read(syntax: &Syntax, errors: &mut Errors) -> syn::Result<Self> {
        let file = NamedFile::new(&syntax.path)?;
        let Input { bytes, expression } = file.input(syntax)?;
        let image = Image::read(&bytes).map_err(|error| file.image_error(error))?;
        let text_start = launch_ptx::text_start(&bytes);
        // Only kernels that are in every member get a field, since `load` must find them on any GPU.
        let (entries, others): (Vec<_>, Vec<_>) =
            image.kernels().into_iter().partition(|entry| image.is_everywhere(&entry.name));
        if entries.is_empty() {
            return Err(file.error("no kernel is in each member of the fatbin; build them all from one source"));
        }
        let full = launch_image::full_field_names(&entries, RESERVED);
        let mut fields = with_aliases(full.clone(), syntax, &entries, &others, errors);
        let hashed_fields = drop_hashes(&mut fields, &full, &entries);

        let text: usize = image.members.iter().filter_map(|member| Some(member.ptx.as_ref()?.text.len())).sum();
        let has_signatures = syntax.is_strict() || syntax.is_for_docs || text <= MAX_BYTES_FOR_SIGNATURES;
        let signatures = if has_signatures { image.signatures(&entries) } else { vec![None; entries.len()] };
        let (members, contents) = (0..image.members.len(), image.contents());
        let safeties =
            if syntax.is_safe { of_safe_module(&image, &entries) } else { vec![Safety::NotAsked; entries.len()] };
        let kernel = |((entry, signature), safety): ((&Entry, _), _)| {
            let mut builds: Vec<_> = members.clone().filter_map(|member| image.entry(member, &entry.name)).collect();
            builds.iter_mut().for_each(|code| code.facts.contents = contents);
            Kernel {
                builds,
                has_ptx: members.clone().all(|member| image.source(member, &entry.name).is_some()),
                signature,
                safety,
            }
        };
        let kernels = entries.iter().zip(signatures).zip(safeties).map(kernel).collect();
        let targets = match image.format {
            Format::Text => format!("built for {}", image.members[0].target),
            _ => format!("which has {contents}"),
        };
        Ok(Self { given: file.given, expression, text_start, targets, kernels, has_signatures, fields, hashed_fields })
    }
}

/// Renames `fields` as the aliases say. `entries` are the kernels that have a field, and `others` the rest.
fn with_aliases(
    mut fields: Vec<String>,
    syntax: &Syntax,
    entries: &[Entry],
    others: &[Entry],
    errors: &mut Errors,
) -> Vec<String> {
    let (mut renamed, mut aliases) = (HashSet::new(), Vec::new());
    for alias in &syntax.aliases {
        match launch_image::find_kernel(entries, &alias.kernel.value()) {
            Ok(at) if renamed.insert(at) => aliases.push((at, alias)),
            Ok(_) => errors.add(&alias.kernel, "this kernel has an alias already"),
            Err(_) if launch_image::find_kernel(others, &alias.kernel.value()).is_ok() => errors.add(
                &alias.kernel,
                "only some members of the fatbin have this kernel, so it has no field\n\
                 help: get it by `.module().load_function(..)`, or define it for each target, if only as empty",
            ),
            Err(error) => errors.add(&alias.kernel, error),
        }
    }
    let kept = fields.iter().enumerate().filter(|(at, _)| !renamed.contains(at));
    let mut taken: HashSet<String> = kept.map(|(_, name)| name.clone()).chain([LOADED.to_owned()]).collect();
    for (at, alias) in aliases {
        let name = alias.name.unraw().to_string();
        if taken.insert(name.clone()) {
            fields[at] = name;
        } else {
            errors.add(&alias.name, format!("another kernel's field is called `{name}`"));
        }
    }
    fields
}

/// Removes the hash from the field of each Rust kernel that has no alias, unless an alias has taken the short name.
/// Returns the longer names that were replaced.
fn drop_hashes(fields: &mut [String], full: &[String], entries: &[Entry]) -> Vec<HashedField> {
    let mut taken: HashSet<String> = fields.iter().cloned().collect();
    let mut hashed_fields = Vec::new();
    for (kernel, short) in launch_image::field_names(entries, RESERVED).into_iter().enumerate() {
        if fields[kernel] == full[kernel] && taken.insert(short.clone()) {
            hashed_fields.push(HashedField { name: std::mem::replace(&mut fields[kernel], short), kernel });
        }
    }
    hashed_fields
}
