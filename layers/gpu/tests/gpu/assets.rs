//! The asset stores.

use turnstile_ecs::prelude::*;
use turnstile_gpu::{
    Assets, Cluster, Clusters, Geometry, Gpu, GpuError, Handle, Key, Material, Mesh, Meshlets,
    Texture, TextureShape, Transfers,
};
use wgpu::TextureFormat::{Bc1RgbaUnorm, Depth32Float, R8Unorm, Rgba8Unorm};

use crate::support::*;

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 7.0]];
const QUAD: [u32; 6] = [0, 1, 2, 2, 1, 3];
const MESHLET: (&[u32], &[u8]) = (&[2, 1, 3], &[0, 1, 2]);

struct Wall {
    tiles: Key,
    brick: Handle<Texture>,
    material: Handle<Material>,
    geometry: Handle<Geometry>,
    mesh: Handle<Mesh>,
    meshlets: Handle<Meshlets>,
    clusters: Handle<Clusters>,
}

fn wall(assets: &mut Assets) -> Result<Wall, GpuError> {
    let shape = TextureShape::new(Rgba8Unorm, 2, 2).with_mip_levels(2);
    let tiles = assets.add_texture_array("tiles", shape)?;
    assets.add_texture("plaster", tiles, &[0; 20])?;
    let brick = assets.add_texture("brick", tiles, &[255; 20])?;
    let material = assets.add_material("masonry", &[40_u32, 50], &[brick])?;
    assets.add_geometry("another format", &[[0_u32; 5]], &[0; 3])?;
    let geometry = assets.add_geometry("quad", &CORNERS, &QUAD)?;
    let mesh = assets.add_mesh("wall", geometry, 3.., Some(material))?;
    let meshlets = assets.add_meshlets("pieces", mesh, [MESHLET])?;
    let clusters = assets.add_clusters("tree", meshlets, &[Cluster::new(0..1, [0.0; 3], 9.0)])?;
    Ok(Wall { tiles, brick, material, geometry, mesh, meshlets, clusters })
}

fn verify_all(gpu: &mut Gpu) {
    gpu.verify::<Geometry>().and(gpu.verify::<Mesh>()).and(gpu.verify::<Meshlets>()).unwrap();
    gpu.verify::<Clusters>().and(gpu.verify::<Texture>()).and(gpu.verify::<Material>()).unwrap();
}

#[test]
#[ignore = "needs an adapter"]
fn a_shader_follows_the_records_before_and_after_a_lost_device() {
    let (world, mut gpu) = (World::new(), gpu());
    let wall = wall(gpu.assets_mut()).unwrap();
    gpu.assets_mut().set_material(wall.material, &[41_u32, 51]).unwrap();
    let found = gpu.reserve_buffer("found", 16).unwrap();
    gpu.flush(&world).unwrap();
    let shader = Assets::WGSL.to_owned()
        + "@group(0) @binding(0) var<storage> clusters: array<ClustersRecord>;
        @group(0) @binding(1) var<storage> meshlets: array<MeshletsRecord>;
        @group(0) @binding(2) var<storage> meshes: array<MeshRecord>;
        @group(0) @binding(3) var<storage> materials: array<MaterialRecord>;
        @group(0) @binding(4) var<storage> data: array<u32>;
        @group(0) @binding(5) var<storage> vertices: array<f32>;
        @group(0) @binding(6) var tiles: texture_2d_array<f32>;
        @group(0) @binding(7) var<storage, read_write> found: vec4u;
        @compute @workgroup_size(1) fn main() {
            let list = meshlets[clusters[0].meshlets];
            let corner = data[list.data + data[list.data + 2u]] >> 16u;
            let vertex = list.base_vertex + data[list.data + data[list.data] + corner];
            let material = materials[meshes[list.mesh].material];
            let layer = data[material.data + material.parameter_words];
            found = vec4u(
                u32(bitcast<f32>(data[clusters[0].data + 3u])), u32(vertices[3u * vertex + 2u]),
                data[material.data + 1u], u32(textureLoad(tiles, vec2(0), layer, 1).r * 255.0));
        }";
    let records = [Key::records::<Clusters>(), Key::records::<Meshlets>(), Key::records::<Mesh>()];
    let rest = [Key::records::<Material>(), Key::ASSET_DATA, Key::VERTICES, wall.tiles, found];
    for _ in 0..2 {
        compute(&gpu, &shader, &[&records[..], &rest].concat());
        assert_eq!(read::<u32>(&mut gpu, found), [9, 7, 51, 255]);
        verify_all(&mut gpu);
        lose_and_rebuild(&mut gpu, &world);
    }
}

