//! What the examples' command lines share: help, kinds of value, and exit statuses.

use std::{convert::Infallible, error::Error, num::NonZeroU32, path::PathBuf, process::ExitCode};

use pico_args::Arguments;

/// The status is 2 if the command line is wrong, and 1 if `run` fails.
pub fn main<Options>(
    usage: &str,
    parse: impl FnOnce(&mut Arguments) -> Result<Options, String>,
    run: impl FnOnce(&Options) -> Result<(), Box<dyn Error>>,
) -> ExitCode {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{usage}");
        return ExitCode::SUCCESS;
    }
    let options = parse(&mut arguments).and_then(|options| match arguments.finish().first() {
        Some(extra) => Err(format!("the argument {extra:?} is unknown or repeated")),
        None => Ok(options),
    });
    match options.map(|options| run(&options)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        Err(misuse) => {
            eprintln!("error: {misuse}\n\n{usage}");
            ExitCode::from(2)
        }
    }
}

pub fn count(arguments: &mut Arguments, option: &'static str) -> Result<Option<u32>, String> {
    match arguments.opt_value_from_str(option) {
        Ok(count) => Ok(count.map(NonZeroU32::get)),
        Err(error) => Err(format!("`{option}` takes a count above 0: {error}")),
    }
}

pub fn path(arguments: &mut Arguments, option: &'static str) -> Result<Option<PathBuf>, String> {
    let path = arguments.opt_value_from_os_str(option, |it| Ok::<_, Infallible>(it.into()));
    path.map_err(|error| format!("`{option}` takes a path: {error}"))
}
