//! The kinds of asset, and their handles.

use std::{fmt, hash, marker::PhantomData};

use serde::{Deserialize, Serialize};

use crate::mirror::handle_field;

/// A kind of asset, each of which has a store.
pub trait Asset: Stored + 'static {}

/// It seals [`Asset`], as no other crate can name it.
pub trait Stored {
    #[doc(hidden)]
    const STORE: StoreId;
}

macro_rules! assets {
    ($($(#[$docs:meta])* $name:ident = $noun:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum StoreId {
            $($name,)*
        }

        impl StoreId {
            pub(super) const ALL: [Self; 6] = [$(Self::$name),*];

            pub(crate) fn noun(self) -> &'static str {
                [$($noun),*][self as usize]
            }
        }

        $(
            $(#[$docs])*
            #[derive(Debug)]
            pub enum $name {}

            impl Asset for $name {}

            impl Stored for $name {
                const STORE: StoreId = StoreId::$name;
            }
        )*
    };
}

assets! {
    /// Vertices and triangles, in the geometry arena.
    Geometry = "geometry";
    /// Some of a geometry's triangles, with a material.
    Mesh = "mesh";
    /// A mesh, cut into small pieces.
    Meshlets = "meshlet list";
    /// A hierarchy of detail over meshlets.
    Clusters = "cluster list";
    /// One layer of a texture array.
    Texture = "texture";
    /// Parameters for a shader, and textures.
    Material = "material";
}

/// Names an asset in one [`Assets`](crate::Assets). It outlives a lost device, and once the asset is
/// removed it names nothing ever again.
///
/// Handles depend only on the order of additions and removals. So a saved one holds in a program that
/// adds the same assets in the same order.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Handle<A> {
    pub(super) index: u32,
    pub(super) generation: u32,
    #[serde(skip)]
    pub(super) kind: PhantomData<fn() -> A>,
}

impl<A> Handle<A> {
    /// The position of the asset's [record](crate::Key::records).
    pub fn index(self) -> u32 {
        self.index
    }

    /// What that record's `generation` is while the asset lives. It is never 0.
    pub fn generation(self) -> u32 {
        self.generation
    }
}

handle_field!([A] Handle<A>, |handle| [handle.index, handle.generation]);

impl<A> Clone for Handle<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for Handle<A> {}

impl<A> PartialEq for Handle<A> {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.generation) == (other.index, other.generation)
    }
}

impl<A> Eq for Handle<A> {}

impl<A> hash::Hash for Handle<A> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        (self.index, self.generation).hash(state);
    }
}

impl<A: Asset> fmt::Debug for Handle<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} of generation {}", A::STORE.noun(), self.index, self.generation)
    }
}
