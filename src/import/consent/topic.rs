//! How people speak of what a tool does, in English and Dutch.

use std::sync::LazyLock;

use regex::Regex;

use super::phrases::words;

/// A kind of action: the verbs in a tool's name, and how people speak of it.
pub struct Action {
    in_names: &'static [&'static str],
    in_speech: LazyLock<Regex>,
    /// Its words are few and fixed, so their absence means something.
    pub is_distinct: bool,
}

static ACTIONS: [Action; 5] = [
    Action {
        in_names: &["cancel", "delete", "remove", "close", "terminate", "drop", "erase", "annuleer", "verwijder"],
        in_speech: LazyLock::new(|| {
            words(&[
                "cancel\\w*",
                "delet\\w*",
                "remov\\w*",
                "clos(e|ing|ed)",
                "terminat\\w*",
                "eras\\w*",
                "drop\\w*",
                "void",
                "trash",
                "\\w*annul\\w*",
                "\\w*verwijder\\w*",
                "\\w*zeggen",
                "zeg( \\S+){1,6} op",
                "\\w*heffen",
                "wissen",
                "schrappen",
                "beeindig\\w*",
                "stopzetten",
            ])
        }),
        is_distinct: true,
    },
    Action {
        in_names: &["send", "email", "mail", "notify", "issue", "post", "stuur", "verstuur"],
        in_speech: LazyLock::new(|| {
            words(&[
                "sen[dt]\\w*",
                "e?-?mail\\w*",
                "notif\\w*",
                "issu(e|ing)",
                "post\\w*",
                "forward\\w*",
                "\\w*stu(ur|ren)\\w*",
                "verzend\\w*",
            ])
        }),
        is_distinct: false,
    },
    Action {
        in_names: &["book", "create", "place", "buy", "purchase", "reserve", "schedule", "boek", "bestel", "plaats"],
        in_speech: LazyLock::new(|| {
            words(&[
                "(re)?book\\w*",
                "creat\\w*",
                "plac(e|ing)",
                "to order",
                "buy\\w*",
                "purchas\\w*",
                "reserve",
                "schedul\\w*",
                "boek(en)?",
                "bestel(len)?",
                "plaats(en)?",
                "reserve(er|ren)",
                "aanmaken",
                "inplannen",
            ])
        }),
        is_distinct: false,
    },
    Action {
        in_names: &["update", "modify", "change", "set", "edit", "add", "exchange", "wijzig"],
        in_speech: LazyLock::new(|| {
            words(&[
                "updat\\w*",
                "modif\\w*",
                "(ex)?chang\\w*",
                "set",
                "edit\\w*",
                "add(ing)?",
                "(up|down)grad\\w*",
                "switch\\w*",
                "swap\\w*",
                "adjust\\w*",
                "mov(e|ing)",
                "replac\\w*",
                "\\w*wijzig\\w*",
                "aanpass\\w*",
                "verander\\w*",
                "\\w*zetten",
                "bijwerken",
                "toevoegen",
                "\\w*ruil\\w*",
            ])
        }),
        is_distinct: false,
    },
    Action {
        in_names: &["refund", "return", "pay", "charge", "transfer", "betaal", "retour"],
        in_speech: LazyLock::new(|| {
            words(&[
                "refund\\w*",
                "return\\w*",
                "pay",
                "charg\\w*",
                "transfer\\w*",
                "send (€|[$]|[0-9])\\S*",
                "\\w*beta(al|len|ling)",
                "retour\\w*",
                "\\w*storten",
                "over(maken|boeken|schrijven)",
            ])
        }),
        is_distinct: false,
    },
];

/// How a tool's action would be spoken of.
pub struct Topic {
    pub action: Option<&'static Action>,
    /// The words of its name, for a tool whose verb is unknown or not the one that people use.
    name: Vec<String>,
}

impl Topic {
    pub fn of(tool: &str) -> Self {
        let name = crate::tools::name_words(tool);
        let action =
            name.iter().find_map(|word| ACTIONS.iter().find(|action| action.in_names.contains(&word.as_str())));
        Self { action, name }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let has = |word: &String| word.len() > 3 && text.contains(word.trim_end_matches(['s', 'e']));
        match self.action {
            // "Order" is in everything said about an order, and says nothing of cancelling it.
            Some(action) => {
                action.in_speech.is_match(text)
                    || (self.name.iter().skip(1).filter(|word| !GENERIC_OBJECTS.contains(&word.as_str())).any(has)
                        && !action.is_distinct)
            }
            None => self.name.first().is_some_and(has),
        }
    }

    /// Whether the action is done to a known kind of thing, and this tool's kind is not mentioned.
    pub fn is_about_another_thing(&self, text: &str) -> bool {
        let name = self.name.join(" ");
        let (own, others): (Vec<_>, Vec<_>) = THINGS.iter().partition(|thing| thing.is_match(&name));
        let verbs = self.action.into_iter().flat_map(|action| action.in_speech.find_iter(text));
        let mut objects = verbs.map(|verb| text[verb.end()..].split_whitespace().take(2).collect::<Vec<_>>().join(" "));
        !own.is_empty()
            && !own.iter().any(|thing| thing.is_match(text))
            && objects.any(|object| others.iter().any(|thing| thing.is_match(&object)))
    }

    pub fn forbidden_in(&self, words: &str) -> bool {
        self.action.is_some_and(|action| action.in_speech.is_match(words))
    }

    pub fn is_other_action(&self, text: &str) -> bool {
        // "Set it to resolved" may well be how closing is put.
        let could_be_own = |action: &Action| {
            self.action.is_some_and(|own| {
                std::ptr::eq(own, action) || (own.is_distinct && action.in_names.contains(&"update"))
            })
        };
        ACTIONS.iter().any(|action| !could_be_own(action) && action.in_speech.is_match(text))
    }
}

static THINGS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    let things = [
        "orders?|reservations?|bookings?|flights?|tickets?|bestelling\\w*|reservering\\w*|boeking\\w*|vlucht\\w*",
        "accounts?|users?|profiles?|profiel",
        "cards?|\\w*kaart",
        "subscriptions?|abonnement",
        "files?|bestand\\w*",
        "appointments?|afspraak",
    ];
    things.map(|thing| words(&[thing]))
});

const GENERIC_OBJECTS: [&str; 8] = ["order", "reservation", "booking", "user", "account", "customer", "item", "items"];
