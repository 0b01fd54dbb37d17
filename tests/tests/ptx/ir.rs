//! The IR: its spans, its table of instructions and its control-flow graph.

use std::path::{Path, PathBuf};

use launch_ptx::ir::{BasicBlocks, Direction, Extent, Named, Op, Operand, Space, Span, Splice, Sync};
use launch_ptx::{Code, Outline, scan, text_start};

use crate::code;

fn ptx_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        match path.extension() {
            None if path.is_dir() && !path.ends_with("bad") => ptx_files(&path, found),
            Some(extension) if extension == "ptx" => found.push(path),
            _ => {}
        }
    }
}

/// `text` with each instruction of `code` written anew from its span and its mentions.
fn spliced(code: &Code, text: &[u8]) -> Vec<u8> {
    let mut instructions = Vec::from_iter(&code.instructions);
    instructions.sort_by_key(|instruction| instruction.span.start);
    let mut whole = Splice::new(text, Span { start: 0, end: text.len() });
    for instruction in instructions {
        let mut own = Splice::new(text, instruction.span);
        for mention in &code.mentions[instruction.mentions.clone()] {
            match mention.named {
                Named::Variable(variable) => own.replace(mention.span, code.variables[variable].name.as_bytes()),
                _ => own.replace(mention.span, mention.span.of(text)),
            }
        }
        whole.replace(instruction.span, &own.finish());
    }
    whole.finish()
}

#[test]
fn splicing_with_no_edit_gives_all_our_ptx_back() {
    let (mut files, mut kernels) = (Vec::new(), 0);
    ptx_files(Path::new(env!("FIXTURES")), &mut files);
    ptx_files(&Path::new(env!("FIXTURES")).join("../../examples/kernels"), &mut files);
    for file in files {
        let bytes = std::fs::read(&file).unwrap();
        let (text, outline) = (&bytes[text_start(&bytes)..], Outline::read(&bytes).unwrap());
        for entry in scan(&bytes).unwrap().entries {
            let code = outline.decode(&bytes, &entry.name).unwrap();
            assert!(spliced(&code, text) == text, "{file:?}: {}", entry.name);
            for instruction in code.instructions.iter().filter(|own| own.span.start < own.span.end) {
                let own = str::from_utf8(instruction.span.of(text)).unwrap();
                let mnemonic = &code.mnemonics[instruction.mnemonic];
                assert!(
                    own.ends_with(';') && own.starts_with(if instruction.predicate.is_some() { "@" } else { mnemonic }),
                    "{own}"
                );
                // No register of the text is missing from the operands, and the reverse.
                let mut kept: Vec<_> = instruction.inputs().filter_map(Operand::register).collect();
                kept.extend(instruction.results.iter().flatten());
                let named = code.mentions[instruction.mentions.clone()].iter().map(|mention| match mention.named {
                    Named::Register(register) => usize::from(kept.contains(&register)),
                    Named::Vector { lanes, .. } => lanes.into(),
                    _ => 0,
                });
                assert_eq!(named.sum::<usize>(), kept.len(), "{file:?}: {own}");
            }
            kernels += 1;
        }
    }
    assert!(kernels > 300, "{kernels}");
}

/// How many registers the one instruction of `body` writes and reads, and how it touches memory.
fn effects(body: &str) -> String {
    let code = code(".shared .b8 s[64];", body);
    let own = &code.instructions[0];
    assert!(!matches!(own.op, Op::Unknown(_)), "{body}");
    let mut words = vec![format!(
        "{} from {}",
        own.results.iter().flatten().count(),
        own.inputs().filter_map(Operand::register).count()
    )];
    for access in &own.accesses {
        let size = match access.extent {
            Extent::Bytes { count, skipped } => (count - skipped.count_ones()).to_string(),
            Extent::Unknown => "?".to_owned(),
            _ => "n".to_owned(),
        };
        words.push(format!("{:?} {:?} {size}/{}", access.direction, access.space, access.alignment));
    }
    words.join(", ")
}

