//! Writes a call as one `match`, which evaluates each expression once and keeps its temporaries alive.

use launch_core::__private::Key;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::{borrowed_stream, comes_last, leaf, may_borrow_from, reborrowed, tree, tuple};
use super::check::{check, local};
use super::model::{Call, Value};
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

pub(super) fn expand(krate: &Crate, call: &Call, errors: Errors) -> TokenStream {
    if call.is_garbled {
        return errors.into_expression();
    }
    let (mut early, mut late) = (Bindings::default(), Bindings::default());
    let (kernel, arguments) = (local("kernel"), local("arguments"));
    let (mut stream, mut list) = (quote!(::core::option::Option::None), tree(&[]));
    if let Some(written) = &call.kernel {
        early.bind("kernel", Underline::call_by_reference("kernel", written));
    }
    for entry in &call.entries {
        match (entry.key, &entry.value) {
            (Key::Stream, Value::Expression) => stream = bind_stream(call, &entry.written, &mut early),
            (Key::Args, Value::Expression) => list = bind_arguments(&entry.written, &mut early, &mut late),
            _ if entry.needs_evaluating() => _ = early.bind(entry.key.name(), entry.value(Stage::Runtime)),
            _ => {}
        }
    }

    let request = request(call, |entry| match entry.needs_evaluating() {
        true => quote::ToTokens::into_token_stream(local(entry.key.name())),
        false => entry.value(Stage::Runtime),
    });
    let (targets, check) = (targets(call), check(call, &kernel, &arguments));
    let body = match call.kind {
        Macro::Launch => quote! {
            let #arguments = #list;
            #check
            __launch::launch(#kernel, #request, #targets, #stream, #arguments)
        },
        Macro::Config => quote!(#check __launch::config(#request, #targets)),
    };
    let (errors, strays) = (errors.into_item(), &call.strays);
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
fn bind_stream(call: &Call, written: &Expr, early: &mut Bindings) -> TokenStream {
    let mut arguments = call.get(Key::Args).and_then(|entry| tuple(&entry.written)).unwrap_or_default();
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
        let list = late.bind("list", Underline::of(written).call("argument_list", reborrowed(written)));
        return quote!(#list);
    };
    let bind = |(at, argument): (usize, &Expr)| {
        let bindings = if comes_last(argument) { &mut *late } else { &mut *early };
        bindings.bind(&format!("argument_{at}"), leaf(argument))
    };
    tree(&arguments.into_iter().enumerate().map(bind).collect::<Vec<_>>())
}
