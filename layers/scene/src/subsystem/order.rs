//! The order of subsystems.

pub(super) type Name = &'static str;

/// The first runs before the second, if both are there.
pub(super) type Rule = [Name; 2];

/// Each place goes to the earliest of `names` that waits for no other. The rules have no cycle.
pub(super) fn sort(names: &[Name], rules: &[Rule]) -> Vec<Name> {
    let (mut order, mut left) = (Vec::with_capacity(names.len()), names.to_vec());
    while let Some(next) = left.iter().position(|name| {
        rules.iter().all(|[first, second]| second != name || !left.contains(first))
    }) {
        order.push(left.remove(next));
    }
    order
}

/// A shortest chain of rules that leads from `start` to `end`, with both.
pub(super) fn chain(start: Name, end: Name, rules: &[Rule]) -> Option<Vec<Name>> {
    let (mut chains, mut next) = (vec![vec![start]], 0);
    loop {
        let chain = chains.get(next)?.clone();
        if chain.ends_with(&[end]) {
            return Some(chain);
        }
        for &[first, second] in rules {
            if chain.ends_with(&[first]) && !chains.iter().any(|known| known.ends_with(&[second])) {
                chains.push([&chain[..], &[second]].concat());
            }
        }
        next += 1;
    }
}
