#!/usr/bin/env bash
# Times a clean release build of a minimal user crate on Turnstile, and of one on bevy_ecs.
# Both have default features, and downloads are not timed.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the seconds that crate $1 takes, given dependency $2 and main.rs on standard input.
build() {
    local crate=$scratch/$1 TIMEFORMAT=%R
    mkdir -p "$crate/src"
    cat >"$crate/src/main.rs"
    printf '[package]\nname = "user"\nedition = "2024"\n[workspace]\n[dependencies]\n%s\n' "$2" \
        >"$crate/Cargo.toml"
    cd "$crate"
    cargo fetch --quiet || return
    # A compiler cache or a shared target folder would make the build less than clean.
    { time RUSTC_WRAPPER='' cargo build --quiet --release --target-dir target 2>&3; } 3>&2 2>&1
}

ours=$(build turnstile "turnstile-ecs = { path = '$repository' }" <<'RUST'
use turnstile_ecs::prelude::*;

#[derive(Component)]
struct Pos(f32);

fn movement(mut pos: WriteStorage<Pos>) {
    (&mut pos).join().for_each(|pos| pos.0 += 1.0);
}

fn main() {
    let mut world = World::new();
    world.spawn((Pos(0.0),));
    let mut schedule = Schedule::builder().add(Stage::Update, movement).build().unwrap();
    schedule.run(&mut world).unwrap();
}
RUST
)

theirs=$(build bevy 'bevy_ecs = "0.20"' <<'RUST'
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Pos(f32);

fn movement(mut pos: Query<&mut Pos>) {
    pos.iter_mut().for_each(|mut pos| pos.0 += 1.0);
}

fn main() {
    let mut world = World::new();
    world.spawn(Pos(0.0));
    Schedule::default().add_systems(movement).run(&mut world);
}
RUST
)

awk -v ours="$ours" -v theirs="$theirs" 'BEGIN {
    ratio = ours / theirs
    print "| Case | Turnstile | bevy_ecs | Ratio | Target | Verdict |\n|---|--:|--:|--:|--:|---|"
    printf "| Clean release build | %.1f s | %.1f s | %.2f | 0.5 | %s |\n",
        ours, theirs, ratio, ratio <= 0.5 ? "held" : "**missed**"
}'
