//! What only the expansions of the macros call.

pub(crate) mod arg_holders;
pub(crate) mod borrow;
pub(crate) mod compile_time;
pub(crate) mod gate;
#[cfg(feature = "guard")]
pub(crate) mod safe_gate;
pub(crate) mod sizes;
