//! Finds where two recordings of one match part, and who made them.

use std::{collections::HashMap, fmt};

use turnstile_ecs::{Value, prelude::*, snapshot::Change};

use super::{Player, Recording, RecordingError};
use crate::{
    fields,
    game::AnyGame,
    inputs::{Inputs, TypeName},
    target::{Handle, Reading, Target, Trail, Write, Writer},
    twin::traced,
};

/// So many of the differences in each type are followed through the frame, and so many fields of each.
const MOST_OF_A_TYPE: usize = 16;
const MOST_FIELDS: usize = 8;

/// The first difference between two recordings, from [`Recording::first_difference`]. Printing it gives a
/// sentence.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Desync {
    /// The first frame at whose end they differ.
    pub frame: u64,
    /// The entity that differs, unless it is a resource that does.
    pub entity: Option<Entity>,
    /// The component, relation or resource. There is none if only one recording has the entity.
    pub name: Option<String>,
    /// The path of the field, which is empty for the whole value.
    pub field: String,
    /// What each recording has there at the end of the frame.
    pub values: [Option<Value>; 2],
    /// The system or observer that wrote it. A command counts for the system that gave it. There is none
    /// if it differed before the frame began.
    pub system: Option<String>,
    /// The resources and events that the two were given differently for that frame, and `elapsed` if it
    /// had two lengths.
    pub inputs: Vec<String>,
    /// Whether a recording lacks the frame's start, since work such as a lazy update was waiting then.
    /// Such a frame cannot be replayed, so `system` and `inputs` are empty.
    pub is_start_missing: bool,
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the recordings first differ in frame {}", self.frame)?;
        let dot = if self.field.is_empty() { "" } else { "." };
        match (&self.name, self.entity.map(Handle)) {
            (Some(name), Some(entity)) => write!(f, ", in `{name}{dot}{}` of {entity}", self.field),
            (Some(name), None) => write!(f, ", in the resource `{name}{dot}{}`", self.field),
            (None, Some(entity)) => write!(f, ", in the entity {entity}"),
            (None, None) => Ok(()),
        }?;
        if self.values.iter().any(Option::is_some) {
            let text = |value: &Value| serde_json::to_string(value).unwrap_or_default();
            let [one, other] =
                self.values.each_ref().map(|it| it.as_ref().map_or("nothing".into(), text));
            write!(f, ": {one} against {other}")?;
        }
        match &self.system {
            Some(system) => write!(f, ". `{system}` wrote it"),
            None if self.is_start_missing => f.write_str(
                ". Its writer is unknown, since the main loop had left work for that frame. Call \
                 `world.maintain()` before `Inspector::run`",
            ),
            None => f.write_str(". No system of that frame wrote it"),
        }?;
        if !self.inputs.is_empty() {
            write!(f, ". These inputs differ too: `{}`", self.inputs.join("`, `"))?;
        }
        Ok(())
    }
}

