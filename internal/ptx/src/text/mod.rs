//! The pieces of PTX's syntax that both the scan and the decoder read.

pub(crate) mod declaration;
pub(crate) mod function;
pub(crate) mod lexer;
pub(crate) mod source;
