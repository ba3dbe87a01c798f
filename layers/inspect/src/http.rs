//! Serves the page and `POST /rpc`, with a limit on everything that a client can take.
//!
//! Each connection has a thread and carries one request. None of it runs on the game's thread.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::{Caller, protocol::MOST_REQUEST_BYTES};

const MOST_CONNECTIONS: usize = 64;
const MOST_HEAD_BYTES: usize = 32 << 10;
const MOST_HEADERS: usize = 64;
/// For a whole request to arrive, and for each part of a response to leave.
const PATIENCE: Duration = Duration::from_secs(10);

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../page/src/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "index.html" "style.css" "icon.svg" "main.js" "dom.js" "rpc.js" "state.js" "values.js" "search.js"
    "entities.js" "entity.js" "resources.js" "systems.js" "graph.js" "charts.js" "timebar.js" "blame.js"
    "compare.js" "recordings.js"
};

/// Nothing from the game can become a script, and no other page can frame this one.
const SAFETY_HEADERS: &str = "Content-Security-Policy: default-src 'self'; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'\r\nX-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: no-referrer\r\nCache-Control: no-store\r\nConnection: close\r\n";

pub(crate) struct Server {
    /// Where this machine reaches it.
    address: SocketAddr,
    site: Arc<Site>,
    acceptor: Option<JoinHandle<()>>,
}

struct Site {
    caller: Caller,
    token: String,
    /// The host in the address that it was given.
    own_name: String,
    is_closed: AtomicBool,
}

struct Connection {
    stream: TcpStream,
    has_token: AtomicBool,
}

struct Response {
    status: &'static str,
    kind: &'static str,
    body: String,
}

fn refusal(status: &'static str, reason: impl Into<String>) -> Response {
    Response { status, kind: "text/plain", body: reason.into() + "\n" }
}

impl Server {
    pub(crate) fn start(address: &str, caller: Caller) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let own_name = without_port(address).to_owned();
        let site = Arc::new(Site { caller, token, own_name, is_closed: false.into() });

        let mut address = listener.local_addr()?;
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let accept = site.clone();
        let acceptor = thread::Builder::new()
            .name("inspector".into())
            .spawn(move || accept.accept(&listener))?;
        Ok(Self { address, site, acceptor: Some(acceptor) })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/#token={}", self.address, self.site.token)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.site.is_closed.store(true, SeqCst);
        // Only a connection wakes the thread. Once it has ended, the port is free.
        if TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).is_ok() {
            self.acceptor.take().map(JoinHandle::join);
        }
    }
}

impl Site {
    fn accept(self: Arc<Self>, listener: &TcpListener) {
        let mut open = Vec::<Weak<Connection>>::new();
        for stream in listener.incoming().take_while(|_| !self.is_closed.load(SeqCst)) {
            let Ok(stream) = stream else {
                // The process is probably out of file descriptors.
                thread::sleep(Duration::from_millis(50));
                continue;
            };
            open.retain(|connection| connection.strong_count() > 0);
            if open.len() >= MOST_CONNECTIONS && !drop_oldest_stranger(&mut open) {
                continue;
            }
            let (site, connection) =
                (self.clone(), Arc::new(Connection { stream, has_token: false.into() }));
            open.push(Arc::downgrade(&connection));
            _ = thread::Builder::new()
                .name("inspector call".into())
                .spawn(move || site.serve(&connection));
        }
        open.iter().filter_map(Weak::upgrade).for_each(|it| _ = it.stream.shutdown(Shutdown::Both));
    }

