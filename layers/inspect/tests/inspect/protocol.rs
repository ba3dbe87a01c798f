//! JSON-RPC 2.0 itself, and its limits.

use std::thread;

use serde_json::json;

use crate::{
    shop,
    support::{Rig, assert_mentions, column, named},
};

#[test]
fn a_malformed_request_gets_the_standard_code() {
    let mut rig = Rig::new(shop::new_game);
    let status = r#"{"jsonrpc": "2.0", "id": 1, "method": "time.status"}"#;
    let requests = [
        ("{".to_owned(), -32700),
        ("[]".into(), -32600),
        ("7".into(), -32600),
        (status.replace("2.0", "1.0"), -32600),
        (status.replace(": 1,", ": {},"), -32600),
        (format!("[{}]", [status; 33].join(",")), -32600),
        (status.to_owned() + &" ".repeat(1 << 20), -32600),
        ("[".repeat(100_000), -32700),
        (status.replace("status", "travel"), -32601),
        (status.replace('}', r#", "params": [1]}"#), -32602),
        (status.replace('}', r#", "params": {"colour": 1}}"#), -32602),
    ];
    for (request, code) in requests {
        assert_eq!(rig.send(&request)["error"]["code"], code, "{request:.80}");
    }
    assert_mentions(&rig.refusal("world.query", json!({ "limit": 1001 })), "at most 1000");
}

#[test]
fn a_batch_is_answered_in_order_but_for_its_notifications() {
    let mut rig = Rig::new(shop::new_game);
    let pause = json!({ "jsonrpc": "2.0", "method": "time.pause" });
    let batch = json!([pause, { "jsonrpc": "2.0", "id": "a", "method": "time.status" }, 5]);
    let responses = rig.send(&batch.to_string());
    assert_eq!(column(&responses, "id"), json!(["a", null]));
    assert_eq!(responses[0]["result"]["paused"], true);
    assert_eq!(rig.inspector.call(&mut rig.game, &pause.to_string()), "");
}

#[test]
fn discovery_gives_each_parameter_and_the_documentation_has_each_method() {
    let methods = Rig::new(shop::new_game).call("rpc.discover", json!({}))["methods"].take();
    let params = &named(&methods, "world.mutate_components")["params"];
    assert_eq!(column(params, "name"), json!(["entity", "component", "path", "value", "frame"]));
    assert_eq!(column(params, "required"), json!([true, true, false, true, false]));
    for name in column(&methods, "name").as_array().unwrap() {
        let (_, verb) = name.as_str().unwrap().split_once('.').unwrap();
        assert_mentions(include_str!("../../src/protocol/mod.rs"), &format!("{verb}`"));
    }
}

#[test]
fn a_call_from_another_thread_is_answered_between_frames_until_the_inspector_goes() {
    let mut rig = Rig::new(shop::new_game).with(|it| it.with_history(0));
    let (caller, pause) =
        (rig.inspector.caller(), r#"{"jsonrpc": "2.0", "id": 1, "method": "time.pause"}"#);
    thread::scope(|scope| {
        let call = scope.spawn(|| caller.call(pause));
        while !call.is_finished() {
            rig.run(1);
        }
    });
    assert!(rig.inspector.is_paused());
    drop(rig);
    assert_mentions(&caller.call(pause), "has dropped its inspector");
}
