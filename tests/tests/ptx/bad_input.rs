//! Input that is no PTX is refused with its cause, and nothing panics.

use launch_image::field_names;
use launch_ptx::{MAX_BYTES, read, scan};

use crate::ZOO;

#[test]
fn each_cause_is_named_with_its_line() {
    let after_header = |text: &str| format!(".version 8.0\n.target sm_75\n{text}").into_bytes();
    for (bytes, expected) in [
        (b" \n\0".to_vec(), "it is empty"),
        (b"\x50\xed\x55\xba\x01".to_vec(), "it is a fatbin"),
        (b"\xff\xfe.\0v\0".to_vec(), "it is UTF-16"),
        (b"$ nvcc -ptx k.cu\n.version 8.0".to_vec(), "line 1: PTX starts with `.version`"),
        (b"\n.version eight".to_vec(), "line 2: expected a version"),
        (b".version 8.0\n.entry k() {}".to_vec(), "line 2: expected `.target`"),
        (b".version 8.0\n.target debug .entry k() {}".to_vec(), "line 2: expected a target"),
        (after_header(".entry k() {}\n\0.entry l() {}"), "line 4: a NUL byte"),
        (after_header(".entry k() {}\n.entry k() {}"), "line 4: the kernel `k` is defined twice"),
        (after_header(".entry k(\n.param .u32 a\n.param .u32 b) {}"), "line 5: expected `,` or `)`"),
        (after_header(".entry k() {}\n}"), "line 4: expected a statement"),
        (after_header(".entry k() {}\n/* note"), "line 4: the text ends inside a comment"),
        (after_header(".entry k() {}\n.visible"), "line 4: the text ends inside a statement"),
        (
            after_header(".entry k() {}\n.global .b8 x[2] = {1,"),
            "line 4: the text ends inside a section or an initializer",
        ),
    ] {
        let message = scan(&bytes).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn text_cut_inside_a_kernel_is_never_taken_for_whole() {
    let start = ZOO.find(".visible .entry structs").unwrap();
    let end = start + ZOO[start..].find("\n}").unwrap() + 1;
    for cut in start + 1..=end {
        assert!(scan(&ZOO.as_bytes()[..cut]).is_err(), "{}", &ZOO[start..cut]);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("huge.ptx");
    std::fs::File::create(&path).unwrap().set_len(MAX_BYTES + 1).unwrap();
    assert_eq!(read(&path).unwrap_err().to_string(), "it is larger than the limit of 256 MiB");
    std::fs::remove_file(path).unwrap();
}

#[test]
fn deep_nesting_takes_no_stack() {
    let (open, close) = ("{".repeat(200_000), "}".repeat(200_000));
    let name = format!("_Z1k{}i", "P".repeat(4000));
    let found = crate::module(&format!(".entry {name}() {open}{close}"));
    assert_eq!(field_names(&found.entries, &[]), [name]);
}

/// The quick version of `fuzz/`.
#[test]
fn no_mutation_of_real_ptx_panics() {
    let pieces = [
        "{",
        "}",
        "(",
        ")",
        "[",
        "\"",
        "/*",
        "//",
        ";",
        ".entry",
        ".func",
        ".shared",
        "call",
        "99999999999999999999",
        "\u{ff}",
    ];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..1500 {
        let mut bytes = ZOO.as_bytes().to_vec();
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(..bytes.len());
            let cut = at..(at + rng.usize(..12)).min(bytes.len());
            bytes.splice(cut, rng.choice(pieces).unwrap().bytes().chain([rng.u8(1..)]));
        }
        match scan(&bytes) {
            Ok(module) => accepted += usize::from(field_names(&module.entries, &[]).len() == module.entries.len()),
            Err(error) => assert!(error.to_string().starts_with("line "), "{error}"),
        }
    }
    assert!((100..1400).contains(&accepted), "{accepted}");
}
