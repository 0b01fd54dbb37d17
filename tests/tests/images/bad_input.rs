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
