//! Writes a call's values as the types of `launch-core`, for const evaluation or for run time.

use launch_core::__private::{Key, Rows};
use launch_core::Number;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::model::{Call, Entry, Value};
use super::term::{Level, Term};
use crate::syntax::{Underline, option};
use crate::target::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Run-time values are unknown, and so is whatever the macro has blamed.
    Const,
    Runtime,
}

impl Entry {
    /// Whether any part of it is `wanted`: a const, or anything that is not a literal.
    fn has(&self, wanted: Stage) -> bool {
        fn is<T>(term: &Term<T>, wanted: Stage) -> bool {
            matches!((&term.level, wanted), (Level::Const(_), _) | (Level::Runtime(_), Stage::Runtime))
        }
        match &self.value {
            Value::Axes(axes) => axes.iter().any(|axis| is(axis, wanted)),
            Value::Whole(size) => is(size, wanted),
            Value::Flag(flag) => is(flag, wanted),
            Value::Target(target) => wanted == Stage::Const && matches!(target, Target::Const(_)),
            Value::Auto | Value::Expression | Value::Invalid => false,
        }
    }

    pub(super) fn has_consts(&self) -> bool {
        self.has(Stage::Const)
    }

    /// Whether it is a size or a flag with an expression to evaluate at run time.
    pub(super) fn needs_evaluating(&self) -> bool {
        self.has(Stage::Runtime)
    }

    /// Its `Extent`, or its `bool`.
    pub(super) fn value(&self, stage: Stage) -> TokenStream {
        let known = match &self.value {
            _ if self.is_blamed && stage == Stage::Const => None,
            Value::Axes(axes) => Some(axes_of(axes, stage)),
            Value::Whole(size) => size.expression(stage).map(|size| Underline::call_by_reference("extent", size)),
            Value::Flag(Term { level: Level::Literal(flag), .. }) => Some(quote!(#flag)),
            Value::Flag(flag) => flag.expression(stage).map(|flag| quote!(::core::convert::identity::<bool>(#flag))),
            _ => None,
        };
        // An unknown flag takes the value that refuses less.
        known.unwrap_or_else(|| match self.key {
            Key::NonPortableCluster => quote!(true),
            Key::Cooperative => quote!(false),
            _ => quote!(__launch::Extent::UNKNOWN),
        })
    }
}

impl<T> Term<T> {
    fn expression(&self, stage: Stage) -> Option<&syn::Expr> {
        match (&self.level, stage) {
            (Level::Const(expr), _) | (Level::Runtime(expr), Stage::Runtime) => Some(expr),
            _ => None,
        }
    }
}

fn axes_of(axes: &[Term<Number>], stage: Stage) -> TokenStream {
    let (mut plain, mut rest) = ([1; 3], TokenStream::new());
    for ((term, plain), axis) in axes.iter().zip(&mut plain).zip(["X", "Y", "Z"]) {
        let axis = format_ident!("{axis}", span = Span::mixed_site());
        let number = match (&term.level, term.expression(stage)) {
            (Level::Literal(value), _) => match value.to_u64() {
                Some(fits) => {
                    *plain = fits;
                    continue;
                }
                None => Some(number(*value)),
            },
            (_, expr) => expr.map(|expr| Underline::call_by_reference("number", expr)),
        };
        rest.extend(match number {
            Some(number) => quote!(.with(__launch::Axis::#axis, #number)),
            None => quote!(.without(__launch::Axis::#axis)),
        });
    }
    quote!(__launch::Extent::new([#(#plain),*]) #rest)
}

fn number(value: Number) -> TokenStream {
    let magnitude = Literal::u128_unsuffixed(value.magnitude());
    match value.is_negative() {
        true => quote!(__launch::Number::from_i128(-#magnitude)),
        false => quote!(__launch::Number::from_u128(#magnitude)),
    }
}

/// The `Request` of `call`, with each value written by `value`. Every field is spelled out, since
/// copying the rest from a constant would leave code behind.
pub(super) fn request(call: &Call, value: impl Fn(&Entry) -> TokenStream) -> TokenStream {
    let choice = |key| match call.get(key) {
        None => quote!(__launch::Choice::Omitted),
        Some(Entry { value: Value::Auto, .. }) => quote!(__launch::Choice::Auto),
        Some(entry) => {
            let size = value(entry);
            quote!(__launch::Choice::Sized(#size))
        }
    };
    let optional = |key| option(call.get(key).map(&value));
    let flag = |key| call.get(key).map_or(quote!(false), &value);
    let (grid, elements, block) = (choice(Key::Grid), optional(Key::Elements), choice(Key::Block));
    let shared = call.get(Key::Shared).map_or(quote!(__launch::Extent::new([0, 1, 1])), &value);
    let (cluster, non_portable, cooperative) =
        (optional(Key::Cluster), flag(Key::NonPortableCluster), flag(Key::Cooperative));
    quote! {
        __launch::Request {
            grid: #grid,
            elements: #elements,
            block: #block,
            shared: #shared,
            cluster: #cluster,
            non_portable_cluster: #non_portable,
            cooperative: #cooperative,
        }
    }
}

/// The `Option<&Targets>` of `call`.
pub(super) fn targets(call: &Call) -> TokenStream {
    match call.target() {
        Some(Target::Const(constant)) => Underline::call_by_reference("named", constant),
        Some(Target::Named(Rows(bits @ 1..))) => quote!(__launch::named(&__launch::Named::<#bits>::TARGETS)),
        _ => quote!(::core::option::Option::None),
    }
}
