//! `LAUNCH_CHECKS`, and what launches print. Each test runs again in a process of its own, whose stderr it reads.

use launch_runtime::cudarc::nvrtc::Ptx;
use launch_runtime::{Checks, ErrorKind, Loader, Rule, kernels, launch, load_module_strict};
use launch_tests::child::printed;
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{kernel, known_kernel};

use crate::checks::{PTX, function, rules, zeros};
use crate::loader::cubin;

kernels!(mod typed = "kernels/slips.ptx");

/// Asserts that there is a line for each pattern, in which `*` stands for any text.
#[track_caller]
pub(crate) fn assert_lines(lines: &[String], patterns: &[&str]) {
    let matches = |(line, pattern): (&String, &&str)| {
        let mut parts = pattern.split('*');
        let rest = line.strip_prefix(parts.next().unwrap());
        let rest = parts.fold(rest, |rest, part| Some(rest?.split_once(part)?.1));
        rest.is_some_and(|rest| rest.is_empty() || pattern.ends_with('*'))
    };
    assert!(lines.len() == patterns.len() && lines.iter().zip(patterns).all(matches), "{}", lines.join("\n"));
}

#[test]
fn a_check_that_cannot_run_says_why_once_and_the_launch_goes_on() {
    let lines = printed(&[], || {
        let context = context(Device::Sm90);
        let thread = || {
            let (plain, broken) = (kernel(&context, "", "", ""), known_kernel(&context, "", "", "42;"));
            for f in [&plain, &broken, &plain] {
                let launched = unsafe { launch!(f, grid = 1, block = 1, strict = true, checks = [dry_run]) };
                assert_eq!(launched.unwrap().checks(), Checks::NONE);
            }
        };
        thread();
        std::thread::scope(|scope| _ = scope.spawn(thread));
        // The second source is of other kernels.
        for (loader, name) in [(cubin(), "heavy"), (cubin().source(PTX), "uneven")] {
            let f = function(loader.checks(Checks::STRICT), name);
            assert_eq!(unsafe { launch!(f, grid = 1, block = 32) }.unwrap().checks(), Checks::NONE);
        }
    });
    assert_lines(
        &lines,
        &[
            "warning: kernel `k`: cannot run dry_run, strict: it is a plain function, *; load its module with `Loader`*",
            "warning: kernel `k`: cannot run dry_run, strict: its PTX cannot be decoded (line *",
            "warning: kernel `heavy`: cannot run strict: its cubin comes with no PTX * `Loader::source`",
            "warning: kernel `uneven`: cannot run strict: its cubin comes with no PTX that matches it*",
        ],
    );
}

#[test]
fn the_environment_cannot_vouch_for_the_ptx_of_another_target() {
    let lines = printed(&[("LAUNCH_DRY_RUN", "1")], || {
        let f = function(Loader::new(include_bytes!("../../kernels/images/older-ptx.fatbin")), "axpy");
        let (mut y, x) = (zeros::<f32>(), zeros::<f32>());
        let by_variable = unsafe { launch!(f, grid = 1, block = 1, args = (&mut y, &x, 2f32, 1)) };
        let by_key = unsafe { launch!(f, grid = 1, block = 1, checks = [dry_run], args = (&mut y, &x, 2f32, 1)) };
        assert_eq!([by_variable.unwrap().checks(), by_key.unwrap().checks()], [Checks::NONE, Checks::DRY_RUN]);
    });
    assert_lines(
        &lines,
        &["warning: kernel `axpy`: cannot run dry_run: its cubin for sm_90 * its PTX for sm_75; add *"],
    );
}

#[test]
fn a_check_that_is_only_on_by_default_or_is_allowed_prints_nothing() {
    let lines = printed(&[("LAUNCH_CHECKS", "strict")], || {
        let plain = kernel(&context(Device::Sm90), "", "", "");
        unsafe { launch!(plain, grid = 1, block = 1, allow = [strict]) }.unwrap();
        unsafe { launch!(plain, elements = 1, block = auto, tune = true, strict = false) }.unwrap();
    });
    assert_lines(&lines, &[]);
}

