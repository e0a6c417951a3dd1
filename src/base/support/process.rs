//! Child processes that do not outlive their owner.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::Command;
use tokio::runtime::{Handle, RuntimeFlavor};

/// How long a process gets to end once its input is closed, and again once it is told to.
const GRACE: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(2);

/// Dropping it stops the process and all that it started, and waits for that. Its input should be closed by then.
pub struct Child(pub Box<dyn ChildWrapper>);

impl Child {
    /// For the process itself. What it left running is stopped at the drop.
    pub async fn wait(&mut self) -> io::Result<std::process::ExitStatus> {
        self.0.inner_mut().wait().await
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.0.inner_mut().try_wait(), Ok(None))
    }

    /// Says whether any process was there to be told.
    fn terminate(&self) -> bool {
        #[cfg(unix)]
        return self.0.signal(15).is_ok();
        #[cfg(not(unix))]
        false
    }

    /// Only the process itself can stop what it started in another group, so it gets the chance to.
    fn stop(&mut self) {
        within(GRACE, || self.has_ended());
        if self.terminate() {
            within(GRACE, || self.has_ended());
            within(GRACE / 10, || !self.terminate());
        }
        let _ = self.0.start_kill();
    }
}

fn within(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < limit {
        std::thread::sleep(POLL);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Other trials go on meanwhile. The next one of this worker must wait, as it may need the same port or file.
        match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) if !self.has_ended() => tokio::task::block_in_place(|| self.stop()),
            _ => self.stop(),
        }
    }
}

/// The program and its arguments, to be run in `folder` without a shell, with pipes for all three streams.
pub fn command(words: &[String], folder: &Path) -> io::Result<Command> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let program = if program.contains('/') { std::path::absolute(folder.join(program))? } else { program.into() };
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

pub fn spawn(command: Command) -> io::Result<Child> {
    let mut command = CommandWrap::from(command);
    command.wrap(KillOnDrop);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    command.spawn().map(Child)
}
