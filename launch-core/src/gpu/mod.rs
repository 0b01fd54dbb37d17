//! What GPUs there are, and what each holds.

pub(crate) mod capability;
pub(crate) mod carveout;
pub(crate) mod device;
pub(crate) mod limits;
pub(crate) mod occupancy;
pub(crate) mod owner;
pub(crate) mod registers;
pub(crate) mod table;
pub(crate) mod target;
