"""Makes rustdoc's JSON, and follows re-exports through it from crate to crate."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
# Unstable, or of no use as a bound.
IGNORED_TRAITS = {"Drop", "Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def document(dependencies, packages):
    """The JSON of `packages`, by crate name, as a crate with these `[dependencies]` builds them."""
    target = TARGET / "api"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lib.rs").touch()
        Path(folder, "Cargo.toml").write_text(
            '[package]\nname = "probe"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
            f"[dependencies]\n{dependencies}\n"
        )
        shutil.copy(ROOT / "Cargo.lock", folder)
        flags = "-Zunstable-options --output-format=json --document-hidden-items --cap-lints=allow"
        env = dict(os.environ, RUSTC_BOOTSTRAP="1", RUSTDOCFLAGS=flags, CARGO_TARGET_DIR=str(target))
        names = [package.replace("-", "_") for package in packages]
        files = {name: target / "doc" / f"{name}.json" for name in names}
        for file in files.values():
            file.unlink(missing_ok=True)
        selection = [f"--package={package}" for package in packages]
        subprocess.run(["cargo", "doc", "-q", "--no-deps", *selection], cwd=folder, env=env, check=True)
    return {name: json.loads(file.read_text()) for name, file in files.items()}


def kind_of(item):
    return next(iter(item["inner"].items()))


class Crates:
    """Several crates' JSON, by name."""

    def __init__(self, crates):
        self.crates = crates
        self.local = {
            tuple(entry["path"]): (crate, id)
            for crate in crates.values()
            for id, entry in crate["paths"].items()
            if entry["crate_id"] == 0
        }

    def resolve(self, crate, id):
        """The crate that defines an item, and the item. `None` if that crate was not documented."""
        if str(id) not in crate["index"] or crate["index"][str(id)]["crate_id"] != 0:
            path = tuple(crate["paths"].get(str(id), {}).get("path", ()))
            crate, id = self.local.get(path, (crate, None))
        return crate, crate["index"].get(str(id))

    def children(self, crate, module):
        """For each name in a module: it, and what `resolve` gives."""
        for id in module["inner"]["module"]["items"] if module else []:
            item = crate["index"][str(id)]
            kind, body = kind_of(item)
            if kind == "extern_crate":
                root = self.crates.get(body["name"])
                yield item["name"], root, root and root["index"][str(root["root"])]
            elif kind == "use" and body["is_glob"]:
                yield from self.children(*self.resolve(crate, body["id"]))
            elif kind == "use":
                yield body["name"], *self.resolve(crate, body["id"])
            elif item["name"]:
                yield item["name"], crate, item
