//! How the derives declare a type, and how a world comes to meet it.

use std::any::Any;

use shred::{Resource, ResourceId, World};
use turnstile_dispatcher::internal::short_name;

use super::{AsEvent, AsLocal, AsRelation, AsResource, roles::subject_of_local};
use crate::{
    entity::fetch_entities,
    event::{Event, Events, State, States},
    relation::{LinkTable, Relation},
    storage::{Component, Declaration, MaskedStorage},
    system::local_id,
    world::registry::{Facts, Linked, Subject},
};

/// What a type's attributes add to the declaration of `T`, which is that type or wraps it.
pub trait Attributes<T, R> {
    /// Applies them.
    fn declare(declaration: Declaration<T, R>) -> Declaration<T, R>;
}

fn declared<T, R>(
    subject: Subject,
    add: impl FnOnce(Declaration<T, R>) -> Declaration<T, R>,
) -> Subject {
    Subject { facts: add(Declaration::new(Facts::clone(&subject.facts))).facts.into(), ..subject }
}

fn of_component<T: Component>() -> Subject {
    MaskedStorage::<T>::TYPE.declared()
}

impl Linked {
    /// A component.
    pub const fn component<T: Component>() -> Self {
        let id = ResourceId::new::<MaskedStorage<T>>;
        Self { id, is_resource: false, subject: of_component::<T> }
    }

    /// A generic component, of which `A` says more.
    pub const fn wrapper<T: Component, A: Attributes<T, crate::storage::AsComponent>>() -> Self {
        Self { subject: || declared(of_component::<T>(), A::declare), ..Self::component::<T>() }
    }

    /// A resource.
    pub const fn resource<T: Resource, A: Attributes<T, AsResource>>() -> Self {
        let subject = || declared(Subject::of_resource::<T>(), A::declare);
        Self { id: ResourceId::new::<T>, is_resource: true, subject }
    }

    /// A state, which is rewound in any case.
    pub const fn state<S: States, A: Attributes<State<S>, AsResource>>() -> Self {
        let subject = || declared(crate::event::observe::subject_of_state::<S>(), A::declare);
        Self { id: ResourceId::new::<State<S>>, is_resource: true, subject }
    }

    /// An event.
    pub const fn event<E: Event, A: Attributes<E, AsEvent>>() -> Self {
        let subject = || declared(Events::<E>::subject(), A::declare);
        Self { id: ResourceId::new::<Events<E>>, is_resource: false, subject }
    }

    /// What systems keep in a `Local`.
    pub const fn local<T: 'static, A: Attributes<T, AsLocal>>() -> Self {
        let subject = || declared(subject_of_local::<T>(), A::declare);
        Self { id: local_id::<T>, is_resource: false, subject }
    }

    /// A relation.
    pub const fn relation<R: Relation, A: Attributes<R, AsRelation>>() -> Self {
        let subject = || declared(LinkTable::<R>::subject(), A::declare);
        Self { id: ResourceId::new::<LinkTable<R>>, is_resource: false, subject }
    }
}

/// shred tells nobody of a new resource, so whatever lists a world's types looks for them first.
pub(crate) fn meet_resources(world: &World) {
    fetch_entities(world).registry.meet_resources(world);
}

/// Has the world meet the types that a derive declares with an `X` [attached](Declaration::attach), and
/// that `is_wanted` accepts by their stable name and that value. A layer calls it when a peer names a type.
///
/// A type is passed over if the world has met another of that name in the same role. If two that are
/// wanted share a name, neither is met, and the error is a sentence that names both.
pub fn meet_attached<X: Any>(
    world: &World,
    mut is_wanted: impl FnMut(Option<&'static str>, &X) -> bool,
) -> Result<(), String> {
    let is_due = |it: &&Subject| {
        it.facts.extra().is_some_and(|value| is_wanted(it.facts.stable_name, value))
    };
    let mut due = Vec::from_iter(Linked::subjects().iter().filter(is_due));
    let (registry, mut outcome) = (&fetch_entities(world).registry, Ok(()));
    registry.meet_resources(world);
    let met = registry.subjects();
    due.retain(|it| Linked::is_open_to(&met, it));
    for namesakes in due.chunk_by(|one, other| one.shares_name_with(other)) {
        match namesakes {
            [one, other, ..] => outcome = Err(ambiguity(one, other)),
            _ => namesakes.iter().for_each(|it| registry.enrol(it)),
        }
    }
    outcome
}

/// Why a name that two linked types have cannot be resolved.
pub(crate) fn ambiguity(one: &Subject, other: &Subject) -> String {
    let call = one.role.declaring_method();
    format!(
        "both `{}` and `{}` go by that name, and the world has met neither. Change one \
         `#[turnstile(name = ..)]`, or choose one with `world.{call}::<{}>(|it| it)`",
        one.rust_name,
        other.rust_name,
        short_name(one.rust_name),
    )
}
