//! The entries for trees, reactions, indexes and prefabs.

mod hierarchy;
mod indexes;
mod prefabs;
mod reactions;
mod transforms;

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Work,
    gameplay::{
        hierarchy::{move_children, spawn_and_delete},
        indexes::{keep_up, look_up},
        transforms::propagate,
    },
    work::Moving,
};

use self::{hierarchy::Nodes, indexes::Serials, transforms::Transforms};
use crate::own_api::only;

pub fn enter(work: Work) -> Vec<Entry> {
    match work {
        Work::Propagate(tree, moving @ Moving::All) => {
            only(move || propagate(Transforms::<false>::default(), tree, moving))
        }
        Work::Propagate(tree, moving @ Moving::FewLeaves) => {
            only(move || propagate(Transforms::<true>::default(), tree, moving))
        }
        Work::SpawnDeleteTree => vec![
            Turnstile
                .entry("turnstile", || spawn_and_delete(Nodes::default(), Nodes::spawn_nested)),
            Turnstile.entry("turnstile-node-by-node", || {
                spawn_and_delete(Nodes::default(), Nodes::spawn_node_by_node)
            }),
        ],
        Work::MoveChildren => only(|| move_children(Nodes::default())),
        Work::React(reactor) => only(move || reactions::insert_and_remove(reactor)),
        Work::FindByValue(_) => only(look_up::<Serials>),
        Work::KeepIndexUp => only(keep_up::<Serials>),
        Work::Instantiate(prefab) => vec![
            Turnstile.entry("turnstile", move || prefabs::instantiate(prefab)),
            Reference.entry("turnstile-spawn-batch", move || prefabs::spawn(prefab)),
        ],
        _ => Vec::new(),
    }
}
