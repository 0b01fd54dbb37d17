//! A launch that would make a bad access is refused before the driver sees it.

use std::process::Command;
use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUresult, CUstreamCaptureMode};
use launch_runtime::cudarc::driver::{CudaContext, CudaFunction, CudaSlice, CudaStream, DeviceRepr};
use launch_runtime::{Args, Dim3, ErrorKind, LaunchError, Launched, Rule, kernels, launch, load_module};
use launch_tests::stand_in::{Device, calls, calls_to, context};
use launch_tests::{kernel, known_kernel, refused, violation};

use crate::seen;

kernels!(mod work = "kernels/work.ptx");

const WORK: &str = include_str!("../../kernels/work.ptx");

/// Each thread writes the `u32` at its index in the grid.
const FILL: &str = ".reg .b32 %r<4>; .reg .b64 %rd<3>;
    ld.param.u64 %rd0, [p0]; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;
    mad.lo.u32 %r3, %r0, %r1, %r2; mul.wide.u32 %rd1, %r3, 4; add.s64 %rd2, %rd0, %rd1; st.global.u32 [%rd2], %r3;";

/// Writes the first four floats at once.
const WIDE: &str =
    ".reg .f32 %f<4>; .reg .b64 %rd0; ld.param.u64 %rd0, [p0]; st.global.v4.f32 [%rd0], {%f0, %f1, %f2, %f3};";

fn setup() -> (Arc<CudaContext>, work::Kernels, Arc<CudaStream>) {
    let context = context(Device::Sm90);
    let (k, stream) = (work::load(&context).unwrap(), context.default_stream());
    (context, k, stream)
}

fn zeros(stream: &Arc<CudaStream>, len: usize) -> CudaSlice<f32> {
    // SAFETY: the stand-in has no memory.
    unsafe { stream.alloc(len) }.unwrap()
}

#[test]
fn a_short_buffer_is_refused_with_its_witness() {
    let (_, k, stream) = setup();
    let (mut y, x, n) = (zeros(&stream, 1000), zeros(&stream, 999), 1000usize);
    let error = unsafe { launch!(k.axpy, elements = n, block = 256, dry_run = true, args = (&mut y, &x, 2f32, n)) }
        .unwrap_err();
    let words = "thread (231, 0, 0) of block (3, 0, 0) reads element 999 of argument 2, which has 999\n\
                 help: this launch needs at least 1000 elements there";
    assert_eq!(error.to_string(), format!("cannot launch `axpy` at {}: {words}", error.location()));
    let witness = error.violations()[0].witness().unwrap();
    assert_eq!((witness.thread, witness.block), (Dim3::new(231, 0, 0), Dim3::new(3, 0, 0)));
    assert_eq!((witness.argument, witness.offset, witness.size, witness.is_write), (Some(1), 3996, 4, false));
    assert_eq!(error.kind(), ErrorKind::Illegal);
    assert_eq!(error.into_driver_error().0, CUresult::CUDA_ERROR_ILLEGAL_ADDRESS);
}

#[test]
fn typed_named_and_listed_launches_are_followed_and_a_plain_function_is_not() {
    let (context, k, stream) = setup();
    let (mut y, x) = (zeros(&stream, 1000), zeros(&stream, 999));
    let loaded = load_module(&context, WORK).unwrap().load_function("axpy").unwrap();
    let plain = context.load_module(WORK.into()).unwrap().load_function("axpy").unwrap();
    for (n, is_refused) in [(999usize, false), (1000, true)] {
        macro_rules! axpy {
            ($kernel:expr, $args:tt) => {
                unsafe { launch!($kernel, elements = n, block = auto, dry_run = true, args = $args) }
            };
        }
        let mut outcomes = vec![
            axpy!(k.axpy, (&mut y, &x, 2f32, n)),
            axpy!(k.get("axpy").unwrap(), (&mut y, &x, 2f32, n)),
            axpy!(loaded, (&mut y, &x, 2f32, &n)),
        ];
        axpy!(plain, (&mut y, &x, 2f32, n)).unwrap();
        let mut list = Args::new();
        list.push(&mut y).push(&x).push(2f32).push(n);
        outcomes.push(axpy!(loaded, list));
        for outcome in outcomes {
            if is_refused { _ = refused(outcome, Rule::BufferOverrun, 4000, 3996) } else { _ = outcome.unwrap() }
        }
    }
}

