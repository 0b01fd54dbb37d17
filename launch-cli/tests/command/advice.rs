//! A fix that the command offers is legal once applied, and it says what it assumes.

#[path = "../../../tests/src/advice.rs"]
#[expect(unreachable_pub, reason = "it is a module of a library too")]
mod keys;

use crate::{PTX, json, run};

#[test]
fn every_fix_is_legal() {
    let mut rng = fastrand::Rng::with_seed(13);
    let typed =
        ["at_most_256", "exactly_128", "pairs", "small_clusters"].map(|name| format!("--ptx {PTX} --kernel {name}"));
    let others = ["", "--registers 168", "--target sm_120", "--ptx ../tests/kernels/blocks-are-clusters.ptx"];
    for kernel in typed.iter().map(String::as_str).chain(others) {
        let fixes = keys::every_fix_is_legal(&mut rng, 70, |keys| {
            let found = json(&format!("--target sm_90 --sms 132 {kernel} {}", keys.flags()), "");
            let message = |violation: &serde_json::Value| violation["message"].as_str().unwrap().to_owned();
            found["violations"].as_array().unwrap().iter().map(message).collect()
        });
        assert!(fixes > 20, "{kernel}: {fixes}");
    }
}

#[test]
fn a_grid_that_is_auto_stays_so() {
    let report = run("--target sm_90 --sms 132 --grid auto --elements 1000000 --block 2048", "").stdout;
    assert!(report.contains("block = 1024 is legal") && !report.contains("grid ="), "{report}");
}

#[test]
fn waves_and_cooperative_limits_count_the_blocks_of_a_grid_of_clusters() {
    let with = |flags: &str| {
        json(&format!("--target sm_90 --sms 1 --ptx ../tests/kernels/blocks-are-clusters.ptx {flags}"), "")
    };
    assert_eq!(with("--elements 1024")["grid"][0], 4);
    assert_eq!(with("--grid 4 --elements 1024")["legal"], true);
    assert_eq!([8, 9].map(|grid| with(&format!("--grid {grid}"))["gpus"][0]["waves"].clone()), [1, 2]);
    assert_eq!([8, 9].map(|grid| with(&format!("--grid {grid} --cooperative"))["legal"].clone()), [true, false]);
}

#[test]
fn what_is_not_modelled_is_listed() {
    let assumes = |flags, words| json(flags, "")["assumptions"].to_string().contains(words);
    assert!(assumes("--target sm_100", "virtual resources") && !assumes("--target sm_90", "virtual resources"));
    assert!(
        assumes("--target sm_107 --shared 300KiB", "oversized") && !assumes("--target sm_90 --shared 1", "oversized")
    );
    assert!(assumes("--target sm_90 --static-shared 60000", "suffix `a`"));
    assert_eq!(json("--target sm_80 --static-shared 60000", "")["violations"][0]["limit"], 49152);
}

#[test]
fn no_size_is_not_a_small_size() {
    let printout = include_str!("../printouts/cuda-13.txt");
    for gpu in ["--device-query -", "--target sm_90 --sms 132"] {
        let recommended = |flags: &str| json(&format!("{gpu} {flags}"), printout)["recommended_block"].to_string();
        for flags in ["", "--block 512", "--block 1", "--block 512 --grid 4", "--block 512 --cooperative"] {
            assert_eq!(recommended(flags), "[256,1,1]", "{gpu} {flags}");
        }
        assert_eq!(recommended("--block 16x16"), "[64,4,1]");
        assert_eq!(recommended("--block 512 --elements 1024"), "[64,1,1]");
    }
}
