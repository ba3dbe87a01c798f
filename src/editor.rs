//! Sole use of a world, which remembers where its resources lie.

use std::{any::TypeId, hash::BuildHasher, mem::MaybeUninit, ptr::NonNull};

use rustc_hash::FxBuildHasher;
use shred::{Resource, World};
use turnstile_dispatcher::internal::Workers;
use turnstile_storages::internal::HeldPanic;

use crate::handle::Entity;

const PLACES: usize = u64::BITS as usize;

/// Constants, once this is inlined. With two places, two types seldom evict each other.
#[inline(always)]
fn places<R: Resource>() -> [usize; 2] {
    let hash = FxBuildHasher.hash_one(TypeId::of::<R>()) as usize;
    [hash % PLACES, hash / PLACES % PLACES]
}

/// Makes a series of structural changes look each storage up once.
pub struct Editor<'w> {
    world: &'w mut World,
    /// Bit n is set while `found[n]` points at a resource of that type in `world`. A resource is
    /// boxed, and stays put until the world is changed, which only `world()` allows.
    valid: u64,
    found: [MaybeUninit<(TypeId, NonNull<()>)>; PLACES],
    /// Whether the user has registered an `AnyStorage`, once that is known.
    pub(crate) has_listeners: Option<bool>,
    /// Set while storages may put their share of the changes off, to do it side by side.
    backlog: Option<&'w mut Backlog>,
    pub(crate) owed: Option<Box<Owed>>,
}

/// Gives a living entity a component's default, unless it has that component.
pub(crate) type Requirement = fn(&mut Editor<'_>, Entity);

/// What has to wait until the whole of a bundle is in.
#[derive(Default)]
pub(crate) struct Owed {
    pub(crate) requirements: Vec<(Entity, Requirement)>,
    /// Of a hook.
    pub(crate) panic: HeldPanic,
}

/// The storages that have changes put off. Each does its own in the order in which they came, and
/// runs none of the user's code for them, so nobody can tell that they were not made at once.
pub(crate) struct Backlog {
    workers: Workers,
    storages: Vec<fn(&World)>,
    changes: usize,
}

impl Backlog {
    pub(crate) fn new(workers: Workers) -> Self {
        Self { workers, storages: Vec::new(), changes: 0 }
    }

    #[cold]
    fn work_off(&mut self, world: &World) {
        /// Fewer are done before a worker has woken.
        const WORTH_WORKERS: usize = 4096;
        let storages = &self.storages;
        if std::mem::take(&mut self.changes) < WORTH_WORKERS {
            storages.iter().for_each(|catch_up| catch_up(world));
        } else {
            self.workers.share_out(storages.len(), |storage| storages[storage](world));
        }
        self.storages.clear();
    }
}

impl<'w> Editor<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut World) -> Self {
        Self {
            world,
            valid: 0,
            found: [const { MaybeUninit::uninit() }; PLACES],
            has_listeners: None,
            backlog: None,
            owed: None,
        }
    }

    /// An editor whose storages may put changes off until the next call of [`world`](Self::world).
    pub(crate) fn with_backlog(world: &'w mut World, backlog: &'w mut Backlog) -> Self {
        Self { backlog: Some(backlog), ..Self::new(world) }
    }

    #[inline(always)]
    pub(crate) fn has_backlog(&self) -> bool {
        self.backlog.is_some()
    }

    /// Counts changes that a storage has put off. With its first comes the way to have them made.
    #[inline(always)]
    pub(crate) fn add_to_backlog(&mut self, changes: usize, catch_up: Option<fn(&World)>) {
        if let Some(backlog) = &mut self.backlog {
            backlog.changes += changes;
            backlog.storages.extend(catch_up);
        }
    }

    /// Ends a change that is made of several: meets requirements, and lets a hook's panic go on.
    #[inline(always)]
    pub(crate) fn pay_what_is_owed(&mut self) {
        if self.owed.is_some() {
            self.pay();
        }
    }

    #[cold]
    fn pay(&mut self) {
        let mut panic = HeldPanic::default();
        while let Some(owed) = self.owed.take() {
            panic.absorb(owed.panic);
            for (entity, require) in owed.requirements {
                panic.catch(|| require(self, entity));
            }
        }
        panic.resume();
    }

    /// Keeps a panic back until the change is whole.
    #[inline]
    pub(crate) fn owe_panic(&mut self, panic: HeldPanic) {
        if !panic.is_empty() {
            self.owed.get_or_insert_default().panic.absorb(panic);
        }
    }

    /// The world itself, with every change made. All that was remembered is forgotten.
    #[inline]
    pub(crate) fn world(&mut self) -> &mut World {
        (self.valid, self.has_listeners) = (0, None);
        if let Some(backlog) = self.backlog.as_mut().filter(|it| !it.storages.is_empty()) {
            backlog.work_off(self.world);
        }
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

    /// Two resources of different types, unless the first is missing. `create` makes the second.
    #[inline(always)]
    pub(crate) fn both<A: Resource, B: Resource>(
        &mut self,
        create: fn() -> B,
    ) -> Option<(&mut A, &mut B)> {
        assert!(TypeId::of::<A>() != TypeId::of::<B>());
        let mut second = self.locate().unwrap_or_else(|| self.create(create));
        let mut first = self.locate()?;
        // SAFETY: locating one resource leaves the pointer to another valid, and the results borrow
        // the only way to the world.
        Some(unsafe { (first.as_mut(), second.as_mut()) })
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
        self.recall(places[1]).or_else(|| {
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
