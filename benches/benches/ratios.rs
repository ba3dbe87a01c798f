//! Times every case, and prints the table of ratios. README.md has the options.

use std::{path::Path, process::ExitCode};

fn main() -> ExitCode {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench-report");
    bench_kit::main(turnstile_benches::enter, &output)
}
