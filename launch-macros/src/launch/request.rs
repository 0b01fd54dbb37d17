//! Writes a call's values as the types of `launch-core`, for const evaluation or for run time.

use launch_core::__private::{Asked, Key, Rows, ValueKind};
use launch_core::Number;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::model::{Setting, Site, Value};
use super::term::{Level, Term};
use crate::checks;
use crate::syntax::SpanRange;
use crate::target::Target;

/// When the generated code is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// In a `const` block. Run-time values are unknown there, and so are values that the macro has reported an error
    /// for.
    Const,
    Runtime,
}

impl Setting {
    /// Whether any part of the value is evaluated at `stage`. Consts are at both stages, and other expressions only at
    /// run time. Literals do not count.
    fn is_evaluated_at(&self, stage: Stage) -> bool {
        fn is<T>(term: &Term<T>, stage: Stage) -> bool {
            matches!((&term.level, stage), (Level::Const(_), _) | (Level::Runtime(_), Stage::Runtime))
        }
        match &self.value {
            Value::Axes(axes) => axes.iter().any(|axis| is(axis, stage)),
            Value::Whole(size) => is(size, stage),
            Value::Flag(flag) => is(flag, stage),
            Value::Target(target) => stage == Stage::Const && matches!(target, Target::Const(_)),
            Value::Auto | Value::Names(_) | Value::Expression | Value::Invalid => false,
        }
    }

    pub(super) fn has_consts(&self) -> bool {
        self.is_evaluated_at(Stage::Const)
    }

    /// Whether the value is a size or a flag with an expression to evaluate at run time.
    pub(super) fn needs_evaluating(&self) -> bool {
        self.is_evaluated_at(Stage::Runtime)
    }

