//! Draws from the harvest, and culling on the GPU.

use std::collections::BTreeMap;

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_gpu::{Bindings, Gpu, Key, mirrored};
use turnstile_scene::{
    Bounds, Camera, DepthRange, Detail, DrawIndexedIndirect, DrawList, MeshClass, MeshRange,
    MeshTable, SpatialIndex,
};
use wgpu::Features;

use crate::support::*;

fn scene() -> World {
    let mut world = World::new();
    world.declare::<Bounds>(mirrored);
    world.declare::<MeshClass>(mirrored);
    world
}

fn harvest(world: &World, table: &MeshTable, camera: Camera) -> DrawList {
    let (bounds, mut lists) = (world.read_storage(), Vec::new());
    // Some entities have an unknown class, on purpose.
    _ = table.harvest(&SpatialIndex::of(&bounds), &world.read_storage(), &[camera], &mut lists);
    lists.remove(0)
}

/// The first index of each entity's mesh.
fn meshes(draws: &[DrawIndexedIndirect], instances: &[u32]) -> BTreeMap<u32, u32> {
    let pairs = Vec::from_iter(draws.iter().flat_map(|draw| {
        let own = &instances[draw.first_instance as usize..][..draw.instance_count as usize];
        own.iter().map(|&entity| (entity, draw.first_index))
    }));
    let meshes = BTreeMap::from_iter(pairs.iter().copied());
    assert_eq!(meshes.len(), pairs.len(), "an entity is drawn twice");
    meshes
}

fn random_bounds(rng: &mut Rng, camera: &Camera) -> Bounds {
    let mut centre = [(); 3].map(|()| rng.f32() * 200.0 - 100.0);
    let mut half = [(); 3].map(|()| rng.f32() * 4.0);
    match rng.u8(..20) {
        // A point on a plane, give or take the rounding.
        0..5 => {
            let [x, y, z, w]: [f32; 4] = camera.frustum().planes()[rng.usize(..6)].into();
            let beyond = x * centre[0] + y * centre[1] + z * centre[2] + w;
            centre = [centre[0] - beyond * x, centre[1] - beyond * y, centre[2] - beyond * z];
            half = [0.0; 3];
        }
        5 => half[rng.usize(..3)] = [f32::NAN, f32::INFINITY, -1.0, 3e38, 1e25][rng.usize(..5)],
        _ => {}
    }
    Bounds::around(centre, half).on_layers(rng.u32(..8))
}

