//! A bundle taken apart, which is how it reaches its storages.

use std::any::{TypeId, type_name};

use shred::ResourceId;
use turnstile_dispatcher::internal::short_name;

use crate::{
    entity::{BundleType, handle::Entity},
    storage::{Component, MaskedStorage, StorageFiller},
    world::{
        editor::Editor,
        registry::{Members, Registry},
    },
};

#[inline(always)]
pub(crate) fn bundle_type<P: Parts>(variant: u64) -> BundleType {
    BundleType { id: (TypeId::of::<P>(), variant), list: P::list }
}

/// A single component, as a part.
pub struct One<T>(pub(super) T);

/// A bundle taken apart into [`One`], `()`, pairs, and the parts that are not *plain*: options, links
/// and children. The provided items are for those.
///
/// # Safety
/// `list` names every storage that `fillers` borrows.
pub unsafe trait Parts: Sized + 'static {
    /// Writes to all the storages at once.
    type Fillers<'a>;

    /// How many components there may be.
    const LEN: usize = 0;

    /// Whether it is sure to hold `ViewOnly`.
    const IS_VIEW: bool = false;

    /// How many `Option`s there are.
    const OPTIONS: u32 = 0;

    /// A bit for each of the first 64 `Option`s that is `Some`.
    #[inline(always)]
    fn variant(&self) -> u64 {
        0
    }

    /// Lists the storages of one variant.
    fn list(_members: &mut Members, _variant: u64) {}

    /// The name of the first relation with one target that it has a link of, and that `is_sought`.
    #[inline(always)]
    fn find_link(&self, _is_sought: &impl Fn(TypeId) -> bool) -> Option<&'static str> {
        None
    }

    /// How many links of a relation it has.
    #[inline(always)]
    fn count_links(&self, _relation: TypeId) -> usize {
        0
    }

    /// Panics unless the view may insert it into this simulated entity, or remove it.
    fn insist_on_view_types(entity: Entity, _editor: &mut Editor<'_>) {
        panic!(
            "the view cannot change the `{}` of {entity:?}, which is the simulation's. Spawn an entity \
             of the view with a `Link` to it",
            short_name(type_name::<Self>())
        )
    }

    /// Inserts the components. The entity is alive. Storages are registered if need be.
    fn insert(self, entity: Entity, editor: &mut Editor<'_>);

    /// Removes each component that the living entity has, and returns them if it had all.
    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self>;

    /// `remove`, for a caller that only drops them. All come out before any is dropped, so a `Drop`
    /// that panics leaves none behind.
    fn discard(entity: Entity, editor: &mut Editor<'_>) -> impl Sized + use<Self> {
        Self::remove(entity, editor)
    }

    /// Registers the storages, with room for `count` more components below index `end`. Returns
    /// whether fillers will do: every part is plain, and no storage has reactions.
    fn prepare(_editor: &mut Editor<'_>, _count: usize, _end: usize) -> bool {
        false
    }

    /// # Safety
    /// `prepare` has agreed, and the storages are distinct. Nothing else uses them, or changes the
    /// world, until the fillers are dropped, and the fillers are not leaked.
    unsafe fn fillers<'a>(_editor: &mut Editor<'_>) -> Self::Fillers<'a> {
        unreachable!("`prepare` has refused")
    }

    /// Prepares to fill `bits` of `word`.
    #[inline(always)]
    fn begin_word(_: &mut Self::Fillers<'_>, _: &Registry, _word: usize, _bits: usize) {}

    /// As `insert`.
    ///
    /// # Safety
    /// The latest `begin_word` was given the entity's index, and it has not been filled since.
    #[inline(always)]
    unsafe fn fill(self, _entity: Entity, _fillers: &mut Self::Fillers<'_>) {}
}

// SAFETY: it lists and borrows the storage of `T`.
unsafe impl<T: Component> Parts for One<T> {
    type Fillers<'a> = StorageFiller<'a, T>;

    const LEN: usize = 1;

    fn list(members: &mut Members, _: u64) {
        members.push((ResourceId::new::<MaskedStorage<T>>(), type_name::<T>()));
    }

    fn insist_on_view_types(entity: Entity, editor: &mut Editor<'_>) {
        editor.insist_on_view_type::<T>(entity);
    }

    #[inline(always)]
    fn insert(self, entity: Entity, editor: &mut Editor<'_>) {
        editor.insert_component(entity, self.0);
    }

    #[inline(always)]
    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self> {
        editor.remove_component(entity).map(One)
    }

    fn prepare(editor: &mut Editor<'_>, count: usize, end: usize) -> bool {
        editor.with_storage::<T, _>(|storage, entities| {
            storage.belong_to(entities);
            storage.rows.reserve(count, end);
            storage.reactions.is_none()
        })
    }

    #[inline(always)]
    unsafe fn fillers<'a>(editor: &mut Editor<'_>) -> Self::Fillers<'a> {
        let mut storage = editor.locate::<MaskedStorage<T>>().expect("the storage is prepared");
        // SAFETY: the caller leaves the storage to the filler until that is dropped.
        unsafe { storage.as_mut().filler() }
    }

    #[inline(always)]
    fn begin_word(filler: &mut Self::Fillers<'_>, registry: &Registry, word: usize, bits: usize) {
        filler.begin_word(registry, word, bits);
    }

    #[inline(always)]
    unsafe fn fill(self, entity: Entity, filler: &mut Self::Fillers<'_>) {
        // SAFETY: the contracts are the same.
        unsafe { filler.insert(entity, self.0) };
    }
}

