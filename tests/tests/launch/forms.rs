//! The places and the ways in which a call may be written.

use std::cell::RefCell;
use std::collections::HashMap;
use std::future::{Future, ready};
use std::ops::Deref;
use std::pin::pin;
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Poll, Waker};

use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, CudaStream};
use launch_runtime::{LaunchError, Launched, Targets, launch, targets};
use launch_tests::kernel;
use launch_tests::stand_in::{Device, calls_to, context};

use crate::seen;

#[test]
fn the_kernel_and_the_stream_are_borrowed_from_any_holder() {
    fn generic(f: &impl Deref<Target = CudaFunction>, stream: &CudaStream) -> Result<Launched, LaunchError> {
        unsafe { launch!(f, stream = stream, grid = 1, block = 1) }
    }
    let context = context(Device::Sm90);
    let f = kernel(&context, "", "", "");
    let (shared, locked, named) = (Arc::new(f.clone()), Mutex::new(f.clone()), HashMap::from([("k", f.clone())]));
    let (stream, lazy) = (context.default_stream(), LazyLock::new(|| context.default_stream()));
    let launches = calls_to("launch", || unsafe {
        launch!(&f, stream = &stream, grid = 1, block = 1,).unwrap();
        launch!(shared, block = 1, grid = 1, stream = stream).unwrap();
        launch!(locked.lock().unwrap(), stream = lazy, grid = 1, block = 1).unwrap();
        launch!(named["k"], stream = stream.as_ref(), grid = 1, block = 1, args = ()).unwrap();
        launch!(kernel(&context, "", "", ""), stream = context.new_stream().unwrap(), grid = 1, block = 1).unwrap();
        generic(&shared, &stream).unwrap();
    });
    assert_eq!(launches.len(), 6);
}

#[test]
fn a_buffer_may_be_read_for_the_keys_and_written_by_the_kernel() {
    struct Layer {
        stream: Arc<CudaStream>,
        out: CudaSlice<f32>,
    }
    fn twice(f: &CudaFunction, y: &mut CudaSlice<f32>) -> Result<Launched, LaunchError> {
        unsafe { launch!(f, stream = y.stream(), elements = y.len(), block = 4, args = (y, y.len())) }?;
        unsafe { launch!(f, elements = y.len(), block = 4, args = (y, y.len())) }
    }
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64 u64", "", ""), context.new_stream().unwrap());
    let mut y = stream.alloc_zeros::<f32>(9).unwrap();
    let line =
        seen(|| unsafe { launch!(f, stream = y.stream(), elements = y.len(), block = 4, args = (&mut y, y.len())) });
    assert!(line.contains("[3, 1, 1]") && line.ends_with("[9, 0, 0, 0, 0, 0, 0, 0]]"), "{line}");
    assert_eq!(
        seen(|| unsafe {
            launch!(f, args = (Some(&mut y), &y.len()), block = 4, elements = y.len(), stream = y.stream())
        }),
        line
    );
    assert_eq!(calls_to("launch", || _ = twice(&f, &mut y).unwrap()), [&*line, &*line]);
    let mut layer = Layer { stream, out: y };
    assert_eq!(
        seen(|| unsafe {
            launch!(f, stream = layer.stream, grid = 3, block = 4, args = (&mut layer.out, layer.out.len()))
        }),
        line
    );
}

#[test]
fn each_expression_is_evaluated_once_in_order_and_mut_last() {
    let context = context(Device::Sm90);
    let (f, stream, order) =
        (kernel(&context, "u64 u32", "", ""), context.default_stream(), RefCell::new(String::new()));
    let mut y = stream.alloc_zeros::<f32>(1).unwrap();
    fn note<T>(order: &RefCell<String>, step: char, value: T) -> T {
        order.borrow_mut().push(step);
        value
    }
    seen(|| unsafe {
        launch!(
            note(&order, 'a', &f),
            block = (note(&order, 'b', 1), note(&order, 'c', 1)),
            args = (&mut *note(&order, 'h', &mut y), note(&order, 'd', 1u32)),
            stream = note(&order, 'e', &stream),
            cooperative = note(&order, 'f', false),
            grid = note(&order, 'g', 1),
        )
    });
    assert_eq!(order.take(), "abcdefgh");

    // The expansion writes each of these in another way.
    macro_rules! in_order {
        ($($call:tt)+) => {
            seen(|| unsafe { launch!(note(&order, 'a', &f), block = 1, $($call)+) });
            assert_eq!(order.take(), "abcde", "{}", stringify!($($call)+));
        };
    }
    let (on, one) = (|step| note(&order, step, &stream), |step| note(&order, step, 1u32));
    let off = |step| note(&order, step, false);
    in_order!(stream = on('b'), grid = one('c'), dry_run = off('d'), args = (&mut *note(&order, 'e', &mut y), 1u32));
    in_order!(dry_run = off('b'), shared = one('c'), grid = one('d'), stream = on('e'), args = (&mut y, 1u32));
    in_order!(args = (&mut *note(&order, 'e', &mut y), 1u32), shared = one('b'), grid = one('c'), stream = on('d'));
    in_order!(grid = one('b'), stream = on('c'), shared = one('d'), args = (&y, one('e')));
    in_order!(grid = one('b'), dry_run = off('c'), shared = one('d'), args = (&y, one('e')));
    in_order!(grid = one('b'), shared = one('c'), args = (&mut *note(&order, 'e', &mut y), one('d')));
    in_order!(grid = one('b'), args = (note(&order, 'c', &y), one('d')), stream = on('e'));
}

