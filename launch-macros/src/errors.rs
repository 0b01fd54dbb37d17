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

    /// The value, or `None` with the error noted.
    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The errors as an item. rustc then goes on to check the code around it.
    pub(crate) fn into_item(self) -> TokenStream {
        if self.0.is_empty() {
            return TokenStream::new();
        }
        let errors = self.into_expression();
        quote!(const _: () = #errors;)
    }

    /// The errors as an expression. rustc then says no more about the function around it.
    pub(crate) fn into_expression(self) -> TokenStream {
        let errors = self.0.into_iter().map(syn::Error::into_compile_error);
        quote!({ #(#errors)* })
    }
}
