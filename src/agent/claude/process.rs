//! One running Claude Code: its pipes, and what it can be reused for.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::watch;
use tokio::time::timeout;
use uuid::Uuid;

use super::failure::Exit;
use super::launch::{BUILT_IN_MODEL, Launch, Tuning};
use super::meter::Meter;
use super::permission;
use super::wire::{self, Event};
use crate::agent::Setup;
use crate::machine::{Anchor, Cost};
use crate::sys::process::Child;

/// The id of the first request to every process, which nothing waits for.
pub const INITIALIZE: &str = "initialize";
/// How long to wait on a dead process's pipes, which a child of its own may be holding open.
const LAST_WORDS: Duration = Duration::from_millis(500);
const STDERR_TAIL: usize = 4096;

pub struct Line {
    /// With its newline.
    pub text: String,
    pub event: Event,
}

pub struct Process {
    pub meter: Meter,
    launch: Launch,
    /// Its history has run past its anchor. That outlasts a turn whose future was dropped.
    mid_turn: bool,
    child: Child,
    input: UnboundedSender<String>,
    output: UnboundedReceiver<Line>,
    /// Lines that came while we were waiting for a control response.
    set_aside: VecDeque<Line>,
    stderr: watch::Receiver<Vec<u8>>,
}

impl Process {
    /// Each pipe gets a task, so that the process never blocks on one, in a turn or between turns.
    pub fn new(mut child: Child, launch: Launch) -> io::Result<Self> {
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (input, unsent) = mpsc::unbounded_channel();
        let (lines, output) = mpsc::unbounded_channel();
        let (tail, stderr_tail) = watch::channel(Vec::new());
        tokio::spawn(write_lines(stdin, unsent));
        tokio::spawn(read_lines(stdout, lines));
        tokio::spawn(keep_tail(stderr, tail));
        let process = Self {
            meter: Meter::new(launch.setup.from.is_none()),
            launch,
            mid_turn: false,
            child,
            input,
            output,
            set_aside: VecDeque::new(),
            stderr: stderr_tail,
        };
        let initialize = json!({ "subtype": "initialize", "hooks": permission::hooks() });
        process.send(&wire::request(INITIALIZE, &initialize));
        Ok(process)
    }

    pub fn session(&self) -> &str {
        &self.launch.session
    }

    pub fn leave_anchor(&mut self) {
        self.mid_turn = true;
    }

    pub fn stand_at(&mut self, anchor: Anchor) {
        self.mid_turn = false;
        self.launch.setup.from = Some(anchor);
    }

    /// Whether it is alive and differs from `setup` in nothing that [`Self::tune`] cannot change.
    pub fn fits(&self, setup: &Setup) -> bool {
        let Setup {
            from,
            dir,
            extra_dirs,
            env,
            system,
            permissions,
            tools,
            budget_usd,
            model: _,
            effort: _,
        } = &self.launch.setup;
        !self.output.is_closed()
            && !self.mid_turn
            && (from, dir, extra_dirs) == (&setup.from, &setup.dir, &setup.extra_dirs)
            && (env, system) == (&setup.env, &setup.system)
            && (permissions, tools) == (&setup.permissions, &setup.tools)
            && self.meter.allows_about(*budget_usd, setup.budget_usd)
    }

    /// Changes the model and the effort, where they differ. `None` if it will not.
    pub async fn tune(&mut self, setup: &Setup) -> Option<()> {
        let Tuning { model, effort } = Tuning::wanted(setup);
        if model != self.launch.tuning.model {
            let name = match &model {
                Some(name) => name.clone(),
                None => self.default_model().await?,
            };
            if self.launch.tuning.model.as_ref() != Some(&name) {
                self.request(json!({ "subtype": "set_model", "model": name }))
                    .await?;
            }
            self.launch.tuning.model = model;
        }
        if effort != self.launch.tuning.effort {
            let settings = json!({ "effortLevel": effort });
            self.request(json!({ "subtype": "apply_flag_settings", "settings": settings }))
                .await?;
            self.launch.tuning.effort = effort;
        }
        Some(())
    }

    /// Claude Code heeds the model in the user's settings only when it starts a new session.
    async fn default_model(&mut self) -> Option<String> {
        let settings = self.request(json!({ "subtype": "get_settings" })).await?;
        let model = settings["effective"]["model"].as_str();
        Some(model.unwrap_or(BUILT_IN_MODEL).to_owned())
    }

    async fn request(&mut self, request: Value) -> Option<Value> {
        let id = Uuid::new_v4().to_string();
        self.send(&wire::request(&id, &request));
        loop {
            let line = self.receive().await?;
            match line.event {
                Event::ControlResponse { response } if response.request_id == id => {
                    return response.error.is_none().then_some(response.response);
                }
                _ => self.set_aside.push_back(line),
            }
        }
    }

    /// A process that has stopped listening shows it by the end of its output.
    pub fn send(&self, message: &Value) {
        let _ = self.input.send(format!("{message}\n"));
    }

    /// The next line, or `None` once the process has ended. Safe to cancel.
    pub async fn next(&mut self) -> Option<Line> {
        let line = match self.set_aside.pop_front() {
            Some(line) => line,
            None => self.receive().await?,
        };
        self.meter.observe(&line.event);
        Some(line)
    }

    /// The next line, if it has already come.
    pub fn try_next(&mut self) -> Option<Line> {
        let line = self.set_aside.pop_front();
        let line = line.or_else(|| self.output.try_recv().ok())?;
        self.meter.observe(&line.event);
        Some(line)
    }

    async fn receive(&mut self) -> Option<Line> {
        tokio::select! {
            biased;
            line = self.output.recv() => line,
            _ = self.child.wait() => timeout(LAST_WORDS, self.output.recv()).await.ok()?,
        }
    }

    /// How it ended, once its output has.
    pub async fn exit(&mut self) -> Exit {
        let stderr_closed = self.stderr.wait_for(|_| false);
        let _ = timeout(LAST_WORDS, stderr_closed).await;
        let status = timeout(LAST_WORDS, self.child.wait()).await;
        Exit {
            status: status.ok().and_then(Result::ok),
            stderr: String::from_utf8_lossy(&self.stderr.borrow()).into_owned(),
        }
    }

    /// All that it has spent and we have yet to pass on, unfinished work included.
    pub fn settle(&mut self) -> Cost {
        while self.try_next().is_some() {}
        self.meter.take_all()
    }

    pub async fn stop(self) {
        self.child.stop().await;
    }
}

async fn write_lines(mut stdin: ChildStdin, mut lines: UnboundedReceiver<String>) {
    while let Some(line) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
}

async fn read_lines(stdout: ChildStdout, lines: UnboundedSender<Line>) {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    let mut bytes = Vec::new();
    // A line without its newline was cut off by a crash.
    while stdout.read_until(b'\n', &mut bytes).await.is_ok() && bytes.ends_with(b"\n") {
        let text = String::from_utf8(std::mem::take(&mut bytes))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let event = wire::parse(&text);
        if lines.send(Line { text, event }).is_err() {
            break;
        }
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut chunk = [0; STDERR_TAIL];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tail.send_modify(|tail| {
            tail.extend(&chunk[..length]);
            tail.drain(..tail.len().saturating_sub(STDERR_TAIL));
        });
    }
}
