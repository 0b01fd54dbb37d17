//! No bytes make the readers of cubins and fatbins panic or hang.

#![no_main]

use launch_core::Capability;
use launch_image::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = Image::read(bytes) else { return };
    for kernel in image.kernels() {
        assert!((0..image.members.len()).any(|member| image.entry(member, &kernel.name).is_some()));
    }
    assert!(Image::read_for(bytes, Capability::new(9, 0)).is_ok());
});
