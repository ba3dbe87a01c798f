//! Each contestant of these cases checks its result against a model, or their times mean nothing.

use bench_kit::Entrants;

const ENTRANTS: Entrants =
    Entrants { turnstile: turnstile_benches::enter, peers: bench_peers::enter };

#[test]
fn every_contestant_builds_and_propagates_the_same_trees() {
    ENTRANTS.rehearse("tree/");
}

#[test]
fn every_contestant_reacts_once_to_each_change() {
    ENTRANTS.rehearse("react/");
}

#[test]
fn the_index_and_the_maps_find_the_same_entities() {
    ENTRANTS.rehearse("index/");
}

#[test]
fn a_template_and_a_batch_give_the_same_entities() {
    ENTRANTS.rehearse("prefab/");
}
