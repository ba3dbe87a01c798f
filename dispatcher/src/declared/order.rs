//! The order in which shred would run a builder's systems.
//!
//! shred packs systems into stages, and so may run one before a conflicting one that was added
//! earlier. Programs have come to rely on the result, so shred itself is asked for it: it is given
//! stand-ins with the same data, and its listing of them is read back.

use shred::{Accessor, AccessorCow, DynamicSystemData, ResourceId, RunningTime, System, World};

use super::builder::Entry;

/// Stages of groups of positions among the entries. A group runs in order.
pub(super) type Stages = Vec<Vec<Vec<usize>>>;

pub(super) fn written_order(entries: &[Entry<'_>]) -> Stages {
    (0..entries.len()).map(|position| vec![vec![position]]).collect()
}

pub(super) fn shred_order(entries: &[Entry<'_>]) -> Stages {
    let mut builder = shred::DispatcherBuilder::new();
    let mut barriers = 0;
    for (position, entry) in entries.iter().enumerate() {
        if std::mem::replace(&mut barriers, entry.barriers_before) != entry.barriers_before {
            builder.add_barrier();
        }
        let access = entry.step.access();
        let ids = Ids { reads: access.ids(false), writes: access.ids(true) };
        let dependencies: Vec<_> = entry.dependencies.iter().map(usize::to_string).collect();
        let dependencies: Vec<_> = dependencies.iter().map(String::as_str).collect();
        builder.add(StandIn { ids, time: entry.time }, &position.to_string(), &dependencies);
    }

    let mut stages = Stages::new();
    for line in format!("{builder:?}").lines().skip(1).map(str::trim) {
        match (line, stages.last_mut()) {
            ("par![", _) => stages.push(Vec::new()),
            ("seq![", Some(stage)) => stage.push(Vec::new()),
            (_, stage) => {
                let group = stage.and_then(|stage| stage.last_mut());
                if let (Some(group), Ok(position)) = (group, line.trim_end_matches(',').parse()) {
                    group.push(position);
                }
            }
        }
    }
    let listed = stages.iter().flatten().flatten().count();
    assert_eq!(listed, entries.len(), "shred's listing of its stages has changed its form");
    stages
}

struct StandIn {
    ids: Ids,
    time: RunningTime,
}

struct Ids {
    reads: Vec<ResourceId>,
    writes: Vec<ResourceId>,
}

struct NoData;

impl Accessor for Ids {
    fn try_new() -> Option<Self> {
        None
    }

    fn reads(&self) -> Vec<ResourceId> {
        self.reads.clone()
    }

    fn writes(&self) -> Vec<ResourceId> {
        self.writes.clone()
    }
}

impl DynamicSystemData<'_> for NoData {
    type Accessor = Ids;

    fn setup(_: &Ids, _: &mut World) {}

    fn fetch(_: &Ids, _: &World) -> Self {
        Self
    }
}

impl<'w> System<'w> for StandIn {
    type SystemData = NoData;

    fn run(&mut self, _: NoData) {}

    fn running_time(&self) -> RunningTime {
        self.time
    }

    fn accessor<'s>(&'s self) -> AccessorCow<'w, 's, Self> {
        AccessorCow::Ref(&self.ids)
    }
}
