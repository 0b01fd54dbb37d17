//! What a guarded kernel is made for.

use launch_analysis::provenance::Field;
use launch_core::Rule;

/// How much a guard promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// It checks each access whose address came from a buffer or a variable.
    Checked,
    /// It checks every access, and lets the kernel write only its `&mut` buffers and its variables.
    Safe,
}

/// A buffer, a view or a `None` among the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    /// Where the kernel is given its address.
    pub field: Field,
    /// Its position in a tuple, if it is in one.
    pub item: Option<u32>,
    /// The bytes of an element.
    pub element_size: u32,
    /// Whether it is `&mut`. Only [`Mode::Safe`] looks at this.
    pub is_writable: bool,
}

/// A variable of the original module, as the driver has placed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    /// Its address.
    pub address: u64,
    /// Its size.
    pub bytes: u64,
}

/// Where the guarded kernel finds its `__device__` and `__constant__` variables.
#[derive(Clone, Copy)]
pub enum Variables<'a> {
    /// In its own module, which suits a kernel that runs in place of the original module altogether.
    Own,
    /// In the original module. This looks one up by its name in the PTX.
    Original(&'a dyn Fn(&str) -> Option<Placed>),
}

/// What a guarded kernel is made for. It serves every launch that agrees with these.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How much it promises.
    pub mode: Mode,
    /// The buffers among the arguments.
    pub buffers: &'a [Buffer],
    /// Whether each of them starts at a multiple of 16 bytes. Most tests of alignment can then be left out.
    pub are_aligned: bool,
    /// The rules that are not checked. [`Mode::Safe`] checks them all the same.
    pub allowed: &'a [Rule],
    /// The most registers that a thread may have.
    pub max_registers: Option<u32>,
    /// Where its variables are.
    pub variables: Variables<'a>,
}