#[test]
fn a_loader_says_what_it_cannot_honour() {
    let lines = printed(&[], || {
        let y = zeros::<f32>();
        let hidden = Loader::from(Ptx::from_binary([PTX.as_bytes(), &[0]].concat())).checks(Checks::STRICT);
        let f = function(hidden.allow(Rule::ThreadsPerBlock), "waiting");
        assert_eq!(unsafe { launch!(f, grid = 1, block = 1, args = (&y,)) }.unwrap().checks(), Checks::NONE);
        let outcome = unsafe { launch!(f, grid = 1, block = (y.len(), 64), args = (&y,)) };
        assert_eq!(rules(outcome), [Rule::ThreadsPerBlock]);
        let binary = Ptx::from_binary([PTX.as_bytes(), &[0]].concat());
        Loader::from(binary).source(PTX).load(&context(Device::Sm90)).unwrap();
        load_module_strict(&context(Device::Sm90), ".entry k() { ret; }").unwrap();
    });
    assert_lines(
        &lines,
        &[
            "warning: module at *: `threads_per_block` is always checked; remove its `allow`",
            "warning: module at *: cannot run strict: its `Ptx` hides its bytes; pass the bytes to `Loader::new`",
            "warning: module at *: cannot run dry_run: its `Ptx` hides its bytes; pass the bytes to `Loader::new`",
            "warning: module at *: cannot run strict: its image cannot be read (*",
        ],
    );
}

#[test]
fn the_variable_asks_for_a_process_and_a_key_wins() {
    let lines = printed(&[("LAUNCH_CHECKS", " Strict, dry_run,\r"), ("LAUNCH_DRY_RUN", "0")], || {
        let (k, y) = (typed::load(&context(Device::Sm90)).unwrap(), zeros::<f32>());
        assert_eq!(rules(unsafe { launch!(k.waiting, grid = 1, block = 1, args = (&y,)) }), [Rule::WrittenBorrow]);
        let lenient = unsafe { launch!(k.waiting, grid = 1, block = 1, strict = false, args = (&y,)) };
        assert_eq!(lenient.unwrap().checks(), Checks::NONE);
        let both = unsafe {
            launch!(k.waiting, grid = 1, block = 1, checks = [dry_run], allow = [written_borrow], args = (&y,))
        };
        assert_eq!(both.unwrap().checks(), Checks::DRY_RUN | Checks::STRICT);
    });
    assert_lines(&lines, &[]);
}

#[test]
fn a_misspelt_variable_fails_each_launch() {
    printed(&[("LAUNCH_CHECKS", "strict,wran")], || {
        let error = unsafe { launch!(kernel(&context(Device::Sm90), "", "", ""), grid = 1, block = 1) }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Environment);
        let words = "in `LAUNCH_CHECKS`, no check is called `wran`\nhelp: did you mean `warn`?";
        assert!(error.to_string().ends_with(words), "{error}");
    });
}

const AUDIT: &[(&str, &str)] = &[("LAUNCH_CHECKS", "dry_run,strict,warn")];

#[test]
fn warn_prints_each_finding_once_for_its_site_and_launches() {
    let lines = printed(AUDIT, || {
        let (y, x, at) = (zeros::<f32>(), zeros::<f32>(), zeros::<u32>());
        let launches = calls_to("launch", || unsafe {
            for _ in 0..2 {
                let (scale, gather) = (function(Loader::new(PTX), "scale"), function(Loader::new(PTX), "gather"));
                let launched = launch!(scale, grid = 1, block = (2, 2), args = (&y, &x, 2f32, 1u64)).unwrap();
                assert_eq!(launched.checks(), Checks::DRY_RUN | Checks::STRICT);
                launch!(scale, grid = 1, block = 2, allow = [written_borrow], args = (&y, &x, 2, 1)).unwrap();
                launch!(scale, grid = 1, block = 2, args = (&y, &x, 2f32, 1)).unwrap();
                launch!(gather, grid = 1, block = 2, allow = [strict], args = (&y, &x, &at)).unwrap();
            }
        });
        assert_eq!(launches.len(), 8);
    });
    let borrow = [
        "warning: kernel `scale` at *notices.rs:*: argument 1 is a `&` buffer, but the kernel writes through that parameter",
        "help: pass it as `&mut`*",
        "help: if this launch means it, add `allow = [written_borrow]`",
    ];
    let axis = ["warning: kernel `scale` at *`threadIdx.y`*", "help: block = 4 *", "help: * `allow = [unused_axis]`"];
    let size = [
        "warning: kernel `scale` at *: argument 4 is an integer of 8 bytes, but * an integer of 4 bytes",
        "help: pass *",
    ];
    let kind = ["warning: kernel `scale` at *: argument 3 *", "help: pass *", "help: * `allow = [argument_type]`"];
    let scale = ["note: kernel `scale`: checked shape, arguments, dry_run, strict"];
    let gather = ["note: kernel `gather`: checked shape, arguments, dry_run; could not follow some addresses"];
    assert_lines(&lines, &[&axis[..], &borrow, &size, &scale, &kind, &borrow, &gather].concat());
}

