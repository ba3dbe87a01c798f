//! Who may call, and what a client can take. Each test talks only to the server that it starts.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::{
    shop,
    support::{Rig, assert_mentions},
};

const STATUS: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "time.status"}"#;

struct Site {
    rig: Rig,
    host: String,
    token: String,
}

impl Site {
    fn new() -> Self {
        let mut rig = Rig::new(shop::new_game);
        let url = rig.inspector.listen().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/#token=").unwrap();
        Self { rig, host: host.into(), token: token.into() }
    }

    fn begin(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let request = request.replace("HOST", &self.host).replace("TOKEN", &self.token);
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn exchange(&self, request: &str) -> String {
        let mut response = String::new();
        self.begin(request).read_to_string(&mut response).unwrap();
        response
    }

    fn post(&self, headers: &str, body: &str) -> String {
        self.exchange(&post(headers, body))
    }
}

fn post(headers: &str, body: &str) -> String {
    let headers = headers.replace('|', "\r\n");
    format!("POST /rpc HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

const ALLOWED: &str = "Host: HOST|Authorization: Bearer TOKEN";

#[test]
fn it_listens_on_loopback_with_a_new_token_each_time() {
    let (site, other) = (Site::new(), Site::new());
    assert!(
        site.host.starts_with("127.0.0.1:") && site.token.len() == 32 && site.token != other.token
    );
    let page = site.exchange("GET / HTTP/1.1\r\nHost: HOST\r\n\r\n");
    assert_mentions(&page, "Content-Security-Policy: default-src 'self'");
    assert!(page.contains("<title>") && !page.contains(&site.token));
    assert!(
        site.exchange("GET /../Cargo.toml HTTP/1.1\r\nHost: HOST\r\n\r\n")
            .starts_with("HTTP/1.1 404")
    );

    let taken = Rig::new(shop::new_game).inspector.listen_on(&site.host).unwrap_err();
    assert_mentions(&taken.to_string(), &format!("cannot listen on `{}`", site.host));
}

#[test]
fn a_call_needs_the_token_and_its_own_host_and_origin() {
    let site = Site::new();
    let cases = [
        (ALLOWED, 200),
        ("Host: HOST|Origin: http://HOST|authorization: bearer TOKEN", 200),
        ("Host: localhost:1|Origin: http://localhost:1|Authorization: Bearer TOKEN", 200),
        ("Host: HOST", 401),
        ("Host: HOST|Authorization: Bearer ", 401),
        ("Host: HOST|Authorization: Bearer TOKEN0", 401),
        ("Host: HOST|Authorization: Basic TOKEN", 401),
        ("Authorization: Bearer TOKEN", 403),
        ("Host: game.example|Authorization: Bearer TOKEN", 403),
        ("Host: 127.0.0.1.example:80|Authorization: Bearer TOKEN", 403),
        ("Host: HOST|Host: game.example|Authorization: Bearer TOKEN", 403),
        ("Host: HOST|Origin: http://game.example|Authorization: Bearer TOKEN", 403),
        ("Host: HOST|Origin: http://127.0.0.1:1|Authorization: Bearer TOKEN", 403),
        ("Host: HOST|Origin: null|Authorization: Bearer TOKEN", 403),
    ];
    for (headers, status) in cases {
        let response = site.post(headers, STATUS);
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{headers}: {response}");
        assert_eq!(response.contains("\"result\""), status == 200);
    }
}

#[test]
fn heads_and_bodies_have_limits() {
    let site = Site::new();
    assert!(site.post(ALLOWED, &" ".repeat(3 << 20)).starts_with("HTTP/1.1 413"));
    assert!(
        site.post(&format!("{ALLOWED}|Cookie: {}", "x".repeat(40_000)), STATUS)
            .starts_with("HTTP/1.1 431")
    );
    assert!(
        site.post(&format!("{ALLOWED}|Transfer-Encoding: chunked"), STATUS)
            .starts_with("HTTP/1.1 411")
    );
    assert!(site.exchange("\u{1}\u{2}\r\n\r\n").starts_with("HTTP/1.1 400"));
}

#[test]
fn clients_that_stall_hold_up_neither_the_game_nor_the_page() {
    let mut site = Site::new();
    let mut stalled = Vec::from_iter((0..100).map(|_| site.begin("POST /rpc HT")));
    stalled.push(site.begin(&post(ALLOWED, STATUS).replace("status\"}", "")));
    stalled.push(site.begin(&post(ALLOWED, &STATUS.replace("time.status", "world.query"))));
    site.rig.run(5);
    assert_mentions(&site.post(ALLOWED, STATUS), r#""frame":5"#);
}

#[test]
fn only_so_many_calls_can_watch() {
    let mut site = Site::new();
    let watch = STATUS.replace("status\"", r#"watch", "params": {"version": 0}"#);
    let (sender, responses) = std::sync::mpsc::channel();
    for _ in 0..17 {
        let (caller, watch, sender) = (site.rig.inspector.caller(), watch.clone(), sender.clone());
        std::thread::spawn(move || sender.send(caller.call(&watch)));
    }
    assert_mentions(&responses.recv().unwrap(), "16 calls are watching already");
    site.rig.run(1);
    responses.iter().take(16).for_each(|response| assert_mentions(&response, "result"));
}
