//! bevy_ecs.

mod entities;
pub mod games;
mod hierarchy;
mod reactions;
mod systems;
mod transforms;

use bench_kit::{
    Entry, Game,
    Library::Bevy,
    Work,
    gameplay::{
        hierarchy::{move_children, spawn_and_delete},
        transforms::propagate,
    },
    work::{Executor, Style},
};
use bevy_transform::systems::StaticTransformOptimizations::{Disabled, Enabled};

use crate::column::Col;
use entities::Sparse;
use hierarchy::Nodes;
use transforms::Transforms;

pub(crate) fn enter(work: Work) -> Vec<Entry> {
    match work {
        Work::Join(case) => {
            let mut entries = vec![Bevy.entry("bevy", move || entities::join(case))];
            if case.style == Style::ForEach {
                entries
                    .push(Bevy.entry("bevy-contiguous", move || entities::contiguous_join(case)));
            }
            entries
        }
        Work::WriteTracked(population) => vec![
            Bevy.entry("bevy", move || entities::tracked_join(population)),
            Bevy.entry("bevy-contiguous", move || entities::tracked_contiguous_join(population)),
        ],
        Work::Churn(population) => vec![Bevy.entry("bevy", move || entities::churn(population))],
        Work::Regroup(count) => vec![
            Bevy.entry("bevy", move || entities::regroup(count)),
            Bevy.entry("bevy-sparse", move || entities::regroup_sparse(count)),
        ],
        Work::Lookup(population, _) => {
            vec![Bevy.entry("bevy", move || entities::lookup(population))]
        }
        Work::AddRemove | Work::Toggle => vec![
            Bevy.entry("bevy", || entities::add_remove(Col::<2>([1.0; 2]))),
            Bevy.entry("bevy-sparse", || entities::add_remove(Sparse([1.0; 2]))),
        ],
        Work::AddRemoveDeferred => vec![
            Bevy.entry("bevy", || entities::add_remove_deferred(Col::<2>([1.0; 2]))),
            Bevy.entry("bevy-sparse", || entities::add_remove_deferred(Sparse([1.0; 2]))),
        ],
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => {
            vec![Bevy.entry("bevy", entities::spawn_delete)]
        }
        Work::SpawnDeleteDeferred => vec![Bevy.entry("bevy", entities::spawn_delete_deferred)],
        Work::SpawnBatch => vec![Bevy.entry("bevy", entities::spawn_batch)],
        Work::Mandelbrot => vec![Bevy.entry("bevy", systems::mandelbrot)],
        Work::ParallelJoin(population) => {
            vec![Bevy.entry("bevy", move || systems::parallel_join(population))]
        }
        Work::IndependentSystems => by_executor(Executor::Either, systems::independent),
        Work::Chains => vec![Bevy.entry("bevy", systems::chains)],
        Work::ReadChanges(population) => {
            vec![Bevy.entry("bevy", move || systems::read_changes(population))]
        }
        Work::EmptySystems(executor) => by_executor(executor, systems::empty),
        Work::SmallSystems => by_executor(Executor::Either, systems::small),
        Work::Events(sending, _) => vec![Bevy.entry("bevy", move || systems::messages(sending))],
        Work::Game(title, count, executor) => {
            by_executor(executor, move |parallel| games::new(title, count, parallel).routine())
        }
        Work::Propagate(tree, moving) => vec![
            Bevy.entry("bevy-static", move || propagate(Transforms::new(Enabled), tree, moving)),
            Bevy.entry("bevy-dynamic", move || propagate(Transforms::new(Disabled), tree, moving)),
        ],
        Work::SpawnDeleteTree => vec![
            Bevy.entry("bevy", || spawn_and_delete(Nodes::default(), Nodes::spawn_nested)),
            Bevy.entry("bevy-node-by-node", || {
                spawn_and_delete(Nodes::default(), Nodes::spawn_node_by_node)
            }),
        ],
        Work::MoveChildren => vec![Bevy.entry("bevy", || move_children(Nodes::default()))],
        Work::React(reactor) => vec![
            Bevy.entry("bevy", move || reactions::insert_and_remove(Col::<2>([1.0; 2]), reactor)),
            Bevy.entry("bevy-sparse", move || {
                reactions::insert_and_remove(Sparse([1.0; 2]), reactor)
            }),
        ],
        _ => Vec::new(),
    }
}

fn by_executor(
    executor: Executor,
    build: impl Fn(bool) -> bench_kit::Routine + Copy + 'static,
) -> Vec<Entry> {
    let mut entries = Vec::new();
    if executor != Executor::Parallel {
        entries.push(Bevy.entry("bevy-single", move || build(false)));
    }
    if executor != Executor::Sequential {
        entries.push(Bevy.entry("bevy-multi", move || build(true)));
    }
    entries
}