    fn serve(&self, connection: &Connection) -> io::Result<()> {
        let mut stream = &connection.stream;
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut input = Deadline(stream, Instant::now() + PATIENCE);
        let Response { status, kind, body } = self.respond(connection, &mut input)?;
        let challenge = if status.starts_with("401") { "WWW-Authenticate: Bearer\r\n" } else { "" };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\n\
             {challenge}{SAFETY_HEADERS}\r\n",
            body.len()
        );
        stream.write_all(head.as_bytes())?;
        stream.write_all(body.as_bytes())?;
        stream.shutdown(Shutdown::Write)?;
        // Closing with input unread would reset the connection, and the client might lose the response.
        input.1 = Instant::now() + Duration::from_secs(2);
        io::copy(&mut input, &mut io::sink()).map(drop)
    }

    fn respond(&self, connection: &Connection, input: &mut Deadline<'_>) -> io::Result<Response> {
        let (mut bytes, mut filled) = (vec![0; MOST_HEAD_BYTES], 0);
        loop {
            filled += match input.read(&mut bytes[filled..])? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                count => count,
            };
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            return match request.parse(&bytes[..filled]) {
                Ok(httparse::Status::Complete(end)) => {
                    self.route(&request, connection, &mut (&bytes[end..filled]).chain(input))
                }
                Ok(httparse::Status::Partial) if filled < MOST_HEAD_BYTES => continue,
                Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                    Ok(refusal(
                        "431 Request Header Fields Too Large",
                        "The request's head is too long.",
                    ))
                }
                Err(error) => Ok(refusal("400 Bad Request", format!("That is not HTTP: {error}."))),
            };
        }
    }

    fn route(
        &self,
        request: &httparse::Request<'_, '_>,
        connection: &Connection,
        body: &mut dyn Read,
    ) -> io::Result<Response> {
        // One that is repeated or is not text counts as empty, which no check accepts.
        let header = |name: &str| {
            let mut found = request.headers.iter().filter(|it| it.name.eq_ignore_ascii_case(name));
            let text = str::from_utf8(found.next()?.value).unwrap_or_default();
            Some(if found.next().is_none() { text } else { "" })
        };
        let host = header("Host").unwrap_or_default();
        if !self.is_own(without_port(host), connection.stream.local_addr()?.ip()) {
            return Ok(refusal(
                "403 Forbidden",
                "The `Host` is foreign. Use the address that the game printed.",
            ));
        }
        if header("Origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Ok(refusal(
                "403 Forbidden",
                "The `Origin` is foreign. Only the inspector's own page may call.",
            ));
        }
        let path = request.path.unwrap_or_default().split('?').next().unwrap_or_default();
        match (request.method, path) {
            (Some("POST"), "/rpc") => {}
            (Some("GET"), path) if path != "/rpc" => return Ok(file(path)),
            _ => return Ok(refusal("405 Method Not Allowed", "Calls go to `POST /rpc`.")),
        }

        let credentials = header("Authorization").and_then(|it| it.split_once(' '));
        if !credentials
            .is_some_and(|(scheme, it)| scheme.eq_ignore_ascii_case("Bearer") && self.is_token(it))
        {
            let reason =
                "Send `Authorization: Bearer` with the token in the address that the game printed.";
            return Ok(refusal("401 Unauthorized", reason));
        }
        connection.has_token.store(true, SeqCst);
        let length = header("Content-Length").filter(|_| header("Transfer-Encoding").is_none());
        let Some(length) = length.and_then(|it| it.parse::<u64>().ok()) else {
            return Ok(refusal(
                "411 Length Required",
                "Send a `Content-Length`, and no `Transfer-Encoding`.",
            ));
        };
        if length > MOST_REQUEST_BYTES as u64 {
            let reason = format!("A request has at most {MOST_REQUEST_BYTES} bytes.");
            return Ok(refusal("413 Content Too Large", reason));
        }
        if header("Expect").is_some() {
            (&connection.stream).write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let mut bytes = vec![0; length as usize];
        body.read_exact(&mut bytes)?;
        let body = self.caller.call_with_bytes(&bytes);
        let status = if body.is_empty() { "204 No Content" } else { "200 OK" };
        Ok(Response { status, kind: "application/json", body })
    }

    /// Another name may be an attacker's that resolves to this machine. Any port will do, for tunnels.
    fn is_own(&self, name: &str, interface: IpAddr) -> bool {
        let is_own_ip = |ip: IpAddr| ip.is_loopback() || ip == interface.to_canonical();
        name.trim_matches(['[', ']']).parse().is_ok_and(is_own_ip)
            || ["localhost", &self.own_name].iter().any(|own| name.eq_ignore_ascii_case(own))
    }

    /// It takes as long wherever the first difference is.
    fn is_token(&self, given: &str) -> bool {
        let differences =
            given.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
        given.len() == self.token.len() && std::hint::black_box(differences) == 0
    }
}

fn without_port(host: &str) -> &str {
    let parts = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    parts.map_or(host, |(name, _)| name)
}

fn file(path: &str) -> Response {
    let name = if path == "/" { "index.html" } else { path.trim_start_matches('/') };
    let Some((_, text)) = FILES.iter().find(|(own, _)| *own == name) else {
        return refusal("404 Not Found", "The page is at `/`, and calls go to `POST /rpc`.");
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    Response { status: "200 OK", kind, body: (*text).to_owned() }
}

/// So clients without the token cannot keep the page out by holding connections.
fn drop_oldest_stranger(open: &mut Vec<Weak<Connection>>) -> bool {
    let is_stranger =
        |it: &Weak<Connection>| it.upgrade().is_none_or(|it| !it.has_token.load(SeqCst));
    let Some(position) = open.iter().position(is_stranger) else { return false };
    open.remove(position).upgrade().map(|it| it.stream.shutdown(Shutdown::Both));
    true
}

/// Reads until a set time, however slowly the bytes come.
struct Deadline<'a>(&'a TcpStream, Instant);

impl Read for Deadline<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.1.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        self.0.set_read_timeout(Some(left))?;
        self.0.read(buffer)
    }
}
