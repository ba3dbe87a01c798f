//! Pausing, stepping and going back.

use std::{sync::LazyLock, time::Duration};

use serde::Serialize;
use serde_json::json;

use super::params::{Json, Nothing, at_most, params};
use crate::{
    fault::Outcome,
    service::{Progress, Service},
    target::Writer,
};

const MOST_FRAMES_IN_A_STEP: usize = 1000;
const MOST_STEPS_LISTED: usize = 10_000;

static PROGRAM: LazyLock<Option<String>> = LazyLock::new(|| {
    Some(std::env::current_exe().ok()?.file_stem()?.to_string_lossy().into_owned())
});

pub(super) fn status(service: &Service, _: Nothing) -> Outcome<Json> {
    let version = service.version();
    let Progress { frame, is_paused, rewinds } = *service.progress.lock();
    let history = service.history.lock();
    let (reach, bytes, budget, note) =
        (history.reach(), history.bytes(), history.limits.bytes, history.note.clone());
    drop(history);
    let history = reach.map(
        |[first, last]| json!({ "first": first, "last": last, "bytes": bytes, "budget": budget }),
    );
    Ok(json!({
        "program": *PROGRAM, "version": version, "frame": frame, "paused": is_paused, "rewinds": rewinds,
        "history": history, "note": note,
    }))
}

params!(Watch {
    /// The `version` of the latest status that the caller has.
    version: u64,
});

pub(super) fn watch(service: &Service, params: Watch) -> Outcome<Json> {
    service.await_change(params.version, Duration::from_secs(2))?;
    status(service, Nothing {})
}

fn set_paused(service: &Service, is_paused: bool) -> Outcome<Json> {
    service.in_game(move |runner, _| {
        runner.set_paused(is_paused);
        Ok(())
    })?;
    status(service, Nothing {})
}

pub(super) fn pause(service: &Service, _: Nothing) -> Outcome<Json> {
    set_paused(service, true)
}

pub(super) fn resume(service: &Service, _: Nothing) -> Outcome<Json> {
    set_paused(service, false)
}

params!(Step {
    /// How many frames: 1 by default, and at most 1,000. It stops after one that fails, and gives its `error`.
    frames: Option<usize>,
});

pub(super) fn step(service: &Service, params: Step) -> Outcome<Json> {
    let mut error = None;
    for _ in 0..at_most("frames", params.frames.unwrap_or(1), MOST_FRAMES_IN_A_STEP)? {
        error = service.in_game(|runner, game| {
            runner.set_paused(true);
            let begun = runner.begin_frame(game);
            let outcome = game.run_frame(runner.elapsed);
            runner.end_frame(game, begun);
            Ok(outcome.err())
        })?;
        if error.is_some() {
            break;
        }
    }
    let mut status = status(service, Nothing {})?;
    status["error"] = error.into();
    Ok(status)
}

params!(OfFrame {
    /// A frame of the history.
    frame: u64,
});

pub(super) fn rewind(service: &Service, params: OfFrame) -> Outcome<Json> {
    service.in_game(move |runner, game| {
        let frame = runner.service.history.lock().get(Some(params.frame))?;
        runner.rewind(game, &frame)
    })?;
    status(service, Nothing {})
}

/// One turn, or several of one observer in a row.
#[derive(Serialize)]
pub(super) struct ListedStep {
    step: usize,
    #[serde(flatten)]
    writer: Writer,
    calls: usize,
}

pub(super) fn list_steps(service: &Service, params: OfFrame) -> Outcome<Vec<ListedStep>> {
    let frame = service.history.lock().get(Some(params.frame))?;
    service.in_twin(move |twin| {
        let (mut steps, mut step) = (Vec::<ListedStep>::new(), 0);
        twin.replay(&frame, &mut |_, actor| {
            let Some(writer) = actor.map(Writer::of) else { return };
            step += 1;
            let has_room = steps.len() < MOST_STEPS_LISTED;
            match steps.last_mut() {
                _ if writer.name.is_none() => {}
                Some(latest) if latest.writer == writer && writer.kind == "observer" => {
                    (latest.step, latest.calls) = (step, latest.calls + 1);
                }
                _ if has_room => steps.push(ListedStep { step, writer, calls: 1 }),
                _ => {}
            }
        })?;
        Ok(steps)
    })
}
