//! Finds the name under which the user's `Cargo.toml` lists a dependency.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use toml_span::Value;

/// Which dependencies count.
#[derive(Clone, Copy, PartialEq)]
pub enum Among {
    All,
    /// Those that the library has on every target, and with any features.
    Unconditional,
}

/// What the package in `folder` calls `package`, if its manifest can be read and lists it.
pub fn dependency_name(folder: &Path, package: &str, among: Among) -> Option<String> {
    let manifest = Manifest::read(folder)?;
    let listed =
        || manifest.dependencies.iter().filter(|d| among == Among::All || d.is_unconditional);
    let is_renamed = |dependency: &&Dependency| {
        let inherited = || manifest.inherited_package(folder, &dependency.name);
        let source = if dependency.is_inherited { inherited() } else { dependency.package.clone() };
        source.as_deref() == Some(package)
    };
    // The usual name goes first, as a renamed copy beside it is another version.
    let found = listed().find(|d| d.name == package).or_else(|| listed().find(is_renamed));
    found.map(|dependency| dependency.name.clone())
}

#[derive(Default)]
struct Manifest {
    dependencies: Vec<Dependency>,
    /// `[workspace.dependencies]`.
    shared: Vec<Dependency>,
    /// `package.workspace`.
    workspace: Option<String>,
}

struct Dependency {
    name: String,
    package: Option<String>,
    is_inherited: bool,
    is_unconditional: bool,
}

impl Manifest {
    fn read(folder: &Path) -> Option<Arc<Self>> {
        // Keyed by the text, since an editor keeps this library loaded while the file changes.
        static PARSED: Mutex<BTreeMap<String, Arc<Manifest>>> = Mutex::new(BTreeMap::new());
        let text = fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        let parse = |text: &String| Arc::new(Self::parse(text).unwrap_or_default());
        Some(parsed.entry(text).or_insert_with_key(parse).clone())
    }

    fn parse(text: &str) -> Option<Self> {
        let root = &toml_span::parse(text).ok()?;
        let mut dependencies = Vec::new();
        let targets = entries(field(root, "target")).map(|(_, target)| (target, false));
        for (parent, is_any_target) in [(root, true)].into_iter().chain(targets) {
            for kind in ["dependencies", "dev-dependencies", "build-dependencies"] {
                let is_always_built = is_any_target && kind == "dependencies";
                dependencies.extend(dependencies_in(field(parent, kind), is_always_built));
            }
        }
        let nested = |table, key| field(field(root, table)?, key);
        Some(Self {
            dependencies,
            shared: dependencies_in(nested("workspace", "dependencies"), false).collect(),
            workspace: nested("package", "workspace").and_then(Value::as_str).map(Into::into),
        })
    }

    /// The package that the workspace has renamed to `name`.
    fn inherited_package(&self, folder: &Path, name: &str) -> Option<String> {
        let start = folder.join(self.workspace.as_deref().unwrap_or_default());
        let package_in = |root: Arc<Self>| {
            root.shared.iter().find(|shared| shared.name == name).map(|d| d.package.clone())
        };
        start.ancestors().filter_map(Self::read).find_map(package_in)?
    }
}

fn dependencies_in(
    table: Option<&Value>,
    is_always_built: bool,
) -> impl Iterator<Item = Dependency> {
    entries(table).map(move |(name, entry)| {
        let is = |key| field(entry, key).and_then(Value::as_bool) == Some(true);
        Dependency {
            name: name.into(),
            package: field(entry, "package").and_then(Value::as_str).map(Into::into),
            is_inherited: is("workspace"),
            is_unconditional: is_always_built && !is("optional"),
        }
    })
}

fn field<'a, 'i>(table: &'a Value<'i>, key: &str) -> Option<&'a Value<'i>> {
    table.as_table()?.get(key)
}

fn entries<'a, 'i>(table: Option<&'a Value<'i>>) -> impl Iterator<Item = (&'a str, &'a Value<'i>)> {
    let pairs = table.and_then(Value::as_table).into_iter().flatten();
    pairs.map(|(key, value)| (&*key.name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKSPACE: &str = "[workspace.dependencies]\nspecs = '0.20'\nlog = '0.4'\n\
                             shared = { package = 'specs' }";

    #[test]
    fn every_way_to_list_a_dependency() {
        let root = std::env::temp_dir().join(format!("turnstile-derive-{}", std::process::id()));
        let write = |folder: &str, text| {
            fs::create_dir_all(root.join(folder)).unwrap();
            fs::write(root.join(folder).join("Cargo.toml"), text).unwrap();
        };
        write("", WORKSPACE);
        write("aside", "[workspace.dependencies]\nfar.package = 'specs'");

        // The manifest, the name in it, and whether the dependency is unconditional.
        for (text, name, is_unconditional) in [
            ("[dependencies]\nlog = '0.4'\nspecs = '0.20'", Some("specs"), true),
            ("\u{feff}[dependencies]\r\nspecs.workspace = true\r\n", Some("specs"), true),
            ("[dependencies.ecs] # Renamed.\npackage = 'specs'", Some("ecs"), true),
            ("dependencies = { 'my-ecs' = {\npackage = 'specs',\n} }", Some("my-ecs"), true),
            ("[dependencies]\nold.package = 'specs'\nspecs = '0.20'", Some("specs"), true),
            ("[dependencies]\nlog.workspace = true\nshared.workspace = true", Some("shared"), true),
            (
                "package.workspace = '../../aside'\ndependencies.far.workspace = true",
                Some("far"),
                true,
            ),
            ("[dependencies.specs]\noptional = true", Some("specs"), false),
            ("[dev-dependencies]\necs.package = 'specs'", Some("ecs"), false),
            ("[build-dependencies]\necs.package = 'specs'", Some("ecs"), false),
            ("[target.'cfg(unix)'.dependencies]\necs.package = 'specs'", Some("ecs"), false),
            (
                "[dependencies]\nspecs-derive = '0.4'\n[patch.crates-io]\nspecs.path = 'x'",
                None,
                false,
            ),
            ("[dependencies", None, false),
        ] {
            write("crates/game", text);
            let find = |among| dependency_name(&root.join("crates/game"), "specs", among);
            assert_eq!(find(Among::All).as_deref(), name, "{text}");
            assert_eq!(find(Among::Unconditional).is_some(), is_unconditional, "{text}");
        }
        fs::remove_dir_all(root).unwrap();
    }
}
