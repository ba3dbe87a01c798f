//! Sole use of a world, which remembers where its resources lie.

use std::{any::TypeId, hash::BuildHasher, mem::MaybeUninit, ptr::NonNull};

use rustc_hash::FxBuildHasher;
use shred::{MetaTable, Resource, World};
use turnstile_storages::internal::HeldPanic;

use crate::entity::handle::Entity;

const PLACES: usize = u64::BITS as usize;

/// Constants, once this is inlined. With two places, two types seldom evict each other.
#[inline(always)]
fn places<R: Resource>() -> [usize; 2] {
    let hash = FxBuildHasher.hash_one(TypeId::of::<R>()) as usize;
    [hash % PLACES, hash / PLACES % PLACES]
}

/// The one resource that an editor keeps outside its table.
///
/// # Safety
/// Only one type implements it.
pub(crate) unsafe trait Pinned: Resource + Default {}

/// Sole use of a world. It remembers where the storages are, so that a series of commands looks each up once.
pub struct Editor<'w> {
    world: &'w mut World,
    /// Bit n is set while `found[n]` points at a resource of that type in `world`. A resource is
    /// boxed, and stays put until the world is changed, which only `world()` allows.
    valid: u64,
    found: [MaybeUninit<(TypeId, NonNull<()>)>; PLACES],
    /// As an entry of `found`, for the one resource that every change needs.
    pinned: Option<(TypeId, NonNull<()>)>,
    /// Set while an entity gets the components that it is spawned with.
    pub(crate) is_spawning: bool,
    /// Whether a command has deleted something through it.
    pub(crate) has_commanded_deletions: bool,
    /// Whether the user has registered an `AnyStorage`, once that is known.
    pub(crate) has_listeners: Option<bool>,
    pub(crate) pending: Option<Box<PendingWork>>,
}

