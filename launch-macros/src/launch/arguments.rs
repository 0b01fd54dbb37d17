//! Writes the arguments and the stream of a launch so that their borrows fit together.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Expr;

use crate::syntax::{Underline, as_ident, peel, ungroup, words};

/// The arguments of `written`, unless it is a list or a tuple held elsewhere. `(x)` is one argument.
pub(super) fn tuple(written: &Expr) -> Option<Vec<&Expr>> {
    match (ungroup(written), peel(written)) {
        (_, Expr::Tuple(tuple)) => Some(tuple.elems.iter().collect()),
        (Expr::Paren(_), only) => Some(vec![only]),
        _ => None,
    }
}

fn is_none(argument: &Expr) -> bool {
    as_ident(argument).is_some_and(|name| name == "None")
}

/// A name in capitals may be one too, and a const takes no harm from being treated as one.
fn is_variable(argument: &Expr) -> bool {
    as_ident(argument).is_some() && !is_none(argument)
}

/// Whether `argument` may hold a `&mut`, so that it must be evaluated after whatever reads the buffer.
pub(super) fn comes_last(argument: &Expr) -> bool {
    match peel(argument) {
        Expr::Reference(reference) => reference.mutability.is_some(),
        Expr::Call(call) if is_write(&call.func) => true,
        Expr::Call(call) => as_ident(&call.func).is_some_and(|name| name == "Some") && call.args.iter().any(comes_last),
        Expr::MethodCall(call) => call.method == "slice_mut" || call.method == "as_view_mut",
        other => is_variable(other),
    }
}

fn is_write(function: &Expr) -> bool {
    let Expr::Path(function) = ungroup(function) else { return false };
    function.path.segments.iter().rev().take(2).map(|segment| segment.ident.to_string()).eq(["write", "ArgRef"])
}

/// Whether it makes no difference when `argument` is evaluated.
pub(super) fn is_inert(argument: &Expr) -> bool {
    match peel(argument) {
        Expr::Reference(reference) => is_place(&reference.expr),
        other => matches!(other, Expr::Lit(_)) || is_none(other),
    }
}

/// `argument`, reborrowed if it is a place that may hold a `&mut`.
pub(super) fn reborrowed(argument: &Expr) -> TokenStream {
    match peel(argument) {
        none if is_none(none) => quote!(__launch::Null::None),
        place if as_ident(place).is_some() || matches!(place, Expr::Field(_)) => {
            let at = Underline::of_expr(argument);
            at.method(at.parens(place), "__launch_reborrow")
        }
        _ => argument.to_token_stream(),
    }
}

/// A call of `function` on a temporary that holds `value` until the launch is over.
pub(super) fn erased(function: &str, value: TokenStream, written: &Expr) -> TokenStream {
    let at = Underline::of_expr(written);
    at.call(function, at.temporary(value))
}

/// The most arguments that the runtime takes in one call.
const FLAT: usize = 16;

/// The runtime's function for each number of arguments up to that. From a `macro_rules!`, rustc would quote
/// its definition and its call in each error about an argument.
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
    (1..=FLAT).map(holder).collect()
}

/// What the launch gets of the `values` of arguments that are `written` so. Their types go to `types`.
pub(super) fn list(values: Vec<TokenStream>, written: &[&Expr], types: &Ident) -> TokenStream {
    if (1..=FLAT).contains(&values.len()) {
        let hold = format_ident!("hold{}", values.len());
        return quote!(&__launch::#hold(#(#values,)* #types.arguments).erased());
    }
    let leaves: Vec<_> = values.into_iter().zip(written).map(|(value, at)| erased("argument", value, at)).collect();
    let tree = tree(&leaves);
    quote!(__launch::erased(&#tree, #types.arguments))
}

/// The leaves as a balanced tree, so that any number stay within rustc's recursion limit.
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

/// The most arguments of a tuple that is held in a variable.
const HELD: usize = 12;

/// A `0` for each argument of `written`, in the form of its list. The runtime's `args/class.rs` tells why.
pub(super) fn marks(written: Option<&Expr>) -> TokenStream {
    fn balanced(count: usize) -> String {
        if count < 2 { "0".into() } else { format!("({},{})", balanced(count / 2), balanced(count - count / 2)) }
    }
    let marks = match written.map_or(Some(Vec::new()), tuple).map(|arguments| arguments.len()) {
        Some(count @ ..=FLAT) => format!("({})", "0,".repeat(count)),
        Some(count) => balanced(count),
        None => format!("{}(){}", "(0,".repeat(HELD), ")".repeat(HELD)),
    };
    marks.parse().unwrap_or_default()
}

/// Whether `expr` is a variable, a field of one, or a reference to either.
fn is_place(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Reference(reference) => is_place(&reference.expr),
        Expr::Field(field) => is_place(&field.base),
        other => matches!(other, Expr::Path(_)),
    }
}

/// The `Option<&CudaStream>` that `stream` derefs to.
pub(super) fn borrowed_stream(stream: &Expr) -> TokenStream {
    if is_place(stream) {
        return Underline::call_by_reference("stream", stream);
    }
    // rustc would expect a bare `CudaStream` of each branch, but it expects nothing of a receiver.
    let at = Underline::of_expr(stream);
    at.call("stream", at.method(at.parens(at.reference(stream)), "__launch_reborrow"))
}

/// Whether `stream` may borrow from something that `arguments` borrow mutably, as `y.stream()` does.
/// A variable or a field is borrowed by itself, so it never needs its count of references raised.
pub(super) fn may_borrow_from(stream: &Expr, arguments: &[&Expr]) -> bool {
    if is_place(stream) {
        return false;
    }
    let mentioned = words(stream.to_token_stream());
    arguments.iter().any(|late| !words(late.to_token_stream()).is_disjoint(&mentioned))
}
