//! Hands values down a hierarchy, where something has changed.
//!
//! A node is *marked* if its input, its output or its parent may be another than at the last run. A
//! *top* is a marked node whose parent is not. Tops are taken shallowest first, and from each the work
//! goes down for as long as nodes are marked or their outputs change. Nodes of one depth have no
//! descendant in common, which is what lets threads share them out.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hibitset::{BitSet, BitSetLike};
use parking_lot::Mutex;
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::Workers};
use turnstile_storages::{
    AccessMut, DistinctStorage, Index, Masked, SharedGetMutStorage,
    internal::{
        BlockNews, Bookmark, Change, Cursor, HeldPanic, JournalCursor, Removals, SharedGetMutOnly,
        WORD_BITS, Words, add_word, ones,
    },
};

use super::{
    ChildOf, ReadLinks, Relation,
    depths::{Depths, Node},
    table::{LinkTable, NONE, Side},
};
use crate::{
    storage::{Component, ReadStorage, WriteStorage, shared_rows},
    system::{
        Param, Scope,
        custom::{Part, PerWorld, Place, Placed, Stash, Uses},
    },
};

/// Fewer nodes are done before a worker has woken.
const WORTH_WORKERS: usize = 4096;
/// Enough to even out subtrees of different sizes.
const SHARES: usize = 256;

/// A system parameter that works out each entity's `Out` from its own `In` and its parent's `Out`.
///
/// It reads `In` and the links, and writes `Out`. `R` is any acyclic relation with one target.
///
/// Only entities with both components take part, so let `In` require `Out`.
///
/// A changed `In` costs a call of the closure for it, and for the descendants whose parent's `Out`
/// changed. Without a `WatchedStorage`, its whole word counts as changed. A new parent costs in
/// proportion to the subtree that moved. Under `world.run`, each call is the first, and visits every
/// node.
///
/// Threads share out the subtrees of a level, from about 4,096 nodes on, while a single chain stays on
/// one thread. The parameter keeps 9 bytes for every index, and keeps the journals on.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// #[turnstile(requires(Visible))]
/// struct Shown(bool);
///
/// #[derive(Component, Default, PartialEq)]
/// struct Visible(bool);
///
/// fn inherit(mut visibility: Propagate<Shown, Visible>) {
///     visibility.run(|parent, own| Visible(own.0 && parent.is_none_or(|parent| parent.0)));
/// }
///
/// let mut world = World::new();
/// world.spawn((Shown(true), Children([(Shown(false), Children([Shown(true)]))])));
/// world.run(inherit);
/// assert!(world.read_storage::<Visible>().join().map(|it| it.0).filter(|&is| is).count() == 1);
/// ```
///
/// ```rust
/// use turnstile_ecs::{ChildOf, Link, Propagate, prelude::*};
///
/// #[derive(Component)]
/// #[storage(WatchedStorage)]
/// #[turnstile(requires(Altitude))]
/// struct Height(i32);
///
/// #[derive(Component, Default, PartialEq)]
/// struct Altitude(i32);
///
/// fn stack(mut altitudes: Propagate<Height, Altitude>) {
///     altitudes.run(|below, own| Altitude(below.map_or(0, |below| below.0) + own.0));
/// }
///
/// let mut world = World::new();
/// let hill = world.spawn(Height(100));
/// let flag = world.spawn((Height(5), Link(ChildOf, hill)));
/// let mut schedule = Schedule::builder().add(Stage::Last, stack).build().unwrap();
/// schedule.run(&mut world).unwrap();
/// assert_eq!(world.read_storage::<Altitude>().get(flag).unwrap().0, 105);
///
/// world.write_storage::<Height>().get_mut(hill).unwrap().0 = 200;
/// schedule.run(&mut world).unwrap();
/// assert_eq!(world.read_storage::<Altitude>().get(flag).unwrap().0, 205);
/// ```
pub struct Propagate<'a, In: Component, Out: Component, R: Relation = ChildOf> {
    links: ReadLinks<'a, R>,
    inputs: ReadStorage<'a, In>,
    outputs: WriteStorage<'a, Out>,
    state: &'a mut PropagateState,
}

#[derive(Default)]
pub struct PropagateState {
    progress: Progress,
    workers: Workers,
}

