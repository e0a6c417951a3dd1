//! Calls that the harness answers in the agent's place, and results that it changes. The model has to find them again in
//! every later request.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Pending, Proxy, WireResponse};
use crate::base::support::lock;
use crate::base::tools::ToolResult;
use crate::wire::client::Completion;
use crate::wire::formats::{Answered, Detour, RawResponse};

#[derive(Default)]
pub(super) struct Detours {
    taken: Vec<Arc<Detour>>,
    /// By the identity of the agent's own result.
    replacements: HashMap<String, ToolResult>,
}

impl Proxy<'_> {
    pub fn replace_result(&self, identity: String, result: ToolResult) {
        lock(&self.detours).replacements.insert(identity, result);
    }

    /// Turns the conversation as the agent knows it into the one that its model knows.
    pub fn restore(&self, pending: &mut Pending) {
        let Detours { taken, replacements } = &*lock(&self.detours);
        let request = &mut pending.outgoing.request;
        pending.last_said = request.last_said();
        if !replacements.is_empty() {
            request.replace_results(replacements);
        }
        if !taken.is_empty() {
            request.splice(taken);
        }
    }

    /// All the calls of the reply have their result, so the model can be asked again.
    pub fn go_on(&self, pending: &mut Pending, completion: &Completion, results: Vec<Option<ToolResult>>) {
        let answered = answered(pending, completion, results);
        pending.outgoing.request.append(&answered);
        pending.hidden.push(answered);
    }

    /// The reply in the form that the agent asked for, without the calls that have a result already.
    pub fn deliver(&self, pending: Pending, completion: &Completion, results: Vec<Option<ToolResult>>) -> WireResponse {
        let request = &pending.outgoing.request;
        let format = request.format;
        let Some(mut raw) = completion.reply.response.clone() else {
            return WireResponse::refusal(format, 500, "the recorded reply has no `response`; record it again");
        };
        let is_partly_answered = results.iter().any(Option::is_some);
        if is_partly_answered {
            let mut body = raw.assembled(format);
            let mut is_answered = results.iter().map(Option::is_some);
            format.remove_calls(&mut body, &mut || is_answered.next().unwrap_or_default());
            raw = RawResponse::whole(raw.status, body);
        }
        format.remember(&raw.assembled(format), request, completion.is_replayed, &mut lock(&self.progress).memory);
        raw.events.iter_mut().chain([&mut raw.body]).for_each(|sent| format.restore_echo(sent, request));
        let response = WireResponse::of(raw, request);
        if is_partly_answered || !pending.hidden.is_empty() {
            let last = answered(&pending, completion, results);
            lock(&self.detours).taken.push(Arc::new(Detour { after: pending.last_said, hidden: pending.hidden, last }));
        }
        response
    }
}

/// The reply is read again for what its provider wants back, such as signatures.
fn answered(pending: &Pending, completion: &Completion, results: Vec<Option<ToolResult>>) -> Answered {
    let format = pending.outgoing.request.format;
    let read = |raw: &RawResponse| {
        let mut body = raw.assembled(format);
        if completion.is_replayed {
            format.forget_stored(&mut body);
        }
        format.read_reply(&body).map(Arc::new)
    };
    Answered { reply: completion.reply.response.as_ref().and_then(read).unwrap_or(completion.reply.clone()), results }
}
