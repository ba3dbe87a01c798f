//! Each contestant checks its answers against brute force, or its times mean nothing.

use bench_kit::Entrants;

#[test]
fn every_contestant_finds_the_same_boxes() {
    Entrants { turnstile: turnstile_benches::enter, peers: bench_peers::enter }
        .rehearse("scene/10k-");
}
