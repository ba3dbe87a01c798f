// Each record starts with its handle's generation, which is 0 if the asset is gone.
// A field that is called `data` is a position in the asset data.

struct GeometryRecord {
    generation: u32,
    first_index: u32,
    index_count: u32,
    base_vertex: u32,
    vertex_count: u32,
    vertex_words: u32,
}

struct MeshRecord {
    generation: u32,
    first_index: u32,
    index_count: u32,
    base_vertex: u32,
    geometry: u32,
    // 0xffffffff for none.
    material: u32,
}

// At `data`, four words for each meshlet: the offset from `data` and the count of its vertex indices,
// and the same for its triangles. A triangle is one word, with a corner in each of its low three bytes.
struct MeshletsRecord {
    generation: u32,
    data: u32,
    count: u32,
    base_vertex: u32,
    mesh: u32,
    unused: u32,
}

// At `data`, eight words for each cluster: centre, radius, error, parent or 0xffffffff, first meshlet,
// and the count of meshlets.
struct ClustersRecord {
    generation: u32,
    data: u32,
    count: u32,
    meshlets: u32,
    unused: array<u32, 2>,
}

struct TextureRecord {
    generation: u32,
    layer: u32,
    width: u32,
    height: u32,
    mip_levels: u32,
    unused: u32,
}

// At `data`, the parameters, and then the layer of each texture.
struct MaterialRecord {
    generation: u32,
    data: u32,
    parameter_words: u32,
    texture_count: u32,
    unused: array<u32, 2>,
}
