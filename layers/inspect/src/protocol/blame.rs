//! Who changed this? Nothing records writes: the twin runs the frame again, and looks after each turn.

use serde::Serialize;
use serde_json::json;
use turnstile_ecs::{Value, prelude::*, reflect::TypeRole, snapshot::Change};

use super::{
    params::{Json, params},
    view::View,
};
use crate::{
    fault::{Code, Outcome},
    service::Service,
    target::{Reading, Target, Trail, Write, Writer},
};

/// How many writes are listed. An observer can make any number.
const MOST_WRITES: usize = 1000;

params!(WhoChanged + follows {
    /// A frame of the history: the latest by default.
    frame: Option<u64>,
});

#[derive(Serialize)]
pub(super) struct Blame {
    frame: u64,
    total: usize,
    changes: Vec<Written>,
    /// Whether the replay ended as the frame first did.
    exact: bool,
    note: Option<String>,
}

#[derive(Serialize)]
struct Written {
    step: usize,
    #[serde(flatten)]
    writer: Writer,
    change: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Value>,
}

/// Refuses a type of which the history has nothing to say. Returns whether it has values.
fn check(world: &World, target: &Target) -> Outcome<bool> {
    let role = match target {
        Target::Entity(entity) if entity.is_view() => {
            return Err(Code::NoPast.because("the history does not hold the view's entities"));
        }
        Target::Entity(_) => return Ok(true),
        Target::Component { .. } => TypeRole::Component,
        Target::Links { .. } => TypeRole::Relation,
        Target::Resource { .. } => TypeRole::Resource,
    };
    Ok(View::of(world, true).find(role, target.name().unwrap_or_default())?.is_saved)
}

pub(super) fn who_changed(service: &Service, params: WhoChanged) -> Outcome<Blame> {
    let (target, history) = (params.target()?, service.history.lock());
    let frame = history.get(params.frame)?;
    let previous = frame.number.checked_sub(1).and_then(|it| history.find(it)?.after.clone());
    drop(history);
    service.in_twin(move |twin| {
        let mut writes = Vec::new();
        for (state, writer) in [(&previous, Writer::MAIN_LOOP), (&frame.edited, Writer::INSPECTOR)] {
            if let Some(state) = state {
                writes.push(Write { step: 0, writer, reading: target.read(twin.go_to(state)?) });
            }
        }
        let mut trail = Trail::new(target);
        twin.replay(&frame, &mut |world, actor| trail.look(world, actor))?;
        let deviations = twin.deviations(&frame)?;
        let has_values = check(twin.game().world(), &trail.target)?;
        writes.extend(trail.writes);

        let changes = writes.iter().zip(&writes[1..]).filter_map(|(earlier, later)| {
            let change = match (&trail.target, earlier.reading.change_to(&later.reading)?) {
                (Target::Entity(_), "disabled") => "dormant",
                (Target::Entity(_), "enabled") => "woken",
                (_, change) => change,
            };
            let [before, after] = [earlier, later].map(|it| it.reading.clone().into_value());
            Some(Written { step: later.step, writer: later.writer.clone(), change, before, after })
        });
        let mut changes = Vec::from_iter(changes);
        let total = changes.len();
        changes.truncate(MOST_WRITES);
        let note = match deviations.iter().find_map(|it| Target::of(&it.item)) {
            Some(first) => Some(format!(
                "The replay did not end as the frame first did: {first} differs. So this list may be wrong. Declare \
                 every input `saved`, give the copy of the game the same observers, and keep no state in \
                 closures, statics or the fields of systems."
            )),
            None if !has_values && !matches!(trail.target, Target::Links { .. }) => {
                Some("The type is not `saved`, so writes to its value are not listed.".into())
            }
            None => why_nothing_was_seen(&trail.target, &writes),
        };
        Ok(Blame { frame: frame.number, total, changes, exact: deviations.is_empty(), note })
    })
}

/// A mistyped handle or path must not pass for something that nobody has changed.
fn why_nothing_was_seen(target: &Target, writes: &[Write]) -> Option<String> {
    let is_found = |it: &Write| match &it.reading {
        Reading::Present { value, .. } => value.is_some() || target.path().is_empty(),
        _ => false,
    };
    (!writes.iter().any(is_found)).then(|| format!("This frame does not have {target}."))
}

params!(PreviousChange + follows {
    /// Only frames before this one count. By default, all do.
    before: Option<u64>,
});

pub(super) fn previous_change(service: &Service, params: PreviousChange) -> Outcome<Json> {
    let (target, history) = (params.target()?, service.history.lock());
    history.get(None)?;
    let earlier = history.frames().filter(|it| params.before.is_none_or(|end| it.number < end));
    let states = Vec::from_iter(earlier.filter_map(|it| Some((it.number, it.after.clone()?))));
    drop(history);
    for pair in states.windows(2).rev() {
        if has_changed(&target, [&pair[0].1, &pair[1].1])? {
            return Ok(json!({ "frame": pair[1].0 }));
        }
    }
    if let Some((_, latest)) = states.last().cloned() {
        service.in_twin(move |twin| check(twin.go_to(&latest)?, &target))?;
    }
    Ok(json!({ "frame": null }))
}

fn has_changed(target: &Target, [earlier, later]: [&Snapshot; 2]) -> Outcome<bool> {
    let readings = [target.read_past(earlier)?, target.read_past(later)?];
    let is_settled = matches!(readings[0], Reading::Dead) || !target.path().is_empty();
    if readings[0].change_to(&readings[1]).is_some() {
        return Ok(true);
    }
    // Links, toggles and types without serde show only in a whole comparison.
    let is_it = |it: Target| it.entity() == target.entity() && it.name() == target.name();
    let differences = if is_settled { Vec::new() } else { earlier.diff(later) };
    Ok(differences
        .iter()
        .any(|it| it.change != Change::MaybeChanged && Target::of(&it.item).is_some_and(is_it)))
}
