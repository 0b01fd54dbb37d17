//! What is read from real and from awkward PTX.

use launch_core::__private::Kind::{Bytes, Float, Integer};
use launch_image::field_names;
use launch_ptx::{Entry, scan};
use launch_runtime::Dim3;

use crate::{ZOO, entry, module};

fn sizes(entry: &Entry) -> Vec<u32> {
    entry.params.iter().flatten().map(|param| param.size).collect()
}

#[test]
fn nvcc_gives_the_same_facts_plain_with_lineinfo_and_with_debug_info() {
    for text in [ZOO, include_str!("../../kernels/zoo-lineinfo.ptx"), include_str!("../../kernels/zoo-debug.ptx")] {
        let zoo = scan(text.as_bytes()).unwrap();
        assert_eq!(
            (zoo.version.to_string(), zoo.target.to_string(), zoo.entries.len()),
            ("8.0".into(), "sm_75".into(), 18)
        );
        assert_eq!(sizes(entry(&zoo, "no_parameters")), []);
        assert_eq!(sizes(entry(&zoo, "scalars")), [1, 1, 2, 4, 8, 4, 8, 8]);
        assert_eq!(sizes(entry(&zoo, "structs")), [24, 16, 1, 12, 8]);
        let kinds = |name| entry(&zoo, name).params.iter().flatten().map(|param| param.kind).collect::<Vec<_>>();
        assert_eq!(kinds("scalars")[3..], [Integer, Integer, Float, Float, Integer]);
        assert_eq!(kinds("structs")[..4], [Bytes; 4]);
        assert_eq!(entry(&zoo, "bounded").facts.max_threads, Some(192));

        let with_shared = [("own_shared", 1088), ("one_call_deep", 400), ("two_calls_deep", 600), ("staged", 600)];
        for found in &zoo.entries {
            let expected =
                with_shared.iter().find(|(name, _)| entry(&zoo, name) == found).map_or(0, |(_, bytes)| *bytes);
            assert_eq!(found.facts.static_shared, expected, "{}", found.name);
        }
    }
}

#[test]
fn triton() {
    let softmax = scan(include_bytes!("../../kernels/triton-softmax.ptx")).unwrap();
    let kernel = entry(&softmax, "row_softmax");
    assert_eq!((softmax.target.to_string(), sizes(kernel)), ("sm_90a".into(), vec![8, 8, 4, 4, 8, 8]));
    assert_eq!((kernel.facts.required_block, kernel.facts.static_shared), (Some(Dim3::new(256, 1, 1)), 0));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = scan(ZOO.as_bytes()).unwrap();
    let commented =
        ZOO.replace("//", "// */ ").replace(" .", " /* .entry x( { \" */ .").replace(",\n", ", // } .shared\n");
    let one_line: String = ZOO.lines().map(|line| line.split("//").next().unwrap().to_owned() + " ").collect();
    for text in
        [ZOO.replace('\n', "\r\n"), ZOO.replace('\n', "\r"), format!("\u{feff}\n\n{ZOO}\0"), commented, one_line]
    {
        assert_eq!(scan(text.as_bytes()).unwrap(), clean);
    }
    assert_eq!(scan(&[b"// caf\xe9\n", ZOO.as_bytes()].concat()).unwrap(), clean);
}

#[test]
fn directives_in_any_spelling() {
    let found = module(
        r#".file 1 "C:\src\"
           .extern .entry elsewhere(.param .u32 n);
           .entry a(.param.u64.ptr.global.align 8 p, .param .align 0x10 .b8 s[2][010], .param .b32 w)
               .maxntid 0x10, 2U .pragma "nounroll"; .minnctapersm 2 .maxclusterrank 4 { ret; }
           .entry b .reqntid 8, 4 .explicitcluster .reqnctapercluster 2, 2 .blocksareclusters { ret; }"#,
    );
    let [a, b] = &found.entries[..] else { panic!("{found:?}") };
    assert_eq!((sizes(a), a.facts.max_threads, a.facts.max_cluster), (vec![8, 16, 4], Some(32), Some(4)));
    assert_eq!(
        (b.facts.required_block, b.facts.required_cluster),
        (Some(Dim3::new(8, 4, 1)), Some(Dim3::new(2, 2, 1)))
    );
    assert!(b.facts.needs_cluster && b.facts.grid_counts_clusters && b.params == Some(vec![]));
}

#[test]
fn what_is_uncertain_is_left_out() {
    let found = module(
        ".entry k(.param .texref t, .param .u32 n) .maxntid 16 * 16 { .shared .b8 s[4 * 4]; st.shared.u8 [s], 0; }",
    );
    let Entry { params, facts, .. } = &found.entries[0];
    assert_eq!((params, facts.max_threads, facts.static_shared), (&None, None, 0));
}

#[test]
fn shared_memory_counts_only_where_a_kernel_reaches_it() {
    let found = module(
        ".shared .align 4 .b8 big[1000], small[10];
         .shared .v2 .f32 pair;
         .func (.param .b32 out) later(.param .b32 in);
         .func cycle() { call cycle; call.uni (r), later, (a); }
         .entry forward() { call cycle; mov.u32 %r1, small; mov.u32 %r2, small; }
         .entry address_only() { mov.u64 %rd1, later; }
         .entry shadowed() { .reg .b32 big; mov.b32 big, 1; { .shared .b8 small[3]; st.shared.u8 [small], 0; } }
         .entry after_scope() { { .shared .b8 small[3]; } ld.shared::cta.u8 %r1, [small+1]; mov.u32 %r2, pair; }
         .func (.param .b32 out) later(.param .b32 in) { mov.u32 %r1, big; }",
    );
    assert_eq!(found.entries.iter().map(|entry| entry.facts.static_shared).collect::<Vec<_>>(), [1010, 0, 3, 21]);
}

#[test]
fn fields_are_distinct_identifiers() {
    let names =
        ["_ZN5image4blurEPf", "image_blur", "_ZN1a1bIiEEvv", "a$b", "a$$b", "a_$b", "%x", "self", "self_", "_Zbroken"];
    let found = module(&names.map(|name| format!(".entry {name}() {{}}")).concat());
    assert_eq!(
        field_names(&found.entries, &["self"]),
        ["_ZN5image4blurEPf", "image_blur", "a_b", "a_b_", "a__b", "a__b_", "_x", "self_2", "self_", "_Zbroken"]
    );
}

#[test]
fn the_suffix_of_a_state_space_is_no_use_of_an_array() {
    let found = module(".shared .b8 cta[40000]; .entry k() { .reg .b32 r; st .shared::cta .u32 [r], r; }");
    assert_eq!(found.entries[0].facts.static_shared, 0);
}
