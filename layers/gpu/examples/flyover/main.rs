//! Flies over the scene layer's streamed city, and draws it offscreen with indirect draws from the mirror.
//!
//! `cargo run --release -p turnstile-gpu --example flyover -- --picture city.png`

mod cameras;
mod checksum;
#[path = "../../../../examples/common/command_line.rs"]
mod command_line;
mod dressing;
#[allow(dead_code, unused_imports)]
#[path = "../../../scene/examples/city/model/mod.rs"]
mod model;
mod options;
mod picture;
mod renderer;
mod shapes;

use std::{error::Error, process::ExitCode};

use indicatif::ProgressBar;
use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, mirrored};
use turnstile_scene::{
    Bounds, Driver, MemoryStore, MeshClass, Observer, Scene, SpatialIndex, Streaming,
};

use crate::{
    cameras::{Cameras, REACH},
    dressing::Look,
    model::{Aircraft, City},
    options::{Options, USAGE},
    renderer::{EYE, GROUND, Renderer, SUN},
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    command_line::main(USAGE, Options::from_arguments, fly)
}

fn request_device() -> Outcome<(wgpu::Device, wgpu::Queue)> {
    let options = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY.with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    };
    let adapter = pollster::block_on(
        wgpu::Instance::new(options).request_adapter(&Default::default()),
    )
    .map_err(|_| {
        "there is no Vulkan or Metal adapter. Install your GPU's driver, or Mesa's software one: \
             `apt-get install mesa-vulkan-drivers`"
    })?;
    let required_features = wgpu::Features::INDIRECT_FIRST_INSTANCE
        | adapter.features() & wgpu::Features::MULTI_DRAW_INDIRECT_COUNT;
    let wishes = wgpu::DeviceDescriptor { required_features, ..Default::default() };
    Ok(pollster::block_on(adapter.request_device(&wishes))?)
}

fn gpu_and_world(scene: &mut Scene) -> (&mut Gpu, &mut World) {
    (scene.subsystems.get_mut().expect("it was registered"), &mut scene.world)
}

/// The cells around the aircraft are loaded already.
fn scene(city: City, mut gpu: Gpu) -> Outcome<(Scene, Entity)> {
    let mut world = World::new();
    world.declare::<Bounds>(mirrored);
    world.declare::<MeshClass>(mirrored);
    world.insert(city);
    model::take_off(&mut world, &city);
    // One of the model's aircraft will do, but it has to see further.
    let fleet = Vec::from_iter(world.entities().join());
    world.delete_entities(&fleet[1..]).map_err(|(error, _)| error)?;
    world.insert_bundle(fleet[0], Observer::new(REACH, REACH + 80.0, 24.0))?;

    let systems = (model::fly, model::drive).in_order();
    let mut scene = Scene::new(
        world,
        Driver::builder().simulate_a(|it| it.add(Stage::Fixed, systems)).build()?,
    );
    let mut streaming = Streaming::new(&mut scene.world, City::grid(), MemoryStore::default())?
        .with_generator(move |world, cell| {
            city.build_block(world, cell);
            world.run(dressing::dress);
        })
        .waiting();
    streaming.catch_up(&mut scene.world)?;
    gpu.add_cell_buffer(GROUND, move |_, cell| dressing::ground(&city, cell))?;
    scene.subsystems.register(streaming)?;
    scene.subsystems.register(gpu)?;
    Ok((scene, fleet[0]))
}

fn fly(options: &Options) -> Outcome {
    let (device, queue) = request_device()?;
    let adapter = device.adapter_info();
    println!("adapter: {} ({:?})", adapter.name, adapter.device_type);
    let mut gpu = Gpu::new(&device, &queue)?;
    let table = shapes::load(gpu.assets_mut())?;
    let mut renderer = Renderer::new(&device);

    let city = City { objects_in_a_block: 56, ..City::new(options.objects) };
    let (mut scene, aircraft) = scene(city, gpu)?;

    let (mut lists, mut sent) = (Vec::new(), 0);
    let progress = ProgressBar::new(options.frames.into());
    for frame in 0..options.frames {
        let (gpu, world) = gpu_and_world(&mut scene);
        if options.lose_device == Some(frame) {
            gpu.device().destroy();
        }
        if gpu.is_lost() {
            let (device, queue) = request_device()?;
            gpu.rebuild(&device, &queue, world)?;
            renderer = Renderer::new(&device);
            progress.suspend(|| println!("frame {frame}: lost the device, and rebuilt on another"));
        }
        let position = world.read_storage::<Aircraft>().get(aircraft).map(|it| it.position(&city));
        let cameras = Cameras::above(position.expect("it never lands"), city.width());
        renderer::set_cameras(gpu, &cameras)?;
        scene.step()?;

        // The eye's view is harvested on the CPU, and the sun's is culled on the GPU.
        let (gpu, world) = gpu_and_world(&mut scene);
        let (bounds, classes) = (world.read_storage(), world.read_storage());
        table.harvest(&SpatialIndex::of(&bounds), &classes, &[cameras.eye()], &mut lists)?;
        gpu.upload_draws(EYE, &lists[0])?;
        gpu.cull(SUN, &table, &cameras.sun())?;
        renderer.draw(gpu)?;
        sent += gpu.last_flush().bytes;
        progress.inc(1);
    }
    progress.finish_and_clear();

    let (gpu, world) = gpu_and_world(&mut scene);
    if let Some(path) = &options.picture {
        picture::save(gpu, renderer.picture(), path)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    let (awake, drawn) = (world.read_storage::<Look>().count(), lists[0].instances().len());
    let each = sent / u64::from(options.frames);
    println!("{awake} objects awake, {drawn} drawn, {each} bytes flushed in the average frame");
    let (expected, found) = (checksum::of_world(world), checksum::of_gpu(gpu)?);
    println!("world: {expected:016x}\nchecksum: {found:016x}");
    if expected == found { Ok(()) } else { Err("the mirror differs from the world".into()) }
}
