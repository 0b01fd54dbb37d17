//! Has nvcc compile a job, to an image that holds no path of this machine.
//!
//! `-lineinfo` writes absolute paths, and no flag of nvcc changes that. So nvcc first stops at PTX, whose paths are
//! rewritten here, and makes any cubins from that PTX.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use launch_core::__private::PtxTarget;

use super::compiled::{Compiled, SourceFile, tidy};
use super::tool::Nvcc;
use super::{Job, includes, paths};
use crate::kernels::options::Value;

/// How often nvcc is run if the sources change each time while it runs.
const ATTEMPTS: usize = 3;

/// A fatbin starts with a header of this size, whose last 8 bytes are the length of the members that follow.
const FATBIN_HEADER: usize = 16;

/// The files in the temporary folder. nvcc writes the list of headers in the syntax of make.
const DEFINES: &str = "kernels-defines.h";
const HEADER_LIST: &str = "headers.d";
const OUTPUT: &str = "output";

pub(super) fn compile(job: &Job<'_>, nvcc: &Nvcc) -> Result<Compiled, String> {
    for _ in 0..ATTEMPTS {
        let (run, start) = (Run::new(job, nvcc)?, SystemTime::now());
        let modules = run.compile_to_ptx()?;
        let sources = run.sources()?;
        // The hash of a file that was saved meanwhile may not be that of the text which nvcc read.
        let modified = |source: &SourceFile| job.root.join(&source.path).metadata().ok()?.modified().ok();
        if !sources.iter().filter_map(modified).any(|time| (start..=SystemTime::now()).contains(&time)) {
            let image = if job.options.targets.is_empty() { modules.concat().into() } else { run.assemble(&modules)? };
            return Ok(Compiled { sources, image });
        }
    }
    Err(format!("it or a header changed while nvcc ran, {ATTEMPTS} times in a row"))
}

/// One compilation, with a temporary folder that is removed when it ends.
struct Run<'a> {
    job: &'a Job<'a>,
    nvcc: &'a Nvcc,
    folder: PathBuf,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

impl<'a> Run<'a> {
    fn new(job: &'a Job<'a>, nvcc: &'a Nvcc) -> Result<Self, String> {
        let folder = std::env::temp_dir().join(paths::unique_name());
        fs::create_dir(&folder).map_err(|error| format!("cannot create `{}`: {error}", folder.display()))?;
        Ok(Self { job, nvcc, folder })
    }

    /// The PTX for each target, in their order, or one module if there are no targets.
    fn compile_to_ptx(&self) -> Result<Vec<String>, String> {
        let Job { root, source, options } = self.job;
        // Values go in a header. After `-D`, nvcc would split them at commas and let a shell expand them, and a name
        // such as `T` would break the toolkit's own headers.
        let (mut header, mut switches) = (String::new(), Vec::new());
        for (name, value) in &options.defines {
            match value {
                Value::Switch => switches.push(format!("-D{name}")),
                Value::Size(size) => header += &format!("#define {name} {size}\n\n"),
                Value::Text(text) => header += &format!("#define {name} {text}\n\n"),
            }
        }
        self.write(DEFINES, &header)?;
        self.nvcc.run(root, |nvcc| {
            if options.targets.is_empty() {
                nvcc.arg("-ptx");
            } else {
                // All targets are compiled in one run, as they would be by hand, so `__CUDA_ARCH_LIST__` has them all.
                let names = options.targets.iter().map(|&target| virtual_name(target));
                nvcc.args(names.map(|name| format!("-gencode=arch={name},code={name}")));
                nvcc.args(["-fatbin", "--keep", "--keep-dir"]).arg(&self.folder);
            }
            nvcc.args(self.line_flag()).args(switches).arg("-include").arg(self.folder.join(DEFINES));
            nvcc.args(["-MMD", "-MF"]).arg(self.folder.join(HEADER_LIST)).arg("-o").arg(self.folder.join(OUTPUT));
            let dot = if source.starts_with('-') { "./" } else { "" };
            nvcc.args(&options.flags).args(["-x", "cu"]).arg(format!("{dot}{source}"));
        })?;
        let stem = Path::new(source).file_stem().unwrap_or_default().display();
        let names = match &options.targets[..] {
            [] => vec![OUTPUT.into()],
            [_] => vec![format!("{stem}.ptx")],
            several => several.iter().map(|&target| format!("{stem}.{}.ptx", virtual_name(target))).collect(),
        };
        let read = |name: &String| Ok(paths::make_portable(&tidy(&String::from_utf8_lossy(&self.read(name)?)), root));
        names.iter().map(read).collect()
    }