pub(crate) fn first_difference(
    recordings: [&Recording; 2],
    games: [&mut AnyGame<'_>; 2],
) -> Result<Option<Desync>, RecordingError> {
    let [one, other] = recordings.map(Recording::frames);
    let common = *one.start().max(other.start())..=*one.end().min(other.end());
    if common.is_empty() {
        return Err(RecordingError::NoOverlap([one, other]));
    }
    let differs = |&frame: &u64| recordings[0].checksum(frame) != recordings[1].checksum(frame);
    let Some(frame) = common.clone().find(differs) else { return Ok(None) };

    let [one, other] = games;
    let is_inherited = frame == *common.start();
    let mut sides = [
        Side::play(recordings[0], one, frame, is_inherited)?,
        Side::play(recordings[1], other, frame, is_inherited)?,
    ];
    let is_start_missing = !is_inherited && sides.iter().any(|it| it.start.is_none());
    if is_start_missing {
        sides.iter_mut().for_each(|it| it.start = None);
    }
    let targets = suspects(&sides[0].after, &sides[1].after);
    let inputs = differing_inputs(&sides);
    let values = Vec::from_iter(
        targets.iter().map(|target| sides.each_mut().map(|it| target.read(it.game.world()))),
    );
    let trails = [sides[0].follow(&targets)?, sides[1].follow(&targets)?];
    let partings = trails[0].iter().zip(&trails[1]).map(|(one, other)| Parting::of(one, other));
    let first = partings.zip(targets).zip(values).min_by_key(|((parting, _), _)| parting.rank);
    let Some(((parting, target), values)) = first else {
        return Ok(Some(Desync { frame, inputs, is_start_missing, ..Desync::default() }));
    };
    Ok(Some(Desync {
        frame,
        entity: target.entity(),
        name: target.name().map(Into::into),
        field: target.path().into(),
        values: values.map(Reading::into_value),
        system: parting.writer.name,
        inputs,
        is_start_missing,
    }))
}

/// One recording, played to the end of the frame in which they part.
struct Side<'a, 'g> {
    game: &'a mut AnyGame<'g>,
    /// The frame's start and its inputs, if it can be replayed.
    start: Option<(Snapshot, &'a Inputs)>,
    /// What the main loop sent for it. The inputs lack those that came with a save.
    events: Vec<(TypeName, Value)>,
    after: Snapshot,
}

impl<'a, 'g> Side<'a, 'g> {
    fn play(
        recording: &'a Recording,
        game: &'a mut AnyGame<'g>,
        frame: u64,
        is_inherited: bool,
    ) -> Result<Self, RecordingError> {
        game.world().disable_hooks();
        let (mut player, mut start) = (Player::start(recording, game)?, None);
        player.play_to(frame - u64::from(!is_inherited))?;
        let (previous, mut events) = (player.game.snapshot()?, Vec::new());
        if !is_inherited
            && player.has_next_start()
            && let Some(inputs) = player.begin_frame()?
        {
            let before = player.game.snapshot()?;
            events.extend(
                Inputs::events_between(player.game.world(), [&previous, &before])
                    .into_iter()
                    .flatten(),
            );
            start = Some((before, inputs));
            player.end_frame()?;
        }
        player.play_to(frame)?;
        Ok(Self { after: player.game.snapshot()?, game: player.game, start, events })
    }

    fn follow(&mut self, targets: &[Target]) -> Result<Vec<Trail>, RecordingError> {
        let mut trails = Vec::from_iter(targets.iter().cloned().map(Trail::new));
        if let Some((before, inputs)) = &self.start {
            self.game.restore(before)?;
            traced(self.game, inputs, &mut |world, actor| {
                trails.iter_mut().for_each(|trail| trail.look(world, actor));
            });
        }
        Ok(trails)
    }
}

/// The fields that differ at the end of the frame.
fn suspects(one: &Snapshot, other: &Snapshot) -> Vec<Target> {
    let (mut counts, mut targets) = (HashMap::<_, usize>::new(), Vec::new());
    let differences = one.diff(other).into_iter().filter(|it| it.change != Change::MaybeChanged);
    for target in differences.filter_map(|it| Target::of(&it.item)) {
        let count = counts.entry(target.name().map(str::to_owned)).or_default();
        *count += 1;
        if *count > MOST_OF_A_TYPE {
            continue;
        }
        let changes = match [one, other].map(|state| target.read_past(state).ok()?.into_value()) {
            [Some(one), Some(other)] => fields::changes(&one, &other, MOST_FIELDS),
            _ => Vec::new(),
        };
        match changes.is_empty() {
            true => targets.push(target),
            false => {
                targets.extend(changes.into_iter().map(|it| target.clone().narrowed_to(it.path)))
            }
        }
    }
    targets
}

fn differing_inputs(sides: &[Side<'_, '_>; 2]) -> Vec<String> {
    let [Some((one, ours)), Some((other, theirs))] = sides.each_ref().map(|it| it.start.as_ref())
    else {
        return Vec::new();
    };
    let rewound = one.diff(other).into_iter().filter(|it| it.change != Change::MaybeChanged);
    let rewound = rewound.filter_map(|it| Target::of(&it.item)).filter(|it| it.entity().is_none());
    let mut names = Vec::from_iter(rewound.filter_map(|it| it.name().map(String::from)));
    // A recording has a rewound resource only where it changed, so the snapshots speak for those.
    let is_outside = |name: &str| !matches!(one.resource_by_name(name), Ok(Some(_)));
    for (lists, are_events) in [
        ([&ours.resources, &theirs.resources], false),
        (sides.each_ref().map(|it| &it.events), true),
    ] {
        for (name, _) in lists.into_iter().flatten().filter(|it| are_events || is_outside(&it.0)) {
            let [ours, theirs] = lists.map(|list| {
                Value::List(list.iter().filter(|it| it.0 == *name).map(|it| it.1.clone()).collect())
            });
            names.extend((!fields::same(&ours, &theirs)).then(|| name.to_string()));
        }
    }
    names.extend((ours.elapsed != theirs.elapsed).then(|| "elapsed".to_owned()));
    names.sort_unstable();
    names.dedup();
    names
}

/// Where the two trails of one target part.
struct Parting {
    rank: Rank,
    writer: Writer,
}

/// The least is the best explanation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The main loop changed an entity.
    Outside,
    /// At this step. An entity is named before a resource.
    Written(usize, bool),
    /// The two replays agree, so the frame does not repeat. It was last written at this step.
    Unrepeatable(usize),
    /// A resource was given differently, and has had no effect yet.
    Input,
}

impl Parting {
    fn of(one: &Trail, other: &Trail) -> Self {
        let is_resource = one.target.entity().is_none();
        let are_same = |(a, b): &(&Write, &Write)| {
            a.step == b.step && a.reading.change_to(&b.reading).is_none()
        };
        let agreed = one.writes.iter().zip(&other.writes).take_while(are_same).count();
        let next = [one, other]
            .into_iter()
            .filter_map(|it| it.writes.get(agreed))
            .min_by_key(|it| it.step);
        let (rank, write) = match next {
            _ if agreed == 0 => (if is_resource { Rank::Input } else { Rank::Outside }, None),
            Some(write) => (Rank::Written(write.step, is_resource), Some(write)),
            None => {
                let latest = one.writes.last().filter(|it| it.step > 0);
                (Rank::Unrepeatable(latest.map_or(usize::MAX, |it| it.step)), latest)
            }
        };
        Self { rank, writer: write.map_or(Writer::MAIN_LOOP, |it| it.writer.clone()) }
    }
}
