//! The names of a schedule's systems.
//!
//! | Name | Is | Serves |
//! |---|---|---|
//! | Own | Its function's or type's, long enough to tell it from the others | Messages |
//! | Title | Its first label, or else its own name | Graphs, profiles and spans |
//! | Stable | Its first label, or else its short name; numbered where that repeats | Its state |

use rustc_hash::FxHashMap;
use turnstile_dispatcher::internal::{distinct_names, short_name};

use super::{outline::Node, systems::Role};

/// Names the steps, and returns each system's stable name.
pub(super) fn name_systems(nodes: &mut [Node]) -> Vec<Option<String>> {
    let own = distinct_names(&Vec::from_iter(nodes.iter().map(|node| node.type_name.as_str())));
    let mut namesakes = FxHashMap::<String, usize>::default();
    own.iter().for_each(|name| *namesakes.entry(name.clone()).or_default() += 1);
    let mut numbers = FxHashMap::<String, usize>::default();
    let name = |(node, own): (&mut Node, &String)| {
        if node.role == Role::Structure {
            return None;
        }
        node.step.rename(&match &node.label {
            // A closure has no name of its own.
            Some(label) if own.contains("{{closure}}") => label.clone(),
            Some(label) if namesakes[own] > 1 => format!("{own} ({label})"),
            _ => own.clone(),
        });
        node.label.iter().for_each(|label| node.step.set_title(label));
        let stem = node.label.clone().unwrap_or_else(|| short_name(&node.type_name));
        let mut stable = stem.clone();
        while numbers.contains_key(&stable) {
            let number = numbers.entry(stem.clone()).and_modify(|n| *n += 1).or_insert(1);
            stable = format!("{stem}#{number}");
        }
        numbers.insert(stable.clone(), 1);
        Some(stable)
    };
    nodes.iter_mut().zip(&own).map(name).collect()
}
