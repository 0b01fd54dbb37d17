//! Decides when a value is known: to the macro, to const evaluation, or only at run time.
//!
//! The docs of `launch!` state this grammar. Treating more expressions as constant would break programs that compile
//! today.

use launch_core::Number;
use quote::ToTokens;
use syn::{Error, Expr, ExprCall, Lit, UnOp};

use super::conditional::MISPLACED;
use super::literal::{Literal, is_arithmetic};
use crate::errors::Errors;
use crate::syntax::{MAX_DEPTH, SpanRange, as_ident, identifiers, is_const_path, strip_parens, ungroup};

/// A value, and when it is known.
pub(super) struct Term<T> {
    /// As it was written, for spans.
    pub(super) written: Expr,
    pub(super) level: Level<T>,
}

/// When a value is known. Any `runtime(..)` wrapper has been removed from the expressions.
pub(super) enum Level<T> {
    Literal(T),
    Const(Expr),
    Runtime(Expr),
    /// The macro has reported an error for the value.
    Invalid,
}

/// The [`Level`] of a subexpression, during `walk`.
enum Known {
    Literal(Literal),
    Const,
    Runtime,
}

impl<T> Term<T> {
    /// Refuses a `#[cfg]` inside arithmetic on literals. The macro replaces those tokens by their value, so rustc would
    /// never apply it.
    fn new(written: &Expr, mut level: Level<T>, errors: &mut Errors) -> Self {
        let is_bare = matches!(written, Expr::Lit(literal) if literal.attrs.is_empty());
        if matches!(level, Level::Literal(_))
            && !is_bare
            && identifiers(written.to_token_stream()).iter().any(|word| word == "cfg")
        {
            errors.add(written, MISPLACED);
            level = Level::Invalid;
        }
        Self { written: written.clone(), level }
    }
}

impl Term<Number> {
    pub(super) fn number(written: &Expr, errors: &mut Errors) -> Self {
        let mut expr = strip_parens(written).clone();
        let level = match errors.keep(refuse_non_integer(&expr).and_then(|()| walk(&mut expr, 0))) {
            Some(Known::Literal(literal)) => Level::Literal(literal.value),
            Some(Known::Const) => Level::Const(expr),
            Some(Known::Runtime) => Level::Runtime(expr),
            None => Level::Invalid,
        };
        Self::new(written, level, errors)
    }
}

impl Term<bool> {
    pub(super) fn flag(written: &Expr, errors: &mut Errors) -> Self {
        let mut expr = strip_parens(written).clone();
        let level = match &mut expr {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Bool(flag) => Level::Literal(flag.value),
                other => {
                    errors.add(written, format!("expected `true` or `false`, found `{}`", other.to_token_stream()));
                    Level::Invalid
                }
            },
            whole => {
                let operand = match whole {
                    Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => &mut *unary.expr,
                    other => other,
                };
                match errors.keep(walk(operand, 0)) {
                    Some(Known::Const) => Level::Const(expr),
                    Some(_) => Level::Runtime(expr),
                    None => Level::Invalid,
                }
            }
        };
        Self::new(written, level, errors)
    }
}

/// Refuses a literal that is no integer, also when it is negated or in arithmetic. Under a cast it is allowed.
fn refuse_non_integer(mut expr: &Expr) -> syn::Result<()> {
    loop {
        expr = match strip_parens(expr) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => &unary.expr,
            Expr::Binary(binary)
                if is_arithmetic(&binary.op) && matches!(strip_parens(&binary.right), Expr::Lit(_)) =>
            {
                refuse_non_integer(&binary.right)?;
                &binary.left
            }
            Expr::Lit(literal) => {
                let what = match &literal.lit {
                    Lit::Int(int) if !int.suffix().starts_with('f') => return Ok(()),
                    Lit::Int(_) | Lit::Float(_) => "a float",
                    Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_) => "a string",
                    Lit::Bool(_) => "a `bool`",
                    _ => "a character",
                };
                let message = format!("`{}` is {what}, but a size is an integer", literal.to_token_stream());
                return Err(Error::new_spanned(literal, message));
            }
            _ => return Ok(()),
        };
    }
}

/// Classifies `expr`, and takes each `runtime(..)` out of it.
fn walk(expr: &mut Expr, depth: usize) -> syn::Result<Known> {
    if depth > MAX_DEPTH {
        return Err(Error::new_spanned(
            &*expr,
            format!("a size nests at most {MAX_DEPTH} deep\nhelp: name a part of it"),
        ));
    }
    let depth = depth + 1;
    Ok(match expr {
        Expr::Group(group) => walk(&mut group.expr, depth)?,
        Expr::Paren(paren) => walk(&mut paren.expr, depth)?,
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) if !int.suffix().starts_with('f') => Known::Literal(Literal::read(int, false, literal)?),
            _ => Known::Const,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => match strip_parens(&unary.expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) if !int.suffix().starts_with('f') => {
                Known::Literal(Literal::read(int, true, unary)?)
            }
            _ => match walk(&mut unary.expr, depth)? {
                Known::Literal(literal) => Known::Literal(literal.negate(unary)?),
                other => other,
            },
        },
        Expr::Binary(binary) if is_arithmetic(&binary.op) => {
            match (walk(&mut binary.left, depth)?, walk(&mut binary.right, depth)?) {
                (Known::Literal(left), Known::Literal(right)) => Known::Literal(left.apply(&binary.op, right, binary)?),
                (Known::Runtime, _) | (_, Known::Runtime) => Known::Runtime,
                _ => Known::Const,
            }
        }
        // The macro does not evaluate casts, so even a cast of a literal is left to const evaluation.
        Expr::Cast(cast) => match walk(&mut cast.expr, depth)? {
            Known::Runtime => Known::Runtime,
            _ => Known::Const,
        },
        Expr::Call(call) if as_ident(&call.func).is_some_and(|name| name == "runtime") => {
            let (Some(inner), 1) = (call.args.first(), call.args.len()) else {
                return Err(Error::new_spanned(call, "`runtime` takes one expression, as in `runtime(N)`"));
            };
            // The parentheses keep the precedence of `inner`. With the macro's own span they trigger no lint.
            *expr = Expr::Verbatim(SpanRange::of(call).parens(inner));
            Known::Runtime
        }
        Expr::Call(call) if is_size_of(call) => Known::Const,
        Expr::Const(_) => Known::Const,
        path if is_const_path(path) => Known::Const,
        _ => Known::Runtime,
    })
}

fn is_size_of(call: &ExprCall) -> bool {
    let Expr::Path(function) = ungroup(&call.func) else { return false };
    let names: Vec<String> = function.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let path = names.join("::");
    call.args.is_empty() && matches!(&*path, "size_of" | "mem::size_of" | "std::mem::size_of" | "core::mem::size_of")
}
