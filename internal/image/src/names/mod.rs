//! The names of kernels: as the source wrote them, as people type them, and as fields of a struct.

mod choices;
mod demangle;
mod fields;
mod find;
mod spelling;

pub use choices::Choices;
pub use demangle::Name;
pub use fields::{field_names, full_field_names};
pub use find::{NameError, find_kernel};