#[test]
fn consts_of_every_form_give_their_values() {
    trait Tile {
        const SIDE: u8;
        const GPUS: Targets = targets!(sm_75..);
        const SYNCS: bool = false;
    }
    impl Tile for f64 {
        const SIDE: u8 = 4;
    }
    static ROWS: LazyLock<u32> = LazyLock::new(|| 3);
    #[expect(non_snake_case)]
    fn run<T: Tile, const DEPTH: usize>(f: &CudaFunction, N: u32, auto: u32) -> Result<Launched, LaunchError> {
        unsafe {
            launch!(
                f,
                grid = [runtime(N + 1) * 2, *ROWS, (auto)],
                block = (T::SIDE, const { 1 + 1 }, DEPTH),
                shared = <T as Tile>::SIDE as usize * std::mem::size_of::<T>(),
                cooperative = !T::SYNCS,
                target = T::GPUS,
            )
        }
    }
    let f = kernel(&context(Device::Sm90), "", "", "");
    assert!(seen(|| run::<f64, 5>(&f, 2, 7)).contains("[6, 3, 7] [4, 2, 5] shared=32 stream=0 cooperative"));
}

#[test]
fn it_works_in_a_macro_a_closure_and_a_future_that_is_send() {
    macro_rules! mine {
        ($f:expr, $block:expr, $target:expr; $($argument:expr),*) => {
            unsafe { launch!($f, grid = 1, block = $block, target = $target, args = ($($argument),*)) }
        };
    }
    fn finish<T>(future: impl Future<Output = T> + Send) -> T {
        let Poll::Ready(value) = pin!(future).poll(&mut Context::from_waker(Waker::noop())) else { panic!("pending") };
        value
    }
    let context = context(Device::Sm90);
    let (f, mut y) = (kernel(&context, "u64", "", ""), context.default_stream().alloc_zeros::<f32>(1).unwrap());
    // The expansion's own locals have these names.
    let (kernel, block, arguments) = (&f, 6, 2);
    let line = seen(|| mine!(kernel, (block, arguments + 1), sm_75..; &mut y));
    assert!(line.contains("[6, 3, 1]"), "{line}");
    let awaited = async { unsafe { launch!(f, args = (&mut y,), grid = ready(1).await, block = (ready(6).await, 3)) } };
    assert_eq!(seen(|| finish(awaited)), line);
}

#[test]
#[deny(unused_parens)]
fn a_fragment_keeps_its_precedence() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u8", "", ""), context.default_stream());
    macro_rules! doubled {
        ($n:expr) => {
            unsafe { launch!(f, stream = stream, elements = $n * 2, block = 1, shared = $n * 4, args = ($n * 2,)) }
        };
    }
    let (a, b) = (10u8, 1);
    let line = seen(|| doubled!(a + b));
    assert!(line.contains("[22, 1, 1] [1, 1, 1] shared=44") && line.ends_with("[[22]]"), "{line}");
}

#[test]
fn fragments_of_every_kind_stay_what_they_are() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u8", "", ""), context.default_stream());
    macro_rules! mine {
        ($type:ty, $pattern:pat, $low:literal, $first:stmt, $then:stmt, $body:block, $meta:meta, $list:expr) => {
            unsafe {
                launch!(
                    f,
                    stream = stream,
                    grid = (size_of::<$type>(), if let n @ $pattern = 2 { n } else { 9 }, $low.pow(2)),
                    block = ({ $first; $then; 3 }, if cfg!($meta) $body else { 1 }, match 0 { $low..=0 => 5, _ => 1 }),
                    args = $list,
                )
            }
        };
    }
    let (mut steps, lists) = (0, &[(7u8,)]);
    let line =
        seen(|| mine!(&u8, 1 | 2, -3i32, let by = 2, steps += by, { 4 }, target_os = "linux", *lists.first().unwrap()));
    assert!(line.contains("[8, 2, 9] [3, 4, 5]") && line.ends_with("[[7]]"), "{line}");
    assert_eq!(steps, 2);
}

