//! The stages, built in and the user's own, and their order.
//!
//! Each of the user's stands beside one other, so they form a tree on each built-in stage. A tree is
//! walked in order, and all of it runs as often as its root.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{BuildError, Label, label::Key};

/// A part of the frame. Stages run in this order, and each ends before the next begins. You can
/// [put your own](crate::ScheduleBuilder::add_stage_after) between them.
///
/// At its end, a stage applies the commands that are left, logs its events, and calls `maintain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Runs only in the schedule's first frame on a world.
    Startup,
    /// For input, and whatever else the frame needs first.
    First,
    /// Runs once for each fixed timestep that has passed, which may be never or several times.
    Fixed,
    /// For most systems.
    Update,
    /// For drawing, and whatever else needs the finished frame.
    Last,
}

const BUILT_IN: [Stage; 5] =
    [Stage::Startup, Stage::First, Stage::Fixed, Stage::Update, Stage::Last];

/// A [`Stage`], or the [`Label`] of a stage of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a stage",
    note = "use a `Stage`, a string, or a type that derives `Label`"
)]
pub trait IntoStage {
    #[doc(hidden)]
    fn into_stage(self) -> StageName;
}

impl IntoStage for Stage {
    fn into_stage(self) -> StageName {
        StageName::BuiltIn(self)
    }
}

impl<L: Label> IntoStage for L {
    fn into_stage(self) -> StageName {
        StageName::Own(Key::of_label(&self))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum StageName {
    BuiltIn(Stage),
    Own(Key),
}

impl fmt::Debug for StageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(stage) => stage.fmt(f),
            Self::Own(label) => f.write_str(&label.name),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Before,
    After,
}

/// Where one of the user's stages was declared to stand.
pub(super) struct Declaration {
    pub(super) stage: StageName,
    pub(super) side: Side,
    pub(super) anchor: StageName,
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = if self.side == Side::Before { "before" } else { "after" };
        write!(f, "{side} `{:?}`", self.anchor)
    }
}

/// A stage of one schedule. They compare as they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct StageId {
    pub(super) rank: usize,
    /// The built-in stage that it is, or stands beside.
    pub(super) root: Stage,
}

#[derive(Default)]
pub(super) struct StageOrder {
    /// By rank.
    names: Vec<StageName>,
    ids: FxHashMap<StageName, StageId>,
}

fn refusal(detail: String) -> BuildError {
    BuildError::MisplacedStage { detail }
}

impl StageOrder {
    pub(super) fn of(declarations: &[Declaration]) -> Result<Self, BuildError> {
        let mut firsts = FxHashMap::<&StageName, &Declaration>::default();
        let mut beside = FxHashMap::<_, Vec<&StageName>>::default();
        for declared @ Declaration { stage, side, anchor } in declarations {
            match firsts.insert(stage, declared) {
                None => beside.entry((anchor, *side)).or_default().push(stage),
                Some(first) if (first.side, &first.anchor) == (*side, anchor) => {}
                Some(first) => {
                    return Err(refusal(format!(
                        "the stage `{stage:?}` is added both {first} and {declared}. Remove one, or \
                         give the two stages different labels"
                    )));
                }
            }
        }

        let mut order = Self::default();
        let roots = BUILT_IN.map(StageName::BuiltIn);
        for (root, name) in BUILT_IN.into_iter().zip(&roots) {
            let mut left = vec![name];
            while let Some(stage) = left.pop() {
                if let Some(earlier) = beside.remove(&(stage, Side::Before)) {
                    left.push(stage);
                    left.extend(earlier.into_iter().rev());
                    continue;
                }
                order.ids.insert(stage.clone(), StageId { rank: order.names.len(), root });
                order.names.push(stage.clone());
                left.extend(
                    beside.remove(&(stage, Side::After)).unwrap_or_default().into_iter().rev(),
                );
            }
        }

        let mut lost = declarations.iter().filter(|it| !order.ids.contains_key(&it.stage));
        if let Some(declared) = lost.clone().find(|it| !firsts.contains_key(&it.anchor)) {
            let user = format!("the stage `{:?}` is added {declared}", declared.stage);
            return Err(order.unknown(&user));
        }
        match lost.next() {
            Some(declared) => Err(refusal(format!(
                "the stage `{:?}` is added {declared}, which leads round a circle of stages. Add one \
                 of them beside a built-in stage",
                declared.stage
            ))),
            None => Ok(order),
        }
    }

    pub(super) fn id(&self, stage: &StageName) -> Result<StageId, BuildError> {
        let unknown = || self.unknown(&format!("systems are added to `{stage:?}`"));
        self.ids.get(stage).copied().ok_or_else(unknown)
    }

    pub(super) fn name(&self, stage: StageId) -> &StageName {
        &self.names[stage.rank]
    }

    fn unknown(&self, user: &str) -> BuildError {
        let known = self.names.iter().map(|name| match name {
            StageName::BuiltIn(stage) => format!("`Stage::{stage:?}`"),
            StageName::Own(label) => format!("`{}`", label.name),
        });
        refusal(format!(
            "{user}, but the schedule has no such stage. Add it with `add_stage_before` or \
             `add_stage_after`, or use one of {}",
            known.collect::<Vec<_>>().join(", ")
        ))
    }
}
