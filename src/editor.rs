//! Sole use of a world, which remembers where its resources lie.

use std::{any::TypeId, hash::BuildHasher, mem::MaybeUninit, ptr::NonNull};

use rustc_hash::FxBuildHasher;
use shred::{Resource, World};

const PLACES: usize = u64::BITS as usize;

/// Makes a series of structural changes look each storage up once.
pub struct Editor<'w> {
    world: &'w mut World,
    /// Bit n is set while `found[n]` points at a resource of that type in `world`. A resource is
    /// boxed, and stays put until the world is changed, which only `world()` allows.
    valid: u64,
    found: [MaybeUninit<(TypeId, NonNull<()>)>; PLACES],
    /// Whether the user has registered an `AnyStorage`, once that is known.
    pub(crate) has_listeners: Option<bool>,
}

impl<'w> Editor<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut World) -> Self {
        Self {
            world,
            valid: 0,
            found: [const { MaybeUninit::uninit() }; PLACES],
            has_listeners: None,
        }
    }

    /// The world itself. All that was remembered is forgotten.
    #[inline]
    pub(crate) fn world(&mut self) -> &mut World {
        (self.valid, self.has_listeners) = (0, None);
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
        let id = TypeId::of::<R>();
        // Constants, once this is inlined. With two places, two types seldom evict each other.
        let hash = FxBuildHasher.hash_one(id) as usize;
        let places = [hash % PLACES, hash / PLACES % PLACES];
        for place in places {
            if self.valid >> place & 1 == 1 {
                // SAFETY: the bit says that the entry was written.
                let (found, resource) = unsafe { self.found[place].assume_init() };
                if found == id {
                    return Some(resource.cast());
                }
            }
        }
        let resource = NonNull::from(self.world.get_mut::<R>()?);
        let place = places[(self.valid >> places[0] & 1) as usize];
        self.found[place].write((id, resource.cast()));
        self.valid |= 1 << place;
        Some(resource)
    }

    #[cold]
    fn create<R: Resource>(&mut self, create: fn() -> R) -> NonNull<R> {
        self.world().insert(create());
        self.locate().expect("the resource has just been inserted")
    }
}