#[test]
fn the_message_has_the_line_of_the_source() {
    let (context, _, stream) = setup();
    let text = format!(
        ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k(.param .u64 p0)\n{{\n.loc 1 7 5\n{FILL}\nret;\n}}\n\
         .file 1 \"fill.cu\"\n"
    );
    let (f, mut y) = (load_module(&context, text).unwrap().load_function("k").unwrap(), zeros(&stream, 1));
    let found = violation(unsafe { launch!(f, grid = 1, block = 2, dry_run = true, args = (&mut y,)) });
    assert!(found.to_string().ends_with("help: the access is at fill.cu:7"), "{found}");
}

#[test]
fn too_little_shared_memory_is_refused() {
    let (_, k, stream) = setup();
    let mut values = stream.alloc_zeros::<u32>(100).unwrap();
    let mut reverse = |shared: u32| unsafe {
        launch!(k.reverse, grid = 1, block = 32, shared = shared, dry_run = true, args = (&mut values, 100u32))
    };
    reverse(400).unwrap();
    refused(reverse(396), Rule::SharedOverrun, 400, 396);
}

#[test]
fn a_view_has_its_own_length_and_alignment() {
    let (context, _, stream) = setup();
    let (f, mut y) = (known_kernel(&context, "u64", "", WIDE), zeros(&stream, 100));
    let mut write = |view| unsafe { launch!(f, grid = 1, block = 1, dry_run = true, args = (&mut y.slice_mut(view),)) };
    for _ in 0..2 {
        write(4..8).unwrap();
        refused(write(5..9), Rule::Misaligned, 4, 16);
        refused(write(4..7), Rule::BufferOverrun, 16, 12);
    }
}

#[test]
fn none_is_refused_only_where_the_kernel_goes_through_it() {
    let (_, k, stream) = setup();
    let (mut values, mut y) = (stream.alloc_zeros::<u32>(8).unwrap(), zeros(&stream, 8));
    unsafe { launch!(k.add, grid = 1, block = 8, dry_run = true, args = (&mut values, None, 1u32, 8usize)) }.unwrap();
    let found =
        violation(unsafe { launch!(k.axpy, grid = 1, block = 8, dry_run = true, args = (&mut y, None, 1f32, 8usize)) });
    assert_eq!((found.rule(), found.argument()), (Rule::BufferOverrun, Some(1)));
}

#[test]
fn a_raw_address_is_not_checked() {
    let (context, _, stream) = setup();
    let f = known_kernel(&context, "u64", "", FILL);
    seen(|| unsafe { launch!(f, stream = stream, grid = 9, block = 9, dry_run = true, args = (0x1001u64,)) });
}

#[test]
fn a_struct_with_padding_is_read() {
    #[repr(C)]
    struct Padded {
        flag: u8,
        index: u32,
    }
    unsafe impl DeviceRepr for Padded {}

    let (context, _, stream) = setup();
    let body = ".reg .b32 %r0; .reg .b64 %rd<3>; ld.param.u64 %rd0, [p0]; ld.param.u32 %r0, [p1+4];
        mul.wide.u32 %rd1, %r0, 4; add.s64 %rd2, %rd0, %rd1; st.global.u32 [%rd2], %r0;";
    let (f, mut y) = (known_kernel(&context, "u64 bytes8", "", body), zeros(&stream, 10));
    let mut write =
        |index| unsafe { launch!(f, grid = 1, block = 1, dry_run = true, args = (&mut y, Padded { flag: 1, index })) };
    write(9).unwrap();
    refused(write(10), Rule::BufferOverrun, 44, 40);
}

#[test]
fn a_grid_of_clusters_is_followed_in_blocks() {
    let (context, _, stream) = setup();
    let f = known_kernel(&context, "u64", ".blocksareclusters\n.reqntid 32\n.reqnctapercluster 2", FILL);
    let mut y = zeros(&stream, 256);
    let mut fill = |grid: u32| unsafe { launch!(f, grid = grid, block = 32, dry_run = true, args = (&mut y,)) };
    fill(4).unwrap();
    refused(fill(5), Rule::BufferOverrun, 1280, 1024);
}

#[test]
fn an_auto_grid_is_followed_as_it_is_settled() {
    let (context, _, stream) = setup();
    let f = known_kernel(&context, "u64", "", FILL);
    // The second takes an opt-in.
    for shared in [0, 100_000] {
        let fill = |len, dry_run| unsafe {
            launch!(f, grid = auto, block = 256, shared = shared, dry_run = dry_run, args = (&mut zeros(&stream, len),))
        };
        let threads = u64::from(fill(1, false).unwrap().grid().x) * 256;
        fill(threads as usize, true).unwrap();
        refused(fill(threads as usize - 1, true), Rule::BufferOverrun, threads * 4, threads * 4 - 4);
    }
}

