//! Each contestant of these cases checks its result against a model, or their times mean nothing.

use bench_kit::Entrants;

const ENTRANTS: Entrants =
    Entrants { turnstile: turnstile_benches::enter, peers: bench_peers::enter };

#[test]
fn every_contestant_rewinds_and_loads_the_same_bodies() {
    ENTRANTS.rehearse("rollback/");
    ENTRANTS.rehearse("save/100k");
}
