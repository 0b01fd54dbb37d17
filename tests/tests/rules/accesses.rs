//! The words and the data of a bad access to memory.

use launch_core::__private::{AccessContext, ArgumentIndex, BadAccess, Line, Memory, Origin, access_violation};
use launch_core::{Dim3, Number, Owner, Rule};

const FLOATS: Memory =
    Memory { origin: Origin::Buffer(ArgumentIndex::whole(1)), bytes: 3996, element_size: 4, alignment: 256, phase: 0 };
const STATIC: Memory = Memory { origin: Origin::StaticShared, bytes: 1024, element_size: 1, alignment: 4, phase: 0 };
const THREAD: &str = "thread (231, 0, 0) of block (3, 0, 0) ";

fn read(memory: Memory, offset: i64, size: u32) -> BadAccess {
    let (thread, block) = (Dim3::new(231, 0, 0), Dim3::new(3, 0, 0));
    let rule = memory.broken_rule(offset, size, size).unwrap();
    BadAccess { rule, memory, thread, block, offset, size, aligned: size, is_write: false, has_wrapped: false }
}

fn at(file: &str, line: u32) -> AccessContext {
    AccessContext { line: Some(Line::new(file, line)), ..AccessContext::default() }
}

/// The message, after the thread.
fn words(access: BadAccess) -> String {
    access_violation(&access, &AccessContext::default()).to_string().strip_prefix(THREAD).unwrap().to_owned()
}

fn data(access: BadAccess) -> (Rule, Number, u64, Owner, Option<usize>) {
    let violation = access_violation(&access, &AccessContext::default());
    (violation.rule(), violation.value(), violation.limit(), violation.owner(), violation.argument())
}

#[test]
fn past_the_end_gives_the_length_that_is_needed() {
    let access = read(FLOATS, 3996, 4);
    let violation = access_violation(&access, &at("saxpy.cu", 7));
    assert_eq!(
        violation.to_string(),
        "thread (231, 0, 0) of block (3, 0, 0) reads element 999 of argument 2, which has 999\n\
         help: this launch needs at least 1000 elements there\n\
         help: the access is at saxpy.cu:7"
    );
    assert_eq!(data(access), (Rule::BufferOverrun, Number::from_i128(4000), 3996, Owner::Launch, Some(1)));
    let witness = violation.witness().unwrap();
    assert_eq!((witness.thread, witness.block), (access.thread, access.block));
    assert_eq!((witness.argument, witness.offset, witness.size, witness.is_write), (Some(1), 3996, 4, false));
}

#[test]
fn before_the_start_asks_for_no_length() {
    let access = BadAccess { is_write: true, ..read(FLOATS, -4, 4) };
    assert_eq!(
        words(access),
        "writes element -1 of argument 2, which has 999\n\
         help: that is before its start, so more room at the end would not help"
    );
    assert_eq!(data(access).1, Number::from_i128(-4));
}

#[test]
fn a_vector_that_straddles_the_end_names_all_its_elements() {
    assert_eq!(
        words(read(FLOATS, 3984, 16)),
        "reads elements 996 to 999 of argument 2, which has 999\n\
         help: this launch needs at least 1000 elements there\n\
         help: the access takes 16 bytes at once, and only its start is inside"
    );
}

#[test]
fn a_field_of_a_struct_counts_as_its_element() {
    let structs = Memory { bytes: 120, element_size: 12, ..FLOATS };
    assert_eq!(
        words(read(structs, 124, 4)),
        "reads element 10 of argument 2, which has 10\nhelp: this launch needs at least 11 elements there"
    );
}

#[test]
fn none_is_named() {
    let access = read(Memory { origin: Origin::Null(ArgumentIndex::whole(0)), bytes: 0, ..FLOATS }, 924, 4);
    assert_eq!(
        words(access),
        "reads 4 bytes through argument 1, which is `None`\n\
         help: pass a buffer there, or the values that make the kernel leave it alone"
    );
    assert_eq!(data(access), (Rule::BufferOverrun, Number::from_i128(928), 0, Owner::Launch, Some(0)));
}

#[test]
fn shared_memory_is_counted_in_bytes() {
    let (fixed, dynamic) = (read(STATIC, 1024, 4), read(Memory { origin: Origin::DynamicShared, ..STATIC }, 2044, 4));
    assert_eq!(
        words(fixed),
        "reads bytes 1024 to 1027 of a static shared array, which has 1024\n\
         help: this launch needs at least 1028 bytes there\n\
         help: its size is fixed in the kernel; use the block and the sizes that it was written for"
    );
    assert_eq!(
        words(dynamic),
        "reads bytes 2044 to 2047 of the dynamic shared memory, which has 1024\n\
         help: this launch needs at least shared = 2048"
    );
    assert_eq!(data(fixed), (Rule::SharedOverrun, Number::from_i128(1028), 1024, Owner::Kernel, None));
    assert_eq!(data(dynamic), (Rule::SharedOverrun, Number::from_i128(2048), 1024, Owner::Launch, None));
}

#[test]
fn a_misaligned_view_is_told_where_to_start() {
    let access = read(Memory { phase: 4, ..FLOATS }, 16, 16);
    assert_eq!(
        words(access),
        "reads elements 4 to 7 of argument 2 in one access, whose address must be a multiple of 16, but is 4 past one\n\
         help: start the view at a multiple of 4 elements from the buffer's start, or use a kernel with narrower accesses"
    );
    assert_eq!(data(access), (Rule::Misaligned, Number::from_i128(4), 16, Owner::Kernel, Some(1)));
}

#[test]
fn a_misaligned_index_is_not_blamed_on_the_view() {
    let help = "help: the kernel's index gives byte 40; make each stride and offset in it a multiple of 16 bytes";
    assert!(words(read(FLOATS, 40, 16)).contains(help));
    assert!(words(read(STATIC, 2, 8)).contains("must be a multiple of 8, but is 2 past a multiple of 4\n"));
}

#[test]
fn a_wrapped_index_is_named_first() {
    let message = words(BadAccess { has_wrapped: true, ..read(FLOATS, -(1 << 33), 4) });
    assert!(
        message.starts_with("reads element -2147483648 of argument 2, which has 999\nhelp: a 32-bit index wrapped")
    );
}

#[test]
fn a_long_file_name_keeps_its_end() {
    let file = format!("/{}/kernel.cu", "é".repeat(300));
    for file in [&file[..], &file[..file.len() - 1]] {
        let message = access_violation(&read(FLOATS, 4000, 4), &at(file, 12)).to_string();
        let tail = message.split_once("the access is at ...").unwrap().1.strip_suffix(":12").unwrap();
        assert!(file.ends_with(tail) && tail.len() > 100, "{message}");
    }
}

#[test]
fn the_farthest_offsets_are_exact() {
    let bytes = Memory { element_size: 0, ..FLOATS };
    assert!(words(read(bytes, i64::MAX, 16)).contains("needs at least 9223372036854775823 bytes"));
    assert!(words(read(bytes, i64::MIN, 1)).starts_with("reads byte -9223372036854775808 of argument 2"));
}
