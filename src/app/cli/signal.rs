//! Ctrl-C, a closed terminal, and the signal with which CI systems cancel a job.

use super::{Exit, Outcome};
use crate::base::support::interrupt;
use crate::wire::client::{ModelError, Traffic};

/// From now on a signal ends the command: by way of the work that heeds it, or else at once.
pub fn listen() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals = runtime.block_on(async { signals() })?;
    std::thread::spawn(move || {
        loop {
            runtime
                .block_on(futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))));
            if !interrupt::request() {
                std::process::exit(Exit::Interrupted as i32);
            }
        }
    });
    Ok(())
}

#[cfg(unix)]
fn signals() -> std::io::Result<Vec<tokio::signal::unix::Signal>> {
    use tokio::signal::unix::{SignalKind, signal};
    let hangup = (!runs_under_nohup()).then(SignalKind::hangup);
    [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()]
        .into_iter()
        .chain(hangup)
        .map(signal)
        .collect()
}

#[cfg(windows)]
fn signals() -> std::io::Result<Vec<tokio::signal::windows::CtrlC>> {
    Ok(vec![tokio::signal::windows::ctrl_c()?])
}

/// A handler would undo that. Only Linux tells, as the lowest bit of the ignored signals.
#[cfg(unix)]
fn runs_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals & 1 == 1)
}

pub async fn until_interrupted(work: impl Future<Output = Outcome>) -> Outcome {
    interrupt::unless_requested(work).await.unwrap_or(Ok(Exit::Interrupted))
}

/// An interrupt stops the traffic, so that the work can end and keep what it has.
pub async fn stopping_on_interrupt<T>(traffic: &Traffic, work: impl Future<Output = T>) -> T {
    // The reports that follow are part of what is kept.
    std::mem::forget(interrupt::heed());
    let interrupted = async {
        interrupt::heed().requested().await;
        traffic.stop(ModelError::Interrupted);
        std::future::pending().await
    };
    tokio::select! {
        biased;
        never = interrupted => never,
        done = work => done,
    }
}