#[test]
fn ptx_that_cannot_be_followed_launches() {
    let (context, _, stream) = setup();
    let mut y = zeros(&stream, 1);
    for start in ["bra nowhere;", "@ @ [;"] {
        let f = known_kernel(&context, "u64", "", &format!("{start} {FILL}"));
        seen(|| unsafe { launch!(f, grid = 1, block = 2, dry_run = true, args = (&mut y,)) });
    }
}

/// Another kernel of the same name at the same address, too.
#[test]
fn a_verdict_is_repeated_only_for_the_same_launch() {
    let (context, k, stream) = setup();
    let mut rng = fastrand::Rng::with_seed(12);
    for _ in 0..400 {
        let [len, n, grid, block] = [[63, 64], [63, 64], [1, 2], [31, 32]].map(|pair: [usize; 2]| pair[rng.usize(..2)]);
        let (mut y, x) = (zeros(&stream, len), zeros(&stream, 64));
        let outcome =
            unsafe { launch!(k.axpy, grid = grid, block = block, dry_run = true, args = (&mut y, &x, 1f32, n)) };
        assert_eq!(outcome.is_err(), n.min(grid * block) > len, "{len} {n} {grid} {block}");
    }
    let mut y = zeros(&stream, 1);
    for body in ["", FILL, "", FILL] {
        let f = known_kernel(&context, "u64", "", body);
        assert_eq!(
            unsafe { launch!(f, grid = 1, block = 2, dry_run = true, args = (&mut y,)) }.is_ok(),
            body.is_empty()
        );
    }
}

#[test]
fn a_buffer_that_is_one_short_is_refused_after_thousands_of_launches() {
    let (context, _, stream) = setup();
    let adam = load_module(&context, launch_tests::changing::PTX).unwrap().load_function("adam").unwrap();
    let [mut p, mut m, mut v, g] = [0; 4].map(|_| zeros(&stream, 20_000));
    let mut step = |step: u64, n: usize, len: usize| unsafe {
        let (g, n) = (g.slice(..len), n as i32);
        launch!(adam, grid = 8, block = 256, dry_run = true, args = (&mut p, &mut m, &mut v, &g, n, 0.1f32, step))
    };
    for number in 0..5000 {
        let n = 10_000 + number as usize / 25;
        step(number, n, n + number as usize % 3).unwrap();
    }
    for n in [10_100, 15_000] {
        refused(step(5000, n, n - 1), Rule::BufferOverrun, 4 * n as u64, 4 * n as u64 - 4);
    }
}

#[test]
fn a_refusal_has_no_effect_and_a_pass_adds_none() {
    let context = context(Device::Sm90);
    let (f, [own, other]) = (known_kernel(&context, "u64", "", FILL), [0; 2].map(|_| context.new_stream().unwrap()));
    let mut y = own.alloc_zeros::<u32>(8).unwrap();
    let mut fill = |block: u32, dry_run| unsafe {
        launch!(f, stream = other, grid = 1, block = block, shared = 100_000, dry_run = dry_run, args = (&mut y,))
    };
    for _ in 0..2 {
        assert_eq!(calls(|| _ = refused(fill(9, true), Rule::BufferOverrun, 36, 32)), [""; 0]);
    }
    fill(8, false).unwrap();
    let unchecked = calls(|| _ = fill(8, false).unwrap());
    assert!(unchecked.iter().any(|call| call.starts_with("wait")));
    for _ in 0..2 {
        assert_eq!(calls(|| _ = fill(8, true).unwrap()), unchecked);
    }
}

#[test]
fn a_remembered_shape_is_followed_in_a_capture_with_each_buffer() {
    let context = context(Device::Sm90);
    let (f, stream) = (known_kernel(&context, "u64", "", FILL), context.new_stream().unwrap());
    let [mut long, mut short] = [8, 7].map(|len| zeros(&stream, len));
    let fill = |y: &mut CudaSlice<f32>| unsafe { launch!(f, grid = 1, block = 8, dry_run = true, args = (y,)) };
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    for _ in 0..2 {
        assert_eq!(calls_to("launch", || _ = fill(&mut long).unwrap()).len(), 1);
        assert_eq!(calls(|| _ = refused(fill(&mut short), Rule::BufferOverrun, 32, 28)), [""; 0]);
    }
    stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).unwrap();
}

