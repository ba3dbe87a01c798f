//! Sets of components that are spawned, inserted and removed together.

use std::any::{TypeId, type_name};

use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::{Filler, MAX_INDICES, WORD_BITS};

use super::Editor;
use crate::{
    Component, EntitiesRes, Entity, MaskedStorage, WrongGeneration, entity::Kind, storage::class_of,
};

/// A component, a tuple of up to 16 bundles, or a struct that derives `Bundle`.
///
/// Entities that are spawned from one bundle type share their mask words, which keeps joins on
/// their fast path however the world is mixed.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(Component)] struct Player;
/// #[derive(Bundle)]
/// struct Body {
///     position: Position,
///     velocity: Velocity,
/// }
///
/// let mut world = World::new();
/// let hero = world.spawn((Player, Body { position: Position(0.0), velocity: Velocity(2.0) }));
/// assert_eq!(world.remove_bundle::<Body>(hero).unwrap().velocity.0, 2.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a bundle",
    note = "derive `Component` or `Bundle` for it; for another crate's type, use `Foreign(value)`"
)]
pub trait Bundle: Sized {
    #[doc(hidden)]
    type Parts: Parts;

    #[doc(hidden)]
    fn into_parts(self) -> Self::Parts;

    #[doc(hidden)]
    fn from_parts(parts: Self::Parts) -> Self;
}

impl<T: Component> Bundle for T {
    type Parts = One<T>;

    #[inline(always)]
    fn into_parts(self) -> One<T> {
        One(self)
    }

    #[inline(always)]
    fn from_parts(parts: One<T>) -> T {
        parts.0
    }
}

macro_rules! nested {
    () => { () };
    ($first:tt $($rest:tt)*) => { ($first, nested!($($rest)*)) };
}

