//! Writes the expressions for `args` and `stream` so that the borrow checker accepts them together.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Expr;

use crate::syntax::{SpanRange, as_ident, identifiers, strip_parens, ungroup};

/// The items of `args`, if it is written as a tuple. `(x)` counts as a tuple of one. Returns `None` for any other
/// expression, such as an `Args` list or a variable that holds a tuple.
pub(super) fn tuple(written: &Expr) -> Option<Vec<&Expr>> {
    match (ungroup(written), strip_parens(written)) {
        (_, Expr::Tuple(tuple)) => Some(tuple.elems.iter().collect()),
        (Expr::Paren(_), only) => Some(vec![only]),
        _ => None,
    }
}

/// The arguments in the value of `args`, with the items of each tuple among them in its place.
pub(super) fn leaves(written: &Expr) -> Vec<&Expr> {
    fn of_argument(argument: &Expr) -> Vec<&Expr> {
        match strip_parens(argument) {
            Expr::Tuple(tuple) => tuple.elems.iter().flat_map(of_argument).collect(),
            _ => vec![argument],
        }
    }
    tuple(written).unwrap_or_default().into_iter().flat_map(of_argument).collect()
}

/// Writes `argument` by `write`. If it is a tuple, that writes each of its items.
pub(super) fn map_leaves(argument: &Expr, write: &mut impl FnMut(&Expr) -> TokenStream) -> TokenStream {
    let Expr::Tuple(tuple) = strip_parens(argument) else { return write(argument) };
    let (items, mut written) =
        (Vec::from_iter(tuple.elems.iter().map(|item| map_leaves(item, write))), TokenStream::new());
    tuple.paren_token.surround(&mut written, |inside| inside.extend(quote!(#(#items,)*)));
    written
}

fn is_none(argument: &Expr) -> bool {
    as_ident(argument).is_some_and(|name| name == "None")
}

/// Whether `argument` is a name other than `None`. Names in capitals count too: they may be variables, and treating a
/// const as a variable does no harm.
fn is_variable(argument: &Expr) -> bool {
    as_ident(argument).is_some() && !is_none(argument)
}

/// Whether `argument` may hold a `&mut`. Such an argument is evaluated last, so that `args = (&mut y, y.len())`
/// compiles.
pub(super) fn may_borrow_mutably(argument: &Expr) -> bool {
    match strip_parens(argument) {
        Expr::Reference(reference) => reference.mutability.is_some(),
        Expr::Call(call) if is_write(&call.func) => true,
        Expr::Call(call) => {
            as_ident(&call.func).is_some_and(|name| name == "Some") && call.args.iter().any(may_borrow_mutably)
        }
        Expr::MethodCall(call) => call.method == "slice_mut" || call.method == "as_view_mut",
        other => is_variable(other),
    }
}

/// Whether `function` is a path that ends in `ArgRef::write` or `ArgRef::write_pod`.
fn is_write(function: &Expr) -> bool {
    let Expr::Path(function) = ungroup(function) else { return false };
    let last = || function.path.segments.iter().rev().take(2).map(|segment| segment.ident.to_string());
    last().eq(["write", "ArgRef"]) || last().eq(["write_pod", "ArgRef"])
}

/// Whether it makes no difference when `argument` is evaluated.
pub(super) fn is_order_independent(argument: &Expr) -> bool {
    match strip_parens(argument) {
        Expr::Reference(reference) => is_place(&reference.expr),
        other => matches!(other, Expr::Lit(_)) || is_none(other),
    }
}

/// Wraps a variable or a field in a reborrow, so that a `&mut` in it is not moved into the launch.
pub(super) fn reborrowed(argument: &Expr) -> TokenStream {
    match strip_parens(argument) {
        none if is_none(none) => quote!(__launch::Null::None),
        place if as_ident(place).is_some() || matches!(place, Expr::Field(_)) => {
            let at = SpanRange::of_expr(argument);
            at.method(at.parens(place), "__launch_reborrow")
        }
        _ => argument.to_token_stream(),
    }
}

/// Writes `function(&mut (value,))`. The temporary tuple keeps `value` alive until the launch is over.
pub(super) fn erased(function: &str, value: TokenStream, written: &Expr) -> TokenStream {
    let at = SpanRange::of_expr(written);
    at.call(function, at.temporary(value))
}

/// The most arguments for which the runtime has a `holdN` function. Longer lists become a tree of pairs.
const MAX_FLAT_ARGS: usize = 16;

/// Defines the runtime's functions `hold1` to `hold16`, one for each number of arguments.
///
/// A `macro_rules!` could define them too, but rustc would then quote its definition and its call in every error about
/// an argument.
pub(crate) fn holders() -> TokenStream {
    let holder = |count: usize| {
        let numbered = |stem: &str| Vec::from_iter((0..count).map(|at| format_ident!("{stem}{at}")));
        let (name, [types, forms, values]) = (format_ident!("hold{count}"), ["A", "Form", "value"].map(numbered));
        quote! {
            /// Holds that many arguments. The token takes their classes.
            #[inline(always)]
            #[allow(clippy::too_many_arguments, reason = "they are those of a kernel")]
            pub fn #name<'s, #(#forms, #types: KernelArg<'s, #forms>),*>(
                #(#values: #types,)*
                _: Token<Classes<(#(#types::Class,)*)>>,
            ) -> Held<(#(#types,)*), #count> {
                Held { tuple: (#(#values,)*), erase: |(#(#values,)*)| [#(#values.erase()),*] }
            }
        }
    };
    (1..=MAX_FLAT_ARGS).map(holder).collect()
}

/// Writes the type-erased argument list that the launch receives, and passes the arguments' types to `types`. `written`
/// has the user's expression for each of `values`, for its span.
pub(super) fn list(values: Vec<TokenStream>, written: &[&Expr], types: &Ident) -> TokenStream {
    if (1..=MAX_FLAT_ARGS).contains(&values.len()) {
        let hold = format_ident!("hold{}", values.len());
        return quote!(&__launch::#hold(#(#values,)* #types.arguments).erased());
    }
    let leaves: Vec<_> = values.into_iter().zip(written).map(|(value, at)| erased("argument", value, at)).collect();
    let tree = tree(&leaves);
    quote!(__launch::erased(&#tree, #types.arguments))
}

/// Nests the arguments as a balanced tree of `Pair`s, so that any number of them stays within rustc's recursion limit.
fn tree(leaves: &[TokenStream]) -> TokenStream {
    match leaves {
        [] => quote!(__launch::NO_ARGS),
        [only] => only.clone(),
        _ => {
            let (first, second) = leaves.split_at(leaves.len() / 2);
            let (first, second) = (tree(first), tree(second));
            quote!(__launch::Pair(#first, #second))
        }
    }
}

/// The most items of a tuple that is passed in a variable, as in `args = tuple`.
const MAX_TUPLE_ARGS: usize = 12;

/// Writes a `0` for each argument, nested as the argument list is.
///
/// The compile-time check is given these zeros. If an argument is a number, inference makes its `0` that type, which is
/// how the check learns it. `args/class.rs` in the runtime has the details.
pub(super) fn zeros(written: Option<&Expr>) -> TokenStream {
    fn balanced(count: usize) -> String {
        if count < 2 { "0".into() } else { format!("({},{})", balanced(count / 2), balanced(count - count / 2)) }
    }
    let zeros = match written.map_or(Some(Vec::new()), tuple).map(|arguments| arguments.len()) {
        Some(count @ ..=MAX_FLAT_ARGS) => format!("({})", "0,".repeat(count)),
        Some(count) => balanced(count),
        None => format!("{}(){}", "(0,".repeat(MAX_TUPLE_ARGS), ")".repeat(MAX_TUPLE_ARGS)),
    };
    zeros.parse().unwrap_or_default()
}

/// Whether `expr` is a variable, a field of one, or a reference to either.
fn is_place(expr: &Expr) -> bool {
    match strip_parens(expr) {
        Expr::Reference(reference) => is_place(&reference.expr),
        Expr::Field(field) => is_place(&field.base),
        other => matches!(other, Expr::Path(_)),
    }
}

/// Writes the expression that turns the value of `stream` into an `Option<&CudaStream>`.
pub(super) fn borrowed_stream(stream: &Expr) -> TokenStream {
    if is_place(stream) {
        return SpanRange::call_by_reference("stream", stream);
    }
    // As a function's argument, an `if` or a `match` would make rustc expect a bare `CudaStream` from each branch. As a
    // method's receiver it has no expected type.
    let at = SpanRange::of_expr(stream);
    at.call("stream", at.method(at.parens(at.reference(stream)), "__launch_reborrow"))
}

/// Whether `stream` may borrow from something that `arguments` borrow mutably, as in `stream = y.stream(), args = (&mut
/// y,)`. The stream's `Arc` must then be cloned, to end that borrow.
///
/// A plain variable or field is borrowed on its own, so it never needs the clone.
pub(super) fn may_borrow_from(stream: &Expr, arguments: &[&Expr]) -> bool {
    if is_place(stream) {
        return false;
    }
    let mentioned = identifiers(stream.to_token_stream());
    arguments.iter().any(|late| !identifiers(late.to_token_stream()).is_disjoint(&mentioned))
}
