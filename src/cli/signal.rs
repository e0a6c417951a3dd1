//! Ctrl-C.

/// Resolves at Ctrl-C, and at the signal with which CI systems cancel a job.
pub async fn interrupt() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, Ok(()) = tokio::signal::ctrl_c() => {} };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
