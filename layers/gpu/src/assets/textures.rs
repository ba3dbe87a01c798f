//! Textures, which are the layers of arrays.

use super::{
    Assets, Handle, Texture, TextureShape, handle::StoreId, store::Claim,
    texture_array::TextureArray,
};
use crate::{
    error::{GpuError, require},
    key::Key,
};

impl Assets {
    /// Adds an empty array for textures of one shape, which a shader binds as a `texture_2d_array`.
    ///
    /// # Errors
    /// If the name is taken, or the device cannot sample such a texture.
    pub fn add_texture_array(
        &mut self,
        name: &'static str,
        shape: TextureShape,
    ) -> Result<Key, GpuError> {
        shape.check(Key::named(name), 1, &self.limits, self.features)?;
        let key = self.take_name(name)?;
        self.arrays.push(TextureArray::new(key, shape));
        Ok(key)
    }

    /// Adds a texture to an array. `texels` has each mip level in turn, the largest first, with no
    /// padding between rows.
    ///
    /// # Errors
    /// If there is no such array, or the texels are not of its size.
    pub fn add_texture(
        &mut self,
        name: &str,
        array: Key,
        texels: &[u8],
    ) -> Result<Handle<Texture>, GpuError> {
        let it = self.admit(StoreId::Texture, name)?;
        let Some(position) = self.arrays.iter().position(|known| known.key == array) else {
            let reason =
                format!("no texture array is {array}. Pass a key from `add_texture_array`");
            return Err(GpuError::refused(it, reason));
        };
        let array = &mut self.arrays[position];
        let (size, needed) = (texels.len(), array.shape.bytes());
        let TextureShape { format, width, height, mip_levels } = array.shape;
        require!(
            size as u64 == needed,
            it,
            "it has {size} bytes. Give {needed}, for {width} by {height} texels of {format:?} in \
             {mip_levels} mip levels"
        );
        let layer = array.add(&it, texels, &self.limits)?;
        let claims = vec![Claim::Layer { array: position, layer }];
        Ok(self.insert(name, claims, Vec::new(), [layer, width, height, mip_levels, 0]))
    }
}
