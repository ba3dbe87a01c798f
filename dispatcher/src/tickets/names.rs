//! Readable names for systems and data.

use shred::ResourceId;

use super::Slot;

/// Drops the module paths from a type's name. A closure keeps the name of its function.
pub fn short_name(type_name: &str) -> String {
    let mut short = String::new();
    let mut segment_start = 0;
    let mut rest = type_name;
    while let Some(next) = rest.chars().next() {
        if rest.starts_with("::") && !rest.starts_with("::{") {
            short.truncate(segment_start);
            rest = &rest[2..];
            continue;
        }
        short.push(next);
        rest = &rest[next.len_utf8()..];
        if !next.is_alphanumeric() && !"_:{}".contains(next) {
            segment_start = short.len();
        }
    }
    short
}

/// Names the resources of the system data called `type_name`.
///
/// shred lists resources by id alone, but in the order in which the type mentions them. Nothing is
/// learnt unless the two lists line up.
pub fn learn_names(type_name: &'static str, reads: &[ResourceId], writes: &[ResourceId]) {
    for (wrapper, ids) in
        [("shred::world::data::Read<", reads), ("shred::world::data::Write<", writes)]
    {
        let name_of = |id: &ResourceId| Slot::of_id(id.clone()).type_name();
        let known: Vec<_> = ids.iter().filter_map(name_of).collect();
        let unnamed: Vec<_> = ids.iter().filter(|id| name_of(id).is_none()).collect();
        let mentioned = type_name.split(wrapper).skip(1).map(first_type_argument);
        let names: Vec<_> = mentioned.filter(|name| !known.contains(name)).collect();
        if names.len() == unnamed.len() {
            for (id, name) in unnamed.into_iter().zip(names) {
                Slot::named(id.clone(), name);
            }
        }
    }
}

fn first_type_argument(arguments: &str) -> &str {
    let arguments = arguments.strip_prefix("'_, ").unwrap_or(arguments);
    let mut depth = 0;
    let end = arguments.find(|next| {
        match next {
            ',' | '>' if depth == 0 => return true,
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
        false
    });
    &arguments[..end.unwrap_or(arguments.len())]
}

#[cfg(test)]
mod tests {
    use std::any::type_name;

    use shred::{Read, ReadExpect, SystemData, Write};

    use super::*;

    #[test]
    fn paths_are_dropped_and_closures_keep_their_function() {
        assert_eq!(short_name("a::b::Map<c::Key, (d::Été, u8)>"), "Map<Key, (Été, u8)>");
        assert_eq!(short_name("game::setup::{{closure}}"), "setup::{{closure}}");
    }

    #[test]
    fn resources_are_named_from_the_data_type() {
        #[derive(Default)]
        struct Clock;
        #[derive(Default)]
        struct Score;
        type Data<'a> = (Read<'a, Clock>, Write<'a, Vec<(Score, u8)>>, ReadExpect<'a, Score>);

        learn_names(type_name::<Data>(), &Data::reads(), &Data::writes());

        let ids = Data::reads().into_iter().chain(Data::writes());
        let names: Vec<_> = ids.map(|id| Slot::of_id(id).name()).collect();
        assert_eq!(names, ["Clock", "Score", "Vec<(Score, u8)>"]);
    }
}
