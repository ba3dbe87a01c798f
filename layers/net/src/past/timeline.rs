//! The recent values of one type of component.

use std::collections::{BTreeSet, VecDeque};

use turnstile_ecs::{JournalReader, prelude::*};

use crate::smoothing::Blend;

#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// The tick that says which entities have a value.
    pub heard: u64,
    /// The time of a value that is interpolated.
    pub shown: f64,
}

impl Moment {
    pub const LATEST: Self = Self { heard: 1 << 52, shown: (1_u64 << 52) as f64 };
}

#[derive(Clone)]
pub(super) struct Track<T> {
    pub entity: Entity,
    latest: Option<T>,
    /// Oldest first, each tick that changed it, and what it was before.
    before: VecDeque<(u64, Option<T>)>,
}

impl<T> Track<T> {
    /// What it was at a tick, and each value since.
    pub fn since(&self, tick: u64) -> impl Iterator<Item = Option<&T>> {
        let later = self.before.range(self.before.partition_point(|it| it.0 <= tick)..);
        later.map(|it| it.1.as_ref()).chain([self.latest.as_ref()])
    }
}

pub(super) struct Timeline<T> {
    journal: JournalReader,
    /// Finds what may have changed since the last [`copy`](Self::copy).
    copy_journal: JournalReader,
    /// By index.
    pub tracks: Vec<Option<Track<T>>>,
    /// The tick and the index of each entry in a `before`, oldest first.
    changes: VecDeque<(u64, usize)>,
    blend: Option<fn(&T, &T, f32) -> T>,
    #[cfg(feature = "scene")]
    pub swept: Option<super::boxes::Swept>,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self {
            journal: JournalReader::with_rows(),
            copy_journal: JournalReader::default(),
            tracks: Vec::new(),
            changes: VecDeque::new(),
            blend: None,
            #[cfg(feature = "scene")]
            swept: None,
        }
    }
}

impl<T: Component + Clone + Send + Sync> Timeline<T> {
    /// Keeps the values of `tick`, and drops those from more than `most` ticks before.
    pub fn record(world: &World, tick: u64, most: u64) {
        let (mut timeline, storage) = (world.fetch_mut::<Self>(), world.read_storage::<T>());
        let Self { journal, tracks, changes, blend, .. } = &mut *timeline;
        *blend = world.try_fetch::<Blend<T>>().map(|it| it.0);
        let (touched, mut indices) = (journal.read(&storage), Vec::new());
        if touched.is_restart() {
            indices.extend(0..tracks.len());
        }
        for word in touched.details(&storage) {
            let is_lost = |index: &u32| {
                let track = tracks.get(*index as usize).and_then(Option::as_ref);
                track.is_some_and(|it| it.latest.is_some()) && !storage.mask().contains(*index)
            };
            let lost = word.indices().filter(is_lost);
            indices.extend(word.written().indices().chain(lost).map(|index| index as usize));
        }
        for &index in &indices {
            let entity = storage.fetched_entities().entity(index as u32);
            tracks.resize_with(tracks.len().max(index + 1), || None);
            let value = storage.get(entity).filter(|_| !entity.is_view()).cloned();
            if value.is_some() && tracks[index].as_ref().is_none_or(|it| it.entity != entity) {
                tracks[index] = Some(Track { entity, latest: None, before: VecDeque::new() });
            }
            if let Some(Track { latest, before, .. }) = &mut tracks[index] {
                let old = std::mem::replace(latest, value);
                if before.back().is_none_or(|it| it.0 < tick) {
                    before.push_back((tick, old));
                    changes.push_back((tick, index));
                }
            }
        }
        while let Some(&(old, index)) = changes.front().filter(|it| it.0 + most < tick) {
            changes.pop_front();
            let Some(track) = &mut tracks[index] else { continue };
            if track.before.front().is_some_and(|it| it.0 == old) {
                track.before.pop_front();
            }
            // One that goes on changing has been listed already.
            if track.before.is_empty() {
                track.before = VecDeque::new();
                tracks[index].take_if(|it| it.latest.is_none());
                indices.push(index);
            }
        }
        #[cfg(feature = "scene")]
        super::boxes::sweep(&mut *timeline, &indices);
    }

    /// Keeps the values from the tick `earliest` on, for a replay in another world. That world has the present ones,
    /// so only the tracks that may differ from those are cloned.
    pub fn copy(world: &World, earliest: u64) -> impl Fn(&mut World) + use<T> {
        let (mut timeline, storage) = (world.fetch_mut::<Self>(), world.read_storage::<T>());
        let Self { copy_journal, tracks, changes, blend, .. } = &mut *timeline;
        let recent = changes.iter().rev().take_while(|it| it.0 > earliest).map(|it| it.1);
        let mut indices = BTreeSet::from_iter(recent);
        let touched = copy_journal.read(&storage);
        indices.extend(touched.words().flatten().map(|index| index as usize));
        indices.extend(if touched.is_restart() { 0..tracks.len() } else { 0..0 });
        let shortened = |Track { entity, latest, before }: &Track<T>| {
            let before = before.iter().filter(|it| it.0 > earliest).cloned().collect();
            Track { entity: *entity, latest: latest.clone(), before }
        };
        let is_used = |&index: &usize| {
            tracks.get(index).is_some_and(Option::is_some) || storage.mask().contains(index as u32)
        };
        let indices = Vec::from_iter(indices.into_iter().filter(is_used));
        let kept =
            Vec::from_iter(indices.iter().map(|&it| tracks.get(it)?.as_ref().map(shortened)));
        let blend = *blend;
        move |copy| {
            copy.insert(Self::default());
            Self::record(copy, 0, 0);
            let timeline = &mut *copy.fetch_mut::<Self>();
            timeline.blend = blend;
            for (&index, track) in indices.iter().zip(&kept) {
                timeline.tracks.resize_with(timeline.tracks.len().max(index + 1), || None);
                timeline.tracks[index].clone_from(track);
            }
            #[cfg(feature = "scene")]
            super::boxes::sweep(timeline, &indices);
        }
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.tracks.iter().flatten().map(|it| it.entity)
    }

    pub fn at(&self, entity: Entity, Moment { heard, shown }: Moment) -> Option<T> {
        let track =
            self.tracks.get(entity.id() as usize)?.as_ref().filter(|it| it.entity == entity)?;
        let newest = track.since(heard).next()??;
        let Some(blend) = self.blend else { return Some(newest.clone()) };
        // A client shows an entity that is new where it first was.
        let [from, to] = [0, 1].map(|step| track.since(shown as u64 + step).flatten().next());
        Some(match (from, to) {
            (Some(from), Some(to)) if !std::ptr::eq(from, to) => {
                blend(from, to, shown.fract() as f32)
            }
            _ => from.unwrap_or(newest).clone(),
        })
    }
}