#[test]
#[ignore = "needs an adapter"]
fn bad_data_is_refused_by_name_and_changes_nothing() {
    let (world, mut gpu) = (World::new(), gpu_binding(4096));
    let Wall { tiles, brick, material, geometry, mesh, meshlets, .. } =
        wall(gpu.assets_mut()).unwrap();
    let gone = gpu.assets_mut().add_texture("gone", tiles, &[1; 20]).unwrap();
    gpu.assets_mut().remove(gone).unwrap();
    settle(&mut gpu, &world);
    let assets = gpu.assets_mut();
    let census = format!("{assets:?}");

    assert_says(assets.add_geometry("a", &CORNERS, &[0, 1, 4]), &["geometry `a`", "at 2 is 4"]);
    assert_says(assets.add_geometry("b", &CORNERS, &[0, 1]), &["`b`", "2 indices"]);
    assert_says(assets.add_geometry("c", &[0_u16], &[0; 3]), &["`c`", "2 bytes"]);
    assert_says(assets.add_geometry("d", &[(); 1], &[0; 3]), &["`d`", "0 bytes"]);
    assert_says(
        assets.add_geometry("e", &[0_u32; 900], &[0; 1200]),
        &["indices with", "`e`", "4096"],
    );
    assert_says(assets.add_mesh("f", geometry, 3..9, None), &["mesh `f`", "within 0..6"]);
    assert_says(assets.add_mesh("g", geometry, 1..4, None), &["`g`", "whole triangles"]);
    assert_says(assets.add_meshlets("h", mesh, []), &["`h`", "empty"]);
    assert_says(assets.add_meshlets("i", mesh, [(&[4][..], &[0; 3][..])]), &["`i`", "below 4"]);
    assert_says(assets.add_meshlets("j", mesh, [(&[0][..], &[1; 3][..])]), &["`j`", "below 1"]);
    assert_says(assets.add_meshlets("k", mesh, [(&[0][..], &[0; 4][..])]), &["`k`", "4 corners"]);
    let mut own_parent = Cluster::new(0..1, [0.0; 3], 1.0);
    own_parent.parent = Some(0);
    for (cluster, reason) in [
        (Cluster::new(0..2, [0.0; 3], 1.0), "within 0..1"),
        (Cluster::new(0..1, [f32::NAN; 3], 1.0), "finite"),
        (own_parent, "later cluster"),
    ] {
        assert_says(assets.add_clusters("l", meshlets, &[cluster]), &["`l`", reason]);
    }
    assert_says(assets.add_texture("m", tiles, &[0; 16]), &["texture `m`", "Give 20"]);
    assert_says(assets.add_texture("n", Key::VERTICES, &[]), &["`n`", "add_texture_array"]);
    for (shape, reason) in [
        (TextureShape::new(Depth32Float, 4, 4), "colour format"),
        (TextureShape::new(Bc1RgbaUnorm, 4, 4), "TEXTURE_COMPRESSION_BC"),
        (TextureShape::new(R8Unorm, 0, 4), "0 by 4"),
        (TextureShape::new(R8Unorm, 4, 4).with_mip_levels(4), "1 to 3"),
        (TextureShape::new(R8Unorm, 1 << 20, 4), "max_texture_dimension_2d"),
    ] {
        assert_says(assets.add_texture_array("o", shape), &["`o`", reason]);
    }
    assert_says(assets.add_texture_array("tiles", TextureShape::new(R8Unorm, 1, 1)), &["another"]);
    assert_says(assets.add_material("p", &0_u32, &[brick, gone]), &["material `p`", "is gone"]);
    assert_says(assets.add_material("q", &0_u8, &[]), &["`q`", "multiple of 4"]);
    assert_says(assets.set_material(material, &0_u32), &["`masonry`", "8 bytes"]);
    assert_says(assets.remove(brick), &["`brick`", "the material `masonry` uses it"]);
    assert_says(assets.remove(gone), &["is gone"]);

    assert_eq!(format!("{assets:?}"), census);
    assert_eq!(gpu.flush(&world), Ok(Transfers::default()));
    gpu.assets_mut().add_geometry("the room that `e` gave back", &[0_u32; 900], &[0; 3]).unwrap();
}

