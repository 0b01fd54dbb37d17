//! Kernels that cannot be guarded, or not whole.

use launch_guard::{Gap, Mode, NotGuardable, Options, Variables};
use launch_runtime::Rule;

use crate::{buffer, guard, guard_k, options, ptx};

#[test]
fn what_cannot_be_copied_into_another_module_is_refused_in_any_mode() {
    for (declarations, body, reason) in [
        ("", "teleport %r1;", "`teleport`, which is not an instruction"),
        (".extern .func f();", "call f;", "a call of `f`, which is defined elsewhere"),
        ("", "P: .callprototype _ (); call %a, (), P;", "a call through a pointer"),
        (".func f() { call f; ret; }", "call f;", "recursive"),
        ("", "alloca.u64 %rd1, 16;", "`alloca`"),
        (".func f() { ret; }", "mov.u64 %rd1, f;", "it uses `f`"),
        ("", "mov.u32 %bad_site, 0;", "it uses `%bad_site`"),
        ("", "st.u32 [%a+%b], 0;", "an operand of its `st.u32`"),
        ("", "st.global.u32 [%r1], 0;", "an operand of its `st.global.u32`"),
        ("", "ld.param.u32 %r1, [n+64];", "an operand of its `ld.param.u32`"),
        ("", "add.f32 %r1, %r2, 1 + (1; exit; 2);", "it uses `exit`"),
    ] {
        for mode in [Mode::Checked, Mode::Safe] {
            let message = guard_k(declarations, body, mode).err().unwrap_or_else(|| panic!("{body}")).to_string();
            assert!(message.contains(reason), "{body}: {message}");
        }
    }
}

#[test]
fn what_a_guard_leaves_unchecked_makes_a_kernel_unsafe() {
    for (mnemonic, operands) in [
        ("tex.1d.v4.s32.s32", "{%r1, %r2, %r3, %r4}, [%a, {%n}]"),
        ("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group", "[%a, {%n}], [%n]"),
    ] {
        let body = format!("{mnemonic} {operands};");
        assert_eq!(guard_k("", &body, Mode::Checked).unwrap().gaps, [Gap::Instruction(mnemonic.to_owned())]);
        assert_eq!(guard_k("", &body, Mode::Safe).err(), Some(NotGuardable::Described(mnemonic.to_owned())));
    }
    let loaded = "ld.u64 %rd1, [%b]; st.u32 [%rd1], 0;";
    assert_eq!(
        [Mode::Checked, Mode::Safe].map(|mode| guard_k("", loaded, mode).unwrap().gaps),
        [vec![Gap::Address], vec![]]
    );
    let heap = "{ .param .b64 p; st.param.b64 [p], %a; call free, (p); }";
    assert_eq!([Mode::Checked, Mode::Safe].map(|mode| guard_k("", heap, mode).err()), [None, Some(NotGuardable::Heap)]);
}

#[test]
fn a_kernel_whose_threads_cannot_simply_leave_always_traps() {
    let shared = ".shared .align 16 .b8 s[16];";
    for (body, always_traps, is_safe) in [
        ("bar.sync 0;", false, true),
        ("bar.sync 1, 64;", true, true),
        ("barrier.cluster.arrive; barrier.cluster.wait;", true, true),
        ("mapa.shared::cluster.u32 %r1, s, 1;", true, false),
        ("cp.async.bulk.global.shared::cta.bulk_group [%a], [s], 16;", true, false),
    ] {
        assert_eq!(guard_k(shared, body, Mode::Checked).unwrap().always_traps, always_traps, "{body}");
        assert_eq!(guard_k(shared, body, Mode::Safe).is_ok(), is_safe, "{body}");
    }
}

#[test]
fn only_a_loop_that_may_wait_for_another_thread_polls() {
    for (inside, polls) in [
        ("add.u32 %r1, %r1, 1;", false),
        ("ld.global.u32 %r1, [%b];", false),
        ("ld.global.u32 %r1, [%b]; bar.sync 0;", true),
        ("ld.volatile.global.u32 %r1, [%b];", true),
        ("atom.global.cas.b32 %r1, [%a], 0, 1;", true),
        ("ld.shared.u32 %r1, [s];", true),
    ] {
        let body = format!("L: {inside} setp.ne.u32 %p1, %r1, %n; @%p1 bra L;");
        assert_eq!(guard_k(".shared .b32 s;", &body, Mode::Checked).unwrap().ptx.contains("%polls"), polls, "{inside}");
    }
}

