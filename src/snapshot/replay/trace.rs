//! Every change of a type's hash in one run, and who made it.

use std::{any::Any, collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::{ResourceId, World};

use super::Divergence;
use crate::{
    entity::{EntitiesRes, handle::Entity},
    schedule::{Actor, Probe},
    system::Memo,
    world::{
        declare::meet_resources,
        editor::Editor,
        registry::{
            Subject,
            saved::{Sum, WordHashes},
        },
    },
};

#[derive(Default)]
pub(super) struct Tracer(Mutex<Trace>);

#[derive(Default)]
struct Trace {
    /// As at the latest exclusive use.
    subjects: Arc<[Subject]>,
    /// Each with its latest hash.
    sums: FxHashMap<ResourceId, (Sum, u64)>,
    changes: Vec<Change>,
    /// Grows before and after each exclusive use. Between two, the plan's order holds.
    epoch: usize,
}

struct Change {
    when: (usize, usize),
    system: Option<Arc<str>>,
    id: ResourceId,
    what: String,
    hash: u64,
    /// How long the type's log was by then.
    logged: usize,
}

impl Trace {
    fn sum(&mut self, id: &ResourceId) -> &mut Sum {
        &mut self.sums.entry(id.clone()).or_insert_with(|| (Sum::with_log(), 0)).0
    }

    fn look_at(&mut self, world: &World, subject: &Subject, system: Option<&Actor>) {
        if let Some(hash) = subject.hash(world, || self.sum(&subject.id)) {
            self.note(system, &subject.id, hash, || subject.describe());
        }
    }

    fn note(
        &mut self,
        system: Option<&Actor>,
        id: &ResourceId,
        hash: u64,
        what: impl FnOnce() -> String,
    ) {
        let logged = self.sum(id).log.as_ref().map_or(0, Vec::len);
        let latest = self.sums.get_mut(id).map(|(_, latest)| std::mem::replace(latest, hash));
        if latest != Some(hash) {
            self.push(system, id, hash, what(), logged);
        }
    }

    fn push(
        &mut self,
        system: Option<&Actor>,
        id: &ResourceId,
        hash: u64,
        what: String,
        logged: usize,
    ) {
        let when = (self.epoch, system.map_or(0, |system| system.0));
        let system = system.map(|system| system.1.clone());
        self.changes.push(Change { when, system, id: id.clone(), what, hash, logged });
    }

    /// The hash of each row of a type, just before the `nth` change or with that.
    fn rows(
        &self,
        id: &ResourceId,
        nth: usize,
        with_it: bool,
    ) -> BTreeMap<usize, &[(Entity, u64)]> {
        let changes = self.changes.iter().take(nth + usize::from(with_it));
        let logged = changes.rev().find(|change| change.id == *id).map_or(0, |it| it.logged);
        let log: &[WordHashes] =
            self.sums.get(id).and_then(|it| it.0.log.as_deref()).unwrap_or(&[]);
        log[..logged].iter().map(|(word, rows)| (*word, rows.as_slice())).collect()
    }
}

impl Probe for Tracer {
    fn after_turn(&self, world: &World, system: &Actor, written: &[ResourceId], memos: &[Memo]) {
        let trace = &mut *self.0.lock();
        for subject in trace.subjects.clone().iter() {
            if written.contains(&subject.id) {
                trace.look_at(world, subject, Some(system));
            }
            for memo in memos {
                if let Memo::Local(id, value) = memo
                    && *id == subject.id
                    && let Some(hash) = subject.hash_local(&**value as &dyn Any)
                {
                    trace.push(Some(system), id, hash, subject.describe(), 0);
                }
            }
        }
    }

    fn after_exclusive_use(&self, world: &mut World, system: Option<&Actor>) {
        let (trace, id) = (&mut *self.0.lock(), ResourceId::new::<EntitiesRes>());
        meet_resources(world);
        let mut editor = Editor::new(world);
        trace.subjects = editor.entities().registry.subjects();
        trace.epoch += 1;
        let hash = trace.sum(&id).of_entities(editor.entities());
        trace.note(system, &id, hash, || "the living entities".into());
        trace.subjects.clone().iter().for_each(|subject| trace.look_at(world, subject, system));
        trace.epoch += 1;
    }
}

impl Tracer {
    pub(super) fn first_difference(&self, other: &Self) -> Option<Divergence> {
        let mut traces = [self, other].map(|tracer| tracer.0.lock());
        traces.iter_mut().for_each(|trace| trace.changes.sort_by_key(|change| change.when));
        let at = |nth| traces.each_ref().map(|trace| trace.changes.get(nth));
        fn gist(change: Option<&Change>) -> Option<(&Option<Arc<str>>, &ResourceId, u64)> {
            change.map(|change| (&change.system, &change.id, change.hash))
        }
        let longest = traces[0].changes.len().max(traces[1].changes.len());
        let nth = (0..longest).find(|&nth| gist(at(nth)[0]) != gist(at(nth)[1]))?;
        // If the two are not one step's, the earlier happened in one run alone.
        let first = at(nth).into_iter().flatten().min_by_key(|it| (it.when, &it.what))?;
        let rows = [0, 1].map(|run| {
            let is_alike =
                at(nth)[run].is_some_and(|it| it.id == first.id && it.system == first.system);
            traces[run].rows(&first.id, nth, is_alike)
        });
        let only_in = |own: usize| {
            let is_shared = move |rows: &BTreeMap<usize, &[_]>, word, row| {
                rows.get(word).is_some_and(|rows| rows.contains(row))
            };
            let all =
                rows[own].iter().flat_map(|(word, rows)| rows.iter().map(move |row| (word, row)));
            all.filter(|(word, row)| !is_shared(&rows[1 - own], word, row))
                .map(|(_, row)| row.0)
                .min()
        };
        Some(Divergence {
            system: first.system.as_deref().map(Into::into),
            data: first.what.clone(),
            names: Default::default(),
            entity: only_in(0).into_iter().chain(only_in(1)).min(),
        })
    }
}