macro_rules! tuple_bundles {
    () => { tuple_bundles!(@impl); };
    (@impl $($bundle:ident)*) => {
        #[allow(non_snake_case, unused_parens, clippy::unused_unit)]
        impl<$($bundle: Bundle),*> Bundle for ($($bundle,)*) {
            type Parts = nested!($(($bundle::Parts))*);

            #[inline(always)]
            fn into_parts(self) -> Self::Parts {
                let ($($bundle,)*) = self;
                nested!($(($bundle.into_parts()))*)
            }

            #[inline(always)]
            fn from_parts(nested!($($bundle)*): Self::Parts) -> Self {
                ($($bundle::from_parts($bundle),)*)
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        tuple_bundles!(@impl $first $($rest)*);
        tuple_bundles!($($rest)*);
    };
}

tuple_bundles!(A B C D E F G H I J K L M N O P);

/// A single component, as a part.
pub struct One<T>(T);

/// A bundle taken apart into [`One`], `()` and pairs.
///
/// # Safety
/// `list` names every storage that `fillers` borrows.
pub unsafe trait Parts: Sized + 'static {
    /// Writes to all the storages at once.
    type Fillers<'a>;

    /// Lists each component's type, name and class.
    fn list(components: &mut Vec<(TypeId, &'static str, usize)>);

    /// Inserts the components. The entity is alive, and its word has noted their classes.
    fn insert(self, entity: Entity, editor: &mut Editor<'_>);

    /// Removes each component that the living entity has, and returns them if it had all.
    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self>;

    /// Registers the storages, with room for `count` more components below index `end`.
    fn prepare(editor: &mut Editor<'_>, count: usize, end: usize);

    /// # Safety
    /// The storages are prepared and distinct. Nothing else uses them, or changes the world, until
    /// the fillers are dropped, and the fillers are not leaked.
    unsafe fn fillers<'a>(editor: &mut Editor<'_>) -> Self::Fillers<'a>;

    /// As `insert`.
    fn fill(self, entity: Entity, fillers: &mut Self::Fillers<'_>);
}

// SAFETY: it lists and borrows the storage of `T`.
unsafe impl<T: Component> Parts for One<T> {
    type Fillers<'a> = Filler<'a, T, T::Storage>;

    fn list(components: &mut Vec<(TypeId, &'static str, usize)>) {
        components.push((TypeId::of::<T>(), type_name::<T>(), class_of::<T>()));
    }

    #[inline(always)]
    fn insert(self, entity: Entity, editor: &mut Editor<'_>) {
        editor.storage().insert(entity, self.0);
    }

    #[inline(always)]
    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self> {
        editor.existing::<MaskedStorage<T>>()?.remove(entity.id()).map(One)
    }

    fn prepare(editor: &mut Editor<'_>, count: usize, end: usize) {
        editor.storage::<T>().rows.reserve(count, end);
    }

    #[inline(always)]
    unsafe fn fillers<'a>(editor: &mut Editor<'_>) -> Self::Fillers<'a> {
        let mut storage = editor.locate::<MaskedStorage<T>>().expect("the storage is prepared");
        // SAFETY: the caller leaves the storage to the filler until that is dropped.
        unsafe { Filler::new(&mut storage.as_mut().rows) }
    }

    #[inline(always)]
    fn fill(self, entity: Entity, filler: &mut Self::Fillers<'_>) {
        filler.insert(entity.id(), entity.generation().id(), self.0);
    }
}

// SAFETY: it borrows nothing.
unsafe impl Parts for () {
    type Fillers<'a> = ();

    fn list(_: &mut Vec<(TypeId, &'static str, usize)>) {}

    #[inline(always)]
    fn insert(self, _: Entity, _: &mut Editor<'_>) {}

    #[inline(always)]
    fn remove(_: Entity, _: &mut Editor<'_>) -> Option<()> {
        Some(())
    }

    fn prepare(_: &mut Editor<'_>, _: usize, _: usize) {}

    #[inline(always)]
    unsafe fn fillers<'a>(_: &mut Editor<'_>) -> Self::Fillers<'a> {}

    #[inline(always)]
    fn fill(self, _: Entity, (): &mut ()) {}
}

// SAFETY: it lists and borrows what its halves do.
unsafe impl<A: Parts, B: Parts> Parts for (A, B) {
    type Fillers<'a> = (A::Fillers<'a>, B::Fillers<'a>);

    fn list(components: &mut Vec<(TypeId, &'static str, usize)>) {
        A::list(components);
        B::list(components);
    }

    #[inline(always)]
    fn insert(self, entity: Entity, editor: &mut Editor<'_>) {
        self.0.insert(entity, editor);
        self.1.insert(entity, editor);
    }

    #[inline(always)]
    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self> {
        A::remove(entity, editor).zip(B::remove(entity, editor))
    }

    fn prepare(editor: &mut Editor<'_>, count: usize, end: usize) {
        A::prepare(editor, count, end);
        B::prepare(editor, count, end);
    }

    #[inline(always)]
    unsafe fn fillers<'a>(editor: &mut Editor<'_>) -> Self::Fillers<'a> {
        // SAFETY: the contract passes through.
        unsafe { (A::fillers(editor), B::fillers(editor)) }
    }

    #[inline(always)]
    fn fill(self, entity: Entity, fillers: &mut Self::Fillers<'_>) {
        self.0.fill(entity, &mut fillers.0);
        self.1.fill(entity, &mut fillers.1);
    }
}

/// Also refuses a bundle that holds a component twice.
fn classes_of<P: Parts>() -> usize {
    let mut components = Vec::new();
    P::list(&mut components);
    distinct_classes(&components)
}

fn distinct_classes(components: &[(TypeId, &'static str, usize)]) -> usize {
    components.iter().enumerate().fold(0, |classes, (position, (id, name, class))| {
        assert!(
            components[..position].iter().all(|earlier| earlier.0 != *id),
            "a bundle holds `{}` twice, but an entity has one of each component. Leave one out, or \
             wrap it in a type of its own",
            short_name(name)
        );
        classes | class
    })
}

impl Editor<'_> {
    #[inline(always)]
    fn kind<P: Parts>(&mut self) -> (Kind, usize) {
        self.entities().kind(TypeId::of::<P>(), classes_of::<P>)
    }

    #[inline(always)]
    pub(crate) fn spawn<P: Parts>(&mut self, parts: P) -> Entity {
        let (kind, classes) = self.kind::<P>();
        let entity = self.entities().create_of_kind(kind, classes);
        parts.insert(entity, self);
        entity
    }

    #[inline]
    pub(crate) fn spawn_each<P: Parts>(
        &mut self,
        batch: impl Iterator<Item = P>,
        mut spawned: impl FnMut(Entity),
    ) {
        let kind = self.kind::<P>();
        let count = batch.size_hint().0.min(MAX_INDICES);
        let end =
            if count < WORD_BITS { 0 } else { self.entities().end_after(count).min(MAX_INDICES) };
        P::prepare(self, count, end);
        let mut entities = self.locate::<EntitiesRes>().expect("the kind was found in it");
        // SAFETY: `kind` has refused a repeated storage, and the entities are another resource. The
        // iterator and `spawned` cannot reach the world, which `self` borrows, and both borrows
        // end with this function.
        let (entities, mut fillers) = unsafe { (entities.as_mut(), P::fillers(self)) };
        entities.create_each(kind, batch, |entity, parts| {
            parts.fill(entity, &mut fillers);
            spawned(entity);
        });
    }

    #[inline(always)]
    pub(crate) fn insert<P: Parts>(
        &mut self,
        entity: Entity,
        parts: P,
    ) -> Result<(), WrongGeneration> {
        let classes = self.classes::<P>();
        self.insert_noting(entity, parts, classes)
    }

    #[inline(always)]
    pub(crate) fn classes<P: Parts>(&mut self) -> usize {
        self.kind::<P>().1
    }

    /// `insert`, for a caller that has looked the bundle's classes up.
    #[inline(always)]
    pub(crate) fn insert_noting<P: Parts>(
        &mut self,
        entity: Entity,
        parts: P,
        classes: usize,
    ) -> Result<(), WrongGeneration> {
        let entities = self.entities();
        entities.check(entity, "insert component for entity")?;
        entities.note_classes(entity.id(), classes);
        parts.insert(entity, self);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn remove<P: Parts>(
        &mut self,
        entity: Entity,
    ) -> Result<Option<P>, WrongGeneration> {
        self.entities().check(entity, "remove component from entity")?;
        Ok(P::remove(entity, self))
    }
}
