//! How much memory a snapshot holds.

use std::any::Any;

use super::{
    Snapshot,
    image::{Image, Scale},
};
#[cfg(feature = "save")]
use crate::save::portable::Value;
use crate::{
    system::Memo,
    world::registry::{Coverage, Images, Subject},
};

impl Snapshot {
    /// About how many bytes it holds that `other` does not share, or that it holds in all. It takes time
    /// only for what is not shared, and leaves out what the values own on the heap.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Mass(u64);
    ///
    /// let mut world = World::new();
    /// let stones = world.spawn_batch((0..100_000).map(Mass));
    /// let before = Snapshot::take(&mut world, [])?;
    /// world.component_mut::<Mass>(stones[0]).unwrap().0 += 1;
    /// let after = Snapshot::take(&mut world, [])?;
    /// assert!(after.bytes_beyond(None) > 800_000 && after.bytes_beyond(Some(&before)) < 8_000);
    /// # Ok::<(), turnstile_ecs::snapshot::SnapshotError>(())
    /// ```
    pub fn bytes_beyond(&self, other: Option<&Self>) -> usize {
        self.weigh(other, None)
    }

    /// The same, with an estimate of what `saved` values own, such as the items of a `Vec`. That takes
    /// serializing each resource, and a sample of the components.
    #[cfg(feature = "save")]
    pub fn deep_bytes_beyond(&self, other: Option<&Self>) -> usize {
        let owned = |subject: &Subject, value: &dyn Any| {
            let value = subject.facts.to_value.and_then(|to_value| to_value(value).ok());
            value.as_ref().map_or(0, likely_bytes)
        };
        self.weigh(other, Some(owned))
    }

    fn weigh(&self, other: Option<&Self>, owned: Option<fn(&Subject, &dyn Any) -> usize>) -> usize {
        let (own, other, empty) = (&*self.0, other.map(|it| &*it.0), Image::default());
        let mut scale = Scale { bytes: size_of_val(own) + size_of_val(&*own.images), owned: None };
        let theirs = other.map_or(&empty, |it| &it.entities.generations);
        Image::weigh([&own.entities.generations, theirs], &mut scale);
        let systems = own.schedules.iter().flat_map(|(_, record)| &record.systems);
        let of_memos =
            |memos: &Vec<Memo>| size_of_val(memos) + memos.capacity() * size_of::<Memo>();
        let mut bytes = scale.bytes + systems.chain(&own.observers).map(of_memos).sum::<usize>();
        for (position, (subject, image)) in own.subjects.iter().zip(&own.images).enumerate() {
            let (Coverage::Rewound(rewinding), Some(image)) = (subject.facts.coverage, image)
            else {
                continue;
            };
            let theirs = other.and_then(|it| it.image_of(subject, position)?);
            let owned = owned.map(|owned| move |value: &dyn Any| owned(subject, value));
            let mut scale = Scale { bytes: 0, owned: owned.as_ref().map(|it| it as _) };
            rewinding.weigh(Images([Some(&**image as &dyn Any), theirs]), &mut scale);
            bytes += scale.bytes;
        }
        bytes
    }
}

/// What the Rust value that gave this one is likely to take. A number may be of any width, and the
/// names of fields take nothing.
#[cfg(feature = "save")]
fn likely_bytes(value: &Value) -> usize {
    const NUMBER: usize = 8;
    match value {
        Value::String(text) => 3 * NUMBER + text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) => items.iter().map(likely_bytes).sum(),
        Value::Map(entries) => entries.iter().map(|(_, item)| NUMBER + likely_bytes(item)).sum(),
        Value::Variant(_, content) | Value::Some(content) => NUMBER + likely_bytes(content),
        _ => NUMBER,
    }
}