#[test]
#[ignore = "needs an adapter"]
fn the_gpu_keeps_all_that_the_cpu_keeps_and_more_only_within_the_margin() {
    let (mut gpu, mut table, mut extras) = (gpu(), MeshTable::default(), 0);
    let mesh = |number: u32| MeshRange::new(3 * number..3 * number + 3, 0);
    table.add(Detail::ByDistance, [(mesh(0), 30.0), (mesh(1), 90.0)]).unwrap();
    table.add(Detail::ByProjectedSize, [(mesh(2), 0.1), (mesh(3), 0.04)]).unwrap();
    table.add(Detail::ByDistance, [(mesh(4), f32::INFINITY)]).unwrap();
    for seed in 0..6 {
        let (mut world, mut rng) = (scene(), Rng::with_seed(seed));
        let (sin, cos) = (rng.f32() * 6.0).sin_cos();
        let matrix = match seed % 3 {
            0 => [
                [cos, 0.0, sin * 1.01, sin],
                [0.0, 1.5, 0.0, 0.0],
                [-sin, 0.0, cos * 1.01, cos],
                [0.0, 0.0, -1.0, 0.0],
            ],
            // Reversed, with no far plane.
            1 => [
                [cos, 0.0, 0.0, sin],
                [0.0, 1.5, 0.0, 0.0],
                [-sin, 0.0, 0.0, cos],
                [0.0, 0.0, 0.1, 0.0],
            ],
            _ => [
                [0.02, 0.0, 0.0, 0.0],
                [0.0, 0.02, 0.0, 0.0],
                [0.0, 0.0, 0.01, 0.0],
                [sin, 0.0, 0.5, 1.0],
            ],
        };
        let detail = 0.5 + rng.f32();
        let camera =
            Camera::new(matrix, DepthRange::ZeroToOne, [0.0; 3]).on_layers(3).with_detail(detail);
        let bundles =
            (0..4000).map(|_| (random_bounds(&mut rng, &camera), MeshClass(rng.u32(..4))));
        let entities = world.spawn_batch(bundles);
        for trio in entities[..600].chunks(3) {
            world.write_storage::<Bounds>().disable(trio[0]);
            world.write_storage::<MeshClass>().remove(trio[1]);
            world.set_dormant(trio[2], true).unwrap();
        }
        gpu.flush(&world).unwrap();
        gpu.cull(7, &table, &camera).unwrap();
        if seed == 4 {
            lose_and_rebuild(&mut gpu, &world);
        }
        let count = read::<u32>(&mut gpu, Key::draw_count(7))[0] as usize;
        let draws = read::<DrawIndexedIndirect>(&mut gpu, Key::draws(7));
        assert!(draws.iter().enumerate().all(|(at, it)| (it.instance_count > 0) == (at < count)));
        let on_gpu = meshes(&draws, &read(&mut gpu, Key::instances(7)));
        let list = harvest(&world, &table, camera);
        let on_cpu = meshes(list.draws(), list.instances());
        assert!(on_cpu.len() > 50 && on_cpu.iter().all(|(it, mesh)| on_gpu.get(it) == Some(mesh)));

        // Grown by the margin, each of the others is kept on the CPU too.
        for entity in on_gpu.keys().filter(|entity| !on_cpu.contains_key(entity)) {
            let (entity, mut all) =
                (world.entities().entity(*entity), world.write_storage::<Bounds>());
            let (bounds, margin) = (all.get_mut(entity).unwrap(), 1e-5 * 400.0);
            let [min, max]: [[f32; 3]; 2] = [bounds.min().into(), bounds.max().into()];
            let grown = Bounds::new(min.map(|it| it - margin), max.map(|it| it + margin));
            *bounds = grown.on_layers(bounds.layers());
            extras += 1;
        }
        let list = harvest(&world, &table, camera);
        assert!(meshes(list.draws(), list.instances()).keys().eq(on_gpu.keys()));
    }
    assert!(extras > 0, "no box was near enough to a plane");
}

#[test]
#[ignore = "needs an adapter"]
fn view_entities_are_mirrored_and_culled_in_proportion_to_their_number() {
    let identity =
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    let (mut world, camera) = (scene(), Camera::new(identity, DepthRange::ZeroToOne, [0.0; 3]));
    let (mut gpu, mut table) = (gpu(), MeshTable::default());
    let class = table.add(Detail::ByDistance, [(MeshRange::new(0..3, 0), 9.0)]).unwrap();
    let bounds = Bounds::around([0.0, 0.0, 0.5], [0.1; 3]);
    let ships = world.spawn_batch([(bounds, class); 2]);
    gpu.flush(&world).unwrap();
    for &ship in ships.iter().cycle().take(6_400) {
        world.spawn((ViewOnly, bounds, class, Link(ChildOf, ship)));
    }
    let sent = gpu.flush(&world).unwrap();
    assert!(sent.bytes < 6_400 * 80, "{sent:?}");
    assert!(gpu.buffer(Key::rows::<Bounds>()).unwrap().size() <= 16 * 6_400 * 32);

    for drawn in [6_402, 3_201] {
        assert_mirrored::<Bounds>(&mut gpu, &world);
        assert_generations(&mut gpu, &world);
        gpu.cull(0, &table, &camera).unwrap();
        let on_gpu = meshes(&read(&mut gpu, Key::draws(0)), &read(&mut gpu, Key::instances(0)));
        let list = harvest(&world, &table, camera);
        assert!(on_gpu.len() == drawn && on_gpu == meshes(list.draws(), list.instances()));
        _ = world.delete_entity(ships[0]);
        gpu.flush(&world).unwrap();
    }
}

