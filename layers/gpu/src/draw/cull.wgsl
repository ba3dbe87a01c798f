// A counting sort of the visible entities by level of detail: `route`, `lay_out`, and then `place`.

struct Input {
    planes: array<vec4f, 6>,
    eye: vec3f,
    detail: f32,
    // The view's height at the eye, and what each unit of distance adds to it.
    height: vec2f,
    layers: u32,
    classes: u32,
    levels: u32,
    unused: array<u32, 2>,
    entities: u32,
    // For each class: its first level, its end, and whether it goes by projected size.
    // Then for each level: its limit, index count, first index and base vertex.
    entries: array<vec4u>,
}

// As bits, since a GPU need not keep a NaN or an infinity.
struct Bounds {
    low: vec3u,
    layers: u32,
    high: vec3u,
}

struct Work {
    draw_count: u32,
    // For each level a count, which becomes the place of its next instance. Then each entity's level.
    cells: array<atomic<u32>>,
}

struct Draw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
}

@group(0) @binding(0) var<storage> input: Input;
@group(0) @binding(1) var<storage> bounds: array<Bounds>;
@group(0) @binding(2) var<storage> has_bounds: array<u32>;
@group(0) @binding(3) var<storage> classes: array<u32>;
@group(0) @binding(4) var<storage> has_class: array<u32>;
@group(0) @binding(5) var<storage, read_write> work: Work;
@group(0) @binding(6) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(7) var<storage, read_write> instances: array<u32>;

const UNSEEN = 0xffffffffu;
// Half the stated margin. The other half covers rounding, here and on the CPU.
const MARGIN = 5e-6;
// The square of a longer length would overflow.
const LONGEST = 1e18;

fn has_nan(bits: vec3u) -> bool {
    return any((bits & vec3(0x7fffffffu)) > vec3(0x7f800000u));
}

// An eighth of each coordinate, so that no sum overflows. An infinity counts as the largest number.
fn eighth(bits: vec3u) -> vec3f {
    let size = min(bits & vec3(0x7fffffffu), vec3(0x7f7fffffu));
    return bitcast<vec3f>(size | (bits & vec3(0x80000000u))) * 0.125;
}

// Orders the bits of numbers as the numbers are ordered.
fn rank(bits: vec3u) -> vec3i {
    let size = vec3i(bits & vec3(0x7fffffffu));
    return select(size, -size, bits > vec3(0x7fffffffu));
}

fn is_in_frustum(low: vec3f, high: vec3f) -> bool {
    var is_inside = true;
    for (var side = 0; side < 6; side++) {
        let plane = input.planes[side];
        let terms = vec4(plane.xyz * select(low, high, plane.xyz >= vec3(0.0)), plane.w * 0.125);
        is_inside &= dot(terms, vec4(1.0)) >= -MARGIN * dot(abs(terms), vec4(1.0));
    }
    return is_inside;
}

fn length_of(eighths: vec3f) -> f32 {
    return length(min(eighths, vec3(LONGEST / 8.0)) * 8.0);
}

fn choose_level(kind: vec4u, low: vec3f, high: vec3f) -> u32 {
    let eye = input.eye * 0.125;
    let gap = length_of(max(max(low - eye, eye - high), vec3(0.0))) * (1.0 - MARGIN);
    let distance = min(gap / input.detail, 3e38);
    let diagonal = length_of(high - low) * (1.0 + MARGIN);
    let height = (input.height.x + input.height.y * gap) / input.detail;
    for (var level = kind.x; level < kind.y; level++) {
        let limit = bitcast<f32>(input.entries[input.classes + level].x);
        let is_large = limit == 0.0 || diagonal >= LONGEST || diagonal >= limit * height;
        if select(distance <= limit, is_large, kind.z == 1u) {
            return level;
        }
    }
    return UNSEEN;
}

fn level_of(entity: u32) -> u32 {
    let word = entity / 32u;
    if word >= min(arrayLength(&has_bounds), arrayLength(&has_class))
        || (((has_bounds[word] & has_class[word]) >> (entity % 32u)) & 1u) == 0u {
        return UNSEEN;
    }
    let sides = bounds[entity];
    let is_empty = has_nan(sides.low) || has_nan(sides.high) || any(rank(sides.low) > rank(sides.high));
    if is_empty || (sides.layers & input.layers) == 0u || classes[entity] >= input.classes {
        return UNSEEN;
    }
    let low = eighth(sides.low);
    let high = eighth(sides.high);
    if !is_in_frustum(low, high) {
        return UNSEEN;
    }
    return choose_level(input.entries[classes[entity]], low, high);
}

@compute @workgroup_size(64)
fn route(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var entity = thread.x; entity < input.entities; entity += groups.x * 64u) {
        let level = level_of(entity);
        atomicStore(&work.cells[input.levels + entity], level);
        if level != UNSEEN {
            atomicAdd(&work.cells[level], 1u);
        }
    }
}

@compute @workgroup_size(1)
fn lay_out() {
    var first_instance = 0u;
    for (var level = 0u; level < input.levels; level++) {
        let count = atomicExchange(&work.cells[level], first_instance);
        if count > 0u {
            let mesh = input.entries[input.classes + level];
            draws[work.draw_count] = Draw(mesh.y, count, mesh.z, mesh.w, first_instance);
            work.draw_count++;
            first_instance += count;
        }
    }
}

@compute @workgroup_size(64)
fn place(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var entity = thread.x; entity < input.entities; entity += groups.x * 64u) {
        let level = atomicLoad(&work.cells[input.levels + entity]);
        if level != UNSEEN {
            instances[atomicAdd(&work.cells[level], 1u)] = entity;
        }
    }
}
