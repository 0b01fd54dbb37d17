//! The command line.

use std::path::PathBuf;

use clap::{ArgGroup, Parser};
use launch_core::__private::{Allowed, Choice, Extent};
use launch_core::{Checks, Targets};

use crate::arguments::{self, Arguments};
use crate::values;

const EXAMPLES: &str = "\
Examples:
  Why does this launch fail?
    launch-check --target sm_35 --grid 300x300 --block 1024x1024
  How many threads run at once on my GPU?
    ./deviceQuery | launch-check --device-query -
  Which sizes should I pick?
    launch-check --target sm_90 --ptx blas.ptx --kernel axpy --elements 1000000
  Does it stay within its buffers?
    launch-check --target sm_90 --ptx blas.ptx --kernel axpy --elements 1000 \\
      --args '&mut [f32; 1000], &[f32; 1001][1..], 2.0f32, 1000usize'
  Does it run on every GPU from Turing on?
    launch-check --target sm_75.. --block 1024 --shared 64KiB --registers 40 --json

Exit status: 0 legal, 1 illegal, 2 bad input.";

/// Tells whether a CUDA launch is legal, how to fix it, and how much of the GPU it fills.
#[derive(Parser)]
#[command(name = "launch-check", version, after_help = EXAMPLES, arg_required_else_help = true, allow_negative_numbers = true)]
#[command(group = ArgGroup::new("which_gpu").required(true).multiple(true).args(["target", "device_query", "gpu", "emit_guarded"]))]
pub(crate) struct Flags {
    /// Print one JSON object in place of the report
    #[arg(long)]
    pub(crate) json: bool,

    /// A compute capability (sm_86) or a range (sm_75.., sm_75..=sm_90); may be repeated
    #[arg(long, value_name = "T", value_parser = values::targets, help_heading = "The GPU")]
    pub(crate) target: Vec<Targets>,
    /// A printout of deviceQuery, up to 1 MiB; - reads standard input
    #[arg(long, value_name = "FILE", help_heading = "The GPU")]
    pub(crate) device_query: Option<PathBuf>,
    /// One device of the printout [default: all]
    #[arg(long, value_name = "N", requires = "device_query", help_heading = "The GPU")]
    pub(crate) device: Option<u32>,
    /// A GPU of this machine
    #[arg(long, value_name = "N", help_heading = "The GPU")]
    pub(crate) gpu: Option<usize>,
    /// Multiprocessors (SMs), which a target does not tell
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "The GPU")]
    pub(crate) sms: Option<u32>,

    /// Blocks: 300, 300x300, 300,300, (300, 300) or auto [default: one block or cluster]
    #[arg(long, value_name = "SIZE", value_parser = values::size_or_auto, help_heading = "The launch")]
    pub(crate) grid: Option<Choice>,
    /// Items to cover with a thread each
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = "The launch")]
    pub(crate) elements: Option<Extent>,
    /// Threads of a block [default: a recommendation]
    #[arg(long, value_name = "SIZE", value_parser = values::size_or_auto, help_heading = "The launch")]
    pub(crate) block: Option<Choice>,
    /// Blocks of a cluster
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = "The launch")]
    pub(crate) cluster: Option<Extent>,
    /// Dynamic shared memory of a block: 65536 or 64KiB [default: 0]
    #[arg(long, value_name = "BYTES", value_parser = values::bytes::<u64>, help_heading = "The launch")]
    pub(crate) shared: Option<u64>,
    /// The kernel syncs across the grid
    #[arg(long, help_heading = "The launch")]
    pub(crate) cooperative: bool,
    /// Allow a cluster of more than 8 blocks
    #[arg(long, help_heading = "The launch")]
    pub(crate) non_portable_cluster: bool,
    /// The launch may start before the one ahead of it has ended
    #[arg(long, help_heading = "The launch")]
    pub(crate) dependent: bool,
    /// Further checks, separated by commas: dry_run, strict, threads, guard or all
    #[arg(long, value_name = "NAMES", value_parser = values::checks, requires = "ptx", help_heading = "The launch")]
    pub(crate) checks: Vec<Checks>,
    /// Checks or single rules to leave out, separated by commas, such as written_borrow
    #[arg(long, value_name = "NAMES", value_parser = values::allowed, help_heading = "The launch")]
    pub(crate) allow: Vec<Allowed>,
    /// As --checks strict: element types, `&mut`, unused axes and a missing --shared against the kernel's signature
    #[arg(long, requires = "ptx", help_heading = "The launch")]
    pub(crate) strict: bool,
    /// The kernel's arguments as in Rust, to be checked and dry-run: buffers, views, numbers with a suffix, arrays, None; @FILE reads them from a file
    #[arg(long, value_name = "LIST", value_parser = arguments::list_or_file, requires = "ptx", allow_hyphen_values = true, help_heading = "The launch")]
    pub(crate) args: Option<Arguments>,

    /// Registers of a thread, as `nvcc -Xptxas -v` prints them; it replaces the figure of a cubin
    #[arg(long, value_name = "N", help_heading = "The kernel")]
    pub(crate) registers: Option<u32>,
    /// Static shared memory of a block; it replaces the figure of --ptx
    #[arg(long, value_name = "BYTES", value_parser = values::bytes::<u32>, help_heading = "The kernel")]
    pub(crate) static_shared: Option<u32>,
    /// PTX, a cubin or a fatbin, for the kernel's launch bounds, cluster, shared memory, registers, parameters and code
    #[arg(long, visible_alias = "image", value_name = "FILE", help_heading = "The kernel")]
    pub(crate) ptx: Option<PathBuf>,
    /// The kernel in that file, if it has several
    #[arg(long, value_name = "NAME", requires = "ptx", help_heading = "The kernel")]
    pub(crate) kernel: Option<String>,
    /// Write a PTX module with that kernel guarded as for a safe launch; it needs no GPU to be named
    #[arg(long, value_name = "OUT", requires = "ptx", help_heading = "The kernel")]
    pub(crate) emit_guarded: Option<PathBuf>,
}
