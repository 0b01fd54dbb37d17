//! Each file that is no image gets an error that names the cause.

use launch_image::Image;

use crate::{CUBIN, LZ4, UNPACKED, ZSTD};

/// Where the first member of a fatbin starts.
const MEMBER: usize = 16;

fn error(bytes: &[u8]) -> String {
    Image::read(bytes).unwrap_err().to_string()
}

fn patched(bytes: &[u8], offset: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[offset..][..new.len()].copy_from_slice(new);
    bytes
}

#[test]
fn each_cause_is_named() {
    for (bytes, cause) in [
        (std::fs::read(std::env::current_exe().unwrap()).unwrap()[..4096].to_vec(), "a host object"),
        (include_bytes!("../../kernels/images/relocatable.cubin").to_vec(), "a relocatable cubin"),
        (patched(CUBIN, 8, &[9]), "unknown ABI version 9"),
        (patched(LZ4, MEMBER, &[0, 1]), "without `-concat`"),
        (patched(&LZ4[..MEMBER], 8, &[0; 8]), "neither a cubin nor PTX"),
        (patched(LZ4, MEMBER + 4, &[0; 4]), "a header is cut off"),
        (
            patched(ZSTD, MEMBER + 56, &100u64.to_le_bytes()),
            "in the fatbin's cubin for sm_80: the fatbin is truncated or corrupt",
        ),
        (
            patched(ZSTD, MEMBER + 56, &(1u64 << 40).to_le_bytes()),
            "would unpack to 1099511627776 bytes, past the limit of 256 MiB",
        ),
    ] {
        assert!(error(&bytes).contains(cause), "{cause}: {}", error(&bytes));
    }
}

#[test]
fn members_are_limited_together() {
    let field = |offset: usize| u32::from_le_bytes(ZSTD[MEMBER + offset..][..4].try_into().unwrap()) as usize;
    let copies = |member: &[u8], count| {
        let members = member.repeat(count);
        error(&[&ZSTD[..8], &(members.len() as u64).to_le_bytes(), &members].concat())
    };
    let member = &ZSTD[MEMBER..][..field(4) + field(8)];
    assert!(copies(member, 257).contains("more members than the limit of 256"));
    assert!(copies(&patched(member, 56, &(256u64 << 20).to_le_bytes()), 5).contains("past the limit of 1024 MiB"));
}

#[test]
fn a_file_that_is_cut_off_anywhere_says_so() {
    for bytes in [CUBIN, UNPACKED, LZ4, ZSTD] {
        for length in (4..bytes.len()).step_by(61).chain([bytes.len() - 1]) {
            assert!(error(&bytes[..length]).contains("truncated or corrupt"), "{length}: {}", error(&bytes[..length]));
        }
    }
}

#[test]
fn changed_bytes_are_read_or_refused() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(14), 0);
    for bytes in [CUBIN, LZ4, ZSTD].repeat(60) {
        // The headers and tables lie towards the ends.
        let near = rng.usize(..2000);
        let changed =
            patched(bytes, if rng.bool() { near } else { bytes.len() - 4 - near }, &rng.u32(..).to_le_bytes());
        match Image::read_for(&changed, launch_core::Capability::new(8, 0)) {
            Ok(image) => assert!(image.members.iter().all(|member| !member.entries.is_empty())),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 20, "{refused}");
}

#[test]
fn the_layout_of_a_whole_file_passes_even_if_it_cannot_be_read() {
    let relocatable = include_bytes!("../../kernels/images/relocatable.cubin").to_vec();
    let unknown_packing = patched(ZSTD, MEMBER + 41, &[0]);
    for bytes in [relocatable, patched(CUBIN, 8, &[9]), patched(LZ4, MEMBER, &[0, 1]), unknown_packing] {
        launch_image::check_layout(&bytes).unwrap();
        assert!(!Image::read(&bytes).unwrap_err().is_damage(), "{}", error(&bytes));
        for length in (4..bytes.len()).step_by(61).chain([bytes.len() - 1]) {
            assert!(launch_image::check_layout(&bytes[..length]).unwrap_err().is_damage());
        }
    }
}

#[test]
fn a_table_that_points_outside_the_file_is_damage() {
    let number = |offset: usize| u32::from_le_bytes(CUBIN[offset..][..4].try_into().unwrap()) as usize;
    let section = |kind| (number(40)..).step_by(64).find(|&header| number(header + 4) == kind).unwrap();
    let (code, symbols) = (section(1), number(section(2) + 24));
    for (offset, cause) in [
        (32, "its table of segments"),
        (40, "its table of sections"),
        (60, "its table of sections"),
        (62, "a table of names is missing"),
        (number(32) + 32, "a segment"),
        (code, "a section's name"),
        (code + 24, "a section has"),
        (code + 32, "a section has"),
        (symbols + 24, "a symbol's name or section"),
        (symbols + 24 + 6, "a symbol's name or section"),
    ] {
        let error = launch_image::check_layout(&patched(CUBIN, offset, &[0xff, 0xfe])).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}
