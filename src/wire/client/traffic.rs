//! What all workers share: the budget, the pause after a rate limit, and the reason to stop.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use super::error::ModelError;
use crate::base::support::lock;
use crate::evaluate::transcript::Paid;

/// After this many requests in a row that used up their retries, the server counts as dead.
const HOPELESS_AFTER: usize = 5;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub max_retries: u32,
    pub timeout: Duration,
    pub max_requests: Option<u64>,
    pub max_cost: Option<f64>,
}

impl Default for Limits {
    /// With three in ten requests failing, ten retries lose one in half a million.
    fn default() -> Self {
        Self { max_retries: 10, timeout: Duration::from_secs(300), max_requests: None, max_cost: None }
    }
}

pub struct Traffic {
    pub limits: Limits,
    /// Why no more requests are sent.
    halt: watch::Sender<Option<ModelError>>,
    counts: Mutex<Counts>,
    /// Told of waits long enough to look like a hang.
    on_wait: Box<dyn Fn(&str) + Send + Sync>,
}

#[derive(Default)]
struct Counts {
    paid: Paid,
    has_superseded: bool,
    successes: u64,
    hopeless: usize,
    paused_until: Option<Instant>,
}

impl Traffic {
    pub fn new(limits: Limits, on_wait: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { limits, halt: watch::Sender::new(None), counts: Mutex::default(), on_wait: Box::new(on_wait) }
    }

    /// Stops the run, and returns the reason for the trial's own error. The first reason stands, unless an interrupt follows it.
    pub fn stop(&self, reason: ModelError) -> ModelError {
        self.halt.send_if_modified(|current| {
            let replaces = current.is_none() || matches!(reason, ModelError::Interrupted);
            if replaces {
                *current = Some(reason.clone());
            }
            replaces
        });
        reason
    }

    pub fn halted(&self) -> Option<ModelError> {
        self.halt.borrow().clone()
    }

    pub async fn interrupted(&self) {
        let _ = self.halt.subscribe().wait_for(|halt| matches!(halt, Some(ModelError::Interrupted))).await;
    }

    pub fn paid(&self) -> Paid {
        lock(&self.counts).paid
    }

    /// Whether a new reply was recorded beside one that it replaces.
    pub fn has_superseded(&self) -> bool {
        lock(&self.counts).has_superseded
    }

    pub fn superseded(&self) {
        lock(&self.counts).has_superseded = true;
    }

    /// Waits out a rate limit, then takes one request from the budget.
    pub async fn admit(&self) -> Result<(), ModelError> {
        loop {
            if let Some(halt) = self.halted() {
                return Err(halt);
            }
            let pause = {
                let mut counts = lock(&self.counts);
                let pause = counts.paused_until.filter(|until| *until > Instant::now());
                match (pause, self.limits.max_requests, self.limits.max_cost) {
                    (_, Some(most), _) if counts.paid.requests >= most => {
                        return Err(self.stop(ModelError::RequestLimit(most)));
                    }
                    (_, _, Some(most)) if counts.paid.cost.unwrap_or(0.0) >= most => {
                        return Err(self.stop(ModelError::CostLimit(most)));
                    }
                    (Some(until), ..) => until,
                    (None, ..) => {
                        counts.paid.requests += 1;
                        return Ok(());
                    }
                }
            };
            self.sleep_until(pause).await;
        }
    }

    async fn sleep_until(&self, until: Instant) {
        let _ = tokio::time::timeout_at(until, self.halt.subscribe().wait_for(Option::is_some)).await;
    }

    pub async fn wait(&self, time: Duration, everyone: bool, why: &ModelError) {
        if time >= Duration::from_secs(5) {
            (self.on_wait)(&format!("waiting {} s: {why}", time.as_secs()));
        }
        let until = Instant::now() + time;
        if everyone {
            let mut counts = lock(&self.counts);
            counts.paused_until = counts.paused_until.max(Some(until));
        }
        self.sleep_until(until).await;
    }

    pub fn succeeded(&self, cost: Option<f64>) {
        let mut counts = lock(&self.counts);
        counts.successes += 1;
        counts.hopeless = 0;
        counts.paid += Paid { requests: 0, cost };
    }

    pub fn has_succeeded(&self) -> bool {
        lock(&self.counts).successes > 0
    }

    /// Notes a request that used up its retries. With few retries, that says too little about the server.
    pub fn is_hopeless(&self) -> bool {
        let mut counts = lock(&self.counts);
        counts.hopeless += 1;
        self.limits.max_retries >= 3 && counts.hopeless >= HOPELESS_AFTER
    }
}
