//! Gets the image of a `.cu` file: from its saved copy if that matches the sources, or else from nvcc.

mod cache;
mod compile;
mod compiled;
mod includes;
mod paths;
mod saved;
mod tool;

use std::path::PathBuf;

use proc_macro2::Literal;
use quote::quote;

use self::compiled::{Compiled, hash};
use self::saved::{SavedCopy, Unusable};
use self::tool::Nvcc;
use super::input::{Input, NamedFile};
use super::options::{Options, Value};

const MODE_VARIABLE: &str = "LAUNCH_KERNELS";

/// What `LAUNCH_KERNELS` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Unset,
    Save,
    Check,
}

impl Mode {
    fn from_environment() -> Result<Self, String> {
        let value = std::env::var_os(MODE_VARIABLE).unwrap_or_default();
        match value.to_string_lossy().trim().to_ascii_lowercase().as_str() {
            "" => Ok(Self::Unset),
            "save" => Ok(Self::Save),
            "check" => Ok(Self::Check),
            _ => Err(format!("`{MODE_VARIABLE}` is `{}`, but must be `save`, `check` or unset", value.display())),
        }
    }
}

/// One `.cu` file with its options.
struct Job<'a> {
    /// The crate's root.
    root: PathBuf,
    /// The `.cu` file, as [`paths::from_root`] writes it.
    source: String,
    options: &'a Options,
}

impl Job<'_> {
    /// A hash of the source's path and the options. It names the saved copy, so its input must never change.
    fn id(&self) -> u64 {
        let defines = self.options.defines.iter().map(|(name, value)| match value {
            Value::Switch => format!("define {name}"),
            Value::Size(size) => format!("define {name} {size}"),
            Value::Text(text) => format!("define {name} {text}"),
        });
        let targets = self.options.targets.iter().map(|target| format!("target {target}"));
        let flags = self.options.flags.iter().map(|flag| format!("flag {flag}"));
        hash([self.source.clone()].into_iter().chain(defines).chain(targets).chain(flags))
    }
}

/// What cargo must watch, besides the sources.
struct Watched {
    files: Vec<PathBuf>,
    variables: Vec<&'static str>,
}

pub(super) fn input(file: &NamedFile<'_>, options: &Options) -> syn::Result<Input> {
    let job = Job { root: file.root.clone(), source: paths::from_root(&file.root, file.given.as_ref()), options };
    let mode = Mode::from_environment().map_err(|cause| file.error(cause))?;
    let copy = SavedCopy::of(&job);
    let mut watched = Watched { files: Vec::new(), variables: vec![MODE_VARIABLE] };
    let compiled = match copy.read(mode != Mode::Unset && is_asked_for()) {
        Ok(compiled) => {
            watched.files.push(copy.path());
            compiled
        }
        Err(unusable) => {
            // A wrong path gets the same error as for any other file.
            file.read()?;
            replace(&job, &copy, &unusable, mode, &mut watched).map_err(|cause| file.error(cause))?
        }
    };
    let sources = compiled.sources.iter().map(|source| job.root.join(&source.path)).filter(|path| path.is_file());
    let files = sources.chain(watched.files).map(|path| path.to_string_lossy().into_owned());
    let (variables, image) = (watched.variables, Literal::byte_string(&compiled.image));
    let expression = quote!({
        #(const _: &[u8] = ::core::include_bytes!(#files);)*
        #(const _: ::core::option::Option<&str> = ::core::option_env!(#variables);)*
        #image
    });
    Ok(Input { bytes: compiled.image, expression })
}

/// Whether cargo was asked to build this package, which is then no mere dependency.
fn is_asked_for() -> bool {
    std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some()
}

/// Gets from nvcc what the saved copy could not give, if `mode` allows that.
fn replace(
    job: &Job<'_>,
    copy: &SavedCopy<'_>,
    unusable: &Unusable,
    mut mode: Mode,
    watched: &mut Watched,
) -> Result<Compiled, String> {
    if mode != Mode::Unset && !is_asked_for() {
        // The next command may ask for this very package. Cargo would take it for up to date, and so skip its check.
        watched.files.extend(cache::just_modified_file());
        mode = Mode::Unset;
    }
    let (problem, folder) = (copy.describe(unusable), saved::FOLDER);
    let save = format!("run `{MODE_VARIABLE}=save cargo check` where nvcc is installed, and commit `{folder}/`");
    if mode == Mode::Check {
        return Err(format!("{problem}\nhelp: {save}"));
    }
    let nvcc = Nvcc::find().map_err(|missing| {
        format!(
            "{missing}, and {problem}\n\
             help: install the CUDA toolkit, and put nvcc on `PATH` or set `CUDA_PATH`\n\
             help: to build with no toolkit, {save}"
        )
    })?;
    watched.variables.extend(tool::LOCATION_VARIABLES.iter().chain(tool::FLAG_VARIABLES));
    let mut compiled = cache::get_or_compile(job, &nvcc)?;
    if mode == Mode::Save {
        copy.write(&mut compiled)?;
        watched.files.push(copy.path());
    }
    Ok(compiled)
}