const VARIABLE: &str = "LAUNCH_DRY_RUN";

/// Asserts what this process makes of its environment.
#[test]
fn the_key_overrides_the_variable_and_that_the_profile() {
    const NEVER: bool = false;
    let (context, _, stream) = setup();
    let (f, mut y) = (known_kernel(&context, "u64", "", FILL), zeros(&stream, 1));
    let kind = |outcome: Result<Launched, LaunchError>| outcome.err().map(|error| error.kind());
    let mut unkeyed = |f: &CudaFunction| unsafe { launch!(f, grid = 1, block = 2, args = (&mut y,)) };
    let expected = match std::env::var(VARIABLE).unwrap_or_default().as_str() {
        "" => cfg!(debug_assertions).then_some(ErrorKind::Illegal),
        "0" => None,
        "1" => Some(ErrorKind::Illegal),
        other => {
            let error = unkeyed(&kernel(&context, "u64", "", "")).unwrap_err().to_string();
            assert!(error.contains(&format!("`{VARIABLE}` is `{other}`, but must be `1` or `0`")), "{error}");
            Some(ErrorKind::Environment)
        }
    };
    assert_eq!([kind(unkeyed(&f)), kind(unkeyed(&f))], [expected; 2]);
    for is_on in [false, true, false, true] {
        let outcome = unsafe { launch!(f, grid = 1, block = 2, dry_run = is_on, args = (&mut y,)) };
        assert_eq!(kind(outcome), is_on.then_some(ErrorKind::Illegal));
    }
    unsafe { launch!(f, grid = 1, block = 2, dry_run = NEVER, args = (&mut y,)) }.unwrap();
    assert_eq!(kind(unsafe { launch!(f, grid = 1, block = 2, args = (&mut y,)) }), expected);

    // Tuning turns the dry run on in any profile.
    let tuned = unsafe { launch!(f, elements = 2, block = auto, tune = true, args = (&mut y,)) };
    let is_unset = std::env::var(VARIABLE).unwrap_or_default().is_empty();
    assert_eq!(kind(tuned), if is_unset { Some(ErrorKind::Illegal) } else { expected });
}

#[test]
fn each_value_of_the_variable_is_obeyed() {
    for value in ["", "0", "1", "yes"] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "dry_run::the_key_overrides_the_variable_and_that_the_profile"])
            .env(VARIABLE, value)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("ok. 1 passed"), "{value}: {printed}");
    }
}

#[test]
fn a_rank_in_the_cluster_is_known() {
    let (context, _, stream) = setup();
    let f = known_kernel(&context, "u64", ".explicitcluster", &FILL.replace("%ctaid.x", "%cluster_ctarank"));
    let fill = |y: &mut CudaSlice<f32>| unsafe {
        launch!(f, grid = (4, 4), cluster = (2, 2), block = 1, dry_run = true, args = (y,))
    };
    fill(&mut zeros(&stream, 4)).unwrap();
    refused(fill(&mut zeros(&stream, 3)), Rule::BufferOverrun, 16, 12);
}

#[test]
fn an_empty_buffer_at_address_zero_is_no_none() {
    let (context, _, stream) = setup();
    let (f, mut empty) = (known_kernel(&context, "u64", "", FILL), unsafe { stream.upgrade_device_ptr::<f32>(0, 0) });
    let words = violation(unsafe { launch!(f, grid = 1, block = 1, dry_run = true, args = (&mut empty,)) }).to_string();
    assert!(words.contains("writes element 0 of argument 1, which has 0"), "{words}");
}

#[test]
fn a_source_file_is_named_without_its_escapes() {
    let (context, _, stream) = setup();
    let file = r#".file 1 "C:\\src\\k\303\251.cu""#;
    let ptx = format!(".version 8.0\n.target sm_75\n{file}\n.entry k(.param .u64 p0) {{\n.loc 1 7 1\n{FILL} }}");
    let (f, mut y) = (load_module(&context, ptx).unwrap().load_function("k").unwrap(), zeros(&stream, 1));
    let words = violation(unsafe { launch!(f, grid = 2, block = 1, dry_run = true, args = (&mut y,)) }).to_string();
    assert!(words.ends_with(r"the access is at C:\src\ké.cu:7"), "{words}");
}
