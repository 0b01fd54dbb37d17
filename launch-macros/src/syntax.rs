//! Helpers for tokens, expressions and spans, which all the macros share.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, TokenStreamExt, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Token};

/// The path of `launch-runtime`, as the `$crate` of its wrapper.
pub(crate) type Crate = TokenTree;

/// How deep brackets may nest, and the operators of a size.
pub(crate) const MAX_DEPTH: usize = 128;

/// Parses the leading `$crate;` and runs `body` on the rest. After a syntax error, only that error is emitted.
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

/// Refuses brackets nested so deeply that syn's recursive parser would overflow rustc's stack.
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
pub(crate) fn strip_parens(expr: &Expr) -> &Expr {
    let mut expr = ungroup(expr);
    while let Expr::Paren(paren) = expr {
        expr = ungroup(&paren.expr);
    }
    expr
}

/// The identifier, if `expr` is a single identifier.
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
pub(crate) fn identifiers(tokens: TokenStream) -> HashSet<Ident> {
    let (mut pending, mut identifiers) = (vec![tokens], HashSet::new());
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(word) => _ = identifiers.insert(word),
                TokenTree::Group(group) => pending.push(group.stream()),
                _ => {}
            }
        }
    }
    identifiers
}

/// The first and last span of some of the user's tokens. Stable Rust cannot join two spans into one.
///
/// An error in code built by these methods underlines the user's tokens. For hygiene and lints, that code still counts
/// as the macro's own.
#[derive(Clone, Copy)]
pub(crate) struct SpanRange {
    first: Span,
    last: Span,
}

impl SpanRange {
    pub(crate) fn of(tokens: &impl ToTokens) -> Self {
        let mut tokens = tokens.to_token_stream().into_iter();
        match (tokens.next(), tokens.last()) {
            (Some(first), Some(last)) => Self::between(first.span(), last.span()),
            (Some(only), None) => Self::at(only.span()),
            (None, _) => Self::whole_call(),
        }
    }

    /// Like [`Self::of`], but quicker for a name or a tuple, which need not be converted to tokens.
    pub(crate) fn of_expr(expr: &Expr) -> Self {
        match expr {
            Expr::Path(path)
                if path.attrs.is_empty()
                    && let Some(name) = as_ident(expr) =>
            {
                Self::at(name.span())
            }
            Expr::Tuple(tuple) if tuple.attrs.is_empty() => Self::at(tuple.paren_token.span.join()),
            _ => Self::of(expr),
        }
    }

    /// The span of the whole macro call.
    pub(crate) fn whole_call() -> Self {
        Self { first: Span::mixed_site(), last: Span::mixed_site() }
    }

    fn at(only: Span) -> Self {
        let span = Span::mixed_site().located_at(only);
        Self { first: span, last: span }
    }

    fn between(first: Span, last: Span) -> Self {
        Self { first: Self::at(first).first, last: Self::at(last).last }
    }

    /// `(tokens)`, ending where the user's tokens end.
    pub(crate) fn parens(self, tokens: impl ToTokens) -> TokenStream {
        let mut parens = TokenStream::new();
        parens.append(self.group(tokens));
        parens
    }

    // The methods below append to one `TokenStream`, because joining two streams is a slow call into rustc.

    /// `__launch::function(argument)`.
    pub(crate) fn call(self, function: &str, argument: impl ToTokens) -> TokenStream {
        let mut call = quote_spanned!(self.first=> __launch::);
        call.append(Ident::new(function, self.first));
        call.append(self.group(argument));
        call
    }

    /// `&(expr)`.
    pub(crate) fn reference(self, expr: impl ToTokens) -> TokenStream {
        let mut reference = quote_spanned!(self.first=> &);
        reference.append(self.group(expr));
        reference
    }

    /// `&mut (value,)`.
    pub(crate) fn temporary(self, mut value: TokenStream) -> TokenStream {
        let mut reference = quote_spanned!(self.first=> &mut);
        value.append(self.punct(','));
        reference.append(self.group(value));
        reference
    }

    /// `__launch::function(&(expr))`.
    pub(crate) fn call_by_reference(function: &str, expr: &Expr) -> TokenStream {
        let at = Self::of_expr(expr);
        at.call(function, at.reference(expr))
    }

    /// `receiver.method()`.
    pub(crate) fn method(self, mut receiver: TokenStream, method: &str) -> TokenStream {
        receiver.append(self.punct('.'));
        receiver.append(Ident::new(method, self.first));
        receiver.append(self.group(TokenStream::new()));
        receiver
    }

    fn group(self, tokens: impl ToTokens) -> Group {
        let mut group = Group::new(Delimiter::Parenthesis, tokens.into_token_stream());
        group.set_span(self.last);
        group
    }

    fn punct(self, mark: char) -> Punct {
        let mut punct = Punct::new(mark, Spacing::Alone);
        punct.set_span(self.first);
        punct
    }
}
