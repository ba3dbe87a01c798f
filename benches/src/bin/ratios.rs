//! Times every case beside the peers, and prints the table of ratios. README.md has the options.

use std::process::ExitCode;

fn main() -> ExitCode {
    bench_kit::main(bench_kit::Entrants {
        turnstile: turnstile_benches::enter,
        peers: bench_peers::enter,
    })
}
