//! Finds names for the resources that shred lists by id alone.

use shred::ResourceId;

use super::Slot;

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
    let (mut depth, mut previous) = (0, ' ');
    let end = arguments.find(|next| {
        match next {
            '>' if previous == '-' => {}
            ',' | '>' if depth == 0 => return true,
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
        previous = next;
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

    #[test]
    fn an_arrow_closes_no_bracket() {
        type Data<'a> = (ReadExpect<'a, fn(u8) -> u16>, ReadExpect<'a, Vec<fn() -> Option<u8>>>);

        learn_names(type_name::<Data>(), &Data::reads(), &[]);

        let names: Vec<_> = Data::reads().into_iter().map(|id| Slot::of_id(id).name()).collect();
        assert_eq!(names, ["fn(u8) -> u16", "Vec<fn() -> Option<u8>>"]);
    }
}
