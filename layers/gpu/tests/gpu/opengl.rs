//! What OpenGL does differently.

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, Texture, TextureShape};
use wgpu::TextureFormat::{Bc1RgbaUnorm, Rgb9e5Ufloat, Rgba8Snorm, Rgba8Unorm, Rgba8UnormSrgb};

use crate::support::*;

#[test]
#[ignore = "needs an OpenGL adapter with BC textures"]
fn an_array_of_any_format_keeps_its_layers_as_it_grows() {
    const SHADER: &str = "@group(0) @binding(0) var tiles: texture_2d_array<f32>;
        @group(0) @binding(1) var<storage, read_write> greens: array<f32, 5>;
        @compute @workgroup_size(5) fn main(@builtin(local_invocation_index) layer: u32) {
            greens[layer] = textureLoad(tiles, vec2(0), layer, 0).g;
        }";
    let (world, adapter) = (World::new(), adapter(wgpu::Backends::GL));
    let wishes = wgpu::DeviceDescriptor {
        required_features: wgpu::Features::TEXTURE_COMPRESSION_BC,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&wishes)).unwrap();
    for (format, green, can_be_read) in [
        (Rgba8Unorm, [0, 255, 0, 0].repeat(16), true),
        (Rgba8UnormSrgb, [0, 255, 0, 0].repeat(16), true),
        (Rgba8Snorm, [0, 127, 0, 0].repeat(16), false),
        (Rgb9e5Ufloat, (16_u32 << 27 | 256 << 9).to_le_bytes().repeat(16), false),
        (Bc1RgbaUnorm, vec![0xe0, 0x07, 0, 0, 0, 0, 0, 0], false),
    ] {
        let mut gpu = Gpu::new(&device, &queue).unwrap();
        let greens = gpu.reserve_buffer("greens", 20).unwrap();
        let tiles =
            gpu.assets_mut().add_texture_array("tiles", TextureShape::new(format, 4, 4)).unwrap();
        for layer in 0..5 {
            let texels = if layer == 1 { vec![0; green.len()] } else { green.clone() };
            gpu.assets_mut().add_texture("tile", tiles, &texels).unwrap();
            gpu.flush(&world).unwrap();
        }
        compute(&gpu, SHADER, &[tiles, greens]);
        assert_eq!(read::<f32>(&mut gpu, greens), [1.0, 0.0, 1.0, 1.0, 1.0], "{format:?}");
        match can_be_read {
            true => gpu.verify::<Texture>().unwrap(),
            false => assert_says(gpu.verify::<Texture>(), &["`tiles`", "OpenGL cannot read"]),
        }
    }
}