// SAFETY: it borrows nothing.
unsafe impl Parts for () {
    type Fillers<'a> = ();

    fn insist_on_view_types(_: Entity, _: &mut Editor<'_>) {}

    #[inline(always)]
    fn insert(self, _: Entity, _: &mut Editor<'_>) {}

    #[inline(always)]
    fn remove(_: Entity, _: &mut Editor<'_>) -> Option<()> {
        Some(())
    }

    fn prepare(_: &mut Editor<'_>, _: usize, _: usize) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn fillers<'a>(_: &mut Editor<'_>) -> Self::Fillers<'a> {}
}

// SAFETY: it borrows nothing.
unsafe impl<P: Parts> Parts for Option<P> {
    type Fillers<'a> = ();

    const LEN: usize = P::LEN;
    const OPTIONS: u32 = 1 + P::OPTIONS;

    #[inline(always)]
    fn variant(&self) -> u64 {
        self.as_ref().map_or(0, |parts| parts.variant() << 1 | 1)
    }

    fn list(members: &mut Members, variant: u64) {
        if variant & 1 == 1 {
            P::list(members, variant >> 1);
        }
    }

    fn insist_on_view_types(entity: Entity, editor: &mut Editor<'_>) {
        P::insist_on_view_types(entity, editor);
    }

    #[inline(always)]
    fn find_link(&self, is_sought: &impl Fn(TypeId) -> bool) -> Option<&'static str> {
        self.as_ref()?.find_link(is_sought)
    }

    #[inline(always)]
    fn count_links(&self, relation: TypeId) -> usize {
        self.as_ref().map_or(0, |parts| parts.count_links(relation))
    }

    #[inline(always)]
    fn insert(self, entity: Entity, editor: &mut Editor<'_>) {
        if let Some(parts) = self {
            parts.insert(entity, editor);
        }
    }

    #[inline(always)]
    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self> {
        Some(P::remove(entity, editor))
    }

    #[inline(always)]
    fn discard(entity: Entity, editor: &mut Editor<'_>) -> impl Sized + use<P> {
        P::discard(entity, editor)
    }
}

// SAFETY: it lists and borrows what its halves do.
unsafe impl<A: Parts, B: Parts> Parts for (A, B) {
    type Fillers<'a> = (A::Fillers<'a>, B::Fillers<'a>);

    const LEN: usize = A::LEN + B::LEN;
    const IS_VIEW: bool = A::IS_VIEW || B::IS_VIEW;
    const OPTIONS: u32 = A::OPTIONS + B::OPTIONS;

    #[inline(always)]
    fn variant(&self) -> u64 {
        self.0.variant() | self.1.variant().unbounded_shl(A::OPTIONS)
    }

    fn list(members: &mut Members, variant: u64) {
        A::list(members, variant);
        B::list(members, variant.unbounded_shr(A::OPTIONS));
    }

    fn insist_on_view_types(entity: Entity, editor: &mut Editor<'_>) {
        A::insist_on_view_types(entity, editor);
        B::insist_on_view_types(entity, editor);
    }

    #[inline(always)]
    fn find_link(&self, is_sought: &impl Fn(TypeId) -> bool) -> Option<&'static str> {
        self.0.find_link(is_sought).or(self.1.find_link(is_sought))
    }

    #[inline(always)]
    fn count_links(&self, relation: TypeId) -> usize {
        self.0.count_links(relation) + self.1.count_links(relation)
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

    #[inline(always)]
    fn discard(entity: Entity, editor: &mut Editor<'_>) -> impl Sized + use<A, B> {
        (A::discard(entity, editor), B::discard(entity, editor))
    }

    fn prepare(editor: &mut Editor<'_>, count: usize, end: usize) -> bool {
        A::prepare(editor, count, end) & B::prepare(editor, count, end)
    }

    #[inline(always)]
    unsafe fn fillers<'a>(editor: &mut Editor<'_>) -> Self::Fillers<'a> {
        // SAFETY: the contract passes through.
        unsafe { (A::fillers(editor), B::fillers(editor)) }
    }

    #[inline(always)]
    fn begin_word(fillers: &mut Self::Fillers<'_>, registry: &Registry, word: usize, bits: usize) {
        A::begin_word(&mut fillers.0, registry, word, bits);
        B::begin_word(&mut fillers.1, registry, word, bits);
    }

    #[inline(always)]
    unsafe fn fill(self, entity: Entity, fillers: &mut Self::Fillers<'_>) {
        // SAFETY: the contract passes through.
        unsafe {
            self.0.fill(entity, &mut fillers.0);
            self.1.fill(entity, &mut fillers.1);
        }
    }
}
