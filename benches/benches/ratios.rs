//! Times every case, and prints the table of ratios. README.md has the options.

use std::process::ExitCode;

fn main() -> ExitCode {
    bench_kit::main(bench_kit::Entrants {
        turnstile: turnstile_benches::enter,
        released: None,
        peers: bench_peers::enter,
    })
}
