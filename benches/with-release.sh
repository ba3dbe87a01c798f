#!/usr/bin/env bash
# Runs the benchmarks with the release as a further contestant.
# usage: benches/with-release.sh [CARGO OPTION]... [-- [CASE]... [OPTION]...]
set -euo pipefail

RELEASE=7a54391

repository=$(cd "$(dirname "$0")/.." && pwd)
released=$repository/target/released
runner=$repository/benches/with-release

if [ ! -e "$released/unpacked-$RELEASE" ]; then
    rm -rf "$released"
    mkdir -p "$released"
    # With new times on the files, so that cargo cannot take them for another release's.
    git -C "$repository" archive "$RELEASE" | tar -xm -C "$released"
    # A lockfile cannot hold two local packages of one name and version.
    for manifest in "$released/Cargo.toml" "$released/compat/Cargo.toml"; do
        sed -E -i.original -e 's/^(version = "[^"]*)"/\1-released"/' \
            -e 's/^(turnstile-.* version = "[^"]*)"/\1-released"/' "$manifest"
    done
    touch "$released/unpacked-$RELEASE"
fi

# The main workspace's versions of every dependency.
cp "$repository/Cargo.lock" "$runner/Cargo.lock"
# Where a loop lies within a cache line can change its time by a third. With every function at the
# start of a line, the same code takes the same time in both of its copies.
export RUSTFLAGS="${RUSTFLAGS:-} -C llvm-args=-align-all-functions=6"
# Other flags would make cargo rebuild everything in the usual folder.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}/with-release
exec cargo run --release --manifest-path "$runner/Cargo.toml" "$@"
