//! Writes a call as one expression. It evaluates each of the user's expressions once, and keeps their temporaries alive
//! until the launch is over.

use launch_core::__private::Key;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::{
    borrowed_stream, erased, is_order_independent, leaves, list, map_leaves, may_borrow_from, may_borrow_mutably,
    reborrowed, tuple,
};
use super::constants::{check, local};
use super::model::{Setting, Site, Value};
use super::request::{Stage, is_field, request, targets};
use crate::errors::Errors;
use crate::syntax::{Crate, SpanRange, strip_parens};

/// Expressions that are evaluated before the call, in order, each with the variable that takes its value.
#[derive(Default)]
struct Bindings {
    /// If this is false, nothing is bound and each expression stays where it is used, which compiles faster.
    are_needed: bool,
    names: Vec<Ident>,
    values: Vec<TokenStream>,
}

impl Bindings {
    /// Returns the tokens to write where `value` is used: its new variable, or `value` itself if no bindings are
    /// needed.
    fn bind(&mut self, name: impl std::fmt::Display, value: TokenStream) -> TokenStream {
        if !self.are_needed {
            return value;
        }
        let name = local(&name.to_string());
        self.names.push(name.clone());
        self.values.push(value);
        name.into_token_stream()
    }
}

pub(super) fn expand(krate: &Crate, site: &Site, errors: Errors) -> TokenStream {
    if site.has_unknown_key {
        return errors.into_expression();
    }
    let has_rare_keys = site.has_extras() || site.get(Key::Config).or(site.get(Key::Tune)).is_some();
    let are_needed = has_rare_keys || !is_in_order(site);
    let [mut early, mut late] = [(); 2].map(|()| Bindings { are_needed, ..Bindings::default() });
    let types = local("types");
    let callee = site.kernel.as_ref().map(|written| early.bind("kernel", with_kernel_type("kernel", written, &types)));
    let (mut values, mut extras) = (Vec::new(), TokenStream::new());
    for setting in &site.settings {
        let value = match (setting.key, &setting.value) {
            (Key::Stream, Value::Expression) => bind_stream(site, &setting.written, &mut early),
            (Key::Args, Value::Expression) => bind_arguments(&setting.written, &types, &mut early, &mut late),
            (Key::Attributes, Value::Expression) => {
                let list = early.bind("attributes", with_kernel_type("attributes", &setting.written, &types));
                extras.extend(quote!(.attributes(#list)));
                continue;
            }
            (Key::Shared, Value::Expression) => {
                let closure = early.bind(
                    "shared",
                    SpanRange::of_expr(&setting.written).call("per_block", strip_parens(&setting.written)),
                );
                extras.extend(quote!(.shared(&#closure)));
                setting.field(Stage::Runtime)
            }
            (Key::Stream | Key::Args | Key::Target | Key::Attributes | Key::Checks | Key::Allow, _) => continue,
            (key, _) if setting.needs_evaluating() => early.bind(key.name(), setting.field(Stage::Runtime)),
            _ => setting.field(Stage::Runtime),
        };
        values.push((setting.key, value));
    }
    let mut take = |key| values.iter().position(|(other, _)| *other == key).map(|at| values.swap_remove(at).1);

    let (request, targets) = (request(site, |setting| take(setting.key).unwrap_or_default()), targets(site));
    let mut call = match site.kind {
        Macro::Launch => {
            let stream = take(Key::Stream).unwrap_or_else(|| quote!(__launch::None));
            let dry_run = match take(Key::DryRun) {
                Some(is_on) => quote!(dry_run: __launch::ByKey(#is_on),),
                None => quote!(dry_run: __launch::ByProfile(::core::cfg!(debug_assertions)),),
            };
            let sync = take(Key::Sync).unwrap_or_else(|| quote!(::core::cfg!(debug_assertions)));
            let position = |is_it: fn(&Setting) -> bool| site.settings.iter().position(is_it);
            let mut fields = [
                (position(evaluates_request), quote!(request: #request,)),
                (position(|setting| setting.key == Key::Stream), quote!(stream: #stream,)),
                (position(|setting| setting.key == Key::DryRun), dry_run),
                (position(|setting| setting.key == Key::Sync), quote!(sync: #sync,)),
            ];
            fields.sort_by_key(|(position, _)| *position);
            let fields = fields.map(|(_, field)| field);
            let args = take(Key::Args).unwrap_or_else(|| list(Vec::new(), &[], &types));
            let extras = if extras.is_empty() {
                quote!(__launch::None)
            } else {
                quote!(__launch::Some(&__launch::Extras::NONE #extras))
            };
            // `Extras` are not `Send`, so they come after any `.await` among the arguments.
            let fields = quote!(callee: #callee, #(#fields)* targets: #targets, args: #args, extras: #extras);
            let gate = quote!(__launch::Gate { site: &__launch::Site { #fields }, types: #types });
            match take(Key::Tune) {
                Some(is_on) => quote!(#gate.launch_tuned(#is_on)),
                None => quote!(#gate.launch()),
            }
        }
        Macro::Config if extras.is_empty() => quote!(__launch::config(#request, #targets, __launch::None)),
        Macro::Config => quote!(__launch::config(#request, #targets, __launch::Some(&__launch::Extras::NONE #extras))),
    };
    if are_needed {
        let (names, values) = (early.names.iter().chain(&late.names), early.values.iter().chain(&late.values));
        call = quote_spanned!(Span::mixed_site()=> match (#(#values,)*) { (#(#names,)*) => #call });
    }
    let (errors, rejected_values, check) = (errors.into_item(), &site.rejected_values, check(site, &types, &targets));
    // The checks come after the call, so that rustc has inferred the types before it reaches them.
    let result = local("result");
    let body = match site.kind {
        Macro::Launch => quote!(let #types = __launch::Types::NEW; let #result = #call; #check #result),
        Macro::Config => quote!(#check #call),
    };
    quote_spanned! {Span::mixed_site()=> {
        use #krate::__private::prelude::*;
        #errors
        #(_ = &(#rejected_values);)*
        #body
    }}
}

/// Whether the struct literal `Site { .. }` evaluates the user's expressions in the right order without bindings. The
/// right order is the keys as written, and last the arguments that may hold a `&mut`.
fn is_in_order(site: &Site) -> bool {
    let evaluates = |setting: &Setting| setting.needs_evaluating() || setting.key == Key::Stream;
    site.settings.iter().enumerate().all(|(at, setting)| {
        let (before, after) = (&site.settings[..at], &site.settings[at + 1..]);
        match setting.key {
            Key::Args => {
                let mut may_be_early = !after.iter().any(evaluates);
                leaves(&setting.written).into_iter().all(|argument| {
                    may_be_early &= !may_borrow_mutably(argument);
                    may_be_early || may_borrow_mutably(argument) || is_order_independent(argument)
                })
            }
            key if is_field(key) || !evaluates(setting) => true,
            _ => !(before.iter().any(evaluates_request) && after.iter().any(evaluates_request)),
        }
    })
}

/// Whether `setting` is a field of the `Request` and has an expression to evaluate.
fn evaluates_request(setting: &Setting) -> bool {
    is_field(setting.key) && setting.needs_evaluating()
}

/// Writes `function(&written, types.kernel)`. For the kernel itself, that passes its type to `types`.
fn with_kernel_type(function: &'static str, written: &Expr, types: &Ident) -> TokenStream {
    let at = SpanRange::of_expr(written);
    let mut arguments = at.reference(written);
    arguments.extend(quote!(, #types.kernel));
    at.call(function, arguments)
}

/// Writes the launch's `Option<&CudaStream>`.
fn bind_stream(site: &Site, written: &Expr, early: &mut Bindings) -> TokenStream {
    let mut arguments = site.get(Key::Args).map(|setting| leaves(&setting.written)).unwrap_or_default();
    arguments.retain(|argument| may_borrow_mutably(argument));
    if may_borrow_from(written, &arguments) {
        let at = SpanRange::of_expr(written);
        let held = early.bind("stream", at.method(at.parens(written), "__launch_detach"));
        return quote!(__launch::stream(&#held));
    }
    early.bind("stream", borrowed_stream(written))
}

/// Writes the launch's type-erased arguments, and passes their types to `types`.
fn bind_arguments(written: &Expr, types: &Ident, early: &mut Bindings, late: &mut Bindings) -> TokenStream {
    let Some(arguments) = tuple(written) else {
        let list = late.bind("list", erased("argument_list", reborrowed(written), written));
        return quote!(__launch::erased(&#list, #types.arguments));
    };
    let mut count = 0;
    let mut bind = |argument: &Expr| {
        let bindings = if may_borrow_mutably(argument) { &mut *late } else { &mut *early };
        count += 1;
        bindings.bind(format_args!("argument_{count}"), reborrowed(argument))
    };
    list(arguments.iter().map(|argument| map_leaves(argument, &mut bind)).collect(), &arguments, types)
}
