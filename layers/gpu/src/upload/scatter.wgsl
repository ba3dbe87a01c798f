// Copies each row of a patch to its place, with one thread for each word.

struct Patch {
    rows: u32,
    row_words: u32,
    // The position of each row, and then their contents.
    words: array<u32>,
}

@group(0) @binding(0) var<storage> source: Patch;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let rows = source.rows;
    let width = source.row_words;
    for (var word = thread.x; word < rows * width; word += groups.x * 64u) {
        destination[source.words[word / width] * width + word % width] = source.words[rows + word];
    }
}
