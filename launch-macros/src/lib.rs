//! The procedural macros behind `launch-runtime`, which documents them and pins this crate's version.
//!
//! Users call a `macro_rules!` wrapper there. It passes `$crate;` before the user's tokens, so that an expansion finds
//! `launch-runtime` even if the dependency is renamed.

#![forbid(unsafe_code)]

mod checks;
mod errors;
mod kernels;
mod launch;
mod syntax;
mod target;

use proc_macro::TokenStream;

#[doc(hidden)]
#[proc_macro]
pub fn launch(input: TokenStream) -> TokenStream {
    syntax::expand(input.into(), |krate, input| launch::expand(krate, launch::Macro::Launch, input)).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn launch_config(input: TokenStream) -> TokenStream {
    syntax::expand(input.into(), |krate, input| launch::expand(krate, launch::Macro::Config, input)).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn targets(input: TokenStream) -> TokenStream {
    syntax::expand(input.into(), target::expand).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn kernels(input: TokenStream) -> TokenStream {
    syntax::expand(input.into(), kernels::expand).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn holders(_: TokenStream) -> TokenStream {
    launch::holders().into()
}
