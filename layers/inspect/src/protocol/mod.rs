//! JSON-RPC 2.0, with no sockets.

mod blame;
mod edit;
mod look;
mod methods;
mod params;
mod past;
mod query;
mod recordings;
mod systems;
mod time;
mod view;

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    fault::{Code, Fault, Outcome, catching},
    service::Service,
};

pub(crate) const MOST_REQUEST_BYTES: usize = 1 << 20;
const MOST_IN_A_BATCH: usize = 32;

/// Makes calls from any thread but the game's. [`Inspector::caller`](crate::Inspector::caller) gives one.
///
/// # The protocol
///
/// The page uses JSON-RPC 2.0 at `POST /rpc`, and so can a script. [`call`](Self::call) takes the same requests with
/// no socket.
///
/// ```sh
/// curl http://127.0.0.1:$PORT/rpc -H "Authorization: Bearer $TOKEN" -d '{"jsonrpc": "2.0", "id": 1,
///   "method": "history.who_changed", "params": {"entity": "0v1", "component": "Health", "path": "now"}}'
/// ```
///
/// `rpc.discover` lists every method with its parameters. Those that the Bevy Remote Protocol has too take their
/// parameters in its shape. The methods that read the world each take a `frame`, to read the past.
///
/// | Prefix | Methods |
/// |---|---|
/// | `world.`, to read | `query`, `list_children`, `get_entity`, `get_components`, `list_components`, `list_types`, `list_resources`, `get_resources`, `list_events`, `list_storages` |
/// | `world.`, to edit | `mutate_components`, `insert_components`, `remove_components`, `spawn_entity`, `despawn_entity`, `mutate_resources` |
/// | `schedule.` | `graph`, `profile` |
/// | `time.` | `status`, `watch`, `pause`, `resume`, `step`, `rewind`, `list_steps` |
/// | `history.` | `who_changed`, `previous_change`, `plot`, `frame_times`, `compare` |
/// | `recording.` | `download`, `upload`, `open`, `first_difference` |
///
/// A handle is text such as `"12v3"`, and a value is the JSON of a [`Value`](turnstile_ecs::Value). A type goes by its
/// stable name, which for `Name` is `turnstile::Name`. In a query, an unknown component or field matches nothing. Pass
/// `"strict": true` to make that an error.
///
/// Beside JSON-RPC's own error codes, 1 means that the world refuses the call, 2 that the history cannot answer it,
/// and 3 that the game is busy.
///
/// A request has at most 1 MiB and 32 calls. A query has at most 1,000 rows, 64 components and 16 conditions. At most
/// 16 calls of `time.watch` can wait at a time.
#[derive(Clone)]
pub struct Caller(pub(crate) Arc<Service>);

#[derive(Serialize)]
struct Response<'a> {
    jsonrpc: &'static str,
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Body {
    Result(Box<RawValue>),
    Error(Fault),
}

impl<'a> Response<'a> {
    fn new(id: Option<&'a RawValue>, outcome: Outcome<Box<RawValue>>) -> Self {
        Self { jsonrpc: "2.0", id, body: outcome.map_or_else(Body::Error, Body::Result) }
    }
}

fn text(response: &impl Serialize) -> String {
    serde_json::to_string(response).expect("a response is made of JSON")
}

fn refusal(code: Code, message: impl fmt::Display) -> String {
    text(&Response::new(None, Err(code.because(message))))
}

impl Caller {
    /// Answers a JSON-RPC request, or a batch of them. A notification gives an empty string.
    ///
    /// A call about the present waits for the game's next [`run`](crate::Inspector::run), for at most ten
    /// seconds. The method `rpc.discover` lists the others.
    pub fn call(&self, request: &str) -> String {
        self.call_with_bytes(request.as_bytes())
    }

    pub(crate) fn call_with_bytes(&self, request: &[u8]) -> String {
        if request.len() > MOST_REQUEST_BYTES {
            return refusal(
                Code::BadRequest,
                format!("a request has at most {MOST_REQUEST_BYTES} bytes"),
            );
        }
        let request = match serde_json::from_slice::<&RawValue>(request) {
            Ok(request) => request,
            Err(error) => {
                return refusal(Code::NotJson, format!("the request is not JSON: {error}"));
            }
        };
        let Ok(batch) = serde_json::from_str::<Vec<&RawValue>>(request.get()) else {
            return self.answer(request).as_ref().map(text).unwrap_or_default();
        };
        if !(1..=MOST_IN_A_BATCH).contains(&batch.len()) {
            return refusal(Code::BadRequest, format!("a batch has 1 to {MOST_IN_A_BATCH} calls"));
        }
        let responses =
            Vec::from_iter(batch.into_iter().filter_map(|request| self.answer(request)));
        if responses.is_empty() { String::new() } else { text(&responses) }
    }

    fn answer<'a>(&self, request: &'a RawValue) -> Option<Response<'a>> {
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(request.get()).unwrap_or_default();
        let string = |key| serde_json::from_str::<String>(members.get(key)?.get()).ok();
        let id = members.get("id").copied();
        let is_id = |id: &&RawValue| !id.get().starts_with(['{', '[', 't', 'f']);
        let is_sound = string("jsonrpc").is_some_and(|it| it == "2.0") && id.iter().all(is_id);
        let Some(method) = string("method").filter(|_| is_sound) else {
            let form = r#"a request reads {"jsonrpc": "2.0", "id": 1, "method": "rpc.discover", "params": {}}"#;
            return Some(Response::new(id.filter(is_id), Err(Code::BadRequest.because(form))));
        };
        self.0.note_call();
        let outcome = catching(|| methods::call(&self.0, &method, members.get("params").copied()));
        id.is_some().then(|| Response::new(id, outcome))
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}
