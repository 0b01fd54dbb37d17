//! Verdicts and figures, and the causes of bad input.

use serde_json::json as object;

use crate::{PTX, bad_input, json, run};

#[test]
fn a_size_may_be_written_in_several_ways() {
    for block in ["32x8", "32X8x1", "32×8", "32,8", "(32,8)", "(32,8,)"] {
        assert_eq!(json(&format!("--target SM_90 --block {block}"), "")["block"], object!([32, 8, 1]));
    }
    for shared in ["65537", "65KiB", "65kb", "1MiB", "18446744073709551615"] {
        let found = json(&format!("--target sm_75 --shared {shared} --static-shared 1"), "");
        assert_eq!((&found["violations"][0]["limit"], &found["blocks_per_sm"]), (&object!(65536), &object!(0)));
    }
    assert_eq!(json("--target sm_75 --shared 64KiB", "")["legal"], true);
}

#[test]
fn several_targets_give_the_least_of_each_figure() {
    let found = json("--target sm_90 --target sm_75..=sm_80 --sms 10 --block 256", "");
    assert_eq!((&found["blocks_per_sm"], &found["max_resident_threads"]), (&object!(4), &object!(10240)));
    let each: Vec<_> = found["gpus"].as_array().unwrap().iter().map(|gpu| gpu["blocks_per_sm"].clone()).collect();
    assert_eq!(each, [4, 8, 8]);
    assert_eq!(json("--target sm_90", "")["max_resident_threads"], object!(null));
}

#[test]
fn launches_with_known_answers() {
    let with_ptx = |kernel: &str| format!("--target sm_90 --ptx {PTX} --kernel {kernel}");
    for (flags, rule) in [
        ("--target sm_11 --registers 32 --block 20x12".to_owned(), None),
        ("--target sm_11 --registers 32 --block 20x13".to_owned(), Some("registers")),
        ("--target sm_30 --registers 64".to_owned(), Some("registers_per_thread")),
        ("--target sm_90 --block 0".to_owned(), Some("zero_size")),
        ("--target sm_90 --elements 0".to_owned(), None),
        ("--target sm_90 --cluster 4x2".to_owned(), None),
        ("--target sm_90 --cluster 0".to_owned(), Some("zero_size")),
        ("--target sm_90 --cluster 16".to_owned(), Some("cluster_size")),
        ("--target sm_90 --cluster 16 --non-portable-cluster".to_owned(), None),
        ("--target sm_90 --grid 4x33 --cluster 4x2".to_owned(), Some("cluster_divides_grid")),
        (
            "--target sm_86 --sms 82 --cooperative --grid 8x3x8 --block 256 --shared 40960".to_owned(),
            Some("cooperative_grid"),
        ),
        ("--target sm_86 --sms 82 --cooperative --grid auto --block 256 --shared 40960".to_owned(), None),
        (with_ptx("pairs"), None),
        (with_ptx("at_most_256 --block 257"), Some("launch_bounds")),
        (with_ptx("static_40k --shared 200KiB"), Some("shared_memory")),
        (with_ptx("plain --target sm_75"), Some("ptx_target")),
    ] {
        let found = json(&flags, "");
        let rules: Vec<_> =
            found["violations"].as_array().unwrap().iter().map(|violation| &violation["rule"]).collect();
        assert_eq!(rules, Vec::from_iter(rule), "{flags}");
    }
}

#[test]
fn the_gtx_960m_holds_10240_threads_in_40_blocks_of_256() {
    let found = json("--device-query tests/printouts/cuda-11.txt --grid auto", "");
    assert_eq!((&found["max_resident_threads"], &found["resident_threads"]), (&object!(10240), &object!(10240)));
    assert_eq!((&found["grid"], &found["block"]), (&object!([40, 1, 1]), &object!([256, 1, 1])));
}

#[test]
fn bad_input_exits_2_with_its_cause() {
    for (flags, cause) in [
        ("--block 32", "--target"),
        ("--target sm_91", "did you mean `sm_90`?"),
        ("--target sm_90 --block 32x", "a number is missing"),
        ("--target sm_90 --block 1x2x3x4", "it has 4 axes"),
        ("--target sm_90 --block -5", "-5 is negative"),
        ("--target sm_90 --block 1.5", "`1.5` is no whole number"),
        ("--target sm_90 --grid 18446744073709551616", "does not fit in 64 bits"),
        ("--target sm_90 --elements 1,000,000", "a comma parts axes"),
        ("--target sm_90 --shared 64GiB", "`gib` is no unit"),
        ("--target sm_90 --static-shared 4096MiB", "do not fit in 32 bits"),
        ("--target sm_90 --sms 0", "--sms"),
        ("--device-query tests/printouts/cuda-11.txt --sms 4", "this GPU tells its own"),
        ("--device-query missing.txt", "missing.txt: "),
        ("--target sm_90 --ptx Cargo.toml", "Cargo.toml: line 1: PTX starts with `.version`"),
        (&format!("--target sm_90 --ptx {PTX} --kernel axpi"), "no kernel `axpi`; it has:\n  axpy\n"),
        (&format!("--target sm_90 --ptx {PTX}"), "pick one with --kernel:\n  axpy  (_, _, f32, _)\n"),
        ("--gpu 4096", if cfg!(feature = "gpu") { "cannot read GPU 4096: " } else { "`gpu` feature" }),
    ] {
        bad_input(flags, "", cause);
    }
}

#[test]
fn no_numbers_panic() {
    let edges = ["0", "1", "2", "33", "1024", "65536", "4294967295", "18446744073709551615"];
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..150 {
        let mut flags =
            format!("--target sm_{} {}", rng.choice([10, 35, 90]).unwrap(), rng.choice(["", "--json"]).unwrap());
        for (flag, axes) in
            [("grid", 3), ("elements", 3), ("block", 3), ("cluster", 3), ("shared", 1), ("registers", 1), ("sms", 1)]
        {
            if rng.bool() {
                let usable = if matches!(flag, "registers" | "sms") { &edges[1..7] } else { &edges[..] };
                let value: Vec<&str> = (0..rng.usize(1..=axes)).map(|_| *rng.choice(usable).unwrap()).collect();
                flags += &format!(" --{flag} {}", value.join("x"));
            }
        }
        flags += rng.choice(["", " --cooperative"]).unwrap();
        let outcome = run(&flags, "");
        assert!(outcome.status < 2, "{flags}: {}", outcome.stderr);
    }
}
