//! The modules of src/ import only from those that docs/architecture.md lists below them.

use std::{
    fs,
    path::{Path, PathBuf},
};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Each path that starts at `crate::`, with its groups written out.
fn imports(code: &str) -> Vec<String> {
    let code = String::from_iter(code.lines().map(|line| line.split("//").next().unwrap()));
    let mut found = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (mut path, mut groups) = (String::new(), Vec::new());
        for c in rest.chars() {
            match (c, groups.last()) {
                ('{', _) if path.is_empty() || path.ends_with(':') => groups.push(path.len()),
                (',' | '}', Some(&start)) => {
                    found.extend((path.len() > start).then(|| path.clone()));
                    path.truncate(start);
                    if c == '}' {
                        groups.pop();
                        let Some(&outer) = groups.last() else { break };
                        path.truncate(outer);
                    }
                }
                (' ', Some(_)) => {}
                _ if c.is_alphanumeric() || "_:*".contains(c) => path.push(c),
                _ => {
                    found.push(path);
                    break;
                }
            }
        }
    }
    found
}

#[test]
fn the_scan_finds_grouped_and_inline_paths() {
    let code = "use crate::{a::{B, c::C}, D,\n};\nfn f(_: crate::e::F<G, H>) {}";
    assert_eq!(imports(code), ["a::B", "a::c::C", "D", "e::F"]);
}

#[test]
fn the_modules_form_a_ladder() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let drawing = page.split("## The ladder").nth(1).unwrap().split("```").nth(1).unwrap();
    let ladder = Vec::from_iter(drawing.lines().skip(1).filter_map(|line| line.split(' ').next()));
    let rung = |path: &str| {
        let holds = |module: &str| format!("{path}::").starts_with(&format!("{module}::"));
        (0..ladder.len()).filter(|&at| holds(ladder[at])).max_by_key(|&at| ladder[at].len())
    };

    let (src, mut faults) = (root.join("src"), Vec::new());
    for file in files(&src) {
        let path = file.strip_prefix(&src).unwrap().with_extension("");
        let module = Vec::from_iter(path.iter().map(|name| name.to_str().unwrap())).join("::");
        // These are lists of re-exports, or no part of the library.
        let is_topic = path.iter().count() == 2 && path.ends_with("mod");
        if is_topic || ["lib", "prelude"].contains(&&*module) || module.starts_with("doctests") {
            continue;
        }
        let own = rung(&module).unwrap_or_else(|| panic!("{module} is not on the ladder"));
        let strays = imports(&fs::read_to_string(&file).unwrap()).into_iter();
        let strays = strays.filter(|path| rung(path).is_none_or(|rung| rung < own));
        faults.extend(strays.map(|path| format!("{module} uses crate::{path}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
