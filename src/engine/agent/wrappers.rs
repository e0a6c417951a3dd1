//! Answers the wrappers round an agent's own functions, and keeps the results of those under `recorded`.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::base::support::json::canonical;
use crate::base::support::lock;

use crate::base::tools::{ToolCall, ToolResult};
use crate::engine::session::{OwnTools, Permit, Substitute, ToolSession, TrialError};
use crate::wire::gateway::FromWrapper;
use crate::wire::proxy::Proxy;

pub struct Wrappers<'a> {
    tools: &'a OwnTools,
    /// How often each recorded call was made.
    counts: Mutex<HashMap<String, usize>>,
    /// Those that run to be recorded, by their number.
    recording: Mutex<HashMap<usize, (ToolCall, usize)>>,
}

fn instead(Substitute { result, is_raised }: Substitute) -> Value {
    json!({"result": result, "raise": is_raised})
}

impl<'a> Wrappers<'a> {
    pub fn new(tools: &'a OwnTools) -> Self {
        Self { tools, counts: Mutex::default(), recording: Mutex::default() }
    }

    /// Nothing if the trial ends here.
    pub async fn answer(
        &self,
        said: FromWrapper,
        session: &ToolSession,
        proxy: &Proxy<'_>,
    ) -> Result<Option<Value>, TrialError> {
        match said {
            FromWrapper::Names { wrapped } => {
                session.see_wrappers(wrapped).await;
                Ok(Some(json!({})))
            }
            FromWrapper::Before { tool, mut args, nested } => {
                if nested && session.is_inner_read(&tool).await {
                    return Ok(Some(json!({"run": u32::MAX})));
                }
                proxy.secrets().mask_body(&mut args);
                self.before(ToolCall::new("", &tool, &args), session, proxy).await
            }
            FromWrapper::After { ran, mut result, raised } => {
                proxy.secrets().mask_text(&mut result);
                let result = ToolResult { content: result, is_error: raised };
                let recording = lock(&self.recording).remove(&ran);
                if let Some((call, repeat)) = recording {
                    proxy.own_result(&call, repeat, Some(&result)).await?;
                }
                Ok(Some(session.after_tool(ran, result).await?.map_or(json!({}), instead)))
            }
        }
    }

    async fn before(
        &self,
        call: ToolCall,
        session: &ToolSession,
        proxy: &Proxy<'_>,
    ) -> Result<Option<Value>, TrialError> {
        let number = match session.before_tool(&call).await? {
            Permit::Stop => return Ok(None),
            Permit::Answer(substitute) => return Ok(Some(instead(substitute))),
            Permit::Run(number) => number,
        };
        if self.tools.records(&call.name) {
            let same = format!("{} {}", call.name, canonical(&call.arguments));
            let repeat = *lock(&self.counts).entry(same).and_modify(|count| *count += 1).or_default();
            if let Some(result) = proxy.own_result(&call, repeat, None).await? {
                let as_recorded = Substitute { result: result.content.clone(), is_raised: result.is_error };
                return Ok(Some(instead(session.after_tool(number, result).await?.unwrap_or(as_recorded))));
            }
            lock(&self.recording).insert(number, (call, repeat));
        }
        Ok(Some(json!({"run": number})))
    }
}
