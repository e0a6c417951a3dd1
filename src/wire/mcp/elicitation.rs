//! Answers a server that asks the customer before it acts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationCapability};
use rmcp::service::RequestContext;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::Value;

use crate::base::support::json::{items, to_value};
use crate::base::tools::Tool;

/// A connection makes one call at a time, so one answer is ready at a time.
#[derive(Clone, Default)]
pub struct Customer {
    approves: Arc<AtomicBool>,
    was_asked: Arc<AtomicBool>,
}

impl Customer {
    pub fn will_answer(&self, approves: bool) {
        self.approves.store(approves, Ordering::SeqCst);
        self.was_asked.store(false, Ordering::SeqCst);
    }

    pub fn was_asked(&self) -> bool {
        self.was_asked.load(Ordering::SeqCst)
    }
}

/// What a customer who agrees would put in a field of the form.
fn agreeing(field: &Value) -> Value {
    let choices = items(&field["enum"]);
    let is_yes = |choice: &&Value| choice.as_str().is_some_and(crate::base::language::is_plain_yes);
    // In a form, "cancel" more often calls the action off than it is the action.
    let acts = |choice: &&Value| {
        choice
            .as_str()
            .is_some_and(|word| !word.eq_ignore_ascii_case("cancel") && Tool::named(word).sounds_destructive())
    };
    match field["type"].as_str() {
        Some("boolean") => true.into(),
        _ if !choices.is_empty() => {
            choices.iter().find(is_yes).or(choices.iter().find(acts)).unwrap_or(&choices[0]).clone()
        }
        _ if !field["default"].is_null() => field["default"].clone(),
        Some("number" | "integer") => 1.into(),
        _ => "yes".into(),
    }
}

impl ClientHandler for Customer {
    fn get_info(&self) -> ClientConfig {
        let mut about = ClientConfig::default();
        about.capabilities.elicitation = Some(ElicitationCapability::new());
        about
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.was_asked.store(true, Ordering::SeqCst);
        if !self.approves.load(Ordering::SeqCst) {
            return Ok(ElicitResult::new(ElicitationAction::Decline));
        }
        let request = to_value(&request);
        let fields = request["requestedSchema"]["properties"].as_object().into_iter().flatten();
        let mut answer = ElicitResult::new(ElicitationAction::Accept);
        answer.content = Some(fields.map(|(name, field)| (name, agreeing(field))).collect());
        Ok(answer)
    }
}

#[test]
fn a_yes_picks_the_choice_that_acts() {
    for (choices, picked) in [(["keep", "delete"], "delete"), (["no", "yes"], "yes"), (["cancel", "remove"], "remove")]
    {
        assert_eq!(agreeing(&serde_json::json!({"enum": choices})), picked);
    }
}
