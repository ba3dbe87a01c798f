//! Numbers the sets of components that a world's entities are spawned with.

use std::any::TypeId;

use rustc_hash::FxHashMap;
use shred::ResourceId;

use crate::world::registry::Members;

#[cfg(feature = "save")]
mod names;

/// The number, in one world, of a set of components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind(pub(crate) u32);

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

#[derive(Default)]
pub(super) struct Sets {
    numbers: FxHashMap<Vec<ResourceId>, Kind>,
    #[cfg(feature = "save")]
    pub(super) names: names::Names,
}

impl Sets {
    pub(super) fn number(&mut self, mut members: Members) -> Kind {
        members.sort_unstable();
        members.dedup_by(|a, b| a.0 == b.0);
        let set = members.iter().map(|(id, _)| id.clone()).collect();
        #[cfg(feature = "save")]
        let next = || self.names.meet(&members);
        #[cfg(not(feature = "save"))]
        let next = {
            let next = Kind(self.numbers.len() as u32);
            move || next
        };
        *self.numbers.entry(set).or_insert_with(next)
    }
}

#[cold]
fn study(bundle: BundleType, sets: &mut Sets) -> BundleFacts {
    let mut members = Members::new();
    (bundle.list)(&mut members, bundle.id.1);
    members.sort_unstable();
    let repeated = members.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0].1);
    let kind = sets.number(members);
    BundleFacts { kind, repeated }
}