/// Draws a view, and returns for each entity the vertices that were drawn for it, as bits.
fn vertices_drawn(gpu: &mut Gpu, world: &World) -> Result<Vec<u32>, turnstile_gpu::GpuError> {
    let device = gpu.device().clone();
    let source = "@group(0) @binding(0) var<storage> instances: array<u32>;
        @group(0) @binding(1) var<storage, read_write> drawn: array<atomic<u32>>;
        struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(flat) mark: vec2u }
        @vertex fn vertex(@builtin(vertex_index) v: u32, @builtin(instance_index) i: u32) -> Corner {
            let at = vec4(f32(v % 3u == 1u) * 4.0 - 1.0, f32(v % 3u == 2u) * 4.0 - 1.0, 0.0, 1.0);
            return Corner(at, vec2(instances[i], v / 3u));
        }
        @fragment fn fragment(corner: Corner) -> @location(0) vec4f {
            atomicOr(&drawn[corner.mark.x], 1u << corner.mark.y);
            return vec4(0.0);
        }";
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let drawn = gpu.reserve_buffer("drawn", 16)?;
    gpu.flush(world)?;
    let (mut bindings, layout) =
        (Bindings::new([Key::instances(0), drawn]), &pipeline.get_bind_group_layout(0));
    let group = bindings.refresh(gpu, |entries| {
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    })?;
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.clear_buffer(gpu.buffer(drawn)?, 0, None);
    let view = &target.create_view(&Default::default());
    let colour = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(colour)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, group, &[]);
    assert_says(gpu.draw(1, &mut pass), &["view 1", "upload_draws"]);
    gpu.draw(0, &mut pass)?;
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    Ok(read(gpu, drawn))
}

#[test]
#[ignore = "needs an adapter"]
fn every_way_to_draw_gives_each_entity_its_mesh() {
    let identity =
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    let (mut world, camera) = (scene(), Camera::new(identity, DepthRange::ZeroToOne, [0.0; 3]));
    let at = |x, class| (Bounds::around([x, 0.0, 0.5], [0.1; 3]), MeshClass(class));
    world.spawn_batch([at(0.0, 2), at(5.0, 1), at(0.5, 0), at(-0.5, 2)]);
    let first_instance = Features::INDIRECT_FIRST_INSTANCE;
    for features in
        [Features::empty(), first_instance, first_instance | Features::MULTI_DRAW_INDIRECT_COUNT]
    {
        let (mut gpu, mut table) = (gpu_with(features, Default::default()), MeshTable::default());
        assert_says(gpu.cull(0, &table, &camera), &["Bounds", "`mirrored`"]);
        let assets = gpu.assets_mut();
        for _ in 0..3 {
            let geometry = assets.add_geometry("triangle", &[0_u32; 3], &[0, 1, 2]).unwrap();
            let mesh = assets.add_mesh("triangle", geometry, .., None).unwrap();
            table.add(Detail::ByDistance, [(assets.locate(mesh).unwrap(), 9.0)]).unwrap();
        }
        gpu.upload_draws(0, &harvest(&world, &table, camera)).unwrap();
        lose_and_rebuild(&mut gpu, &world);
        assert_eq!(vertices_drawn(&mut gpu, &world), Ok(vec![4, 0, 1, 4]));

        gpu.cull(0, &table, &camera).unwrap();
        if features.is_empty() {
            assert_says(vertices_drawn(&mut gpu, &world), &["view 0", "INDIRECT_FIRST_INSTANCE"]);
        } else {
            assert_eq!(vertices_drawn(&mut gpu, &world), Ok(vec![4, 0, 1, 4]));
            gpu.cull(0, &MeshTable::default(), &camera).unwrap();
            assert_eq!(vertices_drawn(&mut gpu, &world), Ok(vec![0; 4]));
        }
        table.add(Detail::ByDistance, [(MeshRange::new(900..903, 0), 9.0)]).unwrap();
        gpu.cull(0, &table, &camera).unwrap();
        assert_says(vertices_drawn(&mut gpu, &world), &["index 903", "locate"]);
    }
}