#[test]
fn a_safe_printf_takes_a_constant_format_of_numbers() {
    let with = |format: &str, pointer: &str| {
        let bytes: Vec<_> = format.bytes().chain([0]).map(|byte| byte.to_string()).collect();
        let declarations = format!(".global .b8 text[{}] = {{{}}};", bytes.len(), bytes.join(", "));
        let body = format!(
            ".local .align 8 .b8 block[16]; cvta.local.u64 %rd1, block; cvta.global.u64 %rd2, text;
            {{ .param .b64 f; .param .b64 p; .param .b32 r; st.param.b64 [f], {pointer}; st.param.b64 [p], %rd1; call (r), vprintf, (f, p); }}"
        );
        guard_k(&declarations, &body, Mode::Safe).map(|guarded| guarded.ptx)
    };
    // The block of 16 bytes is proved to hold the first, and is checked against the second.
    let [fits, is_longer] = ["100%% %-3d %.2f", "%d %*lld %c"].map(|format| with(format, "%rd2").unwrap());
    assert!(fits.contains("guard_string0") && !fits.contains("$report") && is_longer.contains("$report"));
    for format in ["%Fs", "%**d", "%1.2.3d", "%hld", "%llld", "%5-d"] {
        assert_eq!(with(format, "%rd2").err(), Some(NotGuardable::Format), "{format}");
    }
    assert!(with("%+08.*lf %hhx %zu", "%rd2").is_ok());
    for (format, pointer) in [("%s", "%rd2"), ("%d %n", "%rd2"), ("%ls", "%rd2"), ("%1$d", "%rd2"), ("%d", "%b")] {
        assert_eq!(with(format, pointer).err(), Some(NotGuardable::Format), "{format}");
    }
}

#[test]
fn a_variable_that_the_driver_hides_is_copied_only_if_nothing_writes_it() {
    let with = |body: &str| {
        let options = Options { variables: Variables::Original(&|_| None), ..options(Mode::Checked, &[]) };
        guard(ptx(".global .u16 v[2] = {1, -1};", body).as_bytes(), "k", &options).map(|guarded| guarded.ptx)
    };
    assert!(with("ld.global.u16 %r1, [v];").unwrap().contains("[4] = {1, 0, 255, 255};"));
    assert_eq!(with("st.global.u16 [v], %r1;").err(), Some(NotGuardable::Variable("v".to_owned())));
}

#[test]
fn allow_lifts_a_check_unless_the_launch_is_safe() {
    let checks = |mode| {
        let buffers = [buffer(0, 4, true)];
        let options = Options { allowed: &[Rule::BufferOverrun], ..options(mode, &buffers) };
        guard(ptx("", "st.u32 [%a], 0;").as_bytes(), "k", &options).unwrap().ptx.contains("$report")
    };
    assert_eq!([Mode::Checked, Mode::Safe].map(checks), [false, true]);
}

#[test]
fn parameters_that_leave_no_room_are_refused() {
    let with = |bytes: usize| {
        let ptx = format!(".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .b8 p[{bytes}]) {{ ret; }}");
        guard(ptx.as_bytes(), "k", &options(Mode::Safe, &[])).err()
    };
    assert_eq!([with(4072), with(4073)], [None, Some(NotGuardable::Parameters)]);
}

#[test]
fn the_guarded_text_grows_as_the_kernel_does() {
    let length = |count: usize| {
        let step = |at| {
            format!("ld.global.u32 %r1, [%b]; mad.wide.u32 %rd1, %r1, 4, %a; st.global.u32 [%rd1+{}], %r1;", 4 * at)
        };
        guard_k("", &String::from_iter((0..count).map(step)), Mode::Safe).unwrap().ptx.len()
    };
    // The numbers in the names gain a digit.
    assert!(length(2000) < 25 * length(100));
}
