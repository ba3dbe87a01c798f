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

# The main workspace's versions and folder, so that the two share the builds of their dependencies.
cp "$repository/Cargo.lock" "$runner/Cargo.lock"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}
exec cargo run --release --manifest-path "$runner/Cargo.toml" "$@"
