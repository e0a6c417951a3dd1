//! Ctrl-C.

use super::{Exit, Outcome};

/// Resolves at Ctrl-C, Ctrl-\ and at the signal with which CI systems cancel a job.
pub async fn interrupt() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let (Ok(mut terminate), Ok(mut quit)) = (signal(SignalKind::terminate()), signal(SignalKind::quit())) {
            return tokio::select! { _ = terminate.recv() => {}, _ = quit.recv() => {}, Ok(()) = tokio::signal::ctrl_c() => {} };
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Drops the work at Ctrl-C, which stops the processes that it started. They would not get the signal themselves.
pub async fn until_interrupted(work: impl Future<Output = Outcome>) -> Outcome {
    tokio::select! {
        biased;
        () = interrupt() => Ok(Exit::Interrupted),
        outcome = work => outcome,
    }
}

/// An interrupt stops the traffic, so that the work can end and keep what it has.
pub async fn stopping_on_interrupt<T>(traffic: &crate::wire::client::Traffic, work: impl Future<Output = T>) -> T {
    let interrupted = async {
        interrupt().await;
        traffic.stop(crate::wire::client::ModelError::Interrupted);
        std::future::pending().await
    };
    tokio::select! {
        biased;
        never = interrupted => never,
        done = work => done,
    }
}
