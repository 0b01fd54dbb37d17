//! Raises the errors that the macro has found in literals, but only if the kernel is a plain `CudaFunction`.
//!
//! Each error becomes the `on_unimplemented` message of a trait that only kernels from `kernels!` implement. For those
//! kernels, const evaluation checks the call again with their facts. For a plain function, type checking fails with the
//! message, also under clippy and in generic code. rustc then evaluates no constant in that function, so the mistake is
//! not reported twice.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::model::DeferredError;

/// A statement that fails to compile unless the kernel of `types` is from `kernels!`.
pub(super) fn raise_if_plain(deferred_error: &DeferredError, types: &Ident) -> TokenStream {
    let message = deferred_error.message.replace('{', "{{").replace('}', "}}");
    // With the user's own spans, rustc adds no note on where the error was expanded from.
    let mut spans = deferred_error.written.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    let last = spans.last().unwrap_or(first);
    let [held, name] = ["__launch_held", "LegalShape"].map(|word| Ident::new(word, first));
    let [token, holds] = ["kernel", "holds"].map(|word| Ident::new(word, last));
    quote! {{
        #[diagnostic::on_unimplemented(message = #message)]
        trait #name: ::core::marker::Sized {
            fn #holds(_: __launch::Token<Self>) {}
        }
        #[diagnostic::do_not_recommend]
        impl<K> #name for __launch::Kernel<K> {}
        let #held = &#types;
        #name::#holds(#held.#token);
    }}
}
