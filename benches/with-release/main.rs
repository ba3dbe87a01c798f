//! Times every case, with the release as a further contestant.

use std::process::ExitCode;

fn main() -> ExitCode {
    bench_kit::main(bench_kit::Entrants {
        turnstile: turnstile_benches::enter,
        released: Some(released_entries::enter),
        peers: bench_peers::enter,
    })
}
