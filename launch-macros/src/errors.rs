//! Collects the mistakes of one call, so that they are reported together.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

#[derive(Default)]
pub(crate) struct Errors(Vec<syn::Error>);

impl Errors {
    pub(crate) fn add(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// Returns the value of `result`, or records its error and returns `None`.
    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Emits the errors as an item, after which rustc still checks the code around it.
    pub(crate) fn into_item(self) -> TokenStream {
        if self.0.is_empty() {
            return TokenStream::new();
        }
        let errors = self.into_expression();
        quote!(const _: () = #errors;)
    }

    /// Emits the errors as an expression, after which rustc reports nothing more about the enclosing function.
    pub(crate) fn into_expression(self) -> TokenStream {
        let errors = self.0.into_iter().map(syn::Error::into_compile_error);
        quote!({ #(#errors)* })
    }
}