#[test]
#[ignore = "needs an adapter"]
fn a_handle_dies_with_its_asset_and_its_room_waits_for_the_gpu() {
    let (world, mut gpu) = (World::new(), gpu());
    let wall = wall(gpu.assets_mut()).unwrap();
    gpu.flush(&world).unwrap();
    let assets = gpu.assets_mut();
    let place = assets.locate(wall.mesh).unwrap();
    assets.remove(wall.clusters).and(assets.remove(wall.meshlets)).unwrap();
    assets.remove(wall.mesh).and(assets.remove(wall.geometry)).unwrap();
    let add = |gpu: &mut Gpu| {
        let geometry = gpu.assets_mut().add_geometry("heir", &CORNERS, &QUAD).unwrap();
        let mesh = gpu.assets_mut().add_mesh("heir", geometry, 3..=5, None).unwrap();
        (mesh, gpu.assets().locate(mesh).unwrap())
    };
    let (heir, elsewhere) = add(&mut gpu);
    assert!(heir.index() == wall.mesh.index() && elsewhere != place);
    assert!(gpu.assets().contains(heir) && !gpu.assets().contains(wall.mesh));

    gpu.flush(&world).unwrap();
    assert_ne!(add(&mut gpu).1, place);
    assert_eq!(read::<u32>(&mut gpu, Key::records::<Mesh>())[0], heir.generation());
    assert_eq!(read::<u32>(&mut gpu, Key::records::<Clusters>())[0], 0);
    settle(&mut gpu, &world);
    assert_eq!(add(&mut gpu).1, place);
}

#[test]
#[ignore = "needs an adapter"]
fn a_store_finds_damage_and_repairs_it() {
    let mut gpu = gpu();
    wall(gpu.assets_mut()).unwrap();
    verify_all(&mut gpu);
    gpu.queue().write_buffer(gpu.buffer(Key::INDICES).unwrap(), 8, &[9; 4]);
    assert_says(gpu.verify::<Geometry>(), &["the indices", "byte 8", "repair"]);
    gpu.repair::<Geometry>().unwrap();

    let Ok(wgpu::BindingResource::TextureView(tiles)) = gpu.binding(Key::named("tiles")) else {
        panic!("it is no texture");
    };
    let (texel, size) = (tiles.texture().as_image_copy(), wgpu::Extent3d::default());
    gpu.queue().write_texture(texel, &[0, 9, 0, 0], Default::default(), size);
    assert_says(gpu.verify::<Texture>(), &["`tiles`", "byte 1"]);
    gpu.repair::<Texture>().unwrap();
    verify_all(&mut gpu);
}

#[test]
#[ignore = "needs an adapter with BC textures"]
fn texture_arrays_grow_to_the_limit_and_keep_their_layers() {
    let limits = wgpu::Limits { max_texture_array_layers: 5, ..Default::default() };
    let mut gpu = gpu_with(wgpu::Features::TEXTURE_COMPRESSION_BC, limits);
    for (name, shape, bytes) in [
        ("odd", TextureShape::new(R8Unorm, 5, 3).with_mip_levels(3), 15 + 2 + 1),
        ("blocks", TextureShape::new(Bc1RgbaUnorm, 12, 4).with_mip_levels(4), 24 + 16 + 8 + 8),
    ] {
        let array = gpu.assets_mut().add_texture_array(name, shape).unwrap();
        for layer in 0..5 {
            let texels = Vec::from_iter((0..bytes).map(|byte| byte + 9 * layer));
            gpu.assets_mut().add_texture("tile", array, &texels).unwrap();
            gpu.verify::<Texture>().unwrap();
        }
        let sixth = gpu.assets_mut().add_texture("sixth", array, &vec![0; bytes.into()]);
        assert_says(sixth, &[name, "`sixth`", "max_texture_array_layers", "is 5"]);
    }
}
