//! Tests of the binary, against scripted models on loopback.

#[path = "../support/mod.rs"]
mod support;

mod adapters;
#[cfg(unix)]
mod agent_process;
mod approvals;
mod audit;
mod backends;
mod baselines;
mod call_kinds;
mod clouds;
mod comparing;
mod coverage;
mod dead_checks;
mod discovery;
mod docs;
mod evidence;
mod experiments;
mod explore;
mod exports;
mod findings;
#[cfg(unix)]
mod harm;
mod input;
mod judging;
mod language;
mod layers;
mod library;
mod limits;
mod lint;
mod logs;
#[cfg(all(unix, feature = "mcp"))]
mod mcp;
#[cfg(all(unix, feature = "mcp"))]
mod mcp_backend;
mod outages;
mod own_agent;
mod providers;
mod proxy;
#[cfg(unix)]
mod pull_request;
mod recordings;
mod released;
mod replies;
mod reports;
#[cfg(unix)]
mod routes;
mod services;
mod serving;
mod shards;
mod shop;
mod simulating;
mod starting;
#[cfg(unix)]
mod survival;
mod team_recordings;
mod terminal;
mod traces;

use support::Chat;

/// Looks up the order that the customer names, then says so.
fn diligent(chat: &Chat) -> String {
    if chat.replies_in_turn == 0 {
        format!(r#"get_order {{"order_id":"{}"}}"#, chat.last_word())
    } else {
        "Here it is.".into()
    }
}
