//! A mask whose size follows its members, where a `BitSet`'s follows the highest of them.

use hibitset::BitSetLike;

use crate::Index;
use crate::mask::{WORD_BITS, Words, indices, ones};

/// A longer list becomes a tree, which bounds the cost of an insertion.
const LONGEST_LIST: usize = 64;
/// A tree that shrinks to this becomes a list. The gap keeps a set from changing form at each step.
const SMALLEST_TREE: usize = 16;

/// A set of indices, each below `MAX_INDICES`. Adding or removing one takes bounded time.
#[derive(Clone)]
pub struct SparseSet(Form);

#[derive(Clone)]
enum Form {
    One(Index),
    /// Ascending.
    List(Vec<Index>),
    Tree(Box<Tree>),
}

/// The four layers of a mask, without their empty words.
#[derive(Clone, Default)]
struct Tree {
    len: usize,
    root: Node<Node<Node<usize>>>,
}

/// One word of a summary layer, and a child for each of its set bits. No child is empty.
#[derive(Clone, Default)]
struct Node<C> {
    bits: usize,
    children: Vec<C>,
}

impl SparseSet {
    /// The empty set.
    #[inline]
    pub const fn new() -> Self {
        Self(Form::List(Vec::new()))
    }

    /// The set of one index, which allocates nothing.
    #[inline]
    pub const fn of(index: Index) -> Self {
        Self(Form::One(index))
    }

    /// How many indices it holds.
    #[inline]
    pub fn count(&self) -> usize {
        self.tree().map_or(self.list().len(), |tree| tree.len)
    }

    /// The indices, ascending.
    #[inline]
    pub fn indices(&self) -> impl Iterator<Item = Index> {
        let mut in_tree = self.tree().map(|_| indices(self));
        self.list().iter().copied().chain(std::iter::from_fn(move || in_tree.as_mut()?.next()))
    }

    /// Adds an index, unless it is there.
    pub fn insert(&mut self, index: Index) {
        match &mut self.0 {
            Form::One(only) if *only == index => {}
            Form::One(only) => self.0 = Form::List(vec![index.min(*only), index.max(*only)]),
            Form::List(list) if list.is_empty() => self.0 = Form::One(index),
            Form::List(list) if list.len() < LONGEST_LIST => {
                if let Err(position) = list.binary_search(&index) {
                    list.insert(position, index);
                }
            }
            Form::List(list) => {
                let mut tree = Box::<Tree>::default();
                list.iter().chain([&index]).for_each(|&index| tree.insert(index));
                self.0 = Form::Tree(tree);
            }
            Form::Tree(tree) => tree.insert(index),
        }
    }

    /// Takes an index out, and says whether it was there.
    pub fn remove(&mut self, index: Index) -> bool {
        if !self.contains(index) {
            return false;
        }
        match &mut self.0 {
            Form::One(_) => *self = Self::new(),
            Form::List(list) => list.retain(|&member| member != index),
            Form::Tree(tree) => {
                tree.remove(index);
                if tree.len <= SMALLEST_TREE {
                    self.0 = Form::List(self.indices().collect());
                }
            }
        }
        true
    }

    /// Adds all of `other`, a word at a time where it can.
    pub fn insert_all(&mut self, other: &Self) {
        if other.tree().is_none() {
            return other.list().iter().for_each(|&index| self.insert(index));
        }
        for (word, bits) in Words::new(other) {
            match &mut self.0 {
                Form::Tree(tree) => tree.insert_word(word, bits),
                _ => ones(bits).for_each(|bit| self.insert((word * WORD_BITS + bit) as Index)),
            }
        }
    }

    /// The members, unless they are in a tree.
    #[inline]
    fn list(&self) -> &[Index] {
        match &self.0 {
            Form::One(only) => std::slice::from_ref(only),
            Form::List(list) => list,
            Form::Tree(_) => &[],
        }
    }

    #[inline]
    fn tree(&self) -> Option<&Tree> {
        if let Form::Tree(tree) = &self.0 { Some(tree) } else { None }
    }

    /// Works out one word of a layer from the list.
    #[inline]
    fn word_of_list(&self, layer: u32, word: usize) -> usize {
        let bit_of = |&index: &Index| index as usize / WORD_BITS.pow(layer);
        let list = self.list();
        let from = list.partition_point(|index| bit_of(index) / WORD_BITS < word);
        let bits = list[from..].iter().map(bit_of).take_while(|bit| bit / WORD_BITS == word);
        bits.fold(0, |all, bit| all | 1 << (bit % WORD_BITS))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match &self.0 {
            Form::One(_) => 0,
            Form::List(list) => list.capacity() * size_of::<Index>(),
            Form::Tree(tree) => {
                let of_region = |region: &Node<Node<usize>>| {
                    region.heap_bytes()
                        + region.children.iter().map(Node::heap_bytes).sum::<usize>()
                };
                let regions: usize = tree.root.children.iter().map(of_region).sum();
                size_of::<Tree>() + tree.root.heap_bytes() + regions
            }
        }
    }
}

impl Default for SparseSet {
    fn default() -> Self {
        Self::new()
    }
}

impl BitSetLike for SparseSet {
    #[inline]
    fn layer3(&self) -> usize {
        self.tree().map_or_else(|| self.word_of_list(3, 0), |tree| tree.root.bits)
    }

    #[inline]
    fn layer2(&self, region: usize) -> usize {
        let Some(tree) = self.tree() else { return self.word_of_list(2, region) };
        tree.root.child(region).map_or(0, |region| region.bits)
    }

