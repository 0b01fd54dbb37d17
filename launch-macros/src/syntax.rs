//! Small questions about tokens that all the macros ask.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Token};

/// The path of `launch-runtime`, as the `$crate` of its wrapper.
pub(crate) type Crate = TokenTree;

/// How deep brackets may nest, and the operators of a size.
pub(crate) const MAX_DEPTH: usize = 128;

/// Runs a macro on what follows `$crate;`. A syntax error is all that it then reports.
pub(crate) fn expand(
    input: TokenStream,
    body: impl FnOnce(&Crate, ParseStream<'_>) -> syn::Result<TokenStream>,
) -> TokenStream {
    let parse = |input: ParseStream<'_>| {
        let krate = input.parse()?;
        input.parse::<Token![;]>()?;
        body(&krate, input)
    };
    refuse_deep_brackets(&input).and_then(|()| parse.parse2(input)).unwrap_or_else(syn::Error::into_compile_error)
}

/// The parser recurses, and would overflow rustc's stack.
fn refuse_deep_brackets(input: &TokenStream) -> syn::Result<()> {
    let mut open = vec![input.clone().into_iter()];
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            Some(TokenTree::Group(group)) if open.len() > MAX_DEPTH => {
                return Err(syn::Error::new(group.span_open(), format!("brackets nest at most {MAX_DEPTH} deep")));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => _ = open.pop(),
        }
    }
    Ok(())
}

/// `expr` without the invisible group that a `macro_rules!` puts around a fragment.
pub(crate) fn ungroup(mut expr: &Expr) -> &Expr {
    while let Expr::Group(group) = expr {
        expr = &group.expr;
    }
    expr
}

/// `expr` without groups or parentheses around it.
pub(crate) fn peel(expr: &Expr) -> &Expr {
    let mut expr = ungroup(expr);
    while let Expr::Paren(paren) = expr {
        expr = ungroup(&paren.expr);
    }
    expr
}

/// The identifier that `expr` is, if it is no more than one.
pub(crate) fn as_ident(expr: &Expr) -> Option<&Ident> {
    match ungroup(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether `expr` is a path whose last segment is in `SCREAMING_CASE`.
pub(crate) fn is_const_path(expr: &Expr) -> bool {
    let Expr::Path(path) = ungroup(expr) else { return false };
    path.path.segments.last().is_some_and(|last| {
        let name = last.ident.to_string();
        name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
    })
}

/// The identifiers in `tokens`, at any depth.
pub(crate) fn words(tokens: TokenStream) -> HashSet<Ident> {
    let (mut pending, mut words) = (vec![tokens], HashSet::new());
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(word) => _ = words.insert(word),
                TokenTree::Group(group) => pending.push(group.stream()),
                _ => {}
            }
        }
    }
    words
}

/// Where some of the user's tokens lie. Code that is given these spans is underlined as those tokens
/// are, yet stays the macro's own for hygiene and for lints.
#[derive(Clone, Copy)]
pub(crate) struct Underline {
    pub(crate) first: Span,
    last: Span,
}

impl Underline {
    pub(crate) fn of(tokens: &impl ToTokens) -> Self {
        let mut spans = tokens.to_token_stream().into_iter().map(|token| Span::mixed_site().located_at(token.span()));
        let first = spans.next().unwrap_or_else(Span::mixed_site);
        Self { first, last: spans.last().unwrap_or(first) }
    }

    /// `(tokens)`, ending where the user's tokens end.
    pub(crate) fn parens(self, tokens: impl ToTokens) -> Group {
        let mut group = Group::new(Delimiter::Parenthesis, tokens.into_token_stream());
        group.set_span(self.last);
        group
    }

    /// `__launch::function(argument)`.
    pub(crate) fn call(self, function: &str, argument: impl ToTokens) -> TokenStream {
        let (function, argument) = (Ident::new(function, self.first), self.parens(argument));
        quote_spanned!(self.first=> __launch::#function #argument)
    }

    /// `__launch::function(&(expr))`.
    pub(crate) fn call_by_reference(function: &str, expr: &Expr) -> TokenStream {
        let at = Self::of(expr);
        let expr = at.parens(expr);
        at.call(function, quote_spanned!(at.first=> &#expr))
    }

    /// `receiver.method(arguments)`.
    pub(crate) fn method(self, receiver: impl ToTokens, method: &str, arguments: impl ToTokens) -> TokenStream {
        let (method, arguments) = (Ident::new(method, self.first), self.parens(arguments));
        quote_spanned!(self.first=> #receiver.#method #arguments)
    }
}
