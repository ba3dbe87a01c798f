//! Materials.

use bytemuck::Pod;

use super::{
    Assets, Handle, Material, Texture,
    handle::StoreId,
    store::{Claim, Named},
};
use crate::error::{GpuError, require};

impl Assets {
    /// Adds a material: parameters of your own layout, and the textures that it samples.
    ///
    /// # Errors
    /// If a texture is gone, or the parameters' size is no multiple of 4.
    pub fn add_material<Parameters: Pod>(
        &mut self,
        name: &str,
        parameters: &Parameters,
        textures: &[Handle<Texture>],
    ) -> Result<Handle<Material>, GpuError> {
        let (it, size) = (self.admit(StoreId::Material, name)?, size_of::<Parameters>());
        require!(
            size % 4 == 0,
            it,
            "its parameters have {size} bytes. Pad them to a multiple of 4"
        );
        let mut words = vec![0; size / 4];
        bytemuck::cast_slice_mut(&mut words).copy_from_slice(bytemuck::bytes_of(parameters));
        for &texture in textures {
            let (_, [layer, ..]) = self.find(&it, texture)?;
            words.push(layer);
        }
        let data = self.put_data(it, &words)?;
        let record = [data.start, (size / 4) as u32, textures.len() as u32, 0, 0];
        let uses = textures.iter().map(|texture| (StoreId::Texture, texture.index)).collect();
        Ok(self.insert(name, vec![Claim::Data(data)], uses, record))
    }

    /// Changes a material's parameters.
    ///
    /// # Errors
    /// If it is gone, or had parameters of another size.
    pub fn set_material<Parameters: Pod>(
        &mut self,
        material: Handle<Material>,
        parameters: &Parameters,
    ) -> Result<(), GpuError> {
        let (live, [data, words, ..]) = self.find(&"a change of parameters", material)?;
        let (size, known) = (size_of::<Parameters>(), 4 * words as usize);
        require!(
            size == known,
            Named(StoreId::Material, &live.name),
            "its parameters have {known} bytes, and the new ones {size}. Add another material"
        );
        self.data.table.write(data, bytemuck::bytes_of(parameters));
        Ok(())
    }
}