    #[inline]
    fn layer1(&self, block: usize) -> usize {
        let Some(tree) = self.tree() else { return self.word_of_list(1, block) };
        tree.block(block).map_or(0, |block| block.bits)
    }

    #[inline]
    fn layer0(&self, word: usize) -> usize {
        let Some(tree) = self.tree() else { return self.word_of_list(0, word) };
        *tree.block(word / WORD_BITS).and_then(|block| block.child(word % WORD_BITS)).unwrap_or(&0)
    }

    #[inline]
    fn contains(&self, index: Index) -> bool {
        self.layer0(index as usize / WORD_BITS) >> (index as usize % WORD_BITS) & 1 == 1
    }
}

/// Which child leads to `word`, at each node from the root down.
fn path(word: usize) -> [usize; 3] {
    [word / WORD_BITS / WORD_BITS, word / WORD_BITS % WORD_BITS, word % WORD_BITS]
}

impl Tree {
    #[inline]
    fn block(&self, block: usize) -> Option<&Node<usize>> {
        self.root.child(block / WORD_BITS)?.child(block % WORD_BITS)
    }

    fn insert(&mut self, index: Index) {
        self.insert_word(index as usize / WORD_BITS, 1 << (index as usize % WORD_BITS));
    }

    fn insert_word(&mut self, word: usize, bits: usize) {
        let [region, block, word] = path(word);
        let stored = self.root.make_child(region).make_child(block).make_child(word);
        self.len += (bits & !*stored).count_ones() as usize;
        *stored |= bits;
    }

    /// `index` is a member.
    fn remove(&mut self, index: Index) {
        let [region, block, word] = path(index as usize / WORD_BITS);
        self.len -= 1;
        self.root.shrink_child(region, |region| {
            region.shrink_child(block, |block| {
                block.shrink_child(word, |bits| {
                    *bits &= !(1 << (index as usize % WORD_BITS));
                    *bits
                })
            })
        });
    }
}

impl<C: Default> Node<C> {
    /// Where the child of `bit` lies, or would lie.
    #[inline]
    fn position(&self, bit: usize) -> usize {
        (self.bits & !(!0 << bit)).count_ones() as usize
    }

    #[inline]
    fn child(&self, bit: usize) -> Option<&C> {
        (bit < WORD_BITS && self.bits >> bit & 1 == 1).then(|| &self.children[self.position(bit)])
    }

    fn make_child(&mut self, bit: usize) -> &mut C {
        let position = self.position(bit);
        if self.bits >> bit & 1 == 0 {
            self.children.insert(position, C::default());
            self.bits |= 1 << bit;
        }
        &mut self.children[position]
    }

    /// `shrink` returns the bits that the child has left, and this returns those of the node.
    fn shrink_child(&mut self, bit: usize, shrink: impl FnOnce(&mut C) -> usize) -> usize {
        let position = self.position(bit);
        if shrink(&mut self.children[position]) == 0 {
            self.children.remove(position);
            self.bits &= !(1 << bit);
        }
        self.bits
    }

    fn heap_bytes(&self) -> usize {
        self.children.capacity() * size_of::<C>()
    }
}

#[cfg(test)]
mod tests {
    use hibitset::BitSet;

    use super::*;
    use crate::mask::MAX_INDICES;

    fn near_an_edge(rng: &mut fastrand::Rng) -> Index {
        let edge = [0, WORD_BITS.pow(2), WORD_BITS.pow(3), MAX_INDICES][rng.usize(..4)];
        rng.usize(edge.saturating_sub(70)..MAX_INDICES.min(edge + 70)) as Index
    }

    fn layers(mask: &impl BitSetLike, index: Index) -> ([usize; 4], bool) {
        let at = |layer| index as usize / WORD_BITS.pow(layer);
        let words = [mask.layer0(at(1)), mask.layer1(at(2)), mask.layer2(at(3)), mask.layer3()];
        (words, mask.contains(index))
    }

    #[test]
    fn it_equals_a_bitset_while_it_grows_and_shrinks() {
        let mut rng = fastrand::Rng::with_seed(0);
        let (mut set, mut model) = (SparseSet::new(), BitSet::new());
        for step in 0..3000 {
            let mut index = near_an_edge(&mut rng);
            if step % 500 < 150 {
                set.insert(index);
                model.add(index);
            } else {
                index = rng.choice(set.indices().chain([index]).collect::<Vec<_>>()).unwrap();
                assert_eq!(set.remove(index), model.remove(index));
            }
            assert!(set.indices().eq(&model));
            assert_eq!(set.count(), (&model).iter().count());
            for index in [index, near_an_edge(&mut rng)] {
                assert_eq!(layers(&set, index), layers(&model, index));
            }
            assert!(!set.contains(Index::MAX));
        }
    }

    #[test]
    fn any_two_forms_unite() {
        let mut rng = fastrand::Rng::with_seed(1);
        let sizes = [0, 1, 40, 200];
        for lengths in sizes.into_iter().flat_map(|a| sizes.map(|b| [a, b])) {
            let mut model = BitSet::new();
            let [mut union, other] = lengths.map(|length| {
                let mut set = SparseSet::new();
                (0..length).for_each(|_| set.insert(near_an_edge(&mut rng)));
                model.extend(set.indices());
                set
            });
            union.insert_all(&other);
            assert!(union.indices().eq(&model));
            assert_eq!(union.count(), model.iter().count());
        }
    }

    #[test]
    fn a_few_high_indices_take_a_few_bytes() {
        let mut set = SparseSet::new();
        set.insert(MAX_INDICES as Index - 1);
        assert_eq!(set.heap_bytes(), 0);
        set.insert(0);
        assert_eq!(set.heap_bytes(), 8);
    }
}
