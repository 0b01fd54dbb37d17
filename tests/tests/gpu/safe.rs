//! Each known way past a guard is closed for a safe launch.

use launch_runtime::cudarc::driver::{CudaContext, DevicePtr};
use launch_runtime::{Loader, Rule, SafeModule, fault, kernels, launch};
use launch_tests::child::alone;
use launch_tests::violation;

use crate::{Turn, gpu};

kernels!(#[safe] #[checks(allow(dry_run, strict))] mod holes = "kernels/guard/holes.ptx");
kernels!(#[safe] #[checks(allow(dry_run, strict))] mod faults = "kernels/guard/faults.ptx");

fn structs(gpu: &Turn, image: &[u8]) -> SafeModule {
    Loader::new(image).allow(launch_runtime::Checks::DRY_RUN).load_safe(&gpu.context).unwrap()
}

const STRUCTS: &[u8] = include_bytes!("../../kernels/guard/structs.ptx");

#[test]
#[ignore = "needs a GPU"]
fn ptx_that_no_compiler_writes_stays_within_its_buffers() {
    let gpu = gpu();
    let (k, stream) = (holes::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let (mut all, bytes) = (stream.alloc_zeros::<u32>(2048).unwrap(), stream.clone_htod(&[0xffu8; 4]).unwrap());
    macro_rules! first_word {
        ($kernel:ident $(, $argument:expr)*) => {{
            let outcome = launch!(k.$kernel, grid = 1, block = 1, args = (all.slice_mut(..1), $($argument),*));
            let words = stream.clone_dtoh(&all).unwrap();
            assert_eq!(words[1..], [0; 2047]);
            outcome.map(|_| words[0]).map_err(|error| error.violations()[0].rule())
        }};
    }
    assert_eq!(first_word!(unwritten), Ok(7));
    assert_eq!([first_word!(jump_table, 0u32), first_word!(jump_table, 1u32)], [Ok(1), Ok(2)]);
    assert_eq!(first_word!(indexed_parameter, [5u32, 6], 1u32), Ok(6));
    assert_eq!(first_word!(indexed_parameter, [5u32, 6], 2u32), Err(Rule::VariableOverrun));
    // A widened load gives zero for the bytes outside its view.
    assert_eq!(first_word!(false_pragma, bytes.slice(..3)), Ok(0x00ff_ffff));
    assert_eq!(first_word!(hidden_name), Err(Rule::BufferOverrun));
    assert!(launch!(k.dead_frame, grid = 1, block = 1).unwrap_err().has_run());
    // With `%s`, this would read the string at address 8.
    launch!(k.changed_format, grid = 1, block = 1).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn what_no_register_or_address_shows_is_guarded_too() {
    let gpu = gpu();
    let (k, stream) = (holes::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let mut all = stream.alloc_zeros::<u32>(976).unwrap();
    let short = launch!(k.hidden_stride, grid = 1, block = 32, args = (all.slice_mut(..975),));
    assert_eq!(violation(short).rule(), Rule::BufferOverrun);
    assert_eq!(
        violation(launch!(k.barrier_in_buffer, grid = 1, block = 1, args = (&mut all,))).rule(),
        Rule::StrayAddress
    );
    assert_eq!(stream.clone_dtoh(&all).unwrap(), [0; 976]);
    launch!(k.hidden_stride, grid = 1, block = 32, args = (&mut all,)).unwrap();
    launch!(k.unwritten_carry, grid = 1, block = 1, args = (all.slice_mut(..1),)).unwrap();
    launch!(k.past_parameter, grid = 1, block = 1, args = (all.slice_mut(1..2), [5u8], 6u8)).unwrap();
    let words = stream.clone_dtoh(&all).unwrap();
    assert_eq!([words[0], words[1], words[975]], [7, 5, 1]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_jump_past_its_table_ends_the_kernel() {
    let gpu = gpu();
    alone(|| {
        let (k, mut out) =
            (holes::load(&gpu.context).unwrap(), gpu.context.default_stream().alloc_zeros::<u32>(1).unwrap());
        let error = launch!(k.jump_table, grid = 1, block = 1, args = (&mut out, 1000u32)).unwrap_err();
        assert!(error.to_string().contains("CUDA_ERROR_LAUNCH_FAILED"), "{error}");
    });
}

#[test]
#[ignore = "needs a GPU"]
fn an_address_from_memory_is_good_only_in_a_buffer_of_the_launch() {
    let gpu = gpu();
    let (k, stream) = (faults::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let [mut written, read, other] = [0; 3].map(|_| stream.alloc_zeros::<f32>(32).unwrap());
    let addresses = [&written, &read, &other].map(|buffer| buffer.device_ptr(&stream).0);
    let mut through = |address: u64| {
        let table = stream.clone_htod(&[address]).unwrap();
        launch!(k.through_table, grid = 1, block = 32, args = (&table, &mut written, &read))
    };
    through(addresses[0]).unwrap();
    let rules = [addresses[1], addresses[2], addresses[0] + 4, 8].map(|address| violation(through(address)).rule());
    assert_eq!(rules, [Rule::WrittenBorrow, Rule::StrayAddress, Rule::StrayAddress, Rule::StrayAddress]);
    let all = [&written, &read, &other].map(|buffer| stream.clone_dtoh(buffer).unwrap());
    assert_eq!(all, [[1.0; 32], [0.0; 32], [0.0; 32]]);
}

#[test]
#[ignore = "needs a GPU"]
fn an_atomic_on_a_word_neither_changes_nor_sees_the_bytes_beside_its_view() {
    let gpu = gpu();
    let (k, stream) = (faults::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let (mut bytes, mut seen) = (stream.clone_htod(&[1u8, 2, 3, 4]).unwrap(), stream.alloc_zeros::<u32>(1).unwrap());
    launch!(k.flip_bytes, grid = 1, block = 1, args = (bytes.slice_mut(1..3), &mut seen)).unwrap();
    assert_eq!(stream.clone_dtoh(&bytes).unwrap(), [1, !2, !3, 4]);
    assert_eq!(stream.clone_dtoh(&seen).unwrap(), [0x0003_0200]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_grid_sync_and_a_printf_of_numbers_work() {
    let gpu = gpu();
    let (k, stream) = (faults::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let (mut out, at) = (stream.alloc_zeros::<f32>(256).unwrap(), stream.clone_htod(&[3]).unwrap());
    launch!(k.across_grid, grid = 4, block = 64, cooperative = true, args = (&mut out, &at)).unwrap();
    assert_eq!(stream.clone_dtoh(&out).unwrap()[2..5], [1.0, 2.0, 1.0]);
    launch!(k.print_numbers, grid = 1, block = 1, args = (&at,)).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn a_failed_assertion_is_the_drivers_error() {
    let gpu = gpu();
    let printed = launch_tests::child::printed(&[], || {
        let (f, stream) = (structs(&gpu, STRUCTS).load_function("asserted").unwrap(), gpu.context.default_stream());
        let mut out = stream.alloc_zeros::<f32>(1).unwrap();
        let mut run =
            |at: &[i32]| launch!(f, grid = 1, block = at.len(), args = (&mut out, &stream.clone_htod(at).unwrap()));
        run(&[0]).unwrap();
        assert_eq!(violation(run(&[0, 0])).rule(), Rule::BufferOverrun);
        assert!(run(&[-1]).unwrap_err().to_string().contains("CUDA_ERROR_ASSERT"));
        assert!(fault(&gpu.context).is_none());
    });
    assert!(printed.concat().contains("Assertion `at[GID] >= 0` failed"), "{printed:?}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_variable_has_the_size_that_the_driver_gives_it() {
    let gpu = gpu();
    let text = String::from_utf8_lossy(crate::guard::FAULTS);
    let cubin = {
        use launch_runtime::cudarc::driver::sys;
        gpu.context.bind_to_thread().unwrap();
        let (mut link, mut start, mut size) = (std::ptr::null_mut(), std::ptr::null_mut(), 0);
        let (mut ptx, none) = (format!("{text}\0"), std::ptr::null_mut());
        unsafe {
            sys::cuLinkCreate_v2(0, none, none.cast(), &raw mut link).result().unwrap();
            let kind = sys::CUjitInputType::CU_JIT_INPUT_PTX;
            sys::cuLinkAddData_v2(link, kind, ptx.as_mut_ptr().cast(), ptx.len(), c"k".as_ptr(), 0, none, none.cast())
                .result()
                .unwrap();
            sys::cuLinkComplete(link, &raw mut start, &raw mut size).result().unwrap();
            std::slice::from_raw_parts(start.cast::<u8>(), size).to_vec()
        }
    };
    let misstated = text.replace("totals[32]", "totals[4096]");
    assert_ne!(misstated, text);
    let f =
        Loader::new(cubin).source(misstated).load_safe(&gpu.context).unwrap().load_function("in_variables").unwrap();
    let stream = gpu.context.default_stream();
    let (mut out, at) = (stream.alloc_zeros::<f32>(1).unwrap(), stream.clone_htod(&[8, 0]).unwrap());
    let found = violation(launch!(f, grid = 1, block = 1, args = (&mut out, &at)));
    assert_eq!((found.rule(), found.limit()), (Rule::VariableOverrun, 32));
}

#[test]
#[ignore = "needs a GPU"]
fn a_buffer_that_is_dropped_at_once_is_not_used_again_while_its_kernel_runs() {
    let gpu = gpu();
    let (f, own) = (structs(&gpu, STRUCTS).load_function("count_slowly").unwrap(), gpu.context.default_stream());
    // cudarc does not order a buffer against a stream of another `CudaContext` value.
    let other = CudaContext::new(0).unwrap().new_stream().unwrap();
    let mut dropped = own.alloc_zeros::<i32>(1).unwrap();
    let address = dropped.device_ptr(&own).0;
    launch!(f, stream = other, grid = 1, block = 1, sync = false, args = (&mut dropped,)).unwrap();
    drop(dropped);
    let next = own.alloc_zeros::<i32>(1).unwrap();
    other.synchronize().unwrap();
    assert_eq!((next.device_ptr(&own).0, own.clone_dtoh(&next).unwrap()[0]), (address, 0));
}

#[test]
#[ignore = "needs a GPU"]
fn the_buffers_of_a_struct_reach_the_kernel_and_are_guarded() {
    let gpu = gpu();
    for image in [STRUCTS, include_bytes!("../../kernels/guard/structs-debug.ptx")] {
        let (module, stream) = (structs(&gpu, image), gpu.context.default_stream());
        let [unguarded, guarded, gather] =
            ["increment_unguarded", "increment_guarded", "gather"].map(|name| module.load_function(name).unwrap());
        let mut plane = stream.alloc_zeros::<f64>(289).unwrap();
        launch!(guarded, grid = (2, 2), block = (16, 16), args = ((&mut plane, 17i64, 17i64),)).unwrap();
        assert_eq!(stream.clone_dtoh(&plane).unwrap(), [1.0; 289]);
        let overrun = launch!(unguarded, grid = (2, 2), block = (16, 16), args = ((&mut plane, 17i64, 17i64),));
        assert_eq!(violation(overrun).limit(), 289 * 8);

        let (mut y, x) = (stream.alloc_zeros::<f32>(4).unwrap(), stream.clone_htod(&[1f32, 2.0]).unwrap());
        unsafe { launch!(gather.function(), grid = 1, block = 32, args = ((1u8, (&mut y, 4), (&x, 2), None), 10f32)) }
            .unwrap();
        assert_eq!(stream.clone_dtoh(&y).unwrap(), [10.0, 10.0, 20.0, 20.0]);
        let at = stream.clone_htod(&[1, 0, 2, 0]).unwrap();
        let stopped = launch!(gather, grid = 1, block = 32, args = ((1u8, (&mut y, 4), (&x, 2), &at), 1f32));
        assert!(violation(stopped).to_string().contains("reads element 2 of item 4 of argument 1"));
    }
}
