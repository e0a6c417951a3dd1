//! The request to stop. The command line makes it at a signal, and work that has something to keep or to clean up heeds it.

use std::sync::LazyLock;

use tokio::sync::watch;

static IS_REQUESTED: LazyLock<watch::Sender<bool>> = LazyLock::new(|| watch::Sender::new(false));

/// For as long as it lives, a request to stop is left to its holder.
pub struct Heed(watch::Receiver<bool>);

pub fn heed() -> Heed {
    Heed(IS_REQUESTED.subscribe())
}

impl Heed {
    pub async fn requested(&mut self) {
        let _ = self.0.wait_for(|is_requested| *is_requested).await;
    }
}

/// Says whether anything heeds it, or has heeded an earlier one.
pub fn request() -> bool {
    let is_heeded = IS_REQUESTED.receiver_count() > 0;
    IS_REQUESTED.send_replace(true) || is_heeded
}

pub fn is_requested() -> bool {
    *IS_REQUESTED.borrow()
}

/// Drops the work at a request to stop, which stops the processes that it started. They do not get the signal themselves.
pub async fn unless_requested<T>(work: impl Future<Output = T>) -> Option<T> {
    let mut heed = heed();
    tokio::select! {
        biased;
        () = heed.requested() => None,
        done = work => Some(done),
    }
}
