// `Bounds` and `LookOnce` come from `Mirrored::wgsl`.

struct Cameras {
    eye_matrix: mat4x4f,
    sun_matrix: mat4x4f,
    position: vec3f,
    reach: f32,
    sunward: vec3f,
}

struct Tile {
    corner: vec2f,
    size: vec2f,
    height: f32,
    colour: u32,
}

@group(0) @binding(0) var<uniform> cameras: Cameras;
@group(0) @binding(1) var<storage> instances: array<u32>;
@group(0) @binding(2) var<storage> bounds: array<Bounds>;
@group(0) @binding(3) var<storage> looks: array<LookOnce>;
@group(0) @binding(1) var<storage> tiles: array<Tile>;
@group(0) @binding(9) var shadow_map: texture_depth_2d;

const HAZE = vec3(0.72, 0.8, 0.9);
const FACADE = 1u;
const TILES = 2u;
const DARK = 3u;

struct Point {
    @builtin(position) clip: vec4f,
    // From the eye, since far from the origin a derivative would be mostly rounding.
    @location(0) offset: vec3f,
    // From the object's corner.
    @location(1) local: vec3f,
    @location(2) @interpolate(flat) colour: vec3f,
    @location(3) @interpolate(flat) surface: u32,
}

fn point(at: vec3f, local: vec3f, colour: u32, surface: u32) -> Point {
    let linear = pow(unpack4x8unorm(colour).zyx, vec3(2.2));
    return Point(cameras.eye_matrix * vec4(at, 1.0), at - cameras.position, local, linear, surface);
}

@vertex
fn shadow(@location(0) unit: vec3f, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    let own = bounds[instances[instance]];
    return cameras.sun_matrix * vec4(mix(own.min, own.max, unit), 1.0);
}

@vertex
fn object(@location(0) unit: vec3f, @location(1) surface: u32, @builtin(instance_index) instance: u32) -> Point {
    let entity = instances[instance];
    let local = (bounds[entity].max - bounds[entity].min) * unit;
    return point(bounds[entity].min + local, local, looks[entity].colour, surface);
}

@vertex
fn ground(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Point {
    let tile = tiles[instance];
    // Each bit is one corner of the two triangles.
    let at = tile.corner + tile.size * vec2f((vec2(0x2cu, 0x32u) >> vec2(vertex)) & vec2(1u));
    return point(vec3(at.x, tile.height, at.y), vec3(0.0), tile.colour, 0u);
}

fn sunlit(at: vec3f) -> f32 {
    let seen = (cameras.sun_matrix * vec4(at, 1.0)).xyz;
    if any(abs(seen.xy) > vec2(0.99)) {
        return 1.0;
    }
    let texel = (seen.xy * vec2(0.5, -0.5) + 0.5) * vec2f(textureDimensions(shadow_map)) - 0.5;
    let first = vec2i(texel);
    let depths = vec4(
        textureLoad(shadow_map, first, 0), textureLoad(shadow_map, first + vec2(1, 0), 0),
        textureLoad(shadow_map, first + vec2(0, 1), 0), textureLoad(shadow_map, first + 1, 0));
    let lit = step(vec4(seen.z - 1e-4), depths);
    let rows = mix(lit.xz, lit.yw, fract(texel.x));
    return mix(rows.x, rows.y, fract(texel.y));
}

@fragment
fn shade(point: Point) -> @location(0) vec4f {
    let normal = normalize(cross(dpdy(point.offset), dpdx(point.offset)));
    let grid = vec2(select(point.local.x, point.local.z, abs(normal.x) > 0.5) / 3.0, point.local.y / 3.6);
    // Windows blur into an even tint as they shrink below a pixel.
    let blur = max(fwidth(grid), vec2(0.01));
    let panes = mix(saturate((0.29 - abs(fract(grid) - 0.5)) / blur + 0.5), vec2(0.58), saturate(2.0 * blur - 0.4));

    var colour = point.colour;
    if point.surface == FACADE {
        let roof = mix(colour, vec3(0.36), 0.6);
        colour = select(mix(colour, vec3(0.05, 0.1, 0.17), 0.85 * panes.x * panes.y), roof, normal.y > 0.5);
    } else if point.surface == TILES {
        colour = mix(colour, vec3(0.42, 0.11, 0.06), 0.85);
    } else if point.surface == DARK {
        colour = vec3(0.05, 0.04, 0.04);
    }
    let at = cameras.position + point.offset;
    let sun = max(dot(normal, cameras.sunward), 0.0) * sunlit(at + 0.7 * normal);
    let sky = vec3(0.26, 0.32, 0.45) * (0.85 + 0.15 * normal.y + 0.15 * saturate(at.y / 40.0));
    colour *= sky + sun * vec3(1.25, 1.05, 0.78);

    // The haze hides where the loaded cells end.
    let haze = smoothstep(0.15, 1.0, length(point.offset) / cameras.reach);
    return vec4(mix(colour, HAZE, haze * sqrt(haze)), 1.0);
}
