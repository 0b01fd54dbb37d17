//! PTX that no compiler wrote.

use launch_core::__private::Allowed;
use launch_dry_run::{Program, Threads};
use launch_ptx::Outline;
use launch_tests::recorded::{IDIOMS, launches};

use crate::{element, store};

#[test]
fn damaged_kernels_are_refused_or_followed_within_the_budget() {
    let (launches, mut rng, mut followed) = (launches(IDIOMS), fastrand::Rng::with_seed(3), 0);
    let text = include_str!("../../kernels/memory/idioms.ptx");
    for _ in 0..600 {
        let launch = rng.choice(&launches).unwrap();
        let start = text.find(&format!(".entry {}(", launch.kernel)).unwrap();
        let own = &text[start..start + text[start..].find("\n}\n").unwrap() + 3];
        let mut words: Vec<&str> = own.split_inclusive([' ', '\t', '\n']).collect();
        for _ in 0..rng.usize(1..4) {
            let (to, other) = (rng.usize(..words.len()), rng.choice(words.clone()).unwrap());
            let alike = words.iter().copied().filter(|word| word.chars().last() == words[to].chars().last());
            words[to] = if rng.u8(..8) == 0 { other } else { rng.choice(alike.collect::<Vec<_>>()).unwrap() };
        }
        let ptx = format!(".version 8.0\n.target sm_80\n.address_size 64\n{}", words.concat());
        match Outline::read(ptx.as_bytes()).and_then(|outline| outline.decode(ptx.as_bytes(), launch.kernel)) {
            Ok(code) => {
                assert!(launch.dry_run(&Program::new(code.clone())).instructions < 500_000, "{ptx}");
                // Comparing threads takes far longer.
                if followed % 4 == 0 {
                    let verdict = launch.with_launch(|launch| Threads::new(code).run(launch, Allowed::NONE));
                    assert!(verdict.instructions < 3_100_000, "{ptx}");
                }
                followed += 1;
            }
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
    assert!(followed > 300, "{followed}");
}

#[test]
fn deep_nests_of_loops_and_branches_take_no_recursion() {
    let heads: String = (0..2000).map(|at| format!("L{at}: @%p1 bra E{at};")).collect();
    let ends: String = (0..2000).rev().map(|at| format!("@%p1 bra L{at}; E{at}:")).collect();
    let body = format!("ld.global.u32 %r9, [%b]; setp.eq.u32 %p1, %r9, 0; {heads} {ends} {}", store("%n"));
    assert_eq!(element(&body, 100), Some(100));
}

#[test]
fn line_endings_comments_and_a_final_nul_change_nothing() {
    let clean = crate::ptx("", &store("%n"));
    let saved = format!("\u{feff}{}\0", clean.replace(';', "; // st.u32 [%b+99], 0;\n/* } */").replace('\n', "\r\n"));
    let [clean, saved] = [clean, saved].map(|ptx| crate::run(&ptx, [1, 1], "&mut [u32; 4], &[u32; 4], 9i32"));
    assert!(clean.fault.is_some());
    assert_eq!(clean, saved);
}
