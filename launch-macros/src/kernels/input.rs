//! Gets the bytes of the image that a `kernels!` embeds: those of its file, or what nvcc makes of a `.cu` file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprLit, Lit, Token};

use super::parse::Syntax;
use crate::syntax::ungroup;

/// The file that a `kernels!` names.
pub(super) struct NamedFile<'a> {
    /// The path as the program gave it.
    pub(super) given: String,
    /// The folder of the crate's `Cargo.toml`, where a relative path starts.
    pub(super) root: PathBuf,
    written: &'a Expr,
}

/// An image.
pub(super) struct Input {
    pub(super) bytes: Vec<u8>,
    /// An expression for `bytes`. It includes each file that they depend on, so that cargo rebuilds when one changes.
    pub(super) expression: TokenStream,
}

impl<'a> NamedFile<'a> {
    pub(super) fn new(written: &'a Expr) -> syn::Result<Self> {
        let file = Self { given: evaluate(written)?, root: PathBuf::new(), written };
        let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
        let root = std::path::absolute(Path::new(".").join(root)).map_err(|error| file.error(error))?;
        Ok(Self { root, ..file })
    }

    /// An error about this file, which underlines its path.
    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::new_spanned(self.written, format!("`{}`: {cause}", self.given))
    }

    /// An error about the image. A line that it names is not one of a `.cu` file.
    pub(super) fn image_error(&self, cause: impl Display) -> Error {
        if self.is_cuda_source() {
            self.error(format_args!("in nvcc's output: {cause}"))
        } else if ["cuh", "h", "hpp", "c", "cc", "cpp", "cxx"].iter().any(|extension| self.has_extension(extension)) {
            self.error("nvcc is run only on a file whose name ends in `.cu`\nhelp: rename it, or `#include` it in one")
        } else {
            self.error(cause)
        }
    }

    fn is_cuda_source(&self) -> bool {
        self.has_extension("cu")
    }

    fn has_extension(&self, wanted: &str) -> bool {
        Path::new(&self.given).extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    pub(super) fn read(&self) -> syn::Result<Vec<u8>> {
        let path = self.root.join(&self.given);
        launch_ptx::read(&path).map_err(|error| match path.exists() || Path::new(&self.given).is_absolute() {
            true => self.error(error),
            false => {
                self.error(format_args!("{error}\nhelp: the path starts at the crate's root, beside `Cargo.toml`"))
            }
        })
    }

    pub(super) fn input(&self, syntax: &Syntax) -> syn::Result<Input> {
        if self.is_cuda_source() {
            #[cfg(feature = "nvcc")]
            return super::nvcc::input(self, &syntax.nvcc);
            #[cfg(not(feature = "nvcc"))]
            return Err(self.error("a `.cu` file needs the `nvcc` feature of launch-runtime, which is on by default"));
        }
        if syntax.nvcc.is_written {
            return Err(self.error("`#[nvcc]` is for a `.cu` file, and this is embedded as it is"));
        }
        let path = self.root.join(&self.given).to_string_lossy().into_owned();
        Ok(Input { bytes: self.read()?, expression: quote!(::core::include_bytes!(#path)) })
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
