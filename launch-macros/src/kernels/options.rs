//! Parses `#[nvcc(define(TILE = 16), target(sm_80, sm_90), flags("--use_fast_math"))]`.

use std::collections::BTreeMap;

use launch_core::__private::PtxTarget;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, ExprLit, ExprUnary, Lit, Meta, MetaList, Token, UnOp};

use super::docs::code;
use crate::errors::Errors;
use crate::syntax::{as_ident, ungroup};

/// Names that a constant in the module cannot have: those that are no raw identifier, the function `load`, and the
/// parameters of the module's functions.
const RESERVED: &[&str] = &["self", "Self", "super", "crate", "_", "load", "context", "name", "f"];

/// Flags that would replace or hide what `kernels!` needs from nvcc, with the reason.
const REFUSED_FLAGS: &[(&str, &str)] = &[
    (
        "-o --output-file -odir --output-directory -keep-dir --keep-dir -x --x -c --compile -ptx --ptx -cubin --cubin \
         -fatbin --fatbin -E --preprocess -M -MM -MD -MMD -MF -dryrun --dryrun",
        "`kernels!` chooses what nvcc reads and writes\nhelp: remove it; `target(sm_80)` asks for a cubin",
    ),
    ("-gencode --generate-code -code --gpu-code", "`kernels!` chooses the code\nhelp: write `target(sm_80, sm_90)`"),
    ("-isystem --system-include", "nvcc does not list such headers, so a change would go unseen\nhelp: use `-I`"),
    ("-optf --options-file", "a change to that file would go unseen\nhelp: list its flags here"),
];

#[derive(Default)]
pub(super) struct Options {
    /// Whether the call has the attribute.
    pub(super) is_written: bool,
    /// Whether every part of it could be read.
    pub(super) is_complete: bool,
    pub(super) defines: BTreeMap<String, Value>,
    /// Oldest first, and each once.
    pub(super) targets: Vec<PtxTarget>,
    pub(super) flags: Vec<String>,
}

/// What a macro is defined as.
pub(super) enum Value {
    /// Only its name was given.
    Switch,
    /// An integer that is a constant in Rust too.
    Size(u64),
    /// Any other C++ text.
    Text(String),
}