#[test]
fn cfg_leaves_out_an_axis_or_an_argument() {
    let context = context(Device::Sm90);
    let (f, stream, kept) = (kernel(&context, "u8 u8", "", ""), context.default_stream(), 5u8);
    let line = seen(|| unsafe {
        launch!(
            f,
            stream = stream,
            grid = (
                #[cfg(false)]
                4,
                8,
                2
            ),
            block = [
                #[cfg(true)]
                3,
                #[cfg(true)]
                #[cfg(false)]
                4096
            ],
            args = (
                #[cfg(false)]
                undefined,
                #[cfg(true)]
                kept,
                6u8
            ),
            target = [
                #[cfg(false)]
                sm_10,
                sm_90
            ],
        )
    });
    assert!(line.contains("[8, 2, 1] [3, 1, 1]") && line.ends_with("[[5], [6]]"), "{line}");
}

#[test]
fn the_kernel_and_the_stream_may_be_chosen_by_branches() {
    let context = context(Device::Sm90);
    let (f, g) = (kernel(&context, "", "", ""), kernel(&context, "u8", "", ""));
    let (a, b) = (context.new_stream().unwrap(), context.new_stream().unwrap());
    for (first, stream) in [(true, &a), (false, &b)] {
        let launches = calls_to("launch", || unsafe {
            launch!(if a == b { &g } else { &f }, stream = if first { &a } else { &b }, grid = 1, block = 1).unwrap();
            launch!(
                match a == b {
                    true => &g,
                    false => &f,
                },
                stream = match first {
                    true => &*a,
                    false => &*b,
                },
                grid = 1,
                block = 1
            )
            .unwrap();
            launch!(
                { &f },
                stream = {
                    let both = [&b, &a];
                    both[usize::from(first)]
                },
                grid = 1,
                block = 1
            )
            .unwrap();
        });
        assert_eq!(launches, [&*seen(|| unsafe { launch!(f, stream = stream, grid = 1, block = 1) }); 3]);
    }
}

#[test]
#[expect(non_upper_case_globals, non_camel_case_types, dead_code)]
fn items_may_have_any_name() {
    const block: u32 = 32;
    const grid: u32 = 2;
    static shape: u8 = 7;
    struct kernel;
    struct stream;
    struct arguments;
    struct argument_0;
    struct list;
    struct signature;
    struct inferred;
    struct verdict;
    struct bool;
    let gpu = context(Device::Sm90);
    let (f, on, held) = (launch_tests::kernel(&gpu, "u8", "", ""), gpu.default_stream(), (shape,));
    let line = seen(|| unsafe {
        launch!(f, stream = on, grid = grid, block = block, cooperative = grid > 2, args = (shape,))
    });
    assert!(line.contains("[2, 1, 1] [32, 1, 1]") && line.ends_with("[[7]]"), "{line}");
    assert_eq!(seen(|| unsafe { launch!(f, stream = on, grid = 2, block = 32, args = held) }), line);
    assert_eq!(launch_runtime::launch_config!(grid = grid, block = const { block }).unwrap().block_dim, (32, 1, 1));
}

#[test]
#[expect(non_snake_case)]
fn a_variable_in_capitals_is_reborrowed() {
    let context = context(Device::Sm90);
    let (f, mut out) = (kernel(&context, "u64 u64", "", ""), context.default_stream().alloc_zeros::<f32>(3).unwrap());
    let C = &mut out;
    for _ in 0..2 {
        let line = seen(|| unsafe { launch!(f, stream = C.stream(), grid = 1, block = 1, args = (C, C.len())) });
        assert!(line.ends_with("[3, 0, 0, 0, 0, 0, 0, 0]]"), "{line}");
    }
}

#[test]
fn literals_are_judged_with_what_is_known_of_the_kernel() {
    launch_runtime::kernels!(mod ptx = "kernels/directives.ptx");
    let k = ptx::load(&context(Device::Sm90)).unwrap();
    let line = seen(|| unsafe { launch!(k.exactly_128, grid = 8, elements = 1000, block = 1) });
    assert!(line.contains("[8, 1, 1]"), "{line}");
}

#[test]
fn a_type_or_a_macro_as_a_fragment_keeps_its_bounds() {
    macro_rules! same {
        ($value:expr) => {
            $value
        };
    }
    macro_rules! grid {
        ($a:ident, $t:ty, $n:expr) => {
            launch_runtime::launch_config!(grid = ($a as $t << 2, { $n - 1 }), block = 1).unwrap().grid_dim
        };
    }
    let a = 5u8;
    assert_eq!(grid!(a, u32, same! { a }), (20, 4, 1));
}
