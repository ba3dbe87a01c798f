//! Hands values down a hierarchy, where something has changed.
//!
//! A node is *marked* if its input, its output or its parent may be another than at the last run. A
//! *top* is a marked node whose parent is not. Tops are taken shallowest first, and from each the work
//! goes down for as long as nodes are marked or their outputs change. Nodes of one depth have no
//! descendant in common, which is what lets threads share them out.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hibitset::{BitSet, BitSetLike};
use parking_lot::Mutex;
use shred::World;
use turnstile_dispatcher::{
    MaybeSend, MaybeSync,
    internal::{Access, Workers},
};
use turnstile_storages::{
    AccessMut, DistinctStorage, Index, Masked, SharedGetMutStorage,
    internal::{
        BlockNews, Bookmark, Change, Cursor, HeldPanic, JournalCursor, Removals, SharedGetMutOnly,
        WORD_BITS, Words, ones,
    },
};

use super::{
    ChildOf, ReadLinks, Relation,
    depths::Depths,
    table::{NONE, Side, Table},
};
use crate::{
    storage::{Component, ReadStorage, WriteStorage, shared_rows},
    system::{Callback, Param},
};

/// Fewer nodes are done before a worker has woken.
const WORTH_WORKERS: usize = 4096;

/// A system parameter that works out each entity's `Out` from its own `In` and its parent's `Out`.
///
/// It reads `In` and the links, and writes `Out`. `R` is any acyclic relation with one target.
///
/// ```
/// # use turnstile_ecs::{Children, Propagate, prelude::*};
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
    marked: Vec<Index>,
    changed_inputs: BitSet,
    tops: Vec<(u32, Index)>,
    levels: [Vec<Index>; 2],
}

#[inline]
fn touched_words(news: BlockNews) -> impl Iterator<Item = usize> {
    ones(news.touched).map(move |bit| news.block * WORD_BITS + bit)
}

#[inline]
fn list_word(list: &mut Vec<Index>, word: usize, bits: usize) {
    let first = (word * WORD_BITS) as Index;
    match bits {
        usize::MAX => list.extend(first..first + WORD_BITS as Index),
        _ => list.extend(ones(bits).map(|bit| first + bit as Index)),
    }
}

impl Progress {
    /// Lists the nodes to mark, some of them twice.
    fn look_for_changes<In: Component, Out: Component, R: Relation>(
        &mut self,
        table: &Table<R>,
        inputs: &Masked<In, In::Storage>,
        outputs: &Masked<Out, Out::Storage>,
    ) {
        let (marked, present) = (&mut self.marked, inputs.mask());
        let mut goes_on = self.depths.catch_up(table, marked);
        if let Some(mut log) = inputs.log_if_any() {
            log.collect(Change::Changed, &self.input_rows, present, &mut self.changed_inputs);
            log.catch_up(&mut self.input_rows, Removals::Ignored);
            Words::new(&self.changed_inputs).for_each(|(word, bits)| list_word(marked, word, bits));
        } else {
            goes_on &= inputs.read_journal(&mut self.input_words, |news| {
                touched_words(news).for_each(|word| list_word(marked, word, present.layer0(word)));
            });
        }
        // Whole words, since the children of a node that has lost its output are due too.
        goes_on &= outputs.read_journal(&mut self.output_words, |news| {
            touched_words(news).for_each(|word| list_word(marked, word, !0));
        });
        if !goes_on {
            marked.clear();
            Words::new(present).for_each(|(word, bits)| list_word(marked, word, bits));
        }
    }

    /// Marks what is listed, and sorts the tops by depth.
    #[inline]
    fn find_tops(&mut self) {
        let Self { depths, marks, marked, tops, .. } = self;
        let end = marked.iter().max().map_or(0, |&last| last as usize + 1);
        marks.resize_with(marks.len().max(end), AtomicBool::default);
        marked.retain(|&index| !std::mem::replace(marks[index as usize].get_mut(), true));
        tops.clear();
        for index in marked.drain(..) {
            let node = depths.node(index);
            if !marks.get_mut(node.parent as usize).is_some_and(|mark| *mark.get_mut()) {
                tops.push((node.depth, index));
            }
        }
        tops.sort_unstable();
    }
}

/// One run's view of the data, which threads share.
struct Pass<'a, In: Component, Out: Component, R, F> {
    table: &'a Table<R>,
    depths: &'a Depths,
    marks: &'a [AtomicBool],
    inputs: &'a Masked<In, In::Storage>,
    has_output: &'a BitSet,
    outputs: SharedGetMutOnly<'a, Out, Out::Storage>,
    combine: F,
}

