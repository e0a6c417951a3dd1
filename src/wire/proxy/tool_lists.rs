//! An agent sends the same tools with every request, and they are most of its bytes. So each list is read only once.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde_json::value::RawValue;

use super::masks::Masks;
use crate::base::support::json::{canonical, fingerprint};
use crate::base::support::lock;
use crate::base::tools::Tool;
use crate::wire::client::Model;
use crate::wire::formats::{Format, KeptTools, Request};

/// Enough for an agent's sub-agents.
const MOST_KEPT: usize = 16;
/// Stands in a body for tools that are kept apart. Some edits ask whether there are any.
const PLACEHOLDER: &[u8] = b"[{}]";

pub struct ToolList {
    /// With their descriptions masked.
    pub tools: Arc<Vec<Tool>>,
    pub id: String,
    /// The request's whole key for tools, unless that has something to mask or to change later.
    pub canonical: Option<String>,
}

impl ToolList {
    pub fn of(request: &Request, masks: &Masks<'_>) -> Self {
        let written = request.written_tools();
        let mut tools = request.tools();
        for tool in &mut tools {
            masks.apply(&mut tool.description);
        }
        // Converse has its choice of tool in there, which `Request::append` may drop.
        let is_constant = written.get("toolChoice").is_none() && masks.apply_within(&mut written.clone()).is_empty();
        Self { id: fingerprint(&tools), tools: tools.into(), canonical: is_constant.then(|| canonical(written)) }
    }
}

/// A body cut around the value of its key for tools.
pub struct Cut<'a> {
    before: &'a [u8],
    tools: &'a str,
    after: &'a [u8],
}

impl<'a> Cut<'a> {
    pub fn of(body: &'a [u8], format: &dyn Format) -> Option<Self> {
        let fields: HashMap<String, &RawValue> = serde_json::from_slice(body).ok()?;
        let tools = fields.get(format.tools_key())?.get();
        let start = tools.as_ptr().addr().checked_sub(body.as_ptr().addr())?;
        Some(Self { before: body.get(..start)?, tools, after: body.get(start + tools.len()..)? })
    }

    pub fn without_tools(&self) -> Vec<u8> {
        [self.before, PLACEHOLDER, self.after].concat()
    }
}

/// Tools as the agent writes them, and what the suite's changes make of them for one model.
pub struct Known {
    written: String,
    model: Arc<Model>,
    pub sent: Arc<KeptTools>,
    pub list: Arc<ToolList>,
}

impl Known {
    pub fn holds_for(&self, request: &Request, model: &Arc<Model>) -> bool {
        Arc::ptr_eq(&self.model, model) && request.has_its_tools_together()
    }
}

#[derive(Default)]
pub struct ToolLists(Mutex<VecDeque<Arc<Known>>>);

impl ToolLists {
    pub fn find(&self, cut: &Cut<'_>) -> Option<Arc<Known>> {
        lock(&self.0).iter().rfind(|known| known.written == cut.tools).cloned()
    }

    /// `request` is the whole one that was cut, with the changes made.
    pub fn keep(&self, cut: &Cut<'_>, request: &Request, model: &Arc<Model>, list: &Arc<ToolList>) {
        let is_reusable = !list.tools.is_empty()
            && list.canonical.is_some()
            && request.has_its_tools_together()
            && !request.format.has_remote_tools(&request.body);
        if !is_reusable {
            return;
        }
        let Some(sent) = KeptTools::of(request) else { return };
        let known =
            Known { written: cut.tools.to_owned(), model: model.clone(), sent: sent.into(), list: list.clone() };
        let mut kept = lock(&self.0);
        kept.retain(|other| other.written != known.written);
        if kept.len() == MOST_KEPT {
            kept.pop_front();
        }
        kept.push_back(known.into());
    }
}
