//! The passes of `launch-analysis`, each against its definition.

use launch_analysis::assignments::Assignments;
use launch_analysis::calls::{CallGraph, MOST_NESTED};
use launch_analysis::constants::pruned_blocks;
use launch_analysis::dominators::{DominatorTree, post_dominators};
use launch_analysis::loops::{components, latches};
use launch_analysis::reaching::Reaching;
use launch_ptx::ir::{BasicBlocks, FlowGraph};

use crate::code;

fn random_graph(rng: &mut fastrand::Rng) -> FlowGraph {
    let mut graph = FlowGraph::new(rng.usize(1..10));
    for node in 0..graph.exit() {
        (0..rng.usize(1..3)).for_each(|_| graph.link(node, rng.usize(..=graph.exit())));
    }
    graph
}

/// `graph` with only the edges that `is_kept` accepts.
fn filtered(graph: &FlowGraph, is_kept: impl Fn(usize, usize) -> bool) -> FlowGraph {
    let mut kept = FlowGraph::new(graph.exit());
    for (from, all) in graph.successors.iter().enumerate() {
        all.iter().filter(|&&to| is_kept(from, to)).for_each(|&to| kept.link(from, to));
    }
    kept
}

#[test]
fn the_post_dominators_of_a_node_are_those_that_cut_it_off_from_the_exit() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let graph = random_graph(&mut rng);
        let (exit, parents, can_leave) = (graph.exit(), post_dominators(&graph), graph.leading_to(graph.exit()));
        for cut in 0..exit {
            let still_leaves = filtered(&graph, |_, to| to != cut).leading_to(exit);
            for node in (0..exit).filter(|&node| node != cut) {
                let mut above = std::iter::successors(Some(node), |&at| (at != exit).then(|| parents[at]));
                assert_eq!(
                    above.any(|at| at == cut),
                    can_leave[node] && !still_leaves[node],
                    "{node}, {cut}: {graph:?}"
                );
            }
        }
    }
}

#[test]
fn the_dominators_of_a_node_are_those_that_cut_it_off_from_the_entry() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let graph = random_graph(&mut rng);
        let (tree, is_reached) = (DominatorTree::of(&graph), graph.reached_from(0));
        for cut in 1..graph.exit() {
            let is_still_reached = filtered(&graph, |_, to| to != cut).reached_from(0);
            for node in (0..graph.exit()).filter(|&node| is_reached[node]) {
                assert_eq!(tree.dominates(cut, node), !is_still_reached[node], "{node}, {cut}: {graph:?}");
            }
        }
    }
}

#[test]
fn two_nodes_share_a_component_if_each_reaches_the_other() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let graph = random_graph(&mut rng);
        let components = components(&graph);
        for (one, other) in (0..graph.exit()).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let are_mutual = graph.reached_from(one)[other] && graph.reached_from(other)[one];
            assert_eq!(components[one] == components[other], are_mutual, "{one}, {other}: {graph:?}");
        }
    }
}

#[test]
fn a_register_has_a_single_assignment_only_if_no_path_reads_it_first() {
    for (body, is_single) in [
        ("mov.b32 %r1, 0; @%p1 bra L; exit; L: neg.s32 %r2, %r1;", true),
        ("L: mov.b32 %r1, 0; neg.s32 %r2, %r1; @%p1 bra L;", true),
        ("@%p1 bra L; mov.b32 %r1, 0; L: neg.s32 %r2, %r1;", false),
        ("@%p1 mov.b32 %r1, 0; neg.s32 %r2, %r1;", false),
        ("mov.b32 %r1, 0; mov.b32 %r1, 1; neg.s32 %r2, %r1;", false),
        ("L: neg.s32 %r2, %r1; mov.b32 %r1, 0; @%p1 bra L;", false),
    ] {
        let code = code("", body);
        let assignments =
            Assignments::of(&code, &code.functions[0], &BasicBlocks::of(&code, &code.functions[0], |_| None));
        let reader = code.instructions.iter().find(|own| code.mnemonics[own.mnemonic] == "neg.s32").unwrap();
        assert_eq!(assignments.single(reader.operands[0].register().unwrap()).is_some(), is_single, "{body}");
    }
}

