//! Shortens the names of types and functions.

use rustc_hash::FxHashMap;

/// Drops the module paths from a type's name. A method keeps its type, and a closure its function.
pub fn short_name(type_name: &str) -> String {
    Name::parse(type_name).shown()
}

/// Short names, with as many modules as it takes to tell different types apart.
pub fn distinct_names(type_names: &[&str]) -> Vec<String> {
    let mut names: FxHashMap<_, _> =
        type_names.iter().map(|&full| (full, Name::parse(full))).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        let mut lookalikes = FxHashMap::<String, Vec<&mut Name>>::default();
        names.values_mut().for_each(|name| lookalikes.entry(name.shown()).or_default().push(name));
        lookalikes.values_mut().for_each(|group| has_grown |= lengthen(group));
    }
    type_names.iter().map(|full| names[full].shown()).collect()
}

/// Shows one more module of each path in which the names differ. Returns whether there was any.
fn lengthen(group: &mut [&mut Name<'_>]) -> bool {
    let mut has_grown = false;
    for index in 0..group.iter().map(|name| name.0.len()).min().unwrap_or(0) {
        if group.iter().any(|name| name.0[index].segments != group[0].0[index].segments) {
            for path in group.iter_mut().map(|name| &mut name.0[index]) {
                has_grown |= path.hidden > 0;
                path.hidden = path.hidden.saturating_sub(1);
            }
        }
    }
    has_grown
}

struct Name<'a>(Vec<Path<'a>>);

/// Such as `game::Pilot::tick`, and the punctuation up to the next path.
struct Path<'a> {
    segments: Vec<&'a str>,
    /// How many segments are left out, from the front.
    hidden: usize,
    punctuation: &'a str,
}

impl<'a> Name<'a> {
    fn parse(mut rest: &'a str) -> Self {
        let is_in_path = |next: char| next.is_alphanumeric() || "_:{}#".contains(next);
        let mut paths = Vec::new();
        while !rest.is_empty() {
            let (path, after) =
                rest.split_at(rest.find(|next| !is_in_path(next)).unwrap_or(rest.len()));
            let (punctuation, after) =
                after.split_at(after.find(is_in_path).unwrap_or(after.len()));
            let segments: Vec<_> = path.split("::").collect();
            paths.push(Path { hidden: modules_in(&segments), segments, punctuation });
            rest = after;
        }
        Self(paths)
    }

    fn shown(&self) -> String {
        self.0
            .iter()
            .map(|path| path.segments[path.hidden..].join("::") + path.punctuation)
            .collect()
    }
}

/// How many of a path's segments only say where the item is.
fn modules_in(segments: &[&str]) -> usize {
    // It goes on from `Gen<u8>` or `<A as B>`, so there is no module in it.
    if segments[0].is_empty() {
        return 0;
    }
    let item = segments.iter().rposition(|segment| !segment.starts_with('{')).unwrap_or(0);
    let is_type = |index: usize| segments[index].starts_with(char::is_uppercase);
    let is_method = item > 0 && is_type(item - 1) && !is_type(item);
    item - usize::from(is_method)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_are_dropped_and_all_else_is_kept() {
        for (full, short) in [
            ("", ""),
            ("a::b::Map<c::Key, (d::Été, u8)>", "Map<Key, (Été, u8)>"),
            ("game::setup::{{closure}}::{{closure}}", "setup::{{closure}}::{{closure}}"),
            ("game::Pilot::tick", "Pilot::tick"),
            ("game::Pilot::tick::{{closure}}", "Pilot::tick::{{closure}}"),
            ("game::Pilot::tick::Local", "Local"),
            ("<game::A as game::B>::f", "<A as B>::f"),
            ("game::Gen<u8>::step", "Gen<u8>::step"),
            ("game::spawn<game::A>::{{closure}}", "spawn<A>::{{closure}}"),
            ("game::<impl game::B for u8>::f", "<impl B for u8>::f"),
            ("a::Hook<fn(&a::B) -> a::C, [a::D; 2]>", "Hook<fn(&B) -> C, [D; 2]>"),
            ("&dyn a::Source<Item = a::B> + a::Send", "&dyn Source<Item = B> + Send"),
        ] {
            assert_eq!(short_name(full), short);
        }
    }

    #[test]
    fn lookalikes_grow_only_where_and_as_far_as_they_must() {
        let (full, distinct): (Vec<_>, Vec<_>) = [
            ("game::air::tick", "air::tick"),
            ("game::air::tick", "air::tick"),
            ("game::red::sea::tick", "red::sea::tick"),
            ("game::dead::sea::tick", "dead::sea::tick"),
            ("tick", "tick"),
            ("game::draw", "draw"),
            ("game::all::Sync<game::air::Hp>", "Sync<air::Hp>"),
            ("game::all::Sync<game::sea::Hp>", "Sync<sea::Hp>"),
        ]
        .into_iter()
        .unzip();
        assert_eq!(distinct_names(&full), distinct);
    }
}
