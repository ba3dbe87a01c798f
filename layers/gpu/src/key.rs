//! What the registry knows things by.

use std::{
    any::{TypeId, type_name},
    fmt,
};

use turnstile_ecs::Component;

use crate::assets::Asset;

/// Names a buffer or a texture array, whichever one holds its contents at the time.
///
/// A buffer exists from the first flush after its type is known to the world, or after it is added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub(crate) Kind);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Rows(ComponentId),
    OnceRows(ComponentId),
    Presence(ComponentId),
    Generations,
    Vertices,
    Indices,
    AssetData,
    Records(&'static str),
    Instances(u32),
    Draws(u32),
    DrawCount(u32),
    CullInput(u32),
    Named(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ComponentId(&'static str, TypeId);

impl ComponentId {
    pub(crate) fn of<T: Component>() -> Self {
        Self(type_name::<T>(), TypeId::of::<T>())
    }
}

impl Key {
    /// An `array<u32>` by entity index: the generation of the entity that is alive and awake there, or 0.
    pub const GENERATIONS: Self = Self(Kind::Generations);
    /// The vertices of all geometry.
    pub const VERTICES: Self = Self(Kind::Vertices);
    /// The `u32` indices of all geometry.
    pub const INDICES: Self = Self(Kind::Indices);
    /// An `array<u32>` with the contents of all meshlets, clusters and materials.
    pub const ASSET_DATA: Self = Self(Kind::AssetData);

    /// A component's `#[gpu]` fields, by entity index. A row means nothing unless it is present.
    pub fn rows<T: Component>() -> Self {
        Self(Kind::Rows(ComponentId::of::<T>()))
    }

    /// A component's `#[gpu(once)]` fields, by entity index.
    ///
    /// They are as of the first flush after the component was last inserted, restored or enabled.
    pub fn once_rows<T: Component>() -> Self {
        Self(Kind::OnceRows(ComponentId::of::<T>()))
    }

    /// An `array<u32>` with a bit for each entity index, set where a join would find the component.
    pub fn presence<T: Component>() -> Self {
        Self(Kind::Presence(ComponentId::of::<T>()))
    }

    /// A store's records, by the index of a [`Handle`](crate::Handle). [`Assets::WGSL`](crate::Assets::WGSL)
    /// has their structs.
    pub fn records<A: Asset>() -> Self {
        Self(Kind::Records(A::STORE.noun()))
    }

    /// An `array<u32>` of the entity indices that a view draws, by `instance_index`.
    pub const fn instances(view: u32) -> Self {
        Self(Kind::Instances(view))
    }

    /// A view's [indirect draws](turnstile_scene::DrawIndexedIndirect).
    pub const fn draws(view: u32) -> Self {
        Self(Kind::Draws(view))
    }

    /// A buffer whose first `u32` is the number of a view's draws.
    pub const fn draw_count(view: u32) -> Self {
        Self(Kind::DrawCount(view))
    }

    /// A buffer or a texture array that you have added under this name.
    pub const fn named(name: &'static str) -> Self {
        Self(Kind::Named(name))
    }

    /// How such a thing gets into the registry.
    pub(crate) fn origin(self) -> &'static str {
        match self.0 {
            Kind::Rows(_) | Kind::OnceRows(_) | Kind::Presence(_) => {
                "Mark the component's fields or `declare` it `mirrored`, register or insert it, and flush"
            }
            Kind::Instances(_) | Kind::Draws(_) | Kind::DrawCount(_) | Kind::CullInput(_) => {
                "Call `upload_draws` or `cull` for the view"
            }
            Kind::Named(_) => "Flush once it is added under that name",
            _ => "Flush first",
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Rows(ComponentId(component, _)) => write!(f, "the rows of `{component}`"),
            Kind::OnceRows(ComponentId(component, _)) => {
                write!(f, "the once rows of `{component}`")
            }
            Kind::Presence(ComponentId(component, _)) => {
                write!(f, "the presence mask of `{component}`")
            }
            Kind::Generations => f.write_str("the generations"),
            Kind::Vertices => f.write_str("the vertices"),
            Kind::Indices => f.write_str("the indices"),
            Kind::AssetData => f.write_str("the asset data"),
            Kind::Records(noun) => write!(f, "the {noun} records"),
            Kind::Instances(view) => write!(f, "the instances of view {view}"),
            Kind::Draws(view) => write!(f, "the draws of view {view}"),
            Kind::DrawCount(view) => write!(f, "the draw count of view {view}"),
            Kind::CullInput(view) => write!(f, "the camera and classes of view {view}"),
            Kind::Named(name) => write!(f, "`{name}`"),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}
