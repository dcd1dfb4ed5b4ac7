//! A running client whose model is the test: each method answers one request, and waits for the next.

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::json;

use super::protocol::{Call, Protocol, messages, news, text_in};
use super::row::Row;
use crate::outside::{Reply, Request, Server};
use crate::sandbox::{Output, Sandbox};

/// What the client is asked to do. A conversation without it is a subagent's.
pub const TASK: &str = "MAINTASK";

enum Event {
    /// Dropping the sender gives the model's last word.
    Asked(Request, Sender<Call>),
    Exited(Output),
}

/// A model on loopback, for a client that has not started yet.
pub struct Model {
    pub url: String,
    sender: Sender<Event>,
    events: Receiver<Event>,
}

impl Model {
    pub fn start() -> Self {
        let (sender, events) = channel();
        let (to_test, mut count) = (sender.clone(), 0);
        let server = Server::start(move |request, _| {
            let Some(protocol) = Protocol::of(request) else { return Reply::json(404, json!({})) };
            let (answer, answered) = channel();
            // One with no tools is a side call, such as for a title.
            match request.body["tools"].as_array().is_some_and(|tools| !tools.is_empty()) {
                true => drop(to_test.send(Event::Asked(request.clone(), answer))),
                false => drop(answer),
            }
            count += 1;
            protocol.reply(&format!("call_{count}"), &request.body["model"], answered.recv().ok())
        });
        Self { url: format!("http://{}", server.address), sender, events }
    }

    /// Runs the line that starts the client, up to its first request.
    pub fn serve(self, row: &'static Row, sandbox: &Sandbox, line: &str) -> Agent {
        let (sandbox, line, sender) = (sandbox.clone(), line.to_owned(), self.sender);
        std::thread::spawn(move || sender.send(Event::Exited(sandbox.sh(&line))).ok());
        let (events, opening, lines) = (self.events, String::new(), Vec::new());
        let mut agent = Agent { row, events, answer: None, is_subagent: false, opening, lines };
        agent.opening = text_in(&agent.next().body);
        agent
    }
}

pub struct Agent {
    row: &'static Row,
    events: Receiver<Event>,
    answer: Option<Sender<Call>>,
    is_subagent: bool,
    /// All the text of the first request.
    pub opening: String,
    /// Each shell line so far.
    pub lines: Vec<String>,
}

impl Agent {
    /// Returns what the model is told of the call.
    pub fn call(&mut self, call: Call) -> String {
        self.answer.take().unwrap().send(call.clone()).unwrap();
        let said = news(&self.next());
        // Cline's plug-in says so when a verdict takes longer than Cline would wait.
        if said.contains("Make the same call again") { self.call(call) } else { said }
    }

    pub fn shell(&mut self, line: &str) -> String {
        self.lines.push(line.to_owned());
        self.call((self.row.shell)(line))
    }

    /// Makes a new file with the client's own tool.
    pub fn write(&mut self, path: &Path) -> String {
        self.call((self.row.write)(path.to_str().unwrap(), "# written\n"))
    }

    /// Starts a subagent with this call, and is its model for `work`.
    pub fn delegate<T>(&mut self, call: Call, work: impl FnOnce(&mut Self) -> T) -> T {
        self.is_subagent = true;
        self.call(call);
        let result = work(self);
        (self.is_subagent, self.answer) = (false, None);
        self.next();
        result
    }

    /// Says the last word, and waits for the client to exit.
    pub fn finish(&mut self) -> Output {
        self.answer = None;
        loop {
            if let Event::Exited(output) = self.event() {
                return output;
            }
        }
    }

    /// The next request of the conversation that the test is in.
    fn next(&mut self) -> Request {
        loop {
            let (request, answer) = match self.event() {
                Event::Asked(request, answer) => (request, answer),
                Event::Exited(output) => panic!("{} has exited early: {output}", self.row.name),
            };
            let is_subagents = !messages(&request).iter().any(|message| text_in(message).contains(TASK));
            if is_subagents == self.is_subagent {
                self.answer = Some(answer);
                return request;
            } else if self.is_subagent {
                let wait = self.row.subagent.as_ref().and_then(|subagent| subagent.wait);
                let wait = wait.unwrap_or_else(|| panic!("the subagent has ended early: {}", news(&request)));
                answer.send(wait(&news(&request))).unwrap();
            }
        }
    }

    fn event(&self) -> Event {
        self.events.recv_timeout(Duration::from_secs(300)).expect("the client asks its model or exits")
    }
}
