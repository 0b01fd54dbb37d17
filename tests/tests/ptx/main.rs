//! The scanner of `launch-ptx`.

mod accepted;
mod assumptions;
mod bad_input;
mod facts;
mod names;
mod signatures;

use launch_ptx::{Entry, Module, scan};

const ZOO: &str = include_str!("../../kernels/zoo.ptx");

/// A module of these statements.
fn module(statements: &str) -> Module {
    scan(format!(".version 8.0\n.target sm_90\n.address_size 64\n{statements}").as_bytes()).unwrap()
}

fn entry<'m>(module: &'m Module, name: &str) -> &'m Entry {
    &module.entries[module.find(name).unwrap()]
}
