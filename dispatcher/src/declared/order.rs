//! The order in which shred would run a builder's systems.
//!
//! shred packs systems into stages, and so may run one before a conflicting one that was added
//! earlier. Programs have come to rely on the result, so shred itself is asked for it. It is given
//! stand-ins with the same data, and each signs a list when shred's builder drops it, which goes
//! stage by stage and group by group. To build a dispatcher and run it might start a pool.

use parking_lot::Mutex;
use shred::{Accessor, AccessorCow, DynamicSystemData, ResourceId, RunningTime, System, World};

/// Stages of groups of positions among the systems. A group runs in order.
pub(super) type Stages = Vec<Vec<Vec<usize>>>;

/// All that shred's order depends on, for one system.
#[derive(Clone)]
pub(super) struct Needs {
    pub(super) reads: Vec<ResourceId>,
    pub(super) writes: Vec<ResourceId>,
    pub(super) dependencies: Vec<usize>,
    pub(super) barriers_before: usize,
    pub(super) time: RunningTime,
}

pub(super) fn written_order(count: usize) -> Stages {
    (0..count).map(|position| vec![vec![position]]).collect()
}

pub(super) fn shred_order(systems: &[Needs]) -> Stages {
    // Too few end marks leave the last stages unmarked, and many take long to place.
    let mut end_marks = systems.len().min(32);
    let signatures = loop {
        let signatures = record(systems, end_marks);
        if marks_reach_each_barrier(&signatures, systems) {
            break signatures;
        }
        end_marks = (8 * end_marks).min(systems.len()).max(2 * end_marks);
    };

    let mut stages = Stages::new();
    let mut stage: Vec<Vec<usize>> = Vec::new();
    for signature in signatures {
        match (signature, stage.last_mut()) {
            (Signature::EndOfStage, None) => {}
            (Signature::EndOfStage, Some(_)) => stages.push(std::mem::take(&mut stage)),
            // The groups of a stage run side by side, so what must wait is in the same group.
            (Signature::System(next), Some(group))
                if group.iter().any(|&earlier| systems[next].waits_for(earlier, systems)) =>
            {
                group.push(next)
            }
            (Signature::System(next), _) => stage.push(vec![next]),
        }
    }
    stages
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signature {
    System(usize),
    EndOfStage,
}

/// Adds the systems, and `end_marks` more before each barrier and at the end. Those conflict only with
/// each other, so shred spreads them over the ends of the stages, from the first on.
fn record(systems: &[Needs], end_marks: usize) -> Vec<Signature> {
    let list = Mutex::new(Vec::new());
    let end_mark = Needs {
        reads: Vec::new(),
        writes: vec![ResourceId::new::<Signature>()],
        dependencies: Vec::new(),
        barriers_before: 0,
        time: RunningTime::VeryLong,
    };
    let mut builder = shred::DispatcherBuilder::new();
    for (position, needs) in systems.iter().enumerate() {
        let dependencies: Vec<_> = needs.dependencies.iter().map(usize::to_string).collect();
        let dependencies: Vec<_> = dependencies.iter().map(String::as_str).collect();
        let stand_in =
            StandIn { needs: needs.clone(), signature: Signature::System(position), list: &list };
        builder.add(stand_in, &position.to_string(), &dependencies);
        if systems
            .get(position + 1)
            .is_none_or(|next| next.barriers_before != needs.barriers_before)
        {
            for _ in 0..end_marks {
                builder.add(
                    StandIn {
                        needs: end_mark.clone(),
                        signature: Signature::EndOfStage,
                        list: &list,
                    },
                    "",
                    &[],
                );
            }
            builder.add_barrier();
        }
    }
    drop(builder);
    list.into_inner()
}

fn marks_reach_each_barrier(signatures: &[Signature], systems: &[Needs]) -> bool {
    signatures.iter().enumerate().all(|(index, signature)| {
        match (signature, signatures.get(index + 1)) {
            (Signature::EndOfStage, _) | (_, Some(Signature::EndOfStage)) => true,
            (&Signature::System(one), Some(&Signature::System(next))) => {
                systems[one].barriers_before == systems[next].barriers_before
            }
            (Signature::System(_), None) => false,
        }
    })
}

impl Needs {
    fn waits_for(&self, earlier: usize, systems: &[Needs]) -> bool {
        let writes_what_is_used = |writer: &Self, user: &Self| {
            writer.writes.iter().any(|id| user.reads.contains(id) || user.writes.contains(id))
        };
        self.dependencies.contains(&earlier)
            || writes_what_is_used(self, &systems[earlier])
            || writes_what_is_used(&systems[earlier], self)
    }
}

struct StandIn<'a> {
    needs: Needs,
    signature: Signature,
    list: &'a Mutex<Vec<Signature>>,
}

impl Drop for StandIn<'_> {
    fn drop(&mut self) {
        self.list.lock().push(self.signature);
    }
}

struct NoData;

impl Accessor for Needs {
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
    type Accessor = Needs;

    fn setup(_: &Needs, _: &mut World) {}

    fn fetch(_: &Needs, _: &World) -> Self {
        Self
    }
}

impl<'w> System<'w> for StandIn<'_> {
    type SystemData = NoData;

    fn run(&mut self, _: NoData) {}

    fn running_time(&self) -> RunningTime {
        self.needs.time
    }

    fn accessor<'s>(&'s self) -> AccessorCow<'w, 's, Self> {
        AccessorCow::Ref(&self.needs)
    }
}
