//! How a component says that it is mirrored.

use bytemuck::Pod;
use turnstile_ecs::{Component, storage::Declaration};
use turnstile_scene::{Bounds, MeshClass};

use super::column::{Column, Follow};

/// A component with a form on the GPU. [`#[derive(Mirrored)]`](macro@crate::Mirrored) implements it.
///
/// [`Bounds`] and [`MeshClass`] have one too. The scene layer cannot know of it, so
/// [declare](mirrored) them.
///
/// The mirror reads the journal, so it sees every write, toggle, deletion and restored snapshot. A write
/// through a `Cell` or an atomic needs `mark_written`.
///
/// A row has no padding. Where WGSL would add some, as before a `vec3` that follows a scalar, the type does not
/// compile. Fields that are marked `#[gpu(once)]` make a second row, which is sent on insertion.
///
/// ```
/// use turnstile_ecs::prelude::*;
/// use turnstile_gpu::Mirrored;
///
/// #[derive(Component, Mirrored)]
/// #[storage(WatchedStorage)]
/// struct Turret {
///     #[gpu]
///     aim: [f32; 2],
///     #[gpu]
///     victim: Option<Entity>,
///     #[gpu(once)]
///     colour: [f32; 4],
/// }
///
/// assert!(Turret::wgsl().contains("victim: vec2u") && Turret::wgsl().contains("struct TurretOnce"));
/// ```
///
/// An `Entity` is sent as its index and generation, so a shader can reject a stale one:
///
/// ```wgsl
/// fn is_good(entity: vec2u) -> bool {
///     let word = entity.x / 32u;
///     return word < arrayLength(&presence) && ((presence[word] >> (entity.x % 32u)) & 1u) == 1u
///         && generations[entity.x] == entity.y;
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no form on the GPU",
    note = "add `#[derive(Mirrored)]`; for another crate's component, use `mirrored_as`"
)]
pub trait Mirrored: Component {
    /// The `#[gpu]` fields, as they are sent. Its size is a multiple of 4, and may be 0.
    type Row: Pod;
    /// The same for the `#[gpu(once)]` fields.
    type OnceRow: Pod;

    /// This value's row.
    fn row(&self) -> Self::Row;

    /// This value's once row.
    fn once_row(&self) -> Self::OnceRow;

    /// The WGSL structs of the rows that are not empty: `Name`, and `NameOnce`.
    fn wgsl() -> String;
}

/// What a mirror finds attached to a component type.
pub(super) struct Mirroring(pub(super) Box<dyn Fn() -> Box<dyn Follow> + Send + Sync>);

/// Declares a component mirrored: `world.declare::<Bounds>(mirrored)`. The derives do it by themselves.
pub fn mirrored<T: Mirrored>(declaration: Declaration<T>) -> Declaration<T> {
    attach(declaration, T::row, T::once_row)
}

/// Declares any component mirrored, with a `Pod` value as its row. The WGSL struct is yours to write.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # type Mat4 = [[f32; 4]; 4];
/// # let mut world = World::new();
/// world.declare::<Foreign<Mat4>>(|it| turnstile_gpu::mirrored_as(it, |matrix| matrix.0));
/// ```
///
/// A row whose size is no multiple of 4 does not compile.
pub fn mirrored_as<T: Component, Row: Pod>(
    declaration: Declaration<T>,
    row: impl Fn(&T) -> Row + Copy + Send + Sync + 'static,
) -> Declaration<T> {
    attach(declaration, row, |_| ())
}

fn attach<T: Component, Row: Pod, OnceRow: Pod>(
    declaration: Declaration<T>,
    row: impl Fn(&T) -> Row + Copy + Send + Sync + 'static,
    once_row: fn(&T) -> OnceRow,
) -> Declaration<T> {
    const {
        assert!(
            size_of::<Row>().is_multiple_of(4) && size_of::<OnceRow>().is_multiple_of(4),
            "WGSL reads whole words: pad the row to a multiple of 4 bytes"
        );
    }
    let follow = move || Box::new(Column::new(row, once_row)) as _;
    declaration.attach(Mirroring(Box::new(follow)))
}

impl Mirrored for Bounds {
    type Row = Self;
    type OnceRow = ();

    #[inline]
    fn row(&self) -> Self {
        *self
    }

    fn once_row(&self) {}

    fn wgsl() -> String {
        let members = [("min", "vec3f"), ("layers", "u32"), ("max", "vec3f")];
        super::generated::structs("Bounds", &members, &[])
    }
}

impl Mirrored for MeshClass {
    type Row = u32;
    type OnceRow = ();

    #[inline]
    fn row(&self) -> u32 {
        self.0
    }

    fn once_row(&self) {}

    fn wgsl() -> String {
        super::generated::structs("MeshClass", &[("item0", "u32")], &[])
    }
}
