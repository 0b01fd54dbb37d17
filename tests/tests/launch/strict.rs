//! The strict checks at run time, and all that they must let through.

use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, DeviceRepr, ValidAsZeroBits};
use launch_runtime::{Args, Axis, LaunchError, Launched, Rule, kernels, launch, load_module, load_module_strict};
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{refused, violation};

kernels!(#[strict] mod strict = "kernels/slips.ptx");
kernels!(mod lenient = "kernels/slips.ptx");

const PTX: &str = include_str!("../../kernels/slips.ptx");

fn zeros<T: DeviceRepr + ValidAsZeroBits>() -> CudaSlice<T> {
    context(Device::Sm90).default_stream().alloc_zeros(4096).unwrap()
}

fn by_name(name: &str) -> CudaFunction {
    load_module_strict(&context(Device::Sm90), PTX).unwrap().load_function(name).unwrap()
}

fn rules(outcome: Result<Launched, LaunchError>) -> Vec<Rule> {
    outcome.err().map_or(Vec::new(), |error| error.violations().iter().map(|found| found.rule()).collect())
}

#[test]
fn each_slip_is_refused_by_name() {
    let k = strict::load(&context(Device::Sm90)).unwrap();
    let (mut y, x, wide) = (zeros::<f32>(), zeros::<f32>(), zeros::<f64>());
    for f in [&by_name("scale"), k.get("scale").unwrap(), k.scale.function()] {
        let launches = calls_to("launch", || unsafe {
            launch!(f, grid = 1, block = 32, args = (&mut y, &x, 2f32, 1)).unwrap();
            refused(launch!(f, grid = 1, block = 32, args = (&y, &x, 2f32, 1)), Rule::WrittenBorrow, 8, 8);
            refused(launch!(f, grid = 1, block = 32, args = (Some(&y), &x, 2f32, 1)), Rule::WrittenBorrow, 8, 8);
            refused(launch!(f, grid = 1, block = 32, args = (&mut y, &wide, 2f32, 1)), Rule::ElementType, 8, 4);
            refused(launch!(f, grid = 1, block = 32, args = (&mut y, x.len(), 2f32, 1)), Rule::PointerExpected, 8, 8);
            refused(launch!(f, grid = 1, block = 32, args = (&mut y, [1f32; 2], 2f32, 1)), Rule::PointerExpected, 8, 8);
            refused(launch!(f, grid = 1, block = 32, args = (&mut y, &x, 2, 1)), Rule::ArgumentType, 4, 4);
            refused(launch!(f, grid = 1, block = (16, 16), args = (&mut y, &x, 2f32, 1)), Rule::UnusedAxis, 16, 1);
            refused(launch!(f, grid = (1, 1, 3), block = 32, args = (&mut y, &x, 2f32, 1)), Rule::UnusedAxis, 3, 1);
            let outcome = launch!(f, grid = 1, block = 32, dependent = true, args = (&mut y, &x, 2f32, 1));
            refused(outcome, Rule::MissingWait, 1, 0);
        });
        assert_eq!(launches.len(), 1);
    }
}

#[test]
fn a_list_and_a_generic_type_meet_the_same_rules() {
    fn scale<T>(k: &strict::Kernels, y: &mut CudaSlice<T>, x: &CudaSlice<T>) -> Vec<Rule> {
        rules(unsafe { launch!(k.scale, grid = 1, block = 32, args = (y, x, 2f32, 1)) })
    }
    let k = strict::load(&context(Device::Sm90)).unwrap();
    assert_eq!(scale::<f32>(&k, &mut zeros(), &zeros()), []);
    assert_eq!(scale::<i32>(&k, &mut zeros(), &zeros()), [Rule::ElementType; 2]);

    let (y, mut args) = (zeros::<f64>(), Args::new());
    args.push(&y).push_null().push(2f32).push(0);
    assert_eq!(
        rules(unsafe { launch!(k.scale, grid = 1, block = 32, args = args) }),
        [Rule::ElementType, Rule::WrittenBorrow]
    );
}

#[test]
fn the_key_decides_in_place_of_the_module() {
    let context = context(Device::Sm90);
    let (strict, lenient, y) = (strict::load(&context).unwrap(), lenient::load(&context).unwrap(), zeros::<f32>());
    let known = load_module(&context, PTX).unwrap().load_function("waiting").unwrap();
    for is_strict in [false, true, false] {
        let expected = Vec::from_iter(is_strict.then_some(Rule::WrittenBorrow));
        assert_eq!(
            rules(unsafe { launch!(strict.waiting, grid = 1, block = 1, strict = is_strict, args = (&y,)) }),
            expected
        );
        assert_eq!(
            rules(unsafe { launch!(lenient.waiting, grid = 1, block = 1, strict = is_strict, args = (&y,)) }),
            expected
        );
        assert_eq!(rules(unsafe { launch!(known, grid = 1, block = 1, strict = is_strict, args = (&y,)) }), expected);
        unsafe { launch!(known, grid = 1, block = (2, 2), args = (&y,)) }.unwrap();
    }
    unsafe { launch!(strict.waiting, grid = 1, block = (2, 2), strict = false, args = (&y,)) }.unwrap();
}

#[test]
fn what_can_be_meant_is_let_through() {
    #[repr(C)]
    struct Pair(f32, f32);
    unsafe impl DeviceRepr for Pair {}
    unsafe impl ValidAsZeroBits for Pair {}

    let (k, mut y) = (strict::load(&context(Device::Sm90)).unwrap(), zeros::<f32>());
    macro_rules! pass {
        ($($kernel:ident $args:tt;)+) => {$(
            unsafe { launch!(k.$kernel, grid = 1, block = 32, args = $args) }.unwrap();
            unsafe { launch!(k.$kernel.function(), grid = 1, block = 32, args = $args) }.unwrap();
        )+};
    }
    pass! {
        scale(&mut zeros::<u8>(), &zeros::<Pair>(), 2f32, 1u32);
        scale(0x1000u64, &mut y, 2f32, 1);
        scale(&mut y, None, 2f32, 0);
        copy(&mut zeros::<u32>(), &zeros::<f64>(), 1);
        gather(&mut y, &zeros::<f32>(), &zeros::<u32>());
        gather_narrowed(&mut y, &zeros::<f32>(), &zeros::<i64>());
        shift_half(&mut zeros::<u16>(), 0x3c00u16);
        square_pairs(&mut zeros::<u32>(),);
        signs(&mut zeros::<i32>(), &y);
        unpack_depth(&mut y, &zeros::<u64>());
        at_byte(&mut zeros::<u32>(), 1usize);
        hands_on(&y, &mut zeros::<u64>());
    }
    let outcome = unsafe { launch!(by_name("gather"), grid = 1, block = 32, args = (&mut y, None, &zeros::<i64>())) };
    refused(outcome, Rule::ElementType, 8, 4);
}

#[test]
fn the_lanes_of_one_warp_need_no_index() {
    let (f, mut y, x) = (by_name("by_lanes"), zeros::<f32>(), zeros::<f32>());
    let mut with = |block: (u32, u32)| rules(unsafe { launch!(f, grid = 2, block = block, args = (&mut y, &x)) });
    assert_eq!([with((32, 1)), with((8, 4)), with((32, 2))], [vec![], vec![], vec![Rule::UnusedAxis]]);
}

#[test]
fn launches_that_passed_vouch_for_no_unused_axis() {
    let (f, mut y) = (by_name("waiting"), zeros::<f32>());
    let mut with = |rows: u32| unsafe { launch!(f, elements = (64, rows), block = auto, args = (&mut y,)) };
    (0..3).for_each(|_| _ = with(1).unwrap());
    let found = violation(with(2));
    assert_eq!((found.rule(), found.axis()), (Rule::UnusedAxis, Some(Axis::Y)));
    assert!(found.to_string().contains("elements = 128 has as many"), "{found}");
    assert!(with(0).unwrap().is_skipped());
}

#[test]
fn shared_memory_must_be_named_even_if_it_is_none() {
    let (f, mut y, mut z, x) = (by_name("carved"), zeros::<f32>(), zeros::<i32>(), zeros::<f32>());
    let owners = zeros::<i32>();
    unsafe { launch!(f, grid = 1, block = 32, shared = 0, dry_run = false, args = (&mut y, &mut z, &x, &owners)) }
        .unwrap();
    let outcome = unsafe { launch!(f, grid = 1, block = 32, dry_run = false, args = (&mut y, &mut z, &x, &owners)) };
    refused(outcome, Rule::MissingShared, 0, 1);
}

#[test]
fn a_missing_shared_comes_with_the_size_that_the_dry_run_finds() {
    let (f, mut y, mut z, x, owners) =
        (by_name("carved"), zeros::<f32>(), zeros::<i32>(), zeros::<f32>(), zeros::<i32>());
    let launches = calls_to("launch", || unsafe {
        let outcome = launch!(f, grid = 1, block = 32, dry_run = true, args = (&mut y, &mut z, &x, &owners));
        assert!(refused(outcome, Rule::MissingShared, 0, 1).contains("needs at least shared = 256 for"));
        let beside_a_slip = launch!(f, grid = 1, block = 64, dry_run = true, args = (&y, &mut z, &x, &owners));
        assert!(beside_a_slip.unwrap_err().to_string().contains("needs at least shared = 512 for"));
        let too_few_arguments = launch!(f, grid = 1, block = 32, dry_run = true, args = (&mut y,));
        assert!(too_few_arguments.unwrap_err().to_string().contains("add `shared = BYTES`"));
    });
    assert_eq!(launches.len(), 0);
}

#[test]
fn buffers_look_swapped_only_if_each_suits_the_others_place() {
    let (f, [mut a, mut b], [mut i, mut j]) = (by_name("carved"), [zeros::<f32>(), zeros()], [zeros::<i32>(), zeros()]);
    macro_rules! partners {
        ($($args:tt)+) => {{
            let error = unsafe { launch!(f, grid = 1, block = 32, shared = 256, args = ($($args)+)) }.unwrap_err();
            let partner = |found: &launch_runtime::Violation| {
                let message = found.to_string();
                let help = message.lines().find(|line| line.ends_with("so the two look swapped"))?;
                help.split(' ').nth(2)?.parse::<usize>().ok()
            };
            Vec::from_iter(error.violations().iter().map(partner))
        }};
    }
    assert_eq!(partners!(&a, &mut i, &mut b, &j), [Some(3)]);
    assert_eq!(partners!(&a, &i, &mut b, &mut j), [Some(3), Some(4)]);
    assert_eq!(partners!(&mut a, &i, &mut b, &j), [None]);
    assert_eq!(partners!(&a, &mut i, &b, &j), [None]);
    // Buffers of bytes suit any parameter, so their order pairs them.
    let [a, b, mut c, mut d] = [(); 4].map(|()| zeros::<u8>());
    assert_eq!(partners!(&a, &b, &mut c, &mut d), [Some(3), Some(4)]);
}
