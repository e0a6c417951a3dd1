//! Child processes that do not outlive their owner.

use std::io;
use std::path::Path;
use std::process::Stdio;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::Command;

/// Dropping it stops the process and all that it started.
pub struct Child(pub Box<dyn ChildWrapper>);

impl Child {
    /// For the process itself. What it left running is stopped at the drop.
    pub async fn wait(&mut self) -> io::Result<std::process::ExitStatus> {
        self.0.inner_mut().wait().await
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.0.start_kill();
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