#[test]
fn each_latch_closes_a_cycle_and_no_cycle_is_left_without_them() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let graph = random_graph(&mut rng);
        let latches = latches(&graph, 0..graph.exit());
        let forward = filtered(&graph, |from, to| !latches.get(to).is_some_and(|own| own.contains(&from)));
        for (node, own) in latches.iter().enumerate() {
            assert!(own.iter().all(|&latch| graph.reached_from(node)[latch]), "{graph:?}");
            assert!(forward.successors[node].iter().all(|&next| !forward.reached_from(next)[node]), "{graph:?}");
        }
    }
}

#[test]
fn a_definition_reaches_where_a_path_leads_that_does_not_overwrite_it() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        // Each block may write `%r1`, for certain or under a predicate, and ends with a branch.
        let writes: Vec<_> =
            (0..rng.usize(2..8)).map(|at| if at < 2 { "" } else { rng.choice(["", "@%p1", "//"]).unwrap() }).collect();
        let block = |(at, write)| {
            format!(
                "L{at}: {write} mov.b32 %r1, 0;\n{} bra L{};",
                rng.choice(["", "@%p1"]).unwrap(),
                rng.usize(..writes.len())
            )
        };
        let body: String = writes.iter().enumerate().map(block).collect();
        let code = code("", &body);
        let blocks = BasicBlocks::of(&code, &code.functions[0], |_| None);
        let reaching = Reaching::of(&code, &code.functions[0], &blocks).unwrap();

        let passes_on = filtered(&blocks.graph, |from, _| writes.get(from) != Some(&""));
        let (is_live, first) = (blocks.graph.reached_from(0), reaching.numbers[0].start);
        for (number, writer) in (first + 1..).zip((0..writes.len()).filter(|&at| writes[at] != "//")) {
            for (at, block) in reaching.blocks.iter().enumerate() {
                let has_path = blocks.graph.successors[writer].iter().any(|&next| passes_on.reached_from(next)[at]);
                assert_eq!(block.reaching.has(number), is_live[writer] && has_path, "{writer} to {at}: {body}");
            }
        }
        // The first block overwrites the value on entry.
        assert!(reaching.blocks.iter().enumerate().all(|(at, block)| block.reaching.has(first) == (at == 0)), "{body}");
    }
}

#[test]
fn only_a_constant_predicate_prunes_an_edge() {
    for (setup, successors) in [
        ("mov.pred %p1, 2;", &[2][..]),
        ("mov.pred %p2, -1; not.pred %p1, %p2;", &[1]),
        ("mov.u16 %h1, 255; cvt.s32.s8 %r1, %h1; setp.lt.s32 %p1, %r1, 0;", &[2]),
        ("mov.u16 %h1, 255; cvt.u32.u8 %r1, %h1; setp.lt.s32 %p1, %r1, 0;", &[1]),
        ("mov.pred %p1, 0; @%p2 mov.pred %p1, 1;", &[2, 1]),
        ("mov.u32 %r1, %tid.x; setp.eq.u32 %p1, %r1, 0;", &[2, 1]),
    ] {
        let code = code("", &format!("{setup} @%p1 bra L; exit; L:"));
        assert_eq!(pruned_blocks(&code, &code.functions[0]).graph.successors[0], successors, "{setup}");
    }
}

#[test]
fn calls_are_followed_unless_they_are_recursive_or_too_deep() {
    let recursive = code(".func g() { call f; } .func f() { call g; }", "call f; call g;");
    let graph = CallGraph::of(&recursive);
    let names = Vec::from_iter(graph.callees_first.iter().map(|&at| &*recursive.functions[at].name));
    assert_eq!((names, graph.unfollowed), (vec!["g", "f", "k"], vec![recursive.functions[2].instructions.start]));

    let cut_calls = |depth: usize| {
        let chain: String = (1..depth).map(|at| format!(".func f{at}() {{ call f{}; }}", at - 1)).collect();
        CallGraph::of(&code(&format!(".func f0() {{ }} {chain}"), &format!("call f{};", depth - 1))).unfollowed.len()
    };
    assert_eq!([cut_calls(MOST_NESTED), cut_calls(MOST_NESTED + 1)], [0, 1]);
}
