//! Times Turnstile's side of every case under criterion, which can compare two commits.

use std::{env, time::Duration};

use bench_kit::Solo;
use criterion::Criterion;

fn main() {
    let mut solos = Solo::all(turnstile_benches::enter);
    // `cargo test` runs each benchmark once, and the large worlds would take it minutes to build.
    if !env::args().any(|arg| arg == "--bench") {
        solos.retain(|solo| solo.name.contains("-300/"));
    }
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for solo in solos {
        // Criterion calls the closure once for each sample, and only if its filter selects the case.
        let mut routine = None;
        criterion.bench_function(&solo.name, |bencher| {
            let routine = routine.get_or_insert_with(|| solo.build());
            bencher.iter_custom(|iterations| routine.run(iterations as usize));
        });
    }
    criterion.final_summary();
}
