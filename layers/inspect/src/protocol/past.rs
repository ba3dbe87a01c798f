//! What the history's snapshots can tell by themselves.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use serde_json::json;
use turnstile_ecs::{
    Value,
    prelude::*,
    reflect::{LoggedEvent, TypeRole},
    snapshot::{Change, Difference, Item},
};

use super::params::{Json, params};
use crate::{
    fault::{Code, Outcome},
    fields::{self, FieldChange},
    history::Frame,
    inputs::TypeName,
    service::Service,
    target::{Handle, NAME, Target},
};

/// Of each type.
const RECENT_EVENTS: usize = 50;
/// Of each value that differs.
const MOST_FIELDS: usize = 32;

fn all_frames(service: &Service) -> Vec<Arc<Frame>> {
    service.history.lock().frames().cloned().collect()
}

params!(Plot + follows {});

pub(super) fn plot(service: &Service, params: Plot) -> Outcome<Json> {
    let (target, mut frames, mut values) = (params.target()?, Vec::new(), Vec::new());
    service.history.lock().get(None)?;
    for frame in all_frames(service) {
        if let Some(state) = &frame.after {
            let value = target.read_past(state)?.into_value();
            frames.push(frame.number);
            values.push(value.and_then(|it| it.as_f64().or(it.as_bool().map(f64::from))));
        }
    }
    if values.iter().all(Option::is_none) {
        return Err(Code::Refused.because(
            "the history has no number there. It holds what is `saved` in the simulation",
        ));
    }
    Ok(json!({ "frames": frames, "values": values }))
}

params!(ListEvents + looks {});

#[derive(Serialize)]
pub(super) struct EventLog {
    name: TypeName,
    /// The latest first.
    events: Vec<SentEvent>,
}

#[derive(Serialize)]
struct SentEvent {
    number: u64,
    /// The first frame that had it, if the history tells.
    frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

pub(super) fn list_events(service: &Service, params: ListEvents) -> Outcome<Vec<EventLog>> {
    let logs = params.moment().look(service, |view| {
        let types = view.types(TypeRole::Event);
        Ok(Vec::from_iter(
            types.map(|it| (it.name.clone(), view.survey.events(&it.name, RECENT_EVENTS))),
        ))
    })?;
    let mut frames = all_frames(service);
    frames.retain(|it| {
        params.frame.is_none_or(|last| it.number < last + u64::from(params.step.is_none()))
    });
    let log = |(name, kept): (TypeName, Vec<LoggedEvent>)| {
        let sent = |frame| {
            move |LoggedEvent { number, value, .. }| (number, SentEvent { number, frame, value })
        };
        let mut events = BTreeMap::from_iter(kept.into_iter().map(sent(params.frame)));
        // A log drops its events after a frame or two, so the older ones come from snapshots.
        for frame in frames.iter().rev() {
            let states = [&frame.after, &frame.before].into_iter().flatten();
            let held =
                Vec::from_iter(states.flat_map(|it| it.events_by_name(&name, RECENT_EVENTS)));
            let oldest_shown = events.keys().nth_back(RECENT_EVENTS - 1);
            if oldest_shown.is_some_and(|&oldest| held.iter().all(|it| it.number < oldest))
                && frame.number < frames[frames.len() - 1].number
            {
                break;
            }
            events.extend(held.into_iter().map(sent(Some(frame.number))));
        }
        EventLog { name, events: events.into_values().rev().take(RECENT_EVENTS).collect() }
    };
    Ok(logs
        .into_iter()
        .map(log)
        .filter(|it| it.name != "CommandError" || !it.events.is_empty())
        .collect())
}

params!(Compare + pages {
    /// One frame of the history.
    from: u64,
    /// Another.
    to: u64,
    /// Only the differences in the type of this name are given. The empty name stands for entities.
    name: Option<String>,
});

#[derive(Serialize)]
pub(super) struct Comparison {
    total: usize,
    /// How many differences each type has, whichever is asked for.
    counts: BTreeMap<String, usize>,
    differences: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    kind: &'static str,
    change: &'static str,
    entity: Option<Handle>,
    entity_name: Option<Value>,
    name: String,
    /// Of a link.
    target: Option<Handle>,
    fields: Vec<FieldChange>,
    /// What was added or removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

fn type_name(item: &Item) -> &str {
    match item {
        Item::Component { name, .. } | Item::Link { name, .. } | Item::Resource { name } => name,
        _ => "",
    }
}

pub(super) fn compare(service: &Service, params: Compare) -> Outcome<Comparison> {
    let (page, history) = (params.page()?, service.history.lock());
    let (from, to) = (history.get(Some(params.from))?, history.get(Some(params.to))?);
    drop(history);
    let states = [from.end()?, to.end()?];
    let (mut differences, mut counts) = (states[0].diff(states[1]), BTreeMap::new());
    for run in differences.chunk_by(|one, other| type_name(&one.item) == type_name(&other.item)) {
        *counts.entry(type_name(&run[0].item).to_owned()).or_default() += run.len();
    }
    differences.retain(|it| params.name.as_ref().is_none_or(|name| name == type_name(&it.item)));
    let shown = differences.iter().take(page.end).skip(page.start);
    let rows = shown.filter_map(|it| Row::of(it, states)).collect();
    Ok(Comparison { total: differences.len(), counts, differences: rows })
}

impl Row {
    fn of(Difference { item, change, .. }: &Difference, states: [&Snapshot; 2]) -> Option<Self> {
        let whole = Target::of(item)?;
        let (fields, value) = match states.map(|it| whole.read_past(it).ok()?.into_value()) {
            [Some(before), Some(after)] => (fields::changes(&before, &after, MOST_FIELDS), None),
            [before, after] => (Vec::new(), before.or(after)),
        };
        let name_in = |state: &&Snapshot| state.component_by_name(whole.entity()?, NAME).ok()?;
        Some(Self {
            kind: match whole {
                Target::Entity(_) => "entity",
                Target::Component { .. } => "component",
                Target::Links { .. } => "link",
                Target::Resource { .. } => "resource",
            },
            change: match change {
                Change::Added => "added",
                Change::Removed => "removed",
                Change::Changed => "changed",
                Change::Toggled => "toggled",
                Change::Reordered => "reordered",
                _ => "maybe changed",
            },
            entity: whole.entity().map(Handle),
            entity_name: states.iter().rev().find_map(name_in),
            name: type_name(item).into(),
            target: if let Item::Link { target, .. } = *item { Some(Handle(target)) } else { None },
            fields,
            value,
        })
    }
}
