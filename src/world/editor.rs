//! Sole use of a world, which remembers where its resources lie.

use std::{any::TypeId, cell::Cell, hash::BuildHasher, mem::MaybeUninit, ptr::NonNull};

use rustc_hash::FxBuildHasher;
use shred::{MetaTable, Resource, ResourceId, World};
use turnstile_storages::internal::HeldPanic;

use crate::entity::handle::Entity;

const PLACES: usize = 128;

/// The world's own pointer to a resource, which stays where it is until a resource comes or goes.
type Boxed = NonNull<Box<dyn Resource>>;

/// Constants, where this is inlined. With two places, two types seldom evict each other.
#[inline(always)]
fn places(id: TypeId) -> [usize; 2] {
    let hash = FxBuildHasher.hash_one(id) as usize;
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
    /// Bit n is set while `found[n]` is a resource of that type in `world`. That holds until the
    /// world is changed, which only `world()` allows.
    valid: [Cell<u64>; PLACES / 64],
    found: [Cell<MaybeUninit<(TypeId, Boxed)>>; PLACES],
    /// The one resource that every change needs.
    pinned: Option<NonNull<()>>,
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
            valid: Default::default(),
            found: [const { Cell::new(MaybeUninit::uninit()) }; PLACES],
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
        (self.valid, self.pinned, self.has_listeners) = Default::default();
        self.world
    }

    /// Prepares for others to borrow from the world. Where its resources lie is still known afterwards.
    #[inline]
    pub(crate) fn shared(&mut self) -> &Self {
        (self.pinned, self.has_listeners) = (None, None);
        self
    }

    /// The world, for the result of [`shared`](Self::shared).
    #[inline]
    pub(crate) fn shared_world(&self) -> &World {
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
        self.pinned.map_or_else(|| self.pin(), NonNull::cast)
    }

    #[cold]
    #[inline(never)]
    fn pin<P: Pinned>(&mut self) -> NonNull<P> {
        let pinned = self.locate().unwrap_or_else(|| self.create(P::default));
        self.pinned = Some(pinned.cast());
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

    /// A pointer that holds until the resource is borrowed from the world, or `world()` is called.
    #[inline(always)]
    pub(crate) fn locate<R: Resource>(&self) -> Option<NonNull<R>> {
        let id = TypeId::of::<R>();
        let boxed = self.recall(id, places(id)[0]).or_else(|| self.search(id))?;
        // SAFETY: the box is the world's, and has an `R`. No reference to that is made here.
        Some(unsafe { NonNull::new_unchecked(&raw mut **boxed.as_ptr()) }.cast())
    }

    #[inline(always)]
    fn is_valid(&self, place: usize) -> bool {
        self.valid[place / 64].get() >> (place % 64) & 1 == 1
    }

    #[inline(always)]
    fn recall(&self, id: TypeId, place: usize) -> Option<Boxed> {
        if !self.is_valid(place) {
            return None;
        }
        // SAFETY: the bit says that the entry was written.
        let (found, boxed) = unsafe { self.found[place].get().assume_init() };
        (found == id).then_some(boxed)
    }

    /// Out of line, and one copy serves every type.
    #[inline(never)]
    fn search(&self, id: TypeId) -> Option<Boxed> {
        let [mut place, second] = places(id);
        if self.is_valid(place) {
            if let known @ Some(_) = self.recall(id, second) {
                return known;
            }
            place = second;
        }
        // SAFETY: shred forbids replacing the box, and it is only ever read.
        let cell = unsafe { self.world.try_fetch_internal(ResourceId::from_type_id(id)) }?;
        let boxed = NonNull::new(cell.as_ptr())?;
        self.found[place].set(MaybeUninit::new((id, boxed)));
        self.valid[place / 64].update(|valid| valid | 1 << (place % 64));
        Some(boxed)
    }

    #[cold]
    fn create<R: Resource>(&mut self, create: fn() -> R) -> NonNull<R> {
        self.world().insert(create());
        self.locate().expect("the resource has just been inserted")
    }
}