#[test]
fn warn_prints_a_finding_of_threads_with_its_fix() {
    let lines = printed(&[("LAUNCH_CHECKS", "threads,warn"), ("LAUNCH_DRY_RUN", "0")], || {
        let f = function(Loader::new(include_str!("../../kernels/threads/kernels.ptx")), "gather");
        let (mut out, table, ids) = (zeros::<f32>(), zeros::<f32>(), zeros::<i32>());
        for _ in 0..2 {
            let launched = unsafe { launch!(f, grid = 1, block = 32, args = (&mut out, &table, &ids, 10, 6)) };
            assert_eq!(launched.unwrap().checks(), Checks::THREADS);
        }
    });
    let expected = [
        "warning: kernel `gather` at *: block 1 would write elements from 32 of argument 1, but the grid has 1 block",
        "help: grid = 2 covers *",
        "help: * `allow = [short_grid]`",
        "note: kernel `gather`: checked shape, arguments, threads*",
    ];
    assert_lines(&lines, &expected);
}

#[test]
fn under_warn_a_kernel_has_one_line_however_many_threads_launch_it() {
    let lines = printed(AUDIT, || {
        let (plain, start) = (kernel(&context(Device::Sm90), "", "", ""), std::sync::Barrier::new(8));
        let launch = || {
            start.wait();
            unsafe { launch!(plain, grid = 1, block = 1) }.unwrap();
        };
        std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(launch)));
    });
    assert_lines(
        &lines,
        &["warning: kernel `k`: checked shape, arguments. cannot run dry_run, strict: it is a plain*"],
    );
}

#[test]
fn warn_refuses_a_wide_integer_that_does_not_fit_or_meets_a_float() {
    printed(&[("LAUNCH_CHECKS", "warn")], || {
        let (f, y) = (function(Loader::new(PTX), "scale"), zeros::<f32>());
        let args = (&y, &y, 2u64, 1);
        let plain = unsafe { launch!(f, grid = 1, block = 1, args = args) };
        let allowed =
            unsafe { launch!(f, grid = 1, block = 1, checks = [strict], allow = [argument_type], args = args) };
        assert_eq!([rules(plain), rules(allowed)], [[Rule::ArgumentSize]; 2]);
        for (wide, fits) in [(1i64, true), (-1, true), (u32::MAX.into(), true), (1 << 32, false), (-1 << 32, false)] {
            assert_eq!(
                unsafe { launch!(f, grid = 1, block = 1, dry_run = false, args = (&y, &y, 2f32, wide)) }.is_ok(),
                fits
            );
        }
    });
}

#[test]
fn warn_still_refuses_what_cannot_work_and_what_a_released_program_refused() {
    let lines = printed(AUDIT, || {
        let (f, y, many) = (function(Loader::new(PTX), "scale"), zeros::<f32>(), 1 << 20);
        let strict = load_module_strict(&context(Device::Sm90), PTX).unwrap().load_function("scale").unwrap();
        macro_rules! broken {
            ($($call:tt)+) => { rules(unsafe { launch!($($call)+) }) };
        }
        let args = (&y, &y, 2f32, 99);
        assert_eq!(broken!(f, grid = 1, block = (99, 2), args = args), [Rule::BufferOverrun]);
        assert_eq!(broken!(f, grid = many, block = (2, 2), cooperative = true, args = args), [Rule::CooperativeGrid]);
        assert_eq!(broken!(f, grid = 1, block = 99, args = (&y, &y, 2f32, 99u64)), [Rule::BufferOverrun]);
        assert_eq!(broken!(f, grid = 1, block = 1, args = (&y, &y, 2f64, 1u8)), [Rule::ArgumentSize; 2]);
        assert_eq!(broken!(f, grid = 1, block = 1, args = (&y, &y, 2u64, 1)), [Rule::ArgumentSize]);
        assert_eq!(broken!(f, grid = 1, block = 1, args = (&y,)), [Rule::ArgumentCount]);
        assert_eq!(broken!(f, grid = 1, block = 1, strict = true, args = args), [Rule::WrittenBorrow]);
        assert_eq!(broken!(strict, grid = 1, block = 1, args = args), [Rule::WrittenBorrow]);
    });
    assert!(lines.iter().any(|line| line.ends_with("`allow = [unused_axis]`")), "{lines:?}");
}
