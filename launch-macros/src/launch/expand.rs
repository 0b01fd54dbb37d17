//! Writes a call as one `match`, which evaluates each expression once and keeps its temporaries alive.

use launch_core::__private::Key;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::{borrowed_stream, comes_last, erased, leaf, may_borrow_from, tree, tuple};
use super::constants::{check, local};
use super::model::{Setting, Site, Value};
use super::request::{Stage, request, targets};
use crate::errors::Errors;
use crate::syntax::{Crate, Underline};

/// Expressions in the order of their evaluation, each with the local that takes its value.
#[derive(Default)]
struct Bindings {
    names: Vec<Ident>,
    values: Vec<TokenStream>,
}

impl Bindings {
    fn bind(&mut self, name: &str, value: TokenStream) -> Ident {
        self.names.push(local(name));
        self.values.push(value);
        local(name)
    }
}

pub(super) fn expand(krate: &Crate, site: &Site, errors: Errors) -> TokenStream {
    if site.is_garbled {
        return errors.into_expression();
    }
    let (mut early, mut late) = (Bindings::default(), Bindings::default());
    let (kernel, arguments) = (local("kernel"), local("arguments"));
    let (mut stream, mut list) = (quote!(__launch::None), tree(&[]));
    if let Some(written) = &site.kernel {
        early.bind("kernel", Underline::call_by_reference("kernel", written));
    }
    for setting in &site.settings {
        match (setting.key, &setting.value) {
            (Key::Stream, Value::Expression) => stream = bind_stream(site, &setting.written, &mut early),
            (Key::Args, Value::Expression) => list = bind_arguments(&setting.written, &mut early, &mut late),
            _ if setting.needs_evaluating() => _ = early.bind(setting.key.name(), setting.value(Stage::Runtime)),
            _ => {}
        }
    }

    let value = |setting: &Setting| match setting.needs_evaluating() {
        true => quote::ToTokens::into_token_stream(local(setting.key.name())),
        false => setting.value(Stage::Runtime),
    };
    let request = request(site, value);
    let dry_run = match site.get(Key::DryRun).map(value) {
        Some(is_on) => quote!(__launch::DryRun::ByKey(#is_on)),
        None => quote!(__launch::DryRun::ByProfile(::core::cfg!(debug_assertions))),
    };
    let (targets, check) = (targets(site), check(site, &kernel, &arguments));
    let body = match site.kind {
        Macro::Launch => quote! {
            let #arguments = #list;
            #check
            __launch::launch(&__launch::Site {
                callee: #kernel.callee,
                request: #request,
                targets: #targets,
                stream: #stream,
                dry_run: #dry_run,
                args: __launch::ArgList::erased(&#arguments),
            })
        },
        Macro::Config => quote!(#check __launch::config(#request, #targets)),
    };
    let (errors, strays) = (errors.into_item(), &site.strays);
    let (names, values) = (early.names.iter().chain(&late.names), early.values.iter().chain(&late.values));
    quote_spanned! {Span::mixed_site()=> {
        use #krate::__private::{self as __launch, Borrowing as _, Detach as _};
        #errors
        #(_ = &(#strays);)*
        match (#(#values,)*) {
            (#(#names,)*) => { #body }
        }
    }}
}

/// Gives the `Option<&CudaStream>` of the launch.
fn bind_stream(site: &Site, written: &Expr, early: &mut Bindings) -> TokenStream {
    let mut arguments = site.get(Key::Args).and_then(|setting| tuple(&setting.written)).unwrap_or_default();
    arguments.retain(|argument| comes_last(argument));
    if may_borrow_from(written, &arguments) {
        let at = Underline::of(written);
        let held = early.bind("stream", at.method(at.parens(written), "__launch_detach", quote!()));
        return quote!(__launch::stream(&#held));
    }
    let borrowed = early.bind("stream", borrowed_stream(written));
    quote!(#borrowed)
}

/// Gives the `ArgList` of the launch.
fn bind_arguments(written: &Expr, early: &mut Bindings, late: &mut Bindings) -> TokenStream {
    let Some(arguments) = tuple(written) else {
        let list = late.bind("list", erased("argument_list", written));
        return quote!(#list);
    };
    let bind = |(at, argument): (usize, &Expr)| {
        let bindings = if comes_last(argument) { &mut *late } else { &mut *early };
        bindings.bind(&format!("argument_{at}"), leaf(argument))
    };
    tree(&arguments.into_iter().enumerate().map(bind).collect::<Vec<_>>())
}
