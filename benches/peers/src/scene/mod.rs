//! Two spatial trees, and a scan with no tree. None has to sort its results, or to find out what moved.

mod parry;
mod rstar;
mod scan;

use bench_kit::{
    Entry,
    Library::{Parry, Reference, Rstar},
    Work,
    scene::{Search, Task, mark, pair_up, search},
};

use self::{
    parry::{Bvh, EAGER, OPTIMISED, REFITTED},
    rstar::RTree,
    scan::Columns,
};

pub fn enter(work: Work) -> Vec<Entry> {
    let Work::Scene(layout, task) = work else { return Vec::new() };
    match task {
        Task::Mark(shape, percent) => {
            vec![Reference.entry("scan", move || mark::<Columns>(layout, shape, percent))]
        }
        Task::Search(kind) => {
            let mut entries = vec![
                Parry.entry("parry", move || search::<Bvh<OPTIMISED>>(layout, kind)),
                Rstar.entry("rstar", move || search::<RTree>(layout, kind)),
            ];
            if kind == Search::Frame {
                entries.extend([
                    Parry.entry("parry-refitted", move || search::<Bvh<REFITTED>>(layout, kind)),
                    Parry.entry("parry-eager", move || search::<Bvh<EAGER>>(layout, kind)),
                ]);
            }
            entries
        }
        Task::Pairs => vec![
            Parry.entry("parry", move || pair_up::<Bvh<OPTIMISED>>(layout)),
            Parry.entry("parry-refitted", move || pair_up::<Bvh<REFITTED>>(layout)),
        ],
        Task::Idle => Vec::new(),
    }
}
