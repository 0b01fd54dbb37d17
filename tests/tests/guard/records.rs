//! The messages for what a guarded kernel writes down.

use launch_guard::{Mode, Record};
use launch_runtime::Rule;

use crate::guard_k;

/// The rule and the message for the first check of `body`, which failed in thread 3 of block 5.
fn read(declarations: &str, body: &str, [address, size, region, start, bytes]: [u64; 5]) -> (Rule, String) {
    let record = Record([2, 0, 0, address, size, address & 0xffff_ffff, region, start, bytes, 3, 0, 0, 5, 0, 0]);
    let violation = guard_k(declarations, body, Mode::Safe).unwrap().sites.read(&record).unwrap().violation();
    (violation.rule(), violation.to_string().replace("thread (3, 0, 0) of block (5, 0, 0) ", ""))
}

#[test]
fn each_rule_has_its_words() {
    let variable = ".global .u32 _ZN2ns6totalsE[8];";
    let in_variable = "mov.u64 %rd1, _ZN2ns6totalsE; mad.wide.u32 %rd1, %n, 4, %rd1; st.global.u32 [%rd1], 0;";
    for (declarations, body, words, rule, message) in [
        (
            "",
            "st.u32 [%a], 0;",
            [0x1040, 4, 0, 0x1000, 64],
            Rule::BufferOverrun,
            "writes element 16 of argument 1, which has 16",
        ),
        ("", "st.u32 [%a], 0;", [0xffc, 4, 0, 0x1000, 64], Rule::BufferOverrun, "writes element -1 of argument 1"),
        ("", "st.u32 [%a], 0;", [0, 4, 0, 0, 0], Rule::BufferOverrun, "through argument 1, which is `None`"),
        (
            "",
            "st.u64 [%a], 0;",
            [0x1004, 8, 0, 0x1004, 64],
            Rule::Misaligned,
            "must be a multiple of 8, but is 4 past one",
        ),
        (
            "",
            "st.u32 [%b], 0;",
            [0x1004, 4, 1, 0x1000, 64],
            Rule::WrittenBorrow,
            "element 1 of argument 2, which is passed as `&`",
        ),
        (
            "",
            "st.u32 [1024], 0;",
            [0x7fab0, 4, 0, 0x1000, 64],
            Rule::StrayAddress,
            "4 bytes at address 0x7fab0, which is in no buffer",
        ),
        (
            variable,
            in_variable,
            [0x1020, 4, 5, 0x1000, 32],
            Rule::VariableOverrun,
            "bytes 32 to 35 of the variable `totals`, which has 32",
        ),
    ] {
        let found = read(declarations, body, words);
        assert!(found.0 == rule && found.1.contains(message), "{found:?}");
    }
}

#[test]
fn a_record_of_another_kernel_is_not_read() {
    let sites = guard_k("", "st.u32 [%a], 0;", Mode::Safe).unwrap().sites;
    assert!(sites.read(&Record([u64::MAX; launch_guard::RECORD_WORDS])).is_none());
}
