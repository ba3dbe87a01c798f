//! A texture as a PNG.

use std::{fs::File, io::BufWriter, path::Path};

use turnstile_gpu::Gpu;

use crate::Outcome;

/// The texture is RGBA, and its width a multiple of 64.
pub fn save(gpu: &Gpu, texture: &wgpu::Texture, path: &Path) -> Outcome {
    let (width, height) = (texture.width(), texture.height());
    let buffer = &gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: Some("picture"),
        size: (4 * width * height).into(),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let landing = wgpu::TexelCopyBufferInfo { buffer, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), landing, texture.size());
    gpu.queue().submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    gpu.device().poll(wgpu::PollType::wait_indefinitely())?;

    let mut png = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
    png.set_color(png::ColorType::Rgba);
    let mut writer = png.write_header()?;
    writer.write_image_data(&buffer.get_mapped_range(..)?)?;
    Ok(writer.finish()?)
}
