//! Keys, a pipeline's own buffers, and stale bind groups.

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Bindings, Gpu, Key};

use crate::support::*;

/// Whether it had to be made again.
fn refresh(bindings: &mut Bindings, gpu: &Gpu) -> bool {
    let (device, mut is_new, was_stale) = (gpu.device(), false, bindings.is_stale(gpu));
    let create = |_: &[wgpu::BindGroupEntry]| {
        is_new = true;
        let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &[] };
        let layout = &device.create_bind_group_layout(&layout);
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &[] })
    };
    bindings.refresh(gpu, create).unwrap();
    assert!(was_stale == is_new && !bindings.is_stale(gpu));
    is_new
}

#[test]
#[ignore = "needs an adapter"]
fn a_bind_group_goes_stale_by_growth_and_by_a_rebuild_only() {
    let (mut world, mut gpu) = (World::new(), gpu());
    let mut bindings = Bindings::new([Key::rows::<Plain>(), Key::VERTICES]);
    assert_says(bindings.refresh(&gpu, |_| unreachable!()), &["lacks the rows of", "Plain"]);
    let first = world.spawn(Plain::default());
    gpu.flush(&world).unwrap();
    assert!(refresh(&mut bindings, &gpu));

    world.write_storage().insert(first, Plain(matrix(5))).unwrap();
    world.spawn(Watched::default());
    gpu.flush(&world).unwrap();
    assert!(!refresh(&mut bindings, &gpu));

    world.spawn_batch([Plain::default(); 300]);
    gpu.flush(&world).unwrap();
    assert!(refresh(&mut bindings, &gpu));
    assert_mirrored::<Plain>(&mut gpu, &world);

    lose_and_rebuild(&mut gpu, &world);
    assert!(refresh(&mut bindings, &gpu));
}

#[test]
#[ignore = "needs an adapter"]
fn own_buffers_grow_and_keep_their_contents() {
    let (world, mut gpu) = (World::new(), gpu());
    let lights = gpu.write_buffer("lights", 1, &[[1_u32, 2]]).unwrap();
    let sums = gpu.reserve_buffer("sums", 3).unwrap();
    let too_early = gpu.buffer(sums).unwrap_err().to_string();
    assert_eq!(too_early, "the registry lacks `sums`. Flush once it is added under that name");
    gpu.flush(&world).unwrap();
    let shader = "@group(0) @binding(0) var<storage> lights: array<vec2u>;
        @group(0) @binding(1) var<storage, read_write> sums: array<u32>;
        @compute @workgroup_size(1) fn main() { sums[0] = lights[1].x + lights[1].y; }";
    compute(&gpu, shader, &[lights, sums]);

    gpu.write_buffer("lights", 2, &[[3_u32, 4]]).unwrap();
    gpu.reserve_buffer("sums", 12).unwrap();
    gpu.flush(&world).unwrap();
    assert_eq!(read::<u32>(&mut gpu, lights)[..6], [0, 0, 1, 2, 3, 4]);
    assert_eq!(read::<u32>(&mut gpu, sums), [3, 0, 0]);

    lose_and_rebuild(&mut gpu, &world);
    assert_eq!(read::<u32>(&mut gpu, lights), [0, 0, 1, 2, 3, 4]);
    assert_eq!(read::<u32>(&mut gpu, sums), [0, 0, 0]);

    assert_says(gpu.write_buffer("sums", 0, &[1_u32]), &["`sums`", "shaders"]);
    assert_says(gpu.reserve_buffer("lights", 4), &["`lights`", "CPU"]);
    assert_says(gpu.write_buffer("odd", 0, &[1_u8]), &["`odd`", "multiple of 4"]);
    assert_says(gpu.write_buffer("far", usize::MAX, &[1_u32]), &["`far`", "binding_size"]);
    assert_says(gpu.buffer(Key::named("far")), &["lacks `far`", "`lights`, `sums`"]);
}

#[test]
#[ignore = "needs an adapter"]
fn a_buffer_holds_whole_items_and_at_least_one() {
    let (world, mut gpu) = (World::new(), gpu());
    let lights = gpu.write_buffer::<[u32; 8]>("lights", 0, &[]).unwrap();
    let grass = gpu.add_cell_buffer("grass", |_, _| vec![[0_u32; 4]]).unwrap();
    let found = gpu.reserve_buffer("found", 12).unwrap();
    gpu.assets_mut().add_material("paint", &[1_u32, 2, 3, 4, 5], &[]).unwrap();
    gpu.flush(&world).unwrap();
    let shader = "@group(0) @binding(0) var<storage> lights: array<mat2x4f>;
        @group(0) @binding(1) var<storage> grass: array<vec4u>;
        @group(0) @binding(2) var<storage> data: array<vec4u>;
        @group(0) @binding(3) var<storage, read_write> found: array<u32, 3>;
        @compute @workgroup_size(1) fn main() {
            found = array(arrayLength(&lights), arrayLength(&grass), data[1].x);
        }";
    compute(&gpu, shader, &[lights, grass, Key::ASSET_DATA, found]);
    assert_eq!(read::<u32>(&mut gpu, found), [1, 1, 5]);
}

#[test]
#[ignore = "needs an adapter"]
fn what_fits_a_uniform_binding_can_be_bound_so_after_growth() {
    let (world, mut gpu) = (World::new(), gpu());
    let found = gpu.reserve_buffer("found", 4).unwrap();
    for count in [3000, 4000] {
        gpu.write_buffer("bones", 0, &vec![[count as u32; 4]; count]).unwrap();
        gpu.flush(&world).unwrap();
    }
    let shader = "@group(0) @binding(0) var<uniform> bones: array<vec4u, 4000>;
        @group(0) @binding(1) var<storage, read_write> found: u32;
        @compute @workgroup_size(1) fn main() { found = bones[3999].w; }";
    compute(&gpu, shader, &[Key::named("bones"), found]);
    assert_eq!(read::<u32>(&mut gpu, found), [4000]);
}
