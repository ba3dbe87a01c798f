//! Running out of memory. A software adapter's is the process's, so each test caps a process of its own.

use std::{env, fs, process};

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Asset, Gpu, Handle, Key, Material, Mesh, Texture, TextureShape};

use crate::support::*;

/// Runs the test again in another process, unless this is that one.
fn is_alone() -> bool {
    const IS_THE_COPY: &str = "TURNSTILE_TEST_CAPS_MEMORY";
    if env::var_os(IS_THE_COPY).is_some() {
        return true;
    }
    let (thread, mut copy) =
        (std::thread::current(), process::Command::new(env::current_exe().unwrap()));
    copy.args([thread.name().unwrap(), "--exact", "--ignored"]).env(IS_THE_COPY, "1");
    let output = copy.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    false
}

fn cap(bytes: &str) {
    let arguments = [format!("--pid={}", process::id()), format!("--as={bytes}:")];
    assert!(process::Command::new("prlimit").args(arguments).status().unwrap().success());
}

fn leave_megabytes(gpu: &Gpu, megabytes: u64) {
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
    let kilobytes: u64 = size.trim_end_matches("kB").trim().parse().unwrap();
    cap(&(1024 * kilobytes + (megabytes << 20)).to_string());
}

fn has_record<A: Asset>(gpu: &mut Gpu, handle: Handle<A>) -> bool {
    let records = read::<[u32; 6]>(gpu, Key::records::<A>());
    records.get(handle.index() as usize).is_some_and(|record| record[0] == handle.generation())
}

#[test]
#[ignore = "needs a software adapter"]
fn the_error_names_the_buffer_which_can_be_removed() {
    if !is_alone() {
        return;
    }
    let (mut world, mut gpu) = (World::new(), gpu());
    world.spawn(Plain(matrix(1)));
    gpu.flush(&world).unwrap();
    leave_megabytes(&gpu, 60);

    // The first few may fit in what the driver has set aside.
    let names = ["first", "second", "third", "fourth", "fifth"];
    let reserve = |gpu: &mut Gpu| names.map(|name| gpu.reserve_buffer(name, 128 << 20).unwrap());
    let keys = reserve(&mut gpu);
    assert_says(gpu.flush(&world), &["no memory for 134217728 bytes of `", "limit"]);
    keys.into_iter().for_each(|key| gpu.remove_buffer(key).unwrap());
    assert_says(gpu.remove_buffer(keys[0]), &["`first`", "no such buffer"]);
    gpu.flush(&world).unwrap();

    reserve(&mut gpu);
    assert_says(gpu.flush(&world), &["no memory"]);
    cap("unlimited");
    gpu.flush(&world).unwrap();
    assert_eq!(gpu.buffer(Key::named("fifth")).unwrap().size(), 128 << 20);
    assert_mirrored::<Plain>(&mut gpu, &world);
}

#[test]
#[ignore = "needs a software adapter"]
fn a_texture_array_takes_what_there_is_and_holds_nothing_else_up() {
    if !is_alone() {
        return;
    }
    let (world, mut gpu, texels) = (World::new(), gpu(), vec![7; 16 << 20]);
    let shape = TextureShape::new(wgpu::TextureFormat::Rgba8Unorm, 2048, 2048);
    let array = gpu.assets_mut().add_texture_array("posters", shape).unwrap();
    let add = |gpu: &mut Gpu| gpu.assets_mut().add_texture("poster", array, &texels).unwrap();
    (0..16).for_each(|_| _ = add(&mut gpu));
    gpu.flush(&world).unwrap();

    // There is room for 17 layers, and not for 32.
    let fitting = add(&mut gpu);
    leave_megabytes(&gpu, 400);
    gpu.flush(&world).unwrap();
    assert!(has_record(&mut gpu, fitting));

    let surplus = add(&mut gpu);
    let assets = gpu.assets_mut();
    let [good, bad] =
        [fitting, surplus].map(|it| assets.add_material("wall", &1_u32, &[it]).unwrap());
    leave_megabytes(&gpu, 60);
    for _ in 0..2 {
        assert_says(gpu.flush(&world), &["no memory", "`posters`"]);
        assert_eq!([has_record(&mut gpu, surplus), has_record(&mut gpu, bad)], [false; 2]);
        assert!(has_record(&mut gpu, good));
    }
    let assets = gpu.assets_mut();
    assets.remove(bad).and(assets.remove(surplus)).unwrap();
    gpu.flush(&world).unwrap();
    cap("unlimited");
    gpu.verify::<Material>().and(gpu.verify::<Texture>()).unwrap();
}

#[test]
#[ignore = "needs a software adapter"]
fn an_arena_recovers_when_an_asset_goes_or_memory_comes() {
    if !is_alone() {
        return;
    }
    let (world, mut gpu, many) = (World::new(), gpu(), vec![3_u32; 30 << 20]);
    let add = |gpu: &mut Gpu, vertices: &[u32]| {
        let geometry = gpu.assets_mut().add_geometry("rock", vertices, &[0; 3]).unwrap();
        (geometry, gpu.assets_mut().add_mesh("rock", geometry, .., None).unwrap())
    };
    let (gone, its_mesh) = add(&mut gpu, &[1; 8]);
    add(&mut gpu, &[1; 8]);
    gpu.flush(&world).unwrap();
    gpu.assets_mut().remove(its_mesh).and(gpu.assets_mut().remove(gone)).unwrap();
    settle(&mut gpu, &world);

    let ((huge, huge_mesh), (_, small_mesh)) = (add(&mut gpu, &many), add(&mut gpu, &[2; 8]));
    leave_megabytes(&gpu, 30);
    assert_says(gpu.flush(&world), &["no memory", "the vertices"]);
    assert_eq!([huge_mesh, small_mesh].map(|it| has_record(&mut gpu, it)), [false, true]);
    assert_eq!(read::<u32>(&mut gpu, Key::VERTICES)[..8], [2; 8]);

    gpu.assets_mut().remove(huge_mesh).and(gpu.assets_mut().remove(huge)).unwrap();
    let (_, later) = add(&mut gpu, &[4; 8]);
    gpu.flush(&world).unwrap();
    assert!(has_record(&mut gpu, later));

    cap("unlimited");
    let (_, waiting) = add(&mut gpu, &many);
    leave_megabytes(&gpu, 30);
    assert_says(gpu.flush(&world), &["no memory"]);
    cap("unlimited");
    gpu.flush(&world).unwrap();
    assert!(has_record(&mut gpu, waiting));
    gpu.verify::<Mesh>().unwrap();
}