/// What is known of one world. It only saves work: from its default, the result is the same.
#[derive(Default)]
struct Progress {
    depths: Depths,
    input_words: JournalCursor,
    input_rows: Bookmark,
    output_words: JournalCursor,
    /// All unset between runs. Atomic only so that threads can share the list.
    marks: Vec<AtomicBool>,
    /// The rest is only kept for its memory.
    marked: BitSet,
    moved: Vec<Index>,
    tops: Vec<(u32, Index)>,
    levels: [Vec<Index>; 2],
}

fn touched_words(news: BlockNews) -> impl Iterator<Item = usize> {
    ones(news.touched).map(move |bit| news.block * WORD_BITS + bit)
}

impl Progress {
    /// Gathers the nodes to mark.
    fn look_for_changes<In: Component, Out: Component, R: Relation>(
        &mut self,
        table: &LinkTable<R>,
        inputs: &Masked<In, In::Storage>,
        outputs: &Masked<Out, Out::Storage>,
    ) {
        let (marked, present) = (&mut self.marked, inputs.mask());
        let mut goes_on = self.depths.catch_up(table, &mut self.moved);
        if let Some(mut log) = inputs.log_if_any() {
            log.collect(Change::Changed, &self.input_rows, present, marked);
            log.catch_up(&mut self.input_rows, Removals::Ignored);
        } else {
            goes_on &= inputs.read_journal(&mut self.input_words, |news| {
                touched_words(news).for_each(|word| add_word(marked, word, present.layer0(word)));
            });
        }
        marked.extend(self.moved.drain(..));
        // Whole words, since the children of a node that has lost its output are due too.
        goes_on &= outputs.read_journal(&mut self.output_words, |news| {
            touched_words(news).for_each(|word| add_word(marked, word, !0));
        });
        if !goes_on {
            marked.clone_from(present);
        }
    }

    /// Marks what has been gathered, and sorts the tops by depth.
    fn find_tops(&mut self) {
        let Self { depths, marks, marked, tops, .. } = self;
        let end = marked.layer0_as_slice().len() * WORD_BITS;
        marks.resize_with(marks.len().max(end), AtomicBool::default);
        tops.clear();
        // Siblings tend to be neighbours, so their parent is looked up once.
        let mut marked_parent = u64::MAX;
        let mut look_at = |index: usize, node: Node| {
            if u64::from(node.parent) != marked_parent {
                match marked.contains(node.parent) {
                    true => marked_parent = node.parent.into(),
                    false => tops.push((node.depth, index as Index)),
                }
            }
        };
        for (word, bits) in Words::new(&*marked) {
            let (first, marks) =
                (word * WORD_BITS, &mut marks.as_chunks_mut::<WORD_BITS>().0[word]);
            if let Some(nodes) = depths.word(word).filter(|_| bits == !0) {
                *marks = [const { AtomicBool::new(true) }; WORD_BITS];
                nodes.iter().zip(first..).for_each(|(&node, index)| look_at(index, node));
                continue;
            }
            for bit in ones(bits) {
                *marks[bit].get_mut() = true;
                look_at(first + bit, depths.node((first + bit) as Index));
            }
        }
        // Unlike `clear`, this visits only the words in use.
        *marked &= &BitSet::new();
        tops.sort_unstable();
    }
}

/// One run's view of the data, which threads share.
struct Pass<'a, In: Component, Out: Component, R, F> {
    table: &'a LinkTable<R>,
    depths: &'a Depths,
    marks: &'a [AtomicBool],
    inputs: &'a Masked<In, In::Storage>,
    has_output: &'a BitSet,
    outputs: SharedGetMutOnly<'a, Out, Out::Storage>,
    combine: F,
}

/// One thread's way to the outputs. It tells the journal once for a stretch of writes to one word, since
/// threads that told it of each would fight over its cache lines.
struct Writer<'a, Out: Component> {
    rows: SharedGetMutOnly<'a, Out, Out::Storage>,
    word: Option<usize>,
}

impl<Out: Component<Storage: SharedGetMutStorage<Out>>> Writer<'_, Out> {
    /// # Safety
    /// The index has an output, which nobody else uses meanwhile.
    #[inline(always)]
    unsafe fn write(&mut self, index: Index, output: Out) {
        let word = index as usize / WORD_BITS;
        // SAFETY: the index is in the mask and has no live item, and its word is the one that has begun.
        unsafe {
            if self.word.replace(word) != Some(word) {
                self.rows.begin_word(word);
            }
            *self.rows.get_in_word(index as usize).access_mut() = output;
        }
    }
}

