"""Runs a release's tests, examples and manual against today's library."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from api.rustdoc import ROOT, TARGET

# They are built without optimisation.
ARGUMENTS = {"asteroids": ["--frames", "20"]}


def features_of(package):
    """All but `window`, which only an example uses."""
    return sorted(set(package["features"]) - {"default", "window"})


def toml(value):
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(pairs)} }}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def manifest(package, tree, folder):
    """A package with the released one's tests and examples, which takes its library from today."""
    today = lambda path: str(ROOT / Path(path).relative_to(tree))
    name = package["name"]
    dependencies = {name: {"path": today(Path(package["manifest_path"]).parent), "default-features": False}}
    for listed in package["dependencies"]:
        source = {"path": today(listed["path"])} if "path" in listed else {"version": listed["req"]}
        dependencies[listed["rename"] or listed["name"]] = source | {
            "package": listed["name"],
            "optional": listed["optional"],
            "default-features": listed["uses_default_features"],
            "features": listed["features"],
        }
    features = {key: [*implied, f"{name}/{key}"] for key, implied in package["features"].items()}
    targets = lambda kind: [
        {"name": target["name"], "path": target["src_path"]}
        for target in package["targets"]
        if target["kind"] == [kind]
    ]
    tables = {
        "package": {"name": f"released-{name}", "edition": package["edition"]},
        "lib": {"path": str(folder / "manual.rs"), "test": False},
        "features": features | {"default": features_of(package)},
        "dependencies": dependencies,
        "test": targets("test"),
        "example": targets("example"),
        "lints": {"rust": {"warnings": "allow"}},
    }
    return "".join(f"{key} = {toml(table)}\n" for key, table in tables.items())


def write(path, text):
    """Leaves an equal file alone, or cargo would build again."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def prepare(packages, tree, workspace):
    for package in packages:
        folder = workspace / package["name"]
        write(folder / "Cargo.toml", manifest(package, tree, folder))
        is_root = Path(package["manifest_path"]).parent == tree
        pages = [tree / "README.md", *sorted(tree.glob("docs/*.md"))] if is_root else []
        module = lambda page: page.stem.lower().replace("-", "_")
        lines = (f"#[doc = include_str!({json.dumps(str(page))})] mod {module(page)} {{}}\n" for page in pages)
        write(folder / "manual.rs", "".join(lines))
    members = [package["name"] for package in packages]
    write(workspace / "Cargo.toml", f"workspace = {toml({'members': members, 'resolver': '3'})}\n")
    shutil.copy(ROOT / "Cargo.lock", workspace)


def run(command, folder):
    env = dict(os.environ, CARGO_TARGET_DIR=str(TARGET))
    options = dict(stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    return subprocess.run(command, cwd=folder, env=env, timeout=1200, **options)


def suite(name, command, folder):
    """Each test of one libtest suite, with `None` if it passed, and else what it printed."""
    finished = run(command, folder)
    output = finished.stdout
    # A doctest's name starts with its file's path.
    full = lambda test: f"{name} {test.split(' - ', 1)[-1]}"
    line = r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (?!ignored)"
    results = {full(test): None for test in re.findall(line, output, re.M)}
    for block in re.findall(r"^failures:\n((?:    .+\n)+)", output, re.M):
        for test in map(str.strip, block.splitlines()):
            printed = re.search(rf"^---- {re.escape(test)} stdout ----\n(.*?)^(?:---- |failures:)", output, re.M | re.S)
            results[full(test)] = (printed[1] if printed else "") or "It failed."
    is_whole = len(re.findall(r"^running \d+ test", output, re.M)) == output.count("\ntest result: ")
    if not is_whole or (finished.returncode and not any(results.values())):
        raise SystemExit(f"{output}\nthe released suite `{name}` did not run to its end")
    return results


def replay(packages, tree, workspace):
    """Each test and example by name, with `None` if it passed, and else what it printed."""
    packages = [p for p in packages if any(t["kind"] in (["test"], ["example"]) for t in p["targets"])]
    prepare(packages, tree, workspace)
    build = ["cargo", "build", "-q", "--tests", "--examples", "--message-format=json-render-diagnostics"]
    env = dict(os.environ, CARGO_TARGET_DIR=str(TARGET))
    built = subprocess.run(build, cwd=workspace, env=env, stdout=subprocess.PIPE, text=True)
    if built.returncode:
        raise SystemExit("the released tests and examples no longer compile: restore what they use")
    results = suite("manual", ["cargo", "test", "--doc", "--no-fail-fast"], workspace)
    # Some examples write a file.
    with tempfile.TemporaryDirectory() as scratch:
        for artifact in map(json.loads, built.stdout.splitlines()):
            if program := artifact.get("executable"):
                name = artifact["target"]["name"]
                if artifact["target"]["kind"] == ["test"]:
                    results |= suite(name, [program], scratch)
                else:
                    ran = run([program, *ARGUMENTS.get(name, [])], scratch)
                    results[f"example {name}"] = (ran.stdout or "It failed.") if ran.returncode else None
    return results
