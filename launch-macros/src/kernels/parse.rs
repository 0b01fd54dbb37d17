//! Parses the input of `kernels!`, such as `pub mod blas = "blas.ptx" { alias = "kernel" }`.

use launch_core::__private::{Asked, Key};
use launch_core::Checks;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, LitStr, Token, Visibility, braced, token};

use super::options::Options;
use crate::checks;
use crate::errors::Errors;

/// The attribute that `kernels!` adds when it calls itself again for rustdoc.
pub(super) const FOR_DOCS: &str = "__launch_for_docs";

pub(super) struct Syntax {
    pub(super) attributes: Vec<Attribute>,
    /// What `#[checks(..)]` and `#[strict]` say. They are removed from `attributes`.
    pub(super) asked: Asked,
    /// Whether it has `#[safe]`.
    pub(super) is_safe: bool,
    /// What `#[nvcc(..)]` says. It is removed from `attributes` too.
    pub(super) nvcc: Options,
    /// Whether this expansion is for rustdoc, which gets signatures however large the file is.
    pub(super) is_for_docs: bool,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) path: Expr,
    pub(super) aliases: Punctuated<Alias, Token![,]>,
}

pub(super) struct Alias {
    pub(super) name: Ident,
    pub(super) kernel: LitStr,
}

impl Syntax {
    /// Whether the compiler makes the strict checks.
    pub(super) fn is_strict(&self) -> bool {
        self.asked.wanted().contains(Checks::STRICT)
    }

    /// A wrong name of a check goes to `errors`, and the module can still be written.
    pub(super) fn parse(input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<Self> {
        let (mut attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
        let (is_strict, is_for_docs) = (take(&mut attributes, "strict")?, take(&mut attributes, FOR_DOCS)?);
        if let Some(safe) = attributes.iter().find(|attribute| attribute.path().is_ident("safe"))
            && !cfg!(feature = "guard")
        {
            errors.add(safe, "`#[safe]` needs guards\nhelp: turn on the feature `guard` of launch-runtime");
        }
        let is_safe = take(&mut attributes, "safe")?;
        let asked = attributes
            .extract_if(.., |attribute| attribute.path().is_ident(Key::Checks.name()))
            .map(|attribute| checks::read_attribute(&attribute, errors))
            .fold(if is_strict { Asked::NONE.strict(true) } else { Asked::NONE }, Asked::union);
        let asked = if is_safe { asked.check(Checks::STRICT) } else { asked };
        let nvcc = Options::take(&mut attributes, errors);
        if !input.peek(Token![mod]) {
            return Err(input.error("expected `mod`, as in `kernels!(mod blas = \"kernels/blas.ptx\")`"));
        }
        input.parse::<Token![mod]>()?;
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        let path = Expr::parse_without_eager_brace(input)?;
        let mut aliases = Punctuated::new();
        if input.peek(token::Brace) {
            let inside;
            braced!(inside in input);
            aliases = Punctuated::parse_terminated(&inside)?;
        }
        input.parse::<Option<Token![;]>>()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { attributes, asked, is_safe, nvcc, is_for_docs, visibility, name, path, aliases })
    }
}

/// Removes `#[name]` from `attributes`, and returns whether it was there.
fn take(attributes: &mut Vec<Attribute>, name: &str) -> syn::Result<bool> {
    let found: Vec<_> = attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect();
    match found.iter().find(|attribute| attribute.meta.require_path_only().is_err()) {
        Some(wrong) => Err(syn::Error::new_spanned(wrong, format!("write `#[{name}]` with no value"))),
        None => Ok(!found.is_empty()),
    }
}

impl Parse for Alias {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok(Self { name, kernel: input.parse()? })
    }
}
