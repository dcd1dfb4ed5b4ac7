//! Other people's real programs, and servers on loopback for them to talk to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::sandbox::{Sandbox, skip};

/// Puts a program from `.ci/client-tools` on the sandbox's `PATH`. False, with a word on why, if it is not there.
pub fn provide(sandbox: &Sandbox, program: &str) -> bool {
    provide_as(sandbox, program, program)
}

pub fn provide_as(sandbox: &Sandbox, program: &str, name: &str) -> bool {
    let Some(found) = in_tools(&format!("bin/{program}")) else {
        skip(&format!("no {program}; set LANEKEEPER_TEST_TOOLS and run .ci/client-tools"));
        return false;
    };
    std::os::unix::fs::symlink(found, sandbox.root.join("bin").join(name)).unwrap();
    true
}

pub fn in_tools(path: &str) -> Option<PathBuf> {
    Path::new(&std::env::var_os("LANEKEEPER_TEST_TOOLS")?).join(path).canonicalize().ok()
}

/// The same for Node, from this process's own `PATH`.
pub fn provide_node(sandbox: &Sandbox) -> bool {
    let found = which::which("node").inspect_err(|_| skip("no node on PATH"));
    found.map(|node| std::os::unix::fs::symlink(node, sandbox.root.join("bin/node")).unwrap()).is_ok()
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// As it was sent, with its query.
    pub target: String,
    /// In lower case.
    pub authorization: Option<String>,
    /// Null if it is not JSON.
    pub body: Value,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: vec![("Content-Type", "application/json".into())], body: body.to_string() }
    }

    /// Server-sent events.
    pub fn events(events: &[Value]) -> Self {
        let name = |event: &Value| event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        let body = events.iter().map(|event| format!("{}data: {event}\n\n", name(event))).collect();
        Self { status: 200, headers: vec![("Content-Type", "text/event-stream".into())], body }
    }

    pub fn with_next_page(mut self, url: &str) -> Self {
        self.headers.push(("Link", format!("<{url}>; rel=\"next\"")));
        self
    }
}

/// Answers one request at a time, for as long as the tests run.
pub struct Server {
    /// `127.0.0.1:PORT`
    pub address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` is given each request and the server's own address.
    pub fn start(mut answer: impl FnMut(&Request, &str) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let (address, requests) = (server.address.clone(), server.requests.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read_request(&stream) else { continue };
                requests.lock().unwrap().push(request.clone());
                let Reply { status, headers, body } = answer(&request, &address);
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let length = body.len();
                // A client that has hung up shows that in its own result.
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} Mock\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
                );
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    fn line(reader: &mut impl BufRead) -> io::Result<String> {
        reader.lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
    }
    let mut reader = BufReader::new(stream);
    let first = line(&mut reader)?;
    let mut words = first.split(' ').map(str::to_owned);
    let (mut length, mut is_chunked, mut authorization) = (0, false, None);
    while let Some((name, value)) = line(&mut reader)?.to_lowercase().split_once(": ") {
        is_chunked |= name == "transfer-encoding";
        if name == "content-length" {
            length = value.parse().unwrap();
        } else if name == "authorization" {
            authorization = Some(value.to_owned());
        }
    }
    let mut body = Vec::new();
    reader.by_ref().take(length).read_to_end(&mut body)?;
    while is_chunked {
        let length = u64::from_str_radix(&line(&mut reader)?, 16).unwrap();
        reader.by_ref().take(length).read_to_end(&mut body)?;
        line(&mut reader)?;
        is_chunked = length > 0;
    }
    let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
    Ok(Request { method, target, authorization, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// A server on loopback, which ends with the test.
pub struct Daemon(pub std::process::Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