#[test]
fn the_table_has_what_each_kind_of_instruction_reads_and_writes() {
    for (instruction, expected) in [
        ("@!%p1 setp.lt.and.s32 %p2|%p3, %r1, %r2, !%p0;", "2 from 4"),
        ("vmad.s32.s32.s32 %r1, -%r2.b1, %r3.h0, %r4;", "1 from 3"),
        ("bar.red.popc.u32 %r1, 0, %p1;", "1 from 1"),
        ("bar.sync %r1, %r2;", "0 from 2"),
        ("cp.async.wait_group 1;", "0 from 0"),
        ("ld.global.L1::evict_last.L2::cache_hint.v2.f32 {%r1, %r2}, [%rd1+8], %rd2;", "2 from 2, Read Global 8/8"),
        ("st.v4.b64 [%rd1], {%rd2, _, _, %rd3};", "0 from 3, Write Generic 16/32"),
        (
            "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r1], 1, [%r2];",
            "0 from 2, Update Cluster 4/4, Update Cluster 8/8",
        ),
        (
            "cp.async.ca.shared.global.L2::cache_hint [s], [%rd1], 8, %rd2;",
            "0 from 2, Write Shared 8/8, Read Global 8/8",
        ),
        ("cp.async.cg.shared.global [s], [%rd1], 16, %r1;", "0 from 2, Write Shared 16/16, Read Global n/16"),
        (
            "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%rd1], [s], %r1;",
            "0 from 2, Update Global n/16, Read Shared n/16",
        ),
        ("multimem.ld_reduce.add.acc::f16.v2.e4m3x2 {%h1, %h2}, [%rd1];", "2 from 1, Read Generic 4/4"),
        ("mbarrier.try_wait.phase_type::primary.shared.b64 %p1|%p2, %h1, [s], %rd1;", "3 from 1, Read Shared 8/8"),
        ("discard.global.L2 [%rd1], 128;", "0 from 1, Write Global 128/128"),
        ("prefetch.global.L2 [%rd1];", "0 from 1, Hint Generic ?/1"),
        ("tex.2d.v4.f32.f32 {%r1, %r2, %r3, %r4}|%p1, [%rd1, {%r5, %r6}];", "5 from 3, Read Described ?/1"),
        (
            "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %rd1, %rd2, 1, 1, 1, 0, 0;",
            "2 from 4, Read Described ?/1",
        ),
    ] {
        assert_eq!(effects(instruction), expected, "{instruction}");
    }
}

#[test]
fn the_table_says_how_an_instruction_involves_other_threads() {
    for (instruction, sync) in [
        ("cp.async.wait_all;", Sync::None),
        ("membar.gl;", Sync::Fence),
        ("bar.warp.sync -1;", Sync::Warp),
        ("bar.sync 1;", Sync::Barrier),
        ("bar.red.or.pred %p1, 0, %p2;", Sync::Barrier),
        ("bar.red.or.pred %p1, 0, 64, %p2;", Sync::CountedBarrier),
        ("barrier.sync.aligned 1, 64;", Sync::CountedBarrier),
        ("cp.async.mbarrier.arrive.shared.b64 [%r1];", Sync::Mbarrier),
        ("barrier.cluster.wait;", Sync::Cluster),
        ("cp.async.bulk.global.shared::cta.bulk_group [%rd1], [%r1], 16;", Sync::Background),
    ] {
        assert_eq!(code("", instruction).instructions[0].sync, sync, "{instruction}");
    }
}

#[test]
fn what_the_table_lacks_is_unknown_and_may_write_through_each_address() {
    for instruction in [
        "teleport.u32 %r1, [%rd1];",
        "ld.global.twice.u32 %r1, [%rd1];",
        "mbarrier.forget.b64 [%rd1];",
        "tcgen05.scatter [%rd1];",
        "add.u32 %r1, %r2, [%rd1];",
    ] {
        let own = &code("", instruction).instructions[0];
        assert!(matches!(own.op, Op::Unknown(_)), "{instruction}");
        assert_eq!(
            Vec::from_iter(own.accesses.iter().map(|access| (access.direction, access.space))),
            [(Direction::Update, Space::Generic)]
        );
    }
}

#[test]
fn embedded_source_and_its_lines_are_skipped() {
    let section = ".nv_intermediate_source_section { .code_block { .source_begin } \" /* .source_end } }";
    let body = ".loc 1 2 3 .loc_intermediate 2 5 0 exit;";
    assert!(matches!(code(section, body).instructions[0].op, Op::Exit));
    assert_eq!(crate::module(&format!("{section} .entry k() {{ {body} }}")).entries.len(), 1);
}

#[test]
fn blocks_end_at_jumps_and_start_at_their_targets() {
    let code =
        code("", "mov.b32 %r1, 0; A: @%p1 bra B; T: .branchtargets A, C; brx.idx %r1, T; B: @%p2 exit; C: trap;");
    let blocks = BasicBlocks::of(&code, &code.functions[0], |_| None);
    assert_eq!(blocks.instructions, [0..1, 1..2, 2..3, 3..4, 4..5, 5..6]);
    assert_eq!(blocks.graph.successors, [vec![1], vec![3, 2], vec![1, 4], vec![6, 4], vec![6], vec![6], vec![]]);
}