    /// The `.cu` file, then the headers that it includes, without those of the system and the toolkit, then the
    /// files that matter although nvcc does not list them.
    fn sources(&self) -> Result<Vec<SourceFile>, String> {
        let list = String::from_utf8_lossy(&self.read(HEADER_LIST)?).into_owned();
        // After `OUTPUT : SOURCE \`, each line has one file. nvcc escapes only spaces.
        let lines = list.lines().skip(1).map(|line| line.trim().trim_end_matches(" \\").replace("\\ ", " "));
        let files = Vec::from_iter(lines.filter(|line| !line.is_empty()).map(PathBuf::from));
        // `-MMD` leaves out the system's headers. The toolkit's are beside the one that nvcc always includes.
        let toolkit = files.iter().find(|file| file.ends_with("cuda_runtime.h")).and_then(|file| file.parent());
        let real = |path: &Path| self.job.root.join(path).canonicalize().ok();
        let left_out = Vec::from_iter(toolkit.into_iter().chain([&*self.folder]).filter_map(real));
        let is_left_out =
            |file: &Path| real(file).is_some_and(|file| left_out.iter().any(|folder| file.starts_with(folder)));
        let headers = files.iter().filter(|file| !is_left_out(file)).map(|file| paths::from_root(&self.job.root, file));
        let headers = BTreeSet::from_iter(headers.filter(|header| *header != self.job.source));
        let listed = Vec::from_iter([self.job.source.clone()].into_iter().chain(headers));
        let unlisted = includes::unlisted(self.job, &listed, is_left_out);
        let read = |path: &String| match unlisted.contains(path) && !self.job.root.join(path).is_file() {
            true => Ok(SourceFile::absent(path)),
            false => SourceFile::read(&self.job.root, path).map_err(|error| format!("`{path}`: {error}")),
        };
        listed.iter().chain(&unlisted).map(read).collect()
    }

    /// A fatbin with a cubin and the PTX for each target. nvcc takes one PTX file at a time, so the members of its
    /// fatbins are joined here. That gives the same bytes as the toolkit's `fatbinary` does for all members at once.
    fn assemble(&self, modules: &[String]) -> Result<Vec<u8>, String> {
        let mut joined = Vec::new();
        for (&target, ptx) in self.job.options.targets.iter().zip(modules) {
            // A fatbin records the path of its input, so nvcc is given a bare name.
            let (input, name) = (format!("{target}.ptx"), virtual_name(target));
            self.write(&input, ptx)?;
            self.nvcc.run(&self.folder, |nvcc| {
                nvcc.arg("-fatbin").arg(format!("-gencode=arch={name},code=[{target},{name}]")).args(self.line_flag());
                nvcc.args(&self.job.options.flags).args([&input, "-o", OUTPUT]);
            })?;
            let fatbin = self.read(OUTPUT)?;
            let (header, members) = fatbin.split_at_checked(FATBIN_HEADER).unwrap_or_default();
            if !header.ends_with(&(members.len() as u64).to_le_bytes()) {
                return Err(format!("nvcc wrote a fatbin for {target} whose header is not that of nvcc 12 or 13"));
            }
            joined.extend(if joined.is_empty() { &fatbin } else { members });
            let length = (joined.len() - FATBIN_HEADER) as u64;
            joined[FATBIN_HEADER - 8..FATBIN_HEADER].copy_from_slice(&length.to_le_bytes());
        }
        Ok(joined)
    }

    /// `-G` gives lines too, and nvcc warns if it has both flags.
    fn line_flag(&self) -> Option<&'static str> {
        (!self.job.options.has_flag("-G --device-debug")).then_some("-lineinfo")
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        launch_ptx::read(&self.folder.join(name)).map_err(|error| format!("nvcc's file `{name}`: {error}"))
    }

    fn write(&self, name: &str, text: &str) -> Result<(), String> {
        let path = self.folder.join(name);
        fs::write(&path, text).map_err(|error| format!("cannot write `{}`: {error}", path.display()))
    }
}

/// `compute_90a` for `sm_90a`.
fn virtual_name(target: PtxTarget) -> String {
    target.to_string().replace("sm_", "compute_")
}
