//! What the dry run refuses never reaches the GPU.

use launch_runtime::{Rule, launch};
use launch_tests::refused;

use crate::{gpu, work};

#[test]
#[ignore = "needs a GPU"]
fn a_refused_overrun_leaves_the_context_usable_and_the_key_exempts() {
    let gpu = gpu();
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.new_stream().unwrap());
    let mut values = stream.alloc_zeros::<u32>(1000).unwrap();
    let mut add_in_a_view = |n: usize, dry_run| unsafe {
        let view = &mut values.slice_mut(..999);
        launch!(k.add, elements = n, block = 256, dry_run = dry_run, args = (view, None, 1u32, n))
    };
    // On the GPU, this would end the context.
    refused(add_in_a_view(1 << 32, true), Rule::BufferOverrun, 1 << 34, 3996);
    refused(add_in_a_view(1000, true), Rule::BufferOverrun, 4000, 3996);
    // Past its view, but within the allocation.
    add_in_a_view(1000, false).unwrap();
    assert_eq!(stream.clone_dtoh(&values).unwrap(), [1; 1000]);
}
