//! Finds and reads the image of a `kernels!`, and names its fields.

use std::collections::HashSet;
use std::path::Path;

use launch_image::{Format, Image};
use launch_ptx::{Entry, Inferred};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprLit, Lit, Token};

use super::parse::Syntax;
use crate::errors::Errors;
use crate::syntax::ungroup;

/// The private field of `Kernels`.
pub(super) const LOADED: &str = "__loaded";

/// Names that no field can have, even as a raw identifier.
const RESERVED: &[&str] = &["self", "Self", "super", "crate", "_", LOADED];

/// The largest PTX whose signatures are read for its docs alone, by the compiler and not only by rustdoc.
const QUICKLY_READ: usize = 512 << 10;

pub(super) struct Source {
    /// The path as the program gave it.
    pub(super) given: String,
    pub(super) absolute: String,
    pub(super) text_start: usize,
    /// What the image is built for, in words.
    pub(super) targets: String,
    pub(super) kernels: Vec<Kernel>,
    /// Whether the kernels have the signatures that can be read.
    pub(super) has_signatures: bool,
    /// One for each kernel.
    pub(super) fields: Vec<String>,
    pub(super) synonyms: Vec<Synonym>,
}

pub(super) struct Kernel {
    /// As each member of the image has it.
    pub(super) builds: Vec<Entry>,
    /// Whether each of those has PTX.
    pub(super) has_ptx: bool,
    pub(super) signature: Option<Inferred>,
}

/// A second field for a Rust kernel, whose name has the hash in it.
pub(super) struct Synonym {
    pub(super) name: String,
    /// The position of its kernel.
    pub(super) of: usize,
}

impl Source {
    pub(super) fn read(syntax: &Syntax, errors: &mut Errors) -> syn::Result<Self> {
        let given = evaluate(&syntax.path)?;
        let root = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
        let fail = |cause: &dyn std::fmt::Display| Error::new_spanned(&syntax.path, format!("`{given}`: {cause}"));
        let absolute = std::path::absolute(Path::new(&root).join(&given)).map_err(|error| fail(&error))?;
        let bytes = launch_ptx::read(&absolute).map_err(|error| {
            match absolute.exists() || Path::new(&given).is_absolute() {
                true => fail(&error),
                false => fail(&format_args!("{error}\nhelp: the path starts at the crate's root, beside `Cargo.toml`")),
            }
        })?;
        let image = Image::read(&bytes).map_err(|error| fail(&error))?;
        let (absolute, text_start) = (absolute.to_string_lossy().into_owned(), launch_ptx::text_start(&bytes));
        // `load` must find each field's kernel on any GPU.
        let (entries, others): (Vec<_>, Vec<_>) =
            image.kernels().into_iter().partition(|entry| image.is_everywhere(&entry.name));
        if entries.is_empty() {
            return Err(fail(&"no kernel is in each member of the fatbin; build them all from one source"));
        }
        let full = launch_ptx::full_field_names(&entries, RESERVED);
        let mut fields = with_aliases(full.clone(), syntax, &entries, &others, errors);
        let synonyms = drop_hashes(&mut fields, &full, &entries);

        let text: usize = image.members.iter().filter_map(|member| Some(member.ptx.as_ref()?.text.len())).sum();
        let has_signatures = syntax.is_strict || syntax.is_for_docs || text <= QUICKLY_READ;
        let signatures = if has_signatures { image.signatures(&entries) } else { vec![None; entries.len()] };
        let (members, contents) = (0..image.members.len(), image.contents());
        let kernel = |(entry, signature): (&Entry, _)| {
            let mut builds: Vec<_> = members.clone().filter_map(|member| image.entry(member, &entry.name)).collect();
            builds.iter_mut().for_each(|code| code.facts.contents = contents);
            Kernel {
                builds,
                has_ptx: members.clone().all(|member| image.source(member, &entry.name).is_some()),
                signature,
            }
        };
        let kernels = entries.iter().zip(signatures).map(kernel).collect();
        let targets = match image.format {
            Format::Text => format!("built for {}", image.members[0].target),
            _ => format!("which has {contents}"),
        };
        Ok(Self { given, absolute, text_start, targets, kernels, has_signatures, fields, synonyms })
    }
}

/// The value of a string literal, or of `concat!` and `env!` of such.
fn evaluate(expr: &Expr) -> syn::Result<String> {
    let wrong = || Error::new_spanned(expr, "expected a path: a string literal, or `concat!` and `env!` of such");
    let call = match ungroup(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => return Ok(text.value()),
        Expr::Macro(call) => &call.mac,
        _ => return Err(wrong()),
    };
    let parts = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
    match (call.path.segments.last(), parts.first()) {
        (Some(name), _) if name.ident == "concat" => parts.iter().map(evaluate).collect(),
        (Some(name), Some(variable)) if name.ident == "env" => {
            let variable = evaluate(variable)?;
            let help =
                if variable == "OUT_DIR" { "\nhelp: cargo sets it only for a crate that has a `build.rs`" } else { "" };
            std::env::var(&variable).map_err(|error| Error::new_spanned(expr, format!("`{variable}`: {error}{help}")))
        }
        _ => Err(wrong()),
    }
}

fn with_aliases(
    mut fields: Vec<String>,
    syntax: &Syntax,
    entries: &[Entry],
    others: &[Entry],
    errors: &mut Errors,
) -> Vec<String> {
    let (mut renamed, mut aliases) = (HashSet::new(), Vec::new());
    for alias in &syntax.aliases {
        match Entry::find(entries, &alias.kernel.value()) {
            Ok(at) if renamed.insert(at) => aliases.push((at, alias)),
            Ok(_) => errors.add(&alias.kernel, "this kernel has an alias already"),
            Err(_) if Entry::find(others, &alias.kernel.value()).is_ok() => errors.add(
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

/// Shortens the field of each Rust kernel that has no alias, unless an alias has taken the short name.
fn drop_hashes(fields: &mut [String], full: &[String], entries: &[Entry]) -> Vec<Synonym> {
    let mut taken: HashSet<String> = fields.iter().cloned().collect();
    let mut synonyms = Vec::new();
    for (of, short) in launch_ptx::field_names(entries, RESERVED).into_iter().enumerate() {
        if fields[of] == full[of] && taken.insert(short.clone()) {
            synonyms.push(Synonym { name: std::mem::replace(&mut fields[of], short), of });
        }
    }
    synonyms
}
