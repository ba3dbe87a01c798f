//! Making a world and its schedules what a save says.

use hibitset::BitSet;
use rustc_hash::FxHashMap;
use shred::World;
use turnstile_storages::{
    Index,
    internal::{HeldPanic, MAX_INDICES},
};

use super::{
    LoadError, Save, contents::dead_for_good, merge::Options, names::find, progress::Progress,
};
use crate::{
    entity::{Displaced, Layout, handle::Entity},
    schedule::{Schedule, note_lost_resources},
    system::commands::LazyUpdate,
    world::{
        editor::Editor,
        registry::{
            Arrival, Coverage, LostLink, Restore, Role, Source, Subject, Tracking, saved::Shape,
        },
    },
};

impl Save {
    /// The save is bound to the world, and the schedules are set up.
    pub(super) fn replace(
        mut self,
        world: &mut World,
        schedules: &mut [&mut Schedule],
        (subjects, source): (&[Subject], &Source),
        (options, lost): (&Options<'_>, &mut Vec<LostLink>),
    ) -> Result<(), LoadError> {
        let observers = Editor::new(world).idle_observers().ok_or(LoadError::InsideObserver)?;
        let is_whole = self.progress.is_some();
        if !is_whole {
            *lost = self.take_lost_links(options, |_, _| false)?;
        }
        self.check_room_for_links(|_| MAX_INDICES)?;
        let generations = self.generations()?;
        let is_late = |it: &&Subject| is_whole && it.facts.arrival == Arrival::Late;
        let knows = self.knowledge();
        let goes = move |it: &&Subject| it.facts.goes_with_entities || is_late(it) && knows(it);
        let known = Vec::from_iter(subjects.iter().filter(goes));
        let (mut progress, end) = (self.progress.take().unwrap_or_default(), generations.len());
        self.pay_for_rows(|position| self.entities[position].id() as usize)?;
        if !self.budget.spend(progress.words_unseen(), size_of::<[usize; 2]>()) {
            return Err(LoadError::TooLarge("the changes that its systems have not seen".into()));
        }
        let mut records =
            progress.records_for((schedules, &observers), subjects, (&self.sections, end));

        // Nothing is refused from here on.
        Editor::new(world).entities().registry.was_saved = true;
        self.introduce_types(world);
        let mut panic = HeldPanic::default();
        schedules.iter_mut().for_each(|schedule| schedule.prepare_to_replay(world));
        let mut newer = Self::make_room(world, subjects, (&progress, &known), &mut panic);
        let mut editor = Editor::new(world);
        let dormant = self.dormant.numbers().map(|position| self.entities[position].id());
        let displaced = editor.entities().put_all(generations, BitSet::from_iter(dormant));
        editor.follow(&displaced, &mut panic);
        let entities = editor.entities();
        let allocator = self.allocator.filter(|it| it.is_plausible(end, &self.budget));
        let layout = allocator.map_or_else(Layout::default, |it| it.follow(entities, &mut records));
        entities.lay_out(&layout);
        entities.registry.frames = progress.frames;
        for section in self.sections {
            if matches!(section.shape, Shape::Locals(_)) {
                records.add_locals(section);
                continue;
            }
            let (saved, id) = (section.operations(), section.subject.id);
            panic.catch(|| saved.put(world, &id, section.shape, section.values, &self.entities));
        }
        newer.retain(|it| !world.has_value_raw(it.id.clone()));
        panic.catch(|| note_lost_resources(world, &observers, &newer));
        panic.catch(|| Editor::new(world).hush_after(source));
        progress.order_groups(world, subjects, end);
        records.replay(world, (schedules, &observers), &mut panic);
        panic.resume();
        Ok(())
    }

    /// For each index, its living generation or the negative of its last. No handle in a value that is
    /// dead now can come alive, even if the save does not list it as dead.
    fn generations(&mut self) -> Result<Vec<i32>, LoadError> {
        let (living, mut unlisted) = (&self.entities, FxHashMap::<Index, i32>::default());
        let mut keep_dead = |handle: Entity| {
            let (index, generation) = (handle.id(), handle.generation().id());
            match living.binary_search_by_key(&index, |it| it.id()) {
                Ok(position) if handle > living[position] => return dead_for_good(handle),
                Err(_) if generation > 0 && (index as usize) < MAX_INDICES => {
                    let last = unlisted.entry(index).or_default();
                    *last = generation.max(*last);
                }
                _ => {}
            }
            handle
        };
        self.sections.iter_mut().for_each(|section| section.map_handles(&mut keep_dead));

        let listed = [living.last(), self.dead.last()].into_iter().flatten().map(|it| it.id());
        let end = listed.chain(unlisted.keys().copied()).max().map_or(0, |last| last as usize + 1);
        self.pay_for_indices(end)?;
        let mut all = vec![0; end];
        for (index, last) in
            self.dead.iter().map(|it| (it.id(), it.generation().id())).chain(unlisted)
        {
            all[index as usize] = all[index as usize].min(-last);
        }
        living.iter().for_each(|it| all[it.id() as usize] = it.generation().id());
        Ok(all)
    }

    /// Takes out what belongs to the game that is being left. The entities themselves are left for
    /// `put_all` to end. Returns the types that it took out for being newer than the save.
    fn make_room<'s>(
        world: &mut World,
        subjects: &'s [Subject],
        (progress, known): (&Progress, &[&Subject]),
        panic: &mut HeldPanic,
    ) -> Vec<&'s Subject> {
        panic.catch(|| LazyUpdate::discard(&mut Editor::new(world)));
        let absent = progress.absent.iter().filter_map(|name| find(subjects, "resource", name));
        let absent: Vec<_> = absent.map(|subject| &subject.id).collect();
        let mut newer = Vec::new();
        for subject @ Subject { id, role, facts, .. } in subjects {
            // A save cannot list as absent what its world had yet to meet.
            let is_newer =
                known.iter().any(|it| it.id == *id) && !matches!(facts.coverage, Coverage::Outside);
            let is_listed = absent.contains(&id);
            if is_newer && !is_listed && world.has_value_raw(id.clone()) {
                newer.push(subject);
            }
            let goes = is_listed || is_newer;
            match (subject.saved(), role, facts.coverage) {
                (Some(_), Role::Resource | Role::State, _) if !goes => {}
                (Some((_, saved)), ..) => _ = panic.catch(|| saved.clear(world, id)),
                (None, Role::Event(_), Coverage::Rewound(rewinding)) => {
                    let tracking = &mut Tracking::default();
                    let empty = Restore { subject, tracking, image: None, only: None };
                    panic.catch(|| rewinding.restore(world, empty));
                }
                _ => {}
            }
        }
        let mut editor = Editor::new(world);
        editor.entities().commit_all();
        editor.note_total_loss();
        let displaced =
            Displaced { gone: editor.entities().living().collect(), ..Displaced::default() };
        editor.follow(&displaced, panic);
        editor.unlink_all(&displaced.gone, panic);
        newer
    }
}
