//! The scanner and the IR of `launch-ptx`, and the passes of `launch-analysis`.

mod accepted;
mod assumptions;
mod bad_input;
mod facts;
mod ir;
mod names;
mod passes;
mod signatures;

use launch_ptx::{Code, Entry, Module, Outline, scan};

const ZOO: &str = include_str!("../../kernels/zoo.ptx");

/// A module of these statements.
fn module(statements: &str) -> Module {
    scan(format!(".version 8.0\n.target sm_90\n.address_size 64\n{statements}").as_bytes()).unwrap()
}

/// The IR of a kernel with this body, after these `declarations`.
fn code(declarations: &str, body: &str) -> Code {
    let registers = ".reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<10>; .reg .b64 %rd<4>;";
    let ptx =
        format!(".version 9.4\n.target sm_90\n.address_size 64\n{declarations} .entry k() {{ {registers} {body} }}");
    Outline::read(ptx.as_bytes()).unwrap().decode(ptx.as_bytes(), "k").unwrap()
}

fn entry<'m>(module: &'m Module, name: &str) -> &'m Entry {
    &module.entries[launch_image::find_kernel(&module.entries, name).unwrap()]
}