/// Gives a living entity a component's default unless it has that component, or does what else
/// its bundle has left to do.
pub(crate) type Requirement = fn(&mut Editor<'_>, Entity);

/// What has to wait until the whole of a bundle is in.
#[derive(Default)]
pub(crate) struct PendingWork {
    pub(crate) requirements: Vec<(Entity, Requirement)>,
    /// Of a hook.
    pub(crate) panic: HeldPanic,
}

impl<'w> Editor<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut World) -> Self {
        Self {
            world,
            valid: 0,
            found: [const { MaybeUninit::uninit() }; PLACES],
            pinned: None,
            is_spawning: false,
            has_commanded_deletions: false,
            has_listeners: None,
            pending: None,
        }
    }

    /// Ends a change that is made of several: meets requirements, and lets a hook's panic go on.
    #[inline(always)]
    pub(crate) fn finish_pending(&mut self) {
        if self.pending.is_some() {
            self.run_pending();
        }
    }

    #[cold]
    fn run_pending(&mut self) {
        let mut panic = HeldPanic::default();
        while let Some(pending) = self.pending.take() {
            panic.absorb(pending.panic);
            for (entity, require) in pending.requirements {
                panic.catch(|| require(self, entity));
            }
        }
        panic.resume();
    }

    /// Keeps a panic back until the change is whole.
    #[inline]
    pub(crate) fn owe_panic(&mut self, panic: HeldPanic) {
        if !panic.is_empty() {
            self.pending.get_or_insert_default().panic.absorb(panic);
        }
    }

    /// The world itself.
    #[inline]
    pub fn world(&mut self) -> &mut World {
        (self.valid, self.pinned, self.has_listeners) = (0, None, None);
        self.world
    }

    #[inline(always)]
    pub(crate) fn existing<R: Resource>(&mut self) -> Option<&mut R> {
        // SAFETY: the pointer is valid, and the result borrows the only way to the world.
        self.locate::<R>().map(|mut resource| unsafe { resource.as_mut() })
    }

    /// The resource, which `create` makes if the world lacks it.
    #[inline(always)]
    pub(crate) fn resource<R: Resource>(&mut self, create: fn() -> R) -> &mut R {
        // SAFETY: as in `existing`.
        unsafe { self.locate().unwrap_or_else(|| self.create(create)).as_mut() }
    }

    /// The pinned resource, which is made if the world lacks it.
    #[inline(always)]
    pub(crate) fn pinned<P: Pinned>(&mut self) -> &mut P {
        // SAFETY: as in `existing`.
        unsafe { self.locate_pinned().as_mut() }
    }

    /// Another resource, if it is there, and the pinned one.
    #[inline(always)]
    pub(crate) fn beside_pinned<R: Resource, P: Pinned>(&mut self) -> Option<(&mut R, &mut P)> {
        assert!(TypeId::of::<R>() != TypeId::of::<P>());
        let mut pinned = self.locate_pinned();
        let mut other = self.locate()?;
        // SAFETY: locating one resource leaves the pointer to another valid, and the results borrow
        // the only way to the world.
        Some(unsafe { (other.as_mut(), pinned.as_mut()) })
    }

    /// A pointer that holds until `world()` is called.
    #[inline(always)]
    pub(crate) fn locate_pinned<P: Pinned>(&mut self) -> NonNull<P> {
        self.pinned.map_or_else(|| self.pin(), |(_, pinned)| pinned.cast())
    }

    #[cold]
    #[inline(never)]
    fn pin<P: Pinned>(&mut self) -> NonNull<P> {
        let pinned = self.locate().unwrap_or_else(|| self.create(P::default));
        self.pinned = Some((TypeId::of::<P>(), pinned.cast()));
        pinned
    }

    /// Visits the resources that are listed in the world's table for `T`, and says whether there are any.
    #[inline]
    pub(crate) fn each_in_table<T: ?Sized + 'static>(
        &mut self,
        mut visit: impl FnMut(&mut T),
    ) -> bool
    where
        MetaTable<T>: Resource,
    {
        let Some(table) = self.locate::<MetaTable<T>>() else { return false };
        // SAFETY: the pointer is valid, and a search for the first entry writes no resource.
        if unsafe { table.as_ref() }.iter(self.world).next().is_none() {
            return false;
        }
        let world = &*self.world();
        world.fetch::<MetaTable<T>>().iter_mut(world).for_each(|mut it| visit(&mut *it));
        true
    }

    /// A pointer that holds until this resource is located again, or `world()` is called.
    #[inline(always)]
    pub(crate) fn locate<R: Resource>(&mut self) -> Option<NonNull<R>> {
        self.recall(places::<R>()[0]).or_else(|| self.search())
    }

    #[inline(always)]
    fn recall<R: Resource>(&self, place: usize) -> Option<NonNull<R>> {
        if self.valid >> place & 1 == 0 {
            return None;
        }
        // SAFETY: the bit says that the entry was written.
        let (found, resource) = unsafe { self.found[place].assume_init() };
        (found == TypeId::of::<R>()).then(|| resource.cast())
    }

    /// Out of line, which spares the instruction cache.
    #[inline(never)]
    fn search<R: Resource>(&mut self) -> Option<NonNull<R>> {
        let places = places::<R>();
        let pinned = self.pinned.filter(|(id, _)| *id == TypeId::of::<R>());
        let known = || pinned.map(|(_, pinned)| pinned.cast());
        self.recall(places[1]).or_else(known).or_else(|| {
            let resource = NonNull::from(self.world.get_mut::<R>()?);
            let place = places[(self.valid >> places[0] & 1) as usize];
            self.found[place].write((TypeId::of::<R>(), resource.cast()));
            self.valid |= 1 << place;
            Some(resource)
        })
    }

    #[cold]
    fn create<R: Resource>(&mut self, create: fn() -> R) -> NonNull<R> {
        self.world().insert(create());
        self.locate().expect("the resource has just been inserted")
    }
}
