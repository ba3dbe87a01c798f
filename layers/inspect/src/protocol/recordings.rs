//! Recordings on their way to and from a client.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde::Serialize;
use serde_json::json;
use turnstile_ecs::Value;

use super::{
    params::{Json, Nothing, at_most, params},
    time,
};
use crate::{
    Desync, Recording, RecordingError,
    fault::{Code, Outcome},
    history::History,
    recording::{self, Player},
    service::Service,
    target::Handle,
};

params!(Download {
    /// The frame at whose end it is to begin: the oldest by default.
    from: Option<u64>,
    /// Its last frame: the latest by default.
    to: Option<u64>,
});

pub(super) fn download(service: &Service, params: Download) -> Outcome<Json> {
    let recording =
        Recording::of_history(service, params.from.unwrap_or(0)..=params.to.unwrap_or(u64::MAX))?;
    let (from, to) = recording.frames().into_inner();
    Ok(json!({ "from": from, "to": to, "data": BASE64.encode(recording.to_bytes()) }))
}

params!(Upload {
    /// Bytes of the file, in base64.
    data: String,
    /// 0, which is the default, or 1.
    slot: Option<usize>,
    /// Whether they follow those that the slot has, in place of replacing them.
    append: Option<bool>,
});

pub(super) fn upload(service: &Service, params: Upload) -> Outcome<Json> {
    let slot = at_most("slot", params.slot.unwrap_or(0), 1)?;
    let data = BASE64.decode(params.data);
    let data =
        data.map_err(|error| Code::BadParams.because(format!("`data` is not base64: {error}")))?;
    let file = &mut service.uploads.lock()[slot];
    if params.append != Some(true) {
        *file = Vec::new();
    }
    if file.len() + data.len() > Recording::MAX_BYTES {
        *file = Vec::new();
        return Err(RecordingError::TooLarge.into());
    }
    file.extend(data);
    Ok(json!({ "bytes": file.len() }))
}

/// It empties the slots.
fn take_uploads(service: &Service) -> [Vec<u8>; 2] {
    std::mem::take(&mut service.uploads.lock())
}

fn read(file: &[u8]) -> Outcome<Recording> {
    match file {
        [] => Err(Code::Refused.because("slot 0 is empty. Fill it with `recording.upload`")),
        file => Ok(Recording::from_bytes(file)?),
    }
}

pub(super) fn open(service: &Service, _: Nothing) -> Outcome<Json> {
    let recording = read(&take_uploads(service)[0])?;
    let history = service.history.lock();
    if let Some(note) = &history.note {
        return Err(Code::NoPast.because(note));
    }
    let mut replayed = History::new(history.limits);
    drop(history);
    let replayed = service.in_twin(move |twin| {
        Player::start(&recording, twin.game())?.fill(&mut replayed)?;
        Ok(replayed)
    })?;
    let former = service.in_game(move |runner, game| {
        runner.rewind(game, &*replayed.get(None)?)?;
        let former = std::mem::replace(&mut *runner.service.history.lock(), replayed);
        runner.set_paused(true);
        Ok(former)
    })?;
    // Here, and not on the game's thread.
    drop(former);
    time::status(service, Nothing {})
}

#[derive(Serialize)]
pub(super) struct Explanation {
    message: String,
    frame: u64,
    entity: Option<Handle>,
    name: Option<String>,
    path: String,
    values: [Option<Value>; 2],
    system: Option<String>,
    inputs: Vec<String>,
    start_missing: bool,
}

/// With slot 1 empty, the other recording is that of the history.
pub(super) fn first_difference(service: &Service, _: Nothing) -> Outcome<Option<Explanation>> {
    let [one, other] = take_uploads(service);
    let one = read(&one)?;
    let other = if other.is_empty() { Recording::of_history(service, ..)? } else { read(&other)? };
    let found = service.in_twin(move |twin| {
        let mut second = twin.another_game();
        Ok(recording::first_difference([&one, &other], [twin.game(), &mut *second])?)
    })?;
    Ok(found.map(|desync| {
        let message = desync.to_string();
        let Desync { frame, entity, name, field: path, values, system, inputs, is_start_missing } =
            desync;
        Explanation {
            message,
            frame,
            entity: entity.map(Handle),
            name,
            path,
            values,
            system,
            inputs,
            start_missing: is_start_missing,
        }
    }))
}