impl<'a, In: Component, Out, R: Relation, F> Pass<'a, In, Out, R, F>
where
    Out: Component<Storage: SharedGetMutStorage<Out> + DistinctStorage> + PartialEq,
    F: Fn(Option<&Out>, &In) -> Out,
{
    fn writer(&self) -> Writer<'a, Out> {
        Writer { rows: self.outputs.duplicate(), word: None }
    }

    fn is_marked(&self, index: Index) -> bool {
        self.marks.get(index as usize).is_some_and(|mark| mark.load(Relaxed))
    }

    /// The output that the children of `parent` inherit.
    ///
    /// # Safety
    /// `parent` is not visited while the result lives.
    #[inline(always)]
    unsafe fn output_of(&self, parent: Index) -> Option<&Out> {
        // SAFETY: the index is in the mask, and only a visit writes its row.
        self.has_output
            .contains(parent)
            .then(|| unsafe { self.outputs.reader().get(parent as usize) })
    }

    /// Brings one node up to date, and says whether its children are due.
    ///
    /// # Safety
    /// Meanwhile no other thread visits the node or one of its children, and nobody holds its output.
    #[inline(always)]
    unsafe fn visit(
        &self,
        index: Index,
        inherited: Option<&Out>,
        writer: &mut Writer<'a, Out>,
    ) -> bool {
        let was_marked = self.is_marked(index);
        if was_marked {
            self.marks[index as usize].store(false, Relaxed);
        }
        let input = self.inputs.get(index).filter(|_| self.has_output.contains(index));
        let Some(input) = input else { return was_marked };
        let new = (self.combine)(inherited, input);
        // SAFETY: the index is in the mask, and the reference ends before the row is written.
        let is_same = new == *unsafe { self.outputs.reader().get(index as usize) };
        if !is_same {
            // SAFETY: the index is in the mask, and only its own visit and its children's use its row.
            unsafe { writer.write(index, new) };
        }
        was_marked || !is_same
    }

    /// Visits what is due from `top` down. It follows the lists, and so needs no stack.
    ///
    /// # Safety
    /// Meanwhile no other thread visits the parent of `top`, `top` itself or a descendant.
    unsafe fn descend(&self, top: Index, writer: &mut Writer<'a, Out>) {
        // SAFETY: each node is `top` or a descendant, and only the output of its parent is held.
        unsafe {
            let (mut node, mut inherited) = (top, self.output_of(self.depths.node(top).parent));
            loop {
                if self.visit(node, inherited, writer) {
                    let child = self.table.list(Side::Target, node).first;
                    if child != NONE {
                        (node, inherited) = (child, self.output_of(node));
                        continue;
                    }
                }
                let visited = node;
                let Some((parent, next)) = self.next_branch(top, &mut node) else { return };
                if node != visited {
                    inherited = self.output_of(parent);
                }
                node = next;
            }
        }
    }

    /// Climbs from `node` to the nearest that has a later sibling below `top`. Gives the parent of
    /// both, and that sibling.
    #[inline(always)]
    fn next_branch(&self, top: Index, node: &mut Index) -> Option<(Index, Index)> {
        while *node != top {
            let row = self.table.row(*node);
            match (row.ends[1].id(), row.neighbours[Side::Target as usize][1]) {
                (parent, NONE) => *node = parent,
                found => return Some(found),
            }
        }
        None
    }

    /// Whether to share out the subtrees of a level, once `visited` nodes have been done.
    fn is_worth_workers(&self, level: &[Index], visited: usize) -> bool {
        let children = |&node: &Index| self.table.list(Side::Target, node).len as usize;
        let missing = WORTH_WORKERS.saturating_sub(visited + level.len());
        match level.len() {
            0 | 1 => false,
            _ if missing == 0 => true,
            len => len >= SHARES && level.iter().map(children).sum::<usize>() >= missing,
        }
    }

    /// Goes down level by level from nodes of one depth, until there is enough to share out.
    fn spread(&self, [level, next]: &mut [Vec<Index>; 2], workers: &Workers)
    where
        Self: MaybeSync,
    {
        let (mut visited, writer) = (0, &mut self.writer());
        while !level.is_empty() && !self.is_worth_workers(level, visited) {
            visited += level.len();
            for node in level.drain(..) {
                // SAFETY: no other thread is at work.
                if unsafe {
                    self.visit(node, self.output_of(self.depths.node(node).parent), writer)
                } {
                    next.extend(self.table.related(Side::Target, node).map(|child| child.id()));
                }
            }
            std::mem::swap(level, next);
        }
        if level.is_empty() {
            return;
        }
        let (share, panic) = (level.len().div_ceil(SHARES), Mutex::new(HeldPanic::default()));
        let shares: &[Index] = level;
        workers.share_out(shares.len().div_ceil(share), |nth| {
            let (tops, mut own) = (shares[nth * share..].iter().take(share), HeldPanic::default());
            let writer = &mut self.writer();
            // SAFETY: the nodes of a level are distinct and of one depth, and each share is taken once.
            own.catch(|| tops.for_each(|&top| unsafe { self.descend(top, writer) }));
            if !own.is_empty() {
                panic.lock().absorb(own);
            }
        });
        level.clear();
        panic.into_inner().resume();
    }
}

