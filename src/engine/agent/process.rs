//! An agent that is a process for one trial: a JSON line in for each message, and one out.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdin;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::said::Said;
use super::{Keys, MAX_REPLY_BYTES};
use crate::base::support::environment::Environment;
use crate::base::support::json::parse_foreign;
use crate::base::support::{lock, process};
use crate::engine::session::AgentError;
use crate::wire::gateway::Endpoints;

const LOG_BYTES: usize = 16 << 10;
/// How long a process gets to end by itself, and its last output to arrive.
const GRACE: Duration = Duration::from_millis(500);
/// How long what it does after its last reply is still seen, unless it ends sooner.
const LAST_ACTS: Duration = Duration::from_secs(2);

/// The end of what it printed, apart from its replies.
type Log = Arc<Mutex<VecDeque<u8>>>;

pub struct Process {
    /// It stands first, so that it is closed before the process is stopped.
    stdin: Option<ChildStdin>,
    child: process::Child,
    replies: mpsc::Receiver<Result<Said, AgentError>>,
    readers: JoinSet<()>,
    log: Log,
}

impl Process {
    pub fn start(
        words: &[String],
        folder: &Path,
        endpoints: &Endpoints,
        keys: &Keys,
        environment: &Environment,
    ) -> std::io::Result<Self> {
        let mut command = process::command(words, folder)?;
        super::variables::set(&mut command, endpoints, keys, environment);
        let mut child = process::spawn(command)?;
        let (sender, replies) = mpsc::channel(1);
        let log = Log::default();
        let mut readers = JoinSet::new();
        if let (Some(stdout), Some(stderr)) = (child.0.stdout().take(), child.0.stderr().take()) {
            readers.spawn(read_replies(stdout, sender, log.clone()));
            readers.spawn(read_log(stderr, log.clone()));
        }
        Ok(Self { stdin: child.0.stdin().take(), child, replies, readers, log })
    }

    pub async fn ask(&mut self, message: &Value) -> Result<Said, AgentError> {
        self.check_silence()?;
        if let Some(stdin) = &mut self.stdin {
            // If the pipe is broken, the exit status says more.
            let _ = stdin.write_all(format!("{message}\n").as_bytes()).await;
        }
        let status = tokio::select! {
            biased;
            Some(reply) = self.replies.recv() => return reply,
            status = self.child.wait() => status.unwrap_or_default(),
        };
        timeout(GRACE, self.replies.recv()).await.ok().flatten().unwrap_or(Err(AgentError::Exited(status)))
    }

    /// A spare reply would be taken for the answer to the next message.
    pub fn check_silence(&mut self) -> Result<(), AgentError> {
        self.replies.try_recv().map_or(Ok(()), |_| Err(AgentError::SecondReply))
    }

    /// Closes its input, and gives it a moment to end.
    pub async fn hang_up(&mut self) -> Result<(), AgentError> {
        self.stdin = None;
        if timeout(LAST_ACTS, self.replies.recv()).await.is_ok_and(|spare| spare.is_some()) {
            return Err(AgentError::SecondReply);
        }
        Ok(())
    }

    pub fn take_log(&self) -> String {
        String::from_utf8_lossy(std::mem::take(&mut *lock(&self.log)).make_contiguous()).into_owned()
    }

    /// Stops it with all that it started, and returns the end of its log.
    pub async fn stop(self) -> String {
        let Self { stdin, child, replies, readers, log } = self;
        drop((stdin, replies, child));
        let _ = timeout(GRACE, readers.join_all()).await;
        String::from_utf8_lossy(lock(&log).make_contiguous()).into_owned()
    }
}

fn keep(log: &Log, bytes: &[u8]) {
    let mut log = lock(log);
    log.extend(&bytes[bytes.len().saturating_sub(LOG_BYTES)..]);
    let excess = log.len().saturating_sub(LOG_BYTES);
    log.drain(..excess);
}

async fn read_log(mut pipe: impl AsyncRead + Unpin, log: Log) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        keep(&log, &chunk[..length]);
    }
}

async fn read_replies(pipe: impl AsyncRead + Unpin, replies: mpsc::Sender<Result<Said, AgentError>>, log: Log) {
    let mut pipe = BufReader::new(pipe);
    let mut line = Vec::new();
    while let Ok(length @ 1..) = (&mut pipe).take(MAX_REPLY_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
        match if length > MAX_REPLY_BYTES { Some(Err(AgentError::TooLarge)) } else { reply_in(&line) } {
            Some(reply) => drop(replies.send(reply).await),
            None => keep(&log, &line),
        }
        line.clear();
    }
}

fn reply_in(line: &[u8]) -> Option<Result<Said, AgentError>> {
    let line = parse_foreign(String::from_utf8_lossy(line).trim_start_matches('\u{feff}')).ok()?;
    Said::in_line(&line)
}
