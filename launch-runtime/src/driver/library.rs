//! Finds the copy of the driver that cudarc uses.

use libloading::Library;

/// In the order in which cudarc tries them.
const NAMES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// The names may be two copies of the driver, as on WSL, which know nothing of each other's handles.
/// So cudarc loads its own first, and that is the one taken.
pub(super) fn open() -> Option<Library> {
    // cudarc panics if there is none.
    // SAFETY: cudarc is about to load this library too.
    let present = loaded().or_else(|| NAMES.iter().find_map(|&name| unsafe { Library::new(name) }.ok()))?;
    _ = cudarc::driver::result::init();
    Some(loaded().unwrap_or(present))
}

#[cfg(target_os = "linux")]
fn loaded() -> Option<Library> {
    use libloading::os::unix;

    const RTLD_NOLOAD: std::ffi::c_int = 4;
    // SAFETY: with this flag nothing is loaded, so no code runs.
    let find = |&name| unsafe { unix::Library::open(Some(name), unix::RTLD_LAZY | RTLD_NOLOAD) }.ok();
    NAMES.iter().find_map(find).map(Library::from)
}

#[cfg(not(target_os = "linux"))]
fn loaded() -> Option<Library> {
    None
}
