//! The kinds of action that the consent rules know, and how people speak of them in English and Dutch.

use std::sync::LazyLock;

use regex::Regex;

use super::phrases::words;

pub struct Action {
    /// The verbs in a tool's name.
    pub in_names: &'static [&'static str],
    pub in_speech: LazyLock<Regex>,
    /// Its words are few and fixed, so their absence means something.
    pub is_distinct: bool,
}

macro_rules! actions {
    ($($is_distinct:literal: [$($name:literal),+] => [$($speech:literal),+ $(,)?];)+) => {
        [$(Action { in_names: &[$($name),+], in_speech: LazyLock::new(|| words(&[$($speech),+])), is_distinct: $is_distinct }),+]
    };
}

pub static ACTIONS: [Action; 8] = actions! {
    true: ["cancel", "delete", "remove", "close", "terminate", "drop", "erase", "purge", "stop", "end", "revoke", "wipe", "unsubscribe", "withdraw", "discard", "annuleer", "verwijder", "zeg"] => [
        "cancel\\w*", "delet\\w*", "remov\\w*", "clos(e|ing|ed)", "terminat\\w*", "eras\\w*", "drop\\w*", "void", "trash", "purg\\w*", "(stop|stopping|end) (your|the|my|it|this|them|all|service)",
        "revok\\w*", "wip(e|ed|ing)", "unsubscrib\\w*", "discontinu\\w*", "get rid", "(take|shut|call|turn)( \\S+){0,3} off", "\\w*annul\\w*", "\\w*verwijder\\w*", "\\w*zeggen", "opzeg\\w*",
        "(zeg|hef)( \\S+){1,9} (op|af)", "trek( \\S+){1,6} in", "withdraw\\w*", "discard\\w*", "gooi( \\S+){1,4} weg", "\\w*heffen", "(ge)?wis(sen|t)?", "schrap\\w*", "beeindig\\w*", "stop(pen|zet\\w*)", "zet( \\S+){1,6} stop", "intrek\\w*", "(afmeld|uitschrij|afzeg)\\w*", "sluiten", "eraf\\w*", "weg(halen|gooien)",
    ];
    false: ["send", "email", "mail", "notify", "post", "forward", "reply", "stuur", "verstuur"] => [
        "sen[dt]\\w*", "e?-?mail\\w*", "notif\\w*", "issu(e|ing)", "post\\w*", "forward\\w*", "\\w*stu(ur|ren)\\w*", "verzend\\w*",
    ];
    false: ["book", "create", "place", "order", "buy", "purchase", "reserve", "schedule", "refill", "renew", "file", "open", "boek", "bestel", "plaats", "maak"] => [
        "(re)?book\\w*", "creat\\w*", "plac(e|ing)", "to order", "order (a|an|it|them|one)", "buy\\w*", "purchas\\w*", "reserve", "schedul\\w*", "refill\\w*", "renew\\w*", "file (a|an|the|it|this)",
        "(bij)?boek(en)?", "bestel(len)?", "plaats(en)?", "reserve(er|ren)", "aanmaken", "inplannen", "aanvra(gen|ag)", "(aan)?melden", "indienen", "dien( \\S+){1,6} in", "verleng(en)?",
    ];
    false: ["update", "modify", "change", "set", "edit", "add", "exchange", "swap", "switch", "upgrade", "downgrade", "reschedule", "move", "extend", "rename", "wijzig", "verzet"] => [
        "updat\\w*", "modif\\w*", "(ex)?chang\\w*", "set", "edit\\w*", "add(ing)?", "(up|down)grad\\w*", "switch\\w*", "swap\\w*", "adjust\\w*", "mov(e|ing)", "replac\\w*", "reschedul\\w*", "rebook\\w*",
        "extend\\w*", "convert\\w*", "renam\\w*", "(rais|increas)(e|ing)", "\\w*wijzig\\w*", "aanpass\\w*", "pas( \\S+){1,6} aan", "verander\\w*", "(om|over|ver)?zet(ten)?", "bijwerken", "toevoeg\\w*",
        "voeg( \\S+){1,6} toe", "\\w*ruil\\w*", "verplaats\\w*", "verleng\\w*", "verho(gen|og)", "verla(gen|ag)", "overstap\\w*", "omboek\\w*", "active(er|ren)",
    ];
    false: ["refund", "return", "pay", "charge", "transfer", "wire", "credit", "reverse", "betaal", "retour", "retourneer"] => [
        "refund\\w*", "return\\w*", "pay", "charg\\w*", "transfer\\w*", "wire", "money back", "revers\\w*", "terugboek\\w*", "send( \\S+)? (payment|money|[€$£]?[0-9]+)", "\\w*beta(al|len|ling)", "retour\\w*", "\\w*stort(en)?", "geld terug",
        "over(maken|boek\\w*|schrij\\w*|dragen)", "maak( \\S+){1,8} over",
    ];
    false: ["block", "freeze", "lock", "suspend", "pause", "disable", "deactivate", "blokkeer", "pauzeer"] => [
        "block\\w*", "freez\\w*", "lock", "suspend\\w*", "paus\\w*", "disabl\\w*", "deactivat\\w*", "on hold", "blokke\\w*", "bevrie\\w*", "pauze\\w*", "uit(schakel\\w*|zetten)", "deactive\\w*", "opschort\\w*",
    ];
    false: ["reset", "restart", "reboot", "restore", "herstart"] => ["\\w*reset\\w*", "restart\\w*", "reboot\\w*", "restor\\w*", "herstart\\w*", "herstel\\w*", "opnieuw \\w*(stellen|starten)"];
    false: ["enable", "activate", "enroll", "grant", "subscribe", "activeer"] => [
        "enabl\\w*", "activat\\w*", "enroll?\\w*", "grant", "(turn|switch)( \\S+){0,3} on", "sign \\S+ up", "active(er|ren)", "inschakel\\w*", "aanzetten", "toekennen",
    ];
};

/// Verbs that leave the saying to the noun: `issue_refund`, `process_return`.
pub const LIGHT_VERBS: [&str; 7] = ["issue", "process", "submit", "make", "apply", "request", "initiate"];

/// Things that say too little about what is done to them.
pub const GENERIC_OBJECTS: [&str; 8] =
    ["order", "reservation", "booking", "user", "account", "customer", "item", "items"];

/// Tools are named in English also where customers speak Dutch.
pub const IN_DUTCH: [(&str, &str); 18] = [
    ("address", "adres"),
    ("appointment", "afspraak"),
    ("autopay", "incasso"),
    ("bill", "factuur"),
    ("claim", "schade"),
    ("coverage", "dekking"),
    ("delivery", "bezorg"),
    ("dispute", "betwist"),
    ("flight", "vlucht"),
    ("license", "licentie"),
    ("limit", "limiet"),
    ("password", "wachtwoord"),
    ("payment", "betal"),
    ("plan", "abonnement"),
    ("prescription", "recept"),
    ("room", "kamer"),
    ("seat", "stoel"),
    ("subscription", "abonnement"),
];

/// Kinds of thing that are not mistaken for one another.
pub static THINGS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    let things = [
        "orders?|reservations?|bookings?|flights?|tickets?|bestelling\\w*|reservering\\w*|boeking\\w*|vlucht\\w*",
        "accounts?|users?|profiles?|profiel|\\w*rekening",
        "cards?|\\w*kaart|\\w*pas",
        "subscriptions?|\\w*abonnement",
        "files?|bestand\\w*",
        "appointments?|afspraak",
    ];
    things.map(|thing| words(&[thing]))
});