    /// Writes the value as a field of `Request` or `Site`. The commonest values have short forms, since each call in an
    /// expansion costs compile time.
    pub(super) fn field(&self, stage: Stage) -> TokenStream {
        let wrapped = |wrapper, size: Option<_>| SpanRange::whole_call().call(wrapper, size.unwrap_or_else(unknown));
        match (self.key.value_kind(), &self.value) {
            (ValueKind::Config, Value::Whole(config))
                if !self.has_error
                    && let Some(config) = config.expression(stage) =>
            {
                SpanRange::call_by_reference("configured", config)
            }
            (ValueKind::Config, _) => quote!(__launch::SOME_CONFIG),
            // The closure goes into `Extras`, and the launch calls it once the block is known.
            (ValueKind::Bytes, Value::Expression) if stage == Stage::Runtime => quote!(__launch::None),
            (ValueKind::SizeOrAuto, Value::Auto) => quote!(__launch::Auto),
            (ValueKind::SizeOrAuto, Value::Axes(axes))
                if !self.has_error
                    && let Some([x, y, z]) = literals(axes) =>
            {
                quote!(__launch::sized(#x, #y, #z))
            }
            (ValueKind::SizeOrAuto, _) => wrapped("Sized", self.value(stage)),
            (ValueKind::Size | ValueKind::Bytes, _) => {
                self.value(stage).map_or_else(|| quote!(__launch::SOME_UNKNOWN), |size| wrapped("Some", Some(size)))
            }
            (ValueKind::Flag { unknown }, _) => self.value(stage).unwrap_or_else(|| unknown.into_token_stream()),
            _ => self.value(stage).unwrap_or_else(|| quote!(false)),
        }
    }

    /// Writes the value as an `Extent` or a `bool`, or returns `None` if nothing of it is known at `stage`.
    fn value(&self, stage: Stage) -> Option<TokenStream> {
        match &self.value {
            _ if self.has_error && stage == Stage::Const => None,
            Value::Axes(axes) => Some(axes_of(axes, stage)),
            Value::Whole(size) => size.expression(stage).map(|size| SpanRange::of_expr(size).call("extent", size)),
            Value::Flag(Term { level: Level::Literal(flag), .. }) => Some(quote!(#flag)),
            Value::Flag(flag) => {
                flag.expression(stage).map(|flag| quote!(::core::convert::identity::<::core::primitive::bool>(#flag)))
            }
            _ => None,
        }
    }
}

fn unknown() -> TokenStream {
    quote!(__launch::UNKNOWN)
}

/// The three axes, if each is a literal that is a `u64`.
fn literals(axes: &[Term<Number>]) -> Option<[Literal; 3]> {
    let mut all = [1; 3];
    for (term, axis) in axes.iter().zip(&mut all) {
        let Level::Literal(value) = term.level else { return None };
        *axis = value.to_u64()?;
    }
    Some(all.map(Literal::u64_unsuffixed))
}

impl<T> Term<T> {
    /// The expression, if it can be evaluated at `stage` and is no literal.
    fn expression(&self, stage: Stage) -> Option<&syn::Expr> {
        match (&self.level, stage) {
            (Level::Const(expr), _) | (Level::Runtime(expr), Stage::Runtime) => Some(expr),
            _ => None,
        }
    }
}

/// Writes an `Extent`. Literals go straight into `Extent::new`, and each other axis is set by a method call.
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
            (_, expr) => expr.map(|expr| SpanRange::of_expr(expr).call("number", expr)),
        };
        rest.extend(match number {
            Some(number) => quote!(.with(__launch::Axis::#axis, #number)),
            None => quote!(.without(__launch::Axis::#axis)),
        });
    }
    let [x, y, z] = plain.map(Literal::u64_unsuffixed);
    quote!(__launch::Extent::new([#x, #y, #z]) #rest)
}

fn number(value: Number) -> TokenStream {
    let magnitude = Literal::u128_unsuffixed(value.magnitude());
    match value.is_negative() {
        true => quote!(__launch::Number::from_i128(-#magnitude)),
        false => quote!(__launch::Number::from_u128(#magnitude)),
    }
}

/// Whether `key` is a field of a `Request`.
pub(super) fn is_field(key: Key) -> bool {
    matches!(
        key.value_kind(),
        ValueKind::Size | ValueKind::SizeOrAuto | ValueKind::Bytes | ValueKind::Flag { .. } | ValueKind::Override
    )
}

/// The `Request` of `site`, with each value written by `value`.
pub(super) fn request(site: &Site, mut value: impl FnMut(&Setting) -> TokenStream) -> TokenStream {
    let (mut fields, mut omitted) = (TokenStream::new(), Key::ALL.iter().filter(|&&key| is_field(key)).count());
    for setting in site.settings.iter().filter(|setting| is_field(setting.key)) {
        let (name, value) = match setting.key {
            Key::Strict => (Key::Checks.name(), asked(site, Some(value(setting)))),
            key => (key.name(), value(setting)),
        };
        let name = Ident::new(name, Span::mixed_site());
        fields.extend([quote!(#name: #value,)]);
        omitted -= 1;
    }
    if site.get(Key::Strict).is_none() && site.asked() != Asked::NONE {
        let asked = asked(site, None);
        fields.extend([quote!(checks: #asked,)]);
        omitted -= 1;
    }
    // Clippy warns of a `..base` that supplies no field.
    match (omitted, site.get(Key::Config).map(value)) {
        (0, _) => quote!(__launch::Request { #fields }),
        (_, Some(config)) => quote!(__launch::Request { #fields ..#config }),
        (_, None) => quote!(__launch::Request { #fields ..__launch::NO_KEYS }),
    }
}

/// The field `checks` of the `Request`, which holds the keys `checks`, `allow` and `strict`. The last has this value.
pub(super) fn asked(site: &Site, strict: Option<TokenStream>) -> TokenStream {
    let (listed, strict) = (checks::write(site.asked()), strict.into_iter());
    quote!(#listed #(.strict(#strict))*)
}

/// The `Option<&Targets>` of `site`.
pub(super) fn targets(site: &Site) -> TokenStream {
    match site.target() {
        Some(Target::Const(constant)) => SpanRange::call_by_reference("named", constant),
        Some(Target::Named(Rows(bits @ 1..))) => quote!(__launch::Named::<#bits>::NAMED),
        _ => quote!(__launch::None),
    }
}
