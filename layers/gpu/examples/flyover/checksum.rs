//! One hash of the live mirrored rows, from the world and from the GPU.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::bytes_of;
use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, GpuError, Key, Mirrored};
use turnstile_scene::{Bounds, MeshClass};

use crate::dressing::Look;

pub fn of_world(world: &World) -> u64 {
    fn add<T: Mirrored>(world: &World, hasher: &mut DefaultHasher) {
        for (entity, value) in (&world.entities(), &world.read_storage::<T>()).join() {
            let generation = entity.generation().id().to_ne_bytes();
            (entity.id(), &generation[..], bytes_of(&value.row()), bytes_of(&value.once_row()))
                .hash(hasher);
        }
    }
    let mut hasher = DefaultHasher::new();
    [add::<Bounds>, add::<MeshClass>, add::<Look>].iter().for_each(|add| add(world, &mut hasher));
    hasher.finish()
}

pub fn of_gpu(gpu: &mut Gpu) -> Result<u64, GpuError> {
    fn add<T: Mirrored>(gpu: &mut Gpu, hasher: &mut DefaultHasher) -> Result<(), GpuError> {
        let presence = gpu.read_back::<u8>(Key::presence::<T>())?;
        let mut column = |key, size: usize| {
            let bytes = if size > 0 { gpu.read_back::<u8>(key)? } else { Vec::new() };
            Ok(move |index: usize| bytes[index * size..][..size].to_vec())
        };
        let generation = column(Key::GENERATIONS, 4)?;
        let row = column(Key::rows::<T>(), size_of::<T::Row>())?;
        let once_row = column(Key::once_rows::<T>(), size_of::<T::OnceRow>())?;
        for index in
            (0..8 * presence.len()).filter(|index| presence[index / 8] >> (index % 8) & 1 == 1)
        {
            (index as u32, generation(index), row(index), once_row(index)).hash(hasher);
        }
        Ok(())
    }
    let mut hasher = DefaultHasher::new();
    [add::<Bounds>, add::<MeshClass>, add::<Look>]
        .iter()
        .try_for_each(|add| add(gpu, &mut hasher))?;
    Ok(hasher.finish())
}
