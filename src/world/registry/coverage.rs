//! What snapshots do with a type, with the type erased.

use std::{any::Any, sync::Arc};

use hibitset::BitSet;
use shred::{ResourceId, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::short_name};
use turnstile_storages::Index;

use super::{ComponentType, EventType, Facts, LinkList, RelationType};
use crate::{entity::handle::Entity, snapshot::image::Scale};

/// Anything that a snapshot may hold.
pub(crate) trait Kept: Any + MaybeSend + MaybeSync {}

impl<T: Any + MaybeSend + MaybeSync> Kept for T {}

/// What one type remembers from one snapshot or restore to the next.
#[derive(Default)]
pub(crate) struct Tracking(Option<Box<dyn Kept>>);

impl Tracking {
    pub(crate) fn get<T: Kept + Default>(&mut self) -> &mut T {
        let kept: &mut dyn Any = &mut **self.0.get_or_insert_with(|| Box::<T>::default());
        kept.downcast_mut().expect("a type is always tracked in one way")
    }
}

/// One type's share of a restore.
pub(crate) struct Restore<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) tracking: &'a mut Tracking,
    /// `None` if the world had nothing of the type.
    pub(crate) image: Option<&'a dyn Any>,
    pub(crate) only: Option<&'a Limits>,
}

/// What a partial restore is limited to.
pub(crate) struct Limits {
    pub(crate) indices: BitSet,
    /// The links of those that cannot come back, with their relation's table.
    pub(crate) lost_links: Vec<(ResourceId, LinkList)>,
}

impl<'a> Restore<'a> {
    pub(crate) fn image<I: Any>(&self) -> Option<&'a I> {
        self.image.map(|image| image.downcast_ref().expect("images are kept by type"))
    }
}

/// Two images of one type. Either is `None` if its world had nothing of the type.
#[derive(Clone, Copy)]
pub(crate) struct Images<'a>(pub(crate) [Option<&'a dyn Any>; 2]);

impl<'a> Images<'a> {
    pub(crate) fn or<I: Any>(self, empty: &'a I) -> [&'a I; 2] {
        self.0.map(|image| image.and_then(<dyn Any>::downcast_ref).unwrap_or(empty))
    }
}

/// A value in an image.
#[derive(Clone, Copy)]
pub(crate) struct Held<'a> {
    pub(crate) value: &'a dyn Any,
    pub(crate) is_switched_off: bool,
}

/// What two images hold in one place, where they do not share it.
#[derive(Clone, Copy)]
pub(crate) enum Unshared<'a> {
    Component { index: Index, values: [Option<Held<'a>>; 2] },
    Link { ends: [Entity; 2], values: [Option<Held<'a>>; 2], is_reordered: bool },
    Resource([Option<Held<'a>>; 2]),
}

/// All that snapshots do with the values of one type.
pub(crate) trait Rewinding: Sync {
    fn capture(&self, _: &mut World, id: &ResourceId, _: &mut Tracking) -> Option<Box<dyn Kept>>;

    /// The entities have been restored by then.
    fn restore(&self, _: &mut World, _: Restore<'_>);

    /// A component in an image, or a resource, which ignores the index.
    #[cfg(feature = "save")]
    fn get<'a>(&self, image: &'a dyn Any, _: Index) -> Option<&'a dyn Any> {
        Some(image)
    }

    fn compare(&self, _: Images<'_>, _found: &mut dyn FnMut(Unshared<'_>)) {}

    /// Weighs what the first image does not share with the second.
    fn weigh(&self, _: Images<'_>, _: &mut Scale<'_>);

    /// As [`EventType::show`], for the image of a log.
    #[cfg(feature = "save")]
    fn show_events(&self, _image: &dyn Any, _most: usize, _: super::EventVisitor<'_>) {}
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Coverage {
    #[default]
    Undeclared,
    Outside,
    Rewound(&'static dyn Rewinding),
    /// Its values lie in systems, which clone them with this.
    Local(fn(&dyn Any) -> Box<dyn Kept>),
}

impl Coverage {
    pub(crate) fn of_local<T: Kept + Clone>() -> Self {
        Self::Local(|it| Box::new(it.downcast_ref::<T>().expect("facts are kept by type").clone()))
    }
}

/// What a type is to a world. One type can be several of these.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Component(&'static dyn ComponentType),
    Relation(&'static dyn RelationType),
    Resource,
    /// A resource that is enrolled when it is first inserted.
    State,
    Event(&'static dyn EventType),
    Local,
}

impl Role {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Component(_) => "component",
            Self::Relation(_) => "relation",
            Self::Resource | Self::State => "resource",
            Self::Event(_) => "event",
            Self::Local => "local",
        }
    }

    /// The method of a world that declares a type in this role.
    pub(crate) fn declaring_method(self) -> String {
        match self {
            Self::Component(_) => "declare".to_owned(),
            role => format!("declare_{}", role.noun()),
        }
    }
}

/// A type in one role.
#[derive(Clone)]
pub(crate) struct Subject {
    /// Of the resource that holds its values. That of a `Local` is of no resource.
    pub(crate) id: ResourceId,
    pub(crate) role: Role,
    pub(crate) rust_name: &'static str,
    pub(crate) facts: Arc<Facts>,
}

impl Subject {
    /// Whether a layer defines the type. One such as `Received<E>` gets into a world through a system's parameter,
    /// before any code of the layer has run that could declare it.
    pub(crate) fn is_of_layer(&self) -> bool {
        self.rust_name.starts_with("turnstile_") && !self.rust_name.starts_with("turnstile_ecs")
    }

    /// The components come first, and the order does not depend on which type was met first.
    pub(super) fn sort(subjects: &mut [Self]) {
        // The sort is stable, so the last key counts most.
        let keys: [fn(&Self) -> &'static str; 3] =
            [|it| it.rust_name, |it| it.facts.stable_name.unwrap_or(""), |it| it.role.noun()];
        keys.into_iter().for_each(|key| subjects.sort_by_cached_key(key));
    }

    pub(crate) fn shares_name_with(&self, other: &Self) -> bool {
        let name = self.facts.stable_name;
        name.is_some() && name == other.facts.stable_name && self.role.noun() == other.role.noun()
    }

    /// Whether it is a component that some entity of the world has, outside `view`.
    pub(crate) fn has_rows_in(&self, world: &World, view: &BitSet) -> bool {
        let mut has_rows = false;
        if let Role::Component(component) = self.role {
            component.inspect(world, &mut |storage| has_rows = storage.has_rows(view));
        }
        has_rows
    }

    /// Its stable name, or else its Rust name without the path.
    #[cfg(feature = "save")]
    pub(crate) fn shown_name(&self) -> std::borrow::Cow<'static, str> {
        self.facts.stable_name.map_or_else(|| short_name(self.rust_name).into(), Into::into)
    }

    /// What messages call it.
    pub(crate) fn describe(&self) -> String {
        format!("{} `{}`", self.role.noun(), short_name(self.rust_name))
    }
}
