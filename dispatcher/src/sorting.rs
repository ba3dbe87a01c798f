//! A sort for short lists and cold paths.
//!
//! The standard sorts are compiled anew for each type and comparison, which is slow to build. This one
//! sorts positions, so that nearly all of it is compiled once.

use std::cmp::Ordering;

/// Up to this length, items are sorted where they lie, and nothing is allocated.
const SHORT: usize = 20;

/// Stable sorts that are quick to compile, and slower to run than the standard ones.
pub trait ColdSort<T> {
    /// As [`slice::sort_by`].
    fn cold_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// As [`slice::sort_by_key`].
    fn cold_sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.cold_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// As [`slice::sort`].
    fn cold_sort(&mut self)
    where
        T: Ord,
    {
        self.cold_sort_by(T::cmp);
    }
}

impl<T> ColdSort<T> for [T] {
    fn cold_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        sort(self.len(), &mut (self, compare));
    }
}

/// A list whose type is not known.
trait List {
    fn compare(&mut self, a: usize, b: usize) -> Ordering;
    fn swap(&mut self, a: usize, b: usize);
}

impl<T, F: FnMut(&T, &T) -> Ordering> List for (&mut [T], F) {
    fn compare(&mut self, a: usize, b: usize) -> Ordering {
        (self.1)(&self.0[a], &self.0[b])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.0.swap(a, b);
    }
}

#[inline(never)]
fn sort(len: usize, list: &mut dyn List) {
    if len <= SHORT {
        for mut place in 1..len {
            while place > 0 && list.compare(place - 1, place).is_gt() {
                list.swap(place - 1, place);
                place -= 1;
            }
        }
        return;
    }
    // Where each place's item comes from. A place that has got it points at itself.
    let mut origins = Vec::from_iter(0..len);
    origins.sort_unstable_by(|&a, &b| list.compare(a, b).then(a.cmp(&b)));
    for start in 0..len {
        let mut place = start;
        loop {
            let origin = std::mem::replace(&mut origins[place], place);
            if origin == start {
                break;
            }
            list.swap(place, origin);
            place = origin;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (len, keys) in (0..3 * SHORT).flat_map(|len| [1, 3, 200].map(|keys| (len, keys))) {
            let mut ours = Vec::from_iter((0..len).map(|place| (rng.u8(..keys), place)));
            let mut standard = ours.clone();
            ours.cold_sort_by_key(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
        }
    }
}
