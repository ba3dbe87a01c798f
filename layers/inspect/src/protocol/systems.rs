//! The schedule's graph, and where time and memory go.

use std::time::Duration;

use serde_json::json;
use turnstile_ecs::{reflect::TypeRole, schedule::Cause, world::StorageReport};

use super::params::{Json, Nothing, params};
use crate::{
    fault::{Code, Outcome},
    service::Service,
};

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

/// The schedules of one frame make one graph, whose nodes are in the order of a profile's systems.
pub(super) fn graph(service: &Service, _: Nothing) -> Outcome<Json> {
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for (schedule, graph) in service.in_game(|_, game| Ok(game.graphs()))?.into_iter().enumerate() {
        let first = nodes.len();
        edges.extend(graph.edges.iter().map(|edge| {
            let causes = Vec::from_iter(edge.causes.iter().map(Cause::to_string));
            let is_data = edge.causes.iter().any(|it| matches!(it, Cause::Data(_)));
            json!({ "from": first + edge.from, "to": first + edge.to, "causes": causes, "data": is_data })
        }));
        nodes.extend(graph.nodes.iter().map(|it| {
            json!({ "name": it.name, "schedule": schedule, "reads": it.reads, "writes": it.writes })
        }));
    }
    Ok(json!({ "nodes": nodes, "edges": edges }))
}

params!(OfFrame {
    /// A frame of the history: the latest by default.
    frame: Option<u64>,
});

/// Times are in microseconds. Each schedule is drawn as beginning when the one before it ends.
pub(super) fn profile(service: &Service, params: OfFrame) -> Outcome<Json> {
    let history = service.history.lock();
    let frame =
        params.frame.map_or_else(|| history.frames().next_back().cloned(), |it| history.find(it));
    drop(history);
    let Some((took, frame)) = frame.and_then(|it| Some((it.took?, it))) else {
        return Err(Code::NoPast.because("that frame has not been timed"));
    };
    let (mut systems, mut start, mut critical) = (Vec::new(), Duration::ZERO, Duration::ZERO);
    for profile in &frame.profiles {
        systems.extend(profile.systems.iter().enumerate().map(|(position, it)| {
            let runs = it.turns.iter().map(|run| {
                json!({ "worker": run.worker, "start": micros(start + run.start), "running": micros(run.running) })
            });
            json!({
                "name": it.name, "running": micros(it.running), "skipped": it.skipped,
                "critical": profile.critical_path.contains(&position), "runs": Vec::from_iter(runs),
            })
        }));
        let runs = profile.systems.iter().flat_map(|it| &it.turns);
        start += runs.map(|run| run.start + run.running).max().unwrap_or_default();
        critical += profile.critical_time();
    }
    Ok(
        json!({ "frame": frame.number, "took": micros(took), "critical": micros(critical), "systems": systems }),
    )
}

pub(super) fn frame_times(service: &Service, _: Nothing) -> Outcome<Json> {
    let history = service.history.lock();
    let (frames, values): (Vec<_>, Vec<_>) =
        history.frames().filter_map(|it| Some((it.number, micros(it.took?)))).unzip();
    drop(history);
    Ok(json!({ "frames": frames, "values": values }))
}

params!(ListStorages + looks {});

pub(super) fn list_storages(service: &Service, params: ListStorages) -> Outcome<Vec<Json>> {
    let storages = params.moment().look(service, |view| {
        let mut storages = view.survey.storages();
        storages
            .retain(|it| !view.is_past || view.find(TypeRole::Component, &it.component).is_ok());
        Ok(storages)
    })?;
    let describe = |it: &StorageReport| {
        json!({
            "name": it.component, "count": it.count, "disabled": it.disabled, "bytes": it.bytes,
            "fullness": it.fullness(),
        })
    };
    Ok(storages.iter().map(describe).collect())
}
