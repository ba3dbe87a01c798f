//! Numbers the sets of components that a world's entities are spawned with.

use std::{any::TypeId, sync::Arc};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::ResourceId;

use super::ViewOnly;
use crate::world::registry::Members;

#[cfg(feature = "save")]
mod names;

/// The number, in one world, of a set of components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kind(pub(crate) u32);

impl Kind {
    /// Of every set with [`ViewOnly`] in it. The view's indices are scarce, so its kinds share them.
    pub(crate) const VIEW: Self = Self(u32::MAX);
}

fn is_view_only((id, _): &(ResourceId, &str)) -> bool {
    *id == ResourceId::new::<ViewOnly>()
}

/// A bundle type, and how to list its members the first time that it is met.
#[derive(Clone, Copy)]
pub(crate) struct BundleType {
    pub(crate) id: BundleId,
    pub(crate) list: fn(&mut Members, u64),
}

/// A type, and a bit for each of its `Option`s that is `Some`.
pub(super) type BundleId = (TypeId, u64);

pub(crate) struct BundleFacts {
    pub(crate) kind: Kind,
    /// A component that the bundle holds more than once.
    pub(crate) repeated: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Kinds {
    of_bundle: FxHashMap<BundleId, BundleFacts>,
    pub(super) sets: Sets,
    /// Spawns come in series of one bundle.
    latest: Option<(BundleId, Kind)>,
}

impl Kinds {
    /// The bundle's kind, or the component that it repeats.
    #[inline(always)]
    pub(super) fn kind(&mut self, bundle: BundleType) -> Result<Kind, &'static str> {
        match self.latest {
            Some((id, kind)) if id == bundle.id => Ok(kind),
            _ => self.look_up(bundle),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, bundle: BundleType) -> Result<Kind, &'static str> {
        let &mut BundleFacts { kind, repeated, .. } = self.facts(bundle);
        repeated.map_or(Ok(()), Err)?;
        self.latest = Some((bundle.id, kind));
        Ok(kind)
    }

    #[inline(always)]
    pub(super) fn facts(&mut self, bundle: BundleType) -> &mut BundleFacts {
        self.of_bundle.entry(bundle.id).or_insert_with(|| study(bundle, &mut self.sets))
    }
}

/// What each of a world's kinds is, by its number. An image keeps this, since another world numbers
/// them otherwise.
#[derive(Clone, Default)]
pub(crate) struct KindList(Arc<Mutex<Vec<Description>>>);

#[derive(Clone)]
enum Description {
    Members(Members),
    /// A load has named it before the world met it.
    #[cfg(feature = "save")]
    Name(String),
}

#[derive(Default)]
pub(super) struct Sets {
    numbers: FxHashMap<Vec<ResourceId>, Kind>,
    pub(super) list: KindList,
    #[cfg(feature = "save")]
    pub(super) names: names::Names,
}

impl Sets {
    pub(super) fn has(&self, list: &KindList) -> bool {
        Arc::ptr_eq(&self.list.0, &list.0)
    }

    /// This world's number for a kind of `list`.
    pub(super) fn adopt(&mut self, list: &KindList, kind: Kind) -> Kind {
        if self.has(list) {
            return kind;
        }
        let description = list.0.lock()[kind.0 as usize].clone();
        match description {
            Description::Members(members) => self.number(members),
            #[cfg(feature = "save")]
            Description::Name(name) => self.resolve(&[name])[0],
        }
    }

    /// The kind of each name. One that has not been met gets its number now.
    #[cfg(feature = "save")]
    pub(super) fn resolve(&mut self, names: &[String]) -> Vec<Kind> {
        let (kinds, list) = (self.names.resolve(names), &mut *self.list.0.lock());
        for (kind, name) in kinds.iter().zip(names) {
            list.extend((kind.0 as usize == list.len()).then(|| Description::Name(name.clone())));
        }
        kinds
    }

    pub(super) fn number(&mut self, mut members: Members) -> Kind {
        if members.iter().any(is_view_only) {
            return Kind::VIEW;
        }
        members.sort_unstable();
        members.dedup_by(|a, b| a.0 == b.0);
        let set = members.iter().map(|(id, _)| id.clone()).collect();
        *self.numbers.entry(set).or_insert_with(|| {
            let list = &mut *self.list.0.lock();
            #[cfg(feature = "save")]
            let kind = self.names.meet(&members);
            #[cfg(not(feature = "save"))]
            let kind = Kind(list.len() as u32);
            match list.get_mut(kind.0 as usize) {
                Some(awaited) => *awaited = Description::Members(members),
                None => list.push(Description::Members(members)),
            }
            kind
        })
    }
}

#[cold]
fn study(bundle: BundleType, sets: &mut Sets) -> BundleFacts {
    let mut members = Members::new();
    (bundle.list)(&mut members, bundle.id.1);
    members.sort_unstable();
    let repeated = members.windows(2).find(|pair| pair[0] == pair[1] && !is_view_only(&pair[0]));
    let repeated = repeated.map(|pair| pair[0].1);
    let kind = sets.number(members);
    BundleFacts { kind, repeated }
}
