//! Splits a call into its kernel and its `key = value` pairs.

use proc_macro2::{Delimiter, Ident, TokenTree};
use syn::buffer::Cursor;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::token::Paren;
use syn::{Expr, ExprLit, ExprPath, ExprTuple, Lit, Token};

use super::Macro;

pub(super) struct Syntax {
    pub(super) kernel: Option<Expr>,
    pub(super) pairs: Vec<Pair>,
}

pub(super) struct Pair {
    pub(super) key: Ident,
    pub(super) value: Expr,
}

impl Syntax {
    pub(super) fn parse(kind: Macro, input: ParseStream<'_>) -> syn::Result<Self> {
        let mut syntax = Self { kernel: None, pairs: Vec::new() };
        if kind == Macro::Launch {
            if input.is_empty() || (input.peek(Ident::peek_any) && input.peek2(Token![=])) {
                return Err(input.error("expected the kernel first, as in `launch!(kernel, grid = 1, block = 256)`"));
            }
            syntax.kernel = Some(expression(input)?);
            end_of_item(input)?;
        }
        while !input.is_empty() {
            if !input.peek(Ident::peek_any) {
                return Err(input.error("expected `key = value`, as in `block = 256`"));
            }
            let key = Ident::parse_any(input)?;
            if !input.peek(Token![=]) {
                return Err(syn::Error::new(key.span(), format!("expected `=` and a value after `{key}`")));
            }
            input.parse::<Token![=]>()?;
            syntax.pairs.push(Pair { key, value: expression(input)? });
            end_of_item(input)?;
        }
        Ok(syntax)
    }
}

/// Parses the next expression.
///
/// Cargo builds syn without optimisation, and its parser of expressions is slow. So the commonest forms are parsed
/// here: one name or number, and a tuple of those.
fn expression(input: ParseStream<'_>) -> syn::Result<Expr> {
    let simple = input.step(|cursor| {
        let found =
            atom(*cursor).or_else(|| tuple_of_atoms(*cursor)).filter(|(_, rest)| rest.eof() || comma(*rest).is_some());
        Ok(found.map_or((None, *cursor), |(expr, rest)| (Some(expr), rest)))
    })?;
    simple.map_or_else(|| input.parse(), Ok)
}

/// Parses one name, or one integer literal that is not negative.
fn atom(cursor: Cursor<'_>) -> Option<(Expr, Cursor<'_>)> {
    // Unlike the methods for each kind of token, this one does not enter the group around a fragment.
    let (token, rest) = cursor.token_tree()?;
    let expr = match token {
        TokenTree::Ident(name) if !is_reserved(&name) => {
            Expr::Path(ExprPath { attrs: Vec::new(), qself: None, path: name.into() })
        }
        TokenTree::Literal(literal) => match Lit::new(literal) {
            Lit::Int(int) if !int.base10_digits().starts_with('-') => {
                Expr::Lit(ExprLit { attrs: Vec::new(), lit: Lit::Int(int) })
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((expr, rest))
}

/// Whether `word` is a keyword that is an expression by itself. Any other keyword passes for a name, and rustc reports
/// it.
fn is_reserved(word: &Ident) -> bool {
    matches!(&*word.to_string(), "_" | "true" | "false" | "break" | "continue" | "return")
}

fn tuple_of_atoms(cursor: Cursor<'_>) -> Option<(Expr, Cursor<'_>)> {
    let (mut inside, Delimiter::Parenthesis, span, rest) = cursor.any_group()? else { return None };
    let mut elems = Punctuated::new();
    while !inside.eof() {
        let (item, after) = atom(inside)?;
        elems.push_value(item);
        match comma(after) {
            Some((comma, next)) => {
                elems.push_punct(comma);
                inside = next;
            }
            // Without a comma, one item is no tuple.
            None if after.eof() && elems.len() > 1 => break,
            None => return None,
        }
    }
    Some((Expr::Tuple(ExprTuple { attrs: Vec::new(), paren_token: Paren { span }, elems }), rest))
}

fn comma(cursor: Cursor<'_>) -> Option<(Token![,], Cursor<'_>)> {
    let (punct, rest) = cursor.punct()?;
    (punct.as_char() == ',').then(|| (Token![,](punct.span()), rest))
}

fn end_of_item(input: ParseStream<'_>) -> syn::Result<()> {
    if input.is_empty() { Ok(()) } else { input.parse::<Token![,]>().map(drop) }
}