impl<In: Component, Out, R: Relation, F> Pass<'_, In, Out, R, F>
where
    Out: Component<Storage: SharedGetMutStorage<Out> + DistinctStorage> + PartialEq,
    F: Fn(Option<&Out>, &In) -> Out,
{
    fn is_marked(&self, index: Index) -> bool {
        self.marks.get(index as usize).is_some_and(|mark| mark.load(Relaxed))
    }

    /// Brings one node up to date, and says whether its children are due.
    ///
    /// # Safety
    /// Meanwhile no other thread visits the node, its parent or one of its children.
    #[inline(always)]
    unsafe fn visit(&self, index: Index, parent: Index) -> bool {
        let was_marked = self.is_marked(index);
        if was_marked {
            self.marks[index as usize].store(false, Relaxed);
        }
        let input = self.inputs.get(index).filter(|_| self.has_output.contains(index));
        let Some(input) = input else { return was_marked };
        let mut outputs = self.outputs.reader();
        // SAFETY: both indices are in the mask. Nobody writes these rows meanwhile, and neither
        // reference outlives the comparison.
        let (new, is_same) = unsafe {
            let inherited = self.has_output.contains(parent).then(|| outputs.get(parent as usize));
            let new = (self.combine)(inherited, input);
            let is_same = new == *outputs.get(index as usize);
            (new, is_same)
        };
        if !is_same {
            // SAFETY: the index is in the mask, and only its own visit and its children's use its row.
            *unsafe { self.outputs.duplicate().get(index as usize) }.access_mut() = new;
        }
        was_marked || !is_same
    }

    /// Visits what is due from `top` down. It follows the lists, and so needs no stack.
    ///
    /// # Safety
    /// Meanwhile no other thread visits the parent of `top`, `top` itself or a descendant.
    unsafe fn descend(&self, top: Index) {
        let (mut node, mut parent) = (top, self.depths.node(top).parent);
        loop {
            // SAFETY: the node is `top` or a descendant.
            if unsafe { self.visit(node, parent) } {
                let child = self.table.list(Side::Target, node).first;
                if child != NONE {
                    (node, parent) = (child, node);
                    continue;
                }
            }
            loop {
                if node == top {
                    return;
                }
                let row = self.table.row(node);
                (node, parent) = (row.neighbours[Side::Target as usize][1], row.ends[1].id());
                if node != NONE {
                    break;
                }
                node = parent;
            }
        }
    }

    /// Goes down level by level from nodes of one depth, until there is enough to share out.
    fn spread(&self, [level, next]: &mut [Vec<Index>; 2], workers: &Workers)
    where
        Self: MaybeSync,
    {
        let mut visited = 0;
        while !level.is_empty() && (level.len() < 2 || visited + level.len() < WORTH_WORKERS) {
            visited += level.len();
            for node in level.drain(..) {
                // SAFETY: no other thread is at work.
                if unsafe { self.visit(node, self.depths.node(node).parent) } {
                    next.extend(self.table.related(Side::Target, node).map(|child| child.id()));
                }
            }
            std::mem::swap(level, next);
        }
        if level.is_empty() {
            return;
        }
        /// Enough to even out subtrees of different sizes.
        const SHARES: usize = 256;
        let (share, panic) = (level.len().div_ceil(SHARES), Mutex::new(HeldPanic::default()));
        let shares: &[Index] = level;
        workers.share_out(shares.len().div_ceil(share), |nth| {
            let (tops, mut own) = (shares[nth * share..].iter().take(share), HeldPanic::default());
            // SAFETY: the nodes of a level are distinct and of one depth, and each share is taken once.
            own.catch(|| tops.for_each(|&top| unsafe { self.descend(top) }));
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

    fn declare(access: &mut Access) {
        Data::<In, Out, R>::declare(access);
    }

    fn fetch<'w>((state, data): &'w mut Self::State, world: &'w World) -> Self::Item<'w> {
        let (links, inputs, outputs) = Data::<'static, In, Out, R>::fetch(data, world);
        Propagate { links, inputs, outputs, state }
    }

    #[inline]
    fn notify((state, data): &mut Self::State, callback: &mut Callback<'_>) {
        Data::<'static, In, Out, R>::notify(data, callback);
        match callback {
            Callback::TakePlace(place) => state.workers = place.workers.clone(),
            Callback::SwapWorld(stash) => stash.swap(&mut state.progress),
            _ => {}
        }
    }
}