impl Options {
    /// Removes each `#[nvcc(..)]` from `attributes`, and reads it. A wrong part goes to `errors`.
    pub(super) fn take(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Self {
        let (mut options, errors_before, mut arch_flag) = (Self::default(), errors.len(), None);
        for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("nvcc")) {
            options.is_written = true;
            for part in errors.keep(parts(&attribute)).into_iter().flatten() {
                let add = match part.path.get_ident().map(Ident::to_string).as_deref() {
                    Some("define") => Self::add_define,
                    Some("target") => Self::add_target,
                    Some("flags") => Self::add_flag,
                    _ => {
                        errors.add(&part.path, "expected `define`, `target` or `flags`");
                        continue;
                    }
                };
                let items = part.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated);
                for item in errors.keep(items).into_iter().flatten() {
                    errors.keep(add(&mut options, ungroup(&item)));
                    arch_flag = arch_flag.or(options.has_flag("-arch --gpu-architecture").then_some(item));
                }
            }
        }
        if let Some(flag) = arch_flag.filter(|_| !options.targets.is_empty()) {
            errors.add(flag, "`target(..)` already says which GPUs to compile for\nhelp: remove one of the two");
        }
        options.targets.sort_by_key(|target| (target.capability, target.to_string()));
        options.targets.dedup();
        Self { is_complete: errors.len() == errors_before, ..options }
    }

    /// Whether one of the flags is among `names`, which are separated by spaces.
    pub(super) fn has_flag(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| is_among(flag, names))
    }

    /// A `pub const` for each integer define.
    pub(super) fn constants(&self) -> TokenStream {
        let constant = |(name, value): (&String, &Value)| {
            let Value::Size(size) = *value else { return None };
            let docs = format!("The value of {} in the kernels' source.", code(name));
            let (name, size) = (Ident::new_raw(name, Span::call_site()), Literal::u64_unsuffixed(size));
            Some(quote!(#[doc = #docs] pub const #name: usize = #size;))
        };
        self.defines.iter().filter_map(constant).collect()
    }

    fn add_define(&mut self, item: &Expr) -> syn::Result<()> {
        let (name, value) = match item {
            Expr::Assign(assignment) => (&*assignment.left, value(&assignment.right)?),
            name => (name, Value::Switch),
        };
        let fail = |message: String| Err(Error::new_spanned(name, message));
        let Some(name) = as_ident(name).map(|name| name.unraw().to_string()) else {
            return fail("expected `NAME = VALUE` or `NAME`, as in `define(TILE = 16)`".into());
        };
        if matches!(value, Value::Size(_)) && RESERVED.contains(&&*name) {
            return fail(format!(
                "the module cannot have a constant called `{name}`\nhelp: rename it, or put its value in quotes"
            ));
        }
        match self.defines.insert(name.clone(), value) {
            Some(_) => fail(format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    fn add_target(&mut self, item: &Expr) -> syn::Result<()> {
        let target = as_ident(item).and_then(|name| PtxTarget::parse(&name.to_string()));
        let wrong = "expected a target such as `sm_80` or `sm_90a`, with no quotes\n\
                     help: a range is not needed, since later GPUs compile the PTX of an earlier target";
        self.targets.push(target.ok_or_else(|| Error::new_spanned(item, wrong))?);
        Ok(())
    }

    fn add_flag(&mut self, item: &Expr) -> syn::Result<()> {
        let Expr::Lit(ExprLit { lit: Lit::Str(flag), .. }) = item else {
            return Err(Error::new_spanned(item, "expected a flag in quotes, as in `flags(\"--use_fast_math\")`"));
        };
        let flag = flag.value();
        // After a flag such as `-Xptxas`, this one is meant for another tool.
        let is_passed_on = self.flags.last().is_some_and(|last| {
            !last.contains('=') && (last.starts_with("-X") || (last.starts_with("--") && last.ends_with("-options")))
        });
        if let Some((_, why)) = REFUSED_FLAGS.iter().find(|(names, _)| is_among(&flag, names) && !is_passed_on) {
            return Err(Error::new_spanned(item, format!("`{flag}` cannot be used here: {why}")));
        }
        self.flags.push(flag);
        Ok(())
    }
}

fn is_among(flag: &str, names: &str) -> bool {
    names.split(' ').any(|name| flag.split(['=', ' ']).next() == Some(name))
}

/// The parts of the attribute, such as `define(..)`.
fn parts(attribute: &Attribute) -> syn::Result<Punctuated<MetaList, Token![,]>> {
    if matches!(attribute.meta, Meta::Path(_)) {
        return Ok(Punctuated::new());
    }
    let example = r#"expected lists, as in `#[nvcc(define(TILE = 16), target(sm_80), flags("--use_fast_math"))]`"#;
    attribute.parse_args_with(Punctuated::parse_terminated).map_err(|error| Error::new(error.span(), example))
}

/// Reads the right side of `NAME = VALUE`.
fn value(written: &Expr) -> syn::Result<Value> {
    let fail = |message: &str| Err(Error::new_spanned(written, message));
    let wrong = "expected a number, a name, or C++ text in quotes, as in `T = \"unsigned int\"`\n\
                 help: a Rust const is not known yet; write the number here, and use the module's const in Rust";
    match ungroup(written) {
        Expr::Lit(ExprLit { lit, .. }) => match lit {
            Lit::Int(number) if number.suffix().starts_with('f') => Ok(float(number.base10_digits(), number.suffix())),
            Lit::Int(number) if number.base10_digits().starts_with('-') => {
                Ok(Value::Text(number.base10_digits().into()))
            }
            Lit::Int(number) => number.base10_parse().map(Value::Size).or_else(|_| fail("it does not fit in 64 bits")),
            Lit::Float(number) => Ok(float(number.base10_digits(), number.suffix())),
            Lit::Bool(switch) => Ok(Value::Text(switch.to_token_stream().to_string())),
            Lit::Str(text) if text.value().contains(['\n', '\r', '\0']) => fail("a macro's value is one line of text"),
            Lit::Str(text) => Ok(Value::Text(text.value())),
            _ => fail(wrong),
        },
        Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => match value(expr)? {
            Value::Size(size) => Ok(Value::Text(format!("(-{size})"))),
            Value::Text(text) if matches!(ungroup(expr), Expr::Lit(_)) => Ok(Value::Text(format!("(-{text})"))),
            _ => fail(wrong),
        },
        // A name in capitals is taken for a Rust const. C++ would read it as 0 in an `#if`, with no error.
        name if crate::syntax::is_const_path(name) => fail(wrong),
        name => as_ident(name).map_or_else(|| fail(wrong), |name| Ok(Value::Text(name.unraw().to_string()))),
    }
}

/// A float as C++ writes it: `2f32` is `2.0f`.
fn float(digits: &str, suffix: &str) -> Value {
    let point = if digits.contains(['.', 'e', 'E']) { "" } else { ".0" };
    Value::Text(format!("{digits}{point}{}", if matches!(suffix, "f" | "f32") { "f" } else { "" }))
}