impl<In: Component + MaybeSync, Out, R: Relation> Propagate<'_, In, Out, R>
where
    Out: Component<Storage: SharedGetMutStorage<Out> + DistinctStorage>,
    Out: PartialEq + MaybeSend + MaybeSync,
{
    /// Sets `Out` to `combine(parent's Out, own In)` for each entity that has both components, parents
    /// first. A root, and the child of an entity without an `Out`, get `None`.
    ///
    /// It visits only what may have changed since the system's last call, in parallel where that is
    /// much, and writes only the values that differ. So `combine` must depend on its arguments alone.
    pub fn run(&mut self, combine: impl Fn(Option<&Out>, &In) -> Out + MaybeSync) {
        const {
            let is_tree = R::ACYCLIC && !R::MANY_TARGETS;
            assert!(is_tree, "propagation needs a relation that is `ACYCLIC`, and has one target");
        }
        // Taken, so that a panic leaves the next run to start afresh.
        let mut progress = std::mem::take(&mut self.state.progress);
        let (table, inputs) = (&*self.links.table, &self.inputs.data.rows);
        let rows = &mut self.outputs.data.rows;
        progress.look_for_changes(table, inputs, rows);
        progress.find_tops();
        if !progress.tops.is_empty() {
            rows.tidy();
            let Progress { depths, marks, tops, levels, .. } = &mut progress;
            let (has_output, outputs) = shared_rows(rows);
            let pass = Pass { table, depths, marks, inputs, has_output, outputs, combine };
            for tops in tops.chunk_by(|a, b| a.0 == b.0) {
                levels[0].extend(tops.iter().map(|top| top.1).filter(|&top| pass.is_marked(top)));
                pass.spread(levels, &self.state.workers);
            }
            // Its own writes are no news.
            rows.read_journal(&mut progress.output_words, |_| ());
        }
        self.state.progress = progress;
    }
}

type Data<'a, In, Out, R> = (ReadLinks<'a, R>, ReadStorage<'a, In>, WriteStorage<'a, Out>);

impl<In: Component, Out: Component, R: Relation> Param for Propagate<'_, In, Out, R> {
    type State = (PropagateState, <Data<'static, In, Out, R> as Param>::State);
    type Item<'w> = Propagate<'w, In, Out, R>;

    fn declare(uses: &mut Uses) {
        Data::<In, Out, R>::declare(uses);
    }

    fn fetch<'w>((state, data): &'w mut Self::State, scope: Scope<'w>) -> Self::Item<'w> {
        let (links, inputs, outputs) = Data::<'static, In, Out, R>::fetch(data, scope);
        Propagate { links, inputs, outputs, state }
    }

    fn init((_, data): &mut Self::State, world: &mut shred::World) {
        Data::<'static, In, Out, R>::init(data, world);
    }

    #[inline]
    fn parts((state, _): &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Placed(state));
        visit(Part::PerWorld(state));
    }
}

impl Placed for PropagateState {
    fn take_place(&mut self, place: &mut Place) {
        self.workers = place.workers.clone();
    }
}

impl PerWorld for PropagateState {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(&mut self.progress);
    }
}
