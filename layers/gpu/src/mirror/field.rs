//! The types that a marked field can have.

use bytemuck::Pod;
use turnstile_ecs::Entity;

/// A type that WGSL has a twin of. Implement it to mark fields of your own types.
///
/// | Rust | WGSL |
/// |---|---|
/// | `f32`, `u32`, `i32`, and arrays of two to four | The scalar, or the vector |
/// | Arrays of two to four `[f32; 2]` or `[f32; 4]` | The matrix with those columns |
/// | `bool` | `u32` |
/// | [`Entity`], [`Handle`](crate::Handle), and an `Option` of either | A `vec2u` of index and generation, which is 0 for `None` |
#[diagnostic::on_unimplemented(
    message = "WGSL has no type with the layout of `{Self}`",
    note = "use `f32`, `u32`, `i32`, an array of 2 to 4 of them, or a matrix with columns of 2 or 4",
    note = "for another crate's `Pod` type, name its twin: `#[gpu(cast = [f32; 3])]`"
)]
pub trait ShaderField {
    /// What is sent: as many bytes as the WGSL type has.
    type Bits: Pod;
    /// The WGSL type.
    const WGSL: &'static str;
    /// Its alignment in a storage buffer, in bytes.
    const ALIGN: usize;

    /// The value as it is sent.
    fn for_shader(&self) -> Self::Bits;
}

macro_rules! shader_fields {
    ($($rust:ty: $wgsl:literal, $align:literal;)*) => {$(
        impl ShaderField for $rust {
            type Bits = Self;
            const WGSL: &'static str = $wgsl;
            const ALIGN: usize = $align;

            #[inline]
            fn for_shader(&self) -> Self {
                *self
            }
        }
    )*};
}

shader_fields! {
    f32: "f32", 4;
    [f32; 2]: "vec2f", 8;
    [f32; 3]: "vec3f", 16;
    [f32; 4]: "vec4f", 16;
    u32: "u32", 4;
    [u32; 2]: "vec2u", 8;
    [u32; 3]: "vec3u", 16;
    [u32; 4]: "vec4u", 16;
    i32: "i32", 4;
    [i32; 2]: "vec2i", 8;
    [i32; 3]: "vec3i", 16;
    [i32; 4]: "vec4i", 16;
    [[f32; 2]; 2]: "mat2x2f", 8;
    [[f32; 2]; 3]: "mat3x2f", 8;
    [[f32; 2]; 4]: "mat4x2f", 8;
    [[f32; 4]; 2]: "mat2x4f", 16;
    [[f32; 4]; 3]: "mat3x4f", 16;
    [[f32; 4]; 4]: "mat4x4f", 16;
}

impl ShaderField for bool {
    type Bits = u32;
    const WGSL: &'static str = "u32";
    const ALIGN: usize = 4;

    #[inline]
    fn for_shader(&self) -> u32 {
        u32::from(*self)
    }
}

/// Implements the trait for a handle, and for an `Option` of it.
macro_rules! handle_field {
    ([$($generics:tt)*] $handle:ty, |$it:ident| $bits:expr) => {
        $crate::mirror::handle_field!(@one [$($generics)*] $handle, |$it| $bits);
        $crate::mirror::handle_field!(
            @one [$($generics)*] Option<$handle>, |handle| handle.map_or([0; 2], |$it| $bits)
        );
    };
    (@one [$($generics:tt)*] $handle:ty, |$it:ident| $bits:expr) => {
        impl<$($generics)*> $crate::mirror::ShaderField for $handle {
            type Bits = [u32; 2];
            const WGSL: &'static str = "vec2u";
            const ALIGN: usize = 8;

            #[inline]
            fn for_shader(&self) -> [u32; 2] {
                let $it = *self;
                $bits
            }
        }
    };
}
pub(crate) use handle_field;

handle_field!([] Entity, |entity| [entity.id(), entity.generation().id() as u32]);
