//! Asks the inspector about the voyage, as a script does.

use std::{
    io::{self, Read as _, Write as _},
    net::TcpStream,
    thread,
};

use turnstile_ecs::prelude::*;
use turnstile_inspect::Inspector;
use turnstile_scene::Scene;

use crate::Outcome;

/// The page, and the answer to who moved the boat in a frame.
pub fn who_moved(
    boat: Entity,
    frame: u64,
    inspector: &mut Inspector,
    scene: &mut Scene,
) -> Outcome<[String; 2]> {
    let address = inspector.listen()?;
    let host = address.split('/').nth(2).ok_or("the address has no host")?;
    let token = address.rsplit(['=', '#']).next().ok_or("the address has no token")?;
    let (index, generation) = (boat.id(), boat.r#gen().id());
    let question = format!(
        r#"{{"jsonrpc": "2.0", "id": 1, "method": "history.who_changed", "params":
            {{"entity": "{index}v{generation}", "component": "turnstile_scene::Bounds", "frame": {frame}}}}}"#
    );
    let ask = |target: &str, body: &str| {
        let mut socket = TcpStream::connect(host)?;
        write!(
            socket,
            "{target} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n\
             Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )?;
        let mut answer = String::new();
        socket.read_to_string(&mut answer).map(|_| answer)
    };

    inspector.set_paused(true);
    thread::scope(|scope| {
        let script =
            scope.spawn(|| io::Result::Ok([ask("GET /", "")?, ask("POST /rpc", &question)?]));
        while !script.is_finished() {
            inspector.run(&mut *scene)?;
            thread::yield_now();
        }
        Ok(script.join().expect("the script does not panic")?)
    })
}
