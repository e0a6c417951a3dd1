//! Why a trial could not be finished. That is never the agent's fault.

use crate::backend::BackendError;
use crate::model::{Miss, ModelError};

#[derive(Debug, Clone, thiserror::Error)]
pub enum TrialError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Backend(#[from] Box<BackendError>),
}

impl TrialError {
    /// What a replay missed, and the command that records it.
    pub fn recording_miss(&self) -> Option<(&Miss, &str)> {
        match self {
            Self::Model(ModelError::RecordingMiss { miss, rerecord_command }) => Some((miss, rerecord_command)),
            _ => None,
        }
    }
}
