//! The modules of src/ import only from those that src/lib.rs lists before them.

use std::{fs, path::Path};

/// The code of a module's files, without comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

/// The first name of each path that starts at `crate::`.
fn imports(code: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let mut found = Vec::new();
    for (at, prefix) in code.match_indices("crate::") {
        let (rest, mut depth) = (&code[at + prefix.len()..], 0);
        found.push(name(rest));
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => found.push(name(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    found.retain(|name| !name.is_empty());
    found
}

#[test]
fn the_scan_finds_grouped_and_inline_paths() {
    let code = "use crate::{a::{B, C}, D,\n};\nfn f(_: crate::e::F<G, H>) {}";
    assert_eq!(imports(code), ["a", "D", "e"]);
}

#[test]
fn the_modules_form_a_ladder() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = code(&src.join("lib.rs"));
    let lines = root.lines().map(|line| line.trim_start_matches("pub "));
    let ladder: Vec<_> =
        lines.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert_eq!(ladder.len() + 1, fs::read_dir(&src).unwrap().count());

    let mut faults = Vec::new();
    // The prelude is a list of re-exports itself.
    for (rung, &module) in ladder.iter().enumerate().filter(|(_, name)| **name != "prelude") {
        let folder = src.join(module);
        let code = code(&if folder.is_dir() { folder } else { folder.with_extension("rs") });
        let strays = imports(&code).into_iter().filter(|name| !ladder[..=rung].contains(name));
        faults.extend(strays.map(|name| format!("{module} uses crate::{name}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
