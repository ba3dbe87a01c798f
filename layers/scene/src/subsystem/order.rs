//! The order of subsystems, which go by their numbers of registration here.

/// The first runs before the second.
pub(super) type Rule = [usize; 2];

/// Each place goes to the lowest number that waits for no other. The rules have no cycle.
pub(super) fn sort(count: usize, rules: &[Rule]) -> Vec<usize> {
    let (mut order, mut is_placed) = (Vec::with_capacity(count), vec![false; count]);
    while let Some(next) = (0..count).find(|&number| {
        !is_placed[number]
            && rules.iter().all(|&[first, second]| second != number || is_placed[first])
    }) {
        is_placed[next] = true;
        order.push(next);
    }
    order
}

/// A shortest chain of rules that leads from `start` to `end`, with both.
pub(super) fn chain(start: usize, end: usize, rules: &[Rule]) -> Option<Vec<usize>> {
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
