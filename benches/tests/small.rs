//! Every contestant of the small cases must build its world and run.

use bench_kit::Entrants;

#[test]
fn every_contestant_runs() {
    let entrants = Entrants { turnstile: turnstile_benches::enter, peers: bench_peers::enter };
    for prefix in [
        "join/plain-for",
        "join/terms-1",
        "join/terms-6",
        "join/width-3",
        "default/cold-fresh",
        "default/for-fresh",
        "default/lookup",
        "group/add-remove",
        "component/",
        "spawn/",
        "small-systems/",
        "tiny-systems/",
        "scaling/join-10k",
        "scaling/systems",
    ] {
        entrants.rehearse(prefix);
    }
}
