//! `launch-check`: is this launch legal, and how much of the GPU does it fill?

#![forbid(unsafe_code)]

mod analysis;
mod arguments;
mod assumptions;
mod chart;
mod checks;
mod described;
mod dry_run;
mod flags;
mod gpus;
mod guard;
mod json;
mod kernel;
mod on_gpu;
mod printout;
mod report;
mod style;
mod threads;
mod values;

use std::error::Error;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::analysis::Analysis;
use crate::flags::Flags;

/// Why the input cannot be checked at all, as opposed to a launch that is illegal.
type BadInput = Box<dyn Error + Send + Sync>;

const ILLEGAL: u8 = 1;
/// The exit status for bad input, which clap uses for wrong flags too.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    run(&Flags::parse()).unwrap_or_else(|error| {
        _ = writeln!(anstream::stderr(), "{}error:{0:#} {error}", style::BAD);
        ExitCode::from(BAD_INPUT)
    })
}

fn run(flags: &Flags) -> Result<ExitCode, BadInput> {
    let (gpus, kernel) = (gpus::gather(flags)?, kernel::gather(flags)?);
    if let Some(path) = &flags.emit_guarded {
        guard::emit(
            &*kernel
                .build_to_guard(gpus.first().map(|first| &first.gpu))
                .ok_or("the GPU can run no build of the kernel")?,
            path,
        )?;
        if gpus.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let analysis = Analysis::new(flags, gpus, kernel);
    for sentence in analysis.unable_checks() {
        _ = writeln!(anstream::stderr(), "warning: {sentence}");
    }
    let written = match flags.json {
        true => writeln!(std::io::stdout(), "{:#}", json::object(&analysis)),
        false => write!(anstream::stdout(), "{}", report::Report(&analysis)),
    };
    match written {
        // A closed pipe, as with `| head`, does not change the exit status.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the report: {error}").into()),
        _ => Ok(if analysis.violations.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(ILLEGAL) }),
    }
}
