//! Makes many changes to a sorted list, and moves no item more than twice.

use turnstile_storages::Index;

/// `list` and `wanted` ascend by index. Each index in `wanted` comes to have that item, or none.
pub(super) fn patch<I: Copy>(
    list: &mut Vec<I>,
    index_of: impl Fn(&I) -> Index,
    wanted: impl Iterator<Item = (Index, Option<I>)>,
) {
    // The place of a new item is counted as it will be once the old ones are gone.
    let (mut going, mut coming) = (Vec::new(), Vec::new());
    for (index, item) in wanted {
        match (list.binary_search_by_key(&index, &index_of), item) {
            (Ok(at), Some(item)) => list[at] = item,
            (Ok(at), None) => going.push(at),
            (Err(at), Some(item)) => coming.push((at - going.len(), item)),
            (Err(_), None) => {}
        }
    }

    for (nth, &at) in going.iter().enumerate() {
        let end = going.get(nth + 1).copied().unwrap_or(list.len());
        list.copy_within(at + 1..end, at - nth);
    }
    let mut end = list.len() - going.len();
    list.truncate(end);

    list.extend(coming.iter().map(|&(_, item)| item));
    for (nth, &(at, item)) in coming.iter().enumerate().rev() {
        list.copy_within(at..end, at + nth + 1);
        list[at + nth] = item;
        end = at;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_small_list_becomes_any_other() {
        let list = |bits: u32| (0..6).filter(|bit| bits >> bit & 1 == 1).collect::<Vec<_>>();
        for (before, after) in (0..64).flat_map(|a| (0..64).map(move |b| (a, b))) {
            let (mut patched, expected) = (list(before), list(after));
            let named = list((before ^ after) | 0b10010).into_iter();
            patch(&mut patched, |&i| i, named.map(|i| (i, expected.contains(&i).then_some(i))));
            assert_eq!(patched, expected);
        }
    }
}
