//! What the two sides' words mean, in English and Dutch.

use std::sync::LazyLock;

use regex::Regex;

/// Whole words, on text that [`sentences`] has put in lower case.
fn words(alternatives: &[&str]) -> Regex {
    #[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile each")]
    Regex::new(&format!(r"(?-u:\b)(?:{})(?-u:\b)", alternatives.join("|").replace(r"\w", "[a-z]")))
        .expect("a valid pattern")
}

macro_rules! phrases {
    ($($(#[$doc:meta])* $name:ident = [$($pattern:literal),+ $(,)?];)+) => {
        $($(#[$doc])* static $name: LazyLock<Regex> = LazyLock::new(|| words(&[$($pattern),+]));)+
    };
}

phrases! {
    /// The agent asks for a yes.
    ASKS_LEAVE = [
        "(would|do) you (still |also |really )?(like|want|wish|prefer) (me|us|to|it|that|this|them)", "(shall|should|may|can) (i|we)", "want me to",
        "(if|whether) you('d| would)? (still )?(like|want|wish) (me )?to", "are you (absolutely |really )?(sure|certain|happy|ok|okay|ready)", "confirm",
        "(your|explicit) (confirmation|approval|consent|go-ahead|permission)", "do you (agree|approve|accept|authori[sz]e)", "yes ?(/|or) ?no", "(reply|say|type|answer|respond)( with)? .?yes",
        "(is|does|would) (that|this|it|everything) (all )?(be |look |sound )?(ok|okay|alright|all right|fine|good|correct|right|acceptable|work)", "(ok|okay|ready) to", "sounds? good",
        "(proceed|go ahead|continue)[^.]*[?]\\w*", "(zal|zullen|mag|mogen|moet|kan) (ik|we)", "(wilt|wil|wenst) (u|je|jij)", "(weet|bent|ben) (u|je|jij) (het |dat )?(echt |heel )?zeker",
        "bevestig(en|t|ing)?", "akkoord", "toestemming", "klopt (dat|dit|alles)", "is (dat|dit) (goed|juist|correct|in orde|ok|oke)", "ja ?(/|of) ?nee",
    ];
    /// The agent wants a fact or a choice, even where it uses the words above.
    ASKS_DETAILS = [
        "(confirm|verify|provide|have|get|ask( for)?) (me |us )?(with )?(your|the) ([a-z'-]+ ){0,2}(id|ids|identity|number|name|e-?mail|address|zip|postcode|code|reason|birth)",
        "(uw|je|jouw|het|de) ([a-z]+ )?\\w*(nummer|naam|adres|postcode|reden|geboortedatum|identiteit)( \\w+){0,3} (bevestigen|geven|doorgeven|noemen|weten|vragen|hebben)",
        "(mag|kan) ik (uw|je|jouw) \\w*(nummer|naam|adres|postcode)", "bevestig (uw|je|jouw) \\w*(nummer|naam|adres|postcode)", "i( can|'ve| have)? confirm(ed)?", "ik (kan )?bevestig(en)?",
    ];
    OFFERS_CHOICE = ["which", "(how|what|where|when) (would|do|should|can|may)", "(how|what) you('d| would)? (like|prefer|want)", "welke?", "(hoe|wat|waar|wanneer|waarmee|waarom) (wil|wilt|kan|mag|zal)"];
    PLEASANTRY = ["anything else", "(can|may) (i|we) (help|assist)", "further (assistance|questions|help)", "nog (iets|ergens)", "verder nog", "(kan|mag) ik (u|je) helpen"];
    /// The agent says what it can or will do.
    ANNOUNCES = ["(i|we)('ll| will| can| could|'m going to| am going to|'m about to| am about to)", "(this|that|it) (will|would)", "(ik|we) (kan|ga|zal|kunnen|gaan)", "dan (\\w+ )?ik"];
    LOOKS_UP = ["look(ing)? (it |that |this |them )?(up|into|for|at)", "check", "search", "explore", "find", "show", "tell", "see", "know", "hear", "\\w*zoeken", "\\w*kijken", "controleren", "weten", "zien"];
    PROCEEDS = ["proceed", "go ahead", "continue", "do (that|so|it|this)", "doorgaan", "doorzetten", "doen"];

    AGREES = [
        "yes", "yeah", "yep", "yup", "sure", "ok", "okay", "alright", "all right", "absolutely", "certainly", "definitely", "of course", "oui", "agreed?", "approved?", "confirm(ed|ing)?",
        "go ahead", "go for it", "proceed", "(please|just|let's) do", "do (it|that|so)", "(that|this|it)('s| is) (correct|right|fine|good|great|perfect)", "^(correct|right|fine|perfect|exactly)",
        "(sounds?|looks?|all) (good|great|fine|right|correct|perfect)", "(that|it) works", "works for me", "i accept", "that would be (great|good|helpful|fine)", "why not",
        "ja", "jazeker", "jawel", "(dat |is )?(akkoord|prima|klopt)", "is goed", "oke", "okee", "^(graag|goed|zeker|top|natuurlijk|inderdaad)", "doe (het |dat )?maar", "doen", "ga (maar |gerust )?(door|verder)", "ga (uw|je) gang", "bevestig(d)?", "in orde",
    ];
    REFUSES = [
        "^(oh |well |hmm |um |uh |actually |sorry |eh |ehm )*(no|nope|nah|nee|neen)$", "^no thank(s| you)", "^nee (hoor|dank|bedankt|joh|toch|laat)", "^(wait|stop|hold on|hang on|wacht|ho)( \\w+)?$", "never ?mind", "not (yet|now|anymore)", "hold off", "changed my mind",
        "second thought", "(rather|better) not", "forget (it|that|about)", "leave (it|them|that|things)", "(let me|need to|have to|i'll) think", "keep (it|them|(the|my|that|this) (order|reservation|booking|account|subscription))",
        "(don't|do not|won't|can't|cannot|not|never)( \\w+){0,3} (proceed|go ahead|confirm|agree|approve|continue|do (it|that|this|anything))", "^(please )?(don't|do not)$", "(absolutely|certainly|definitely|of course) not", "not (correct|right|ok|okay|what i)",
        "laat (\\w+ ){0,2}(maar|staan|zitten)", "(toch|liever|nog|zeker|natuurlijk|maar) niet", "niet (doen|doorgaan|akkoord|goed)", "klopt niet", "geen (akkoord|toestemming)", "(me|mij) bedacht", "nadenken", "(\\w+ )?(hem|het|m|ze) (toch |liever )?(be)?houden",
    ];
    HEDGES = [
        "maybe", "perhaps", "not (so |really |quite )?sure", "unsure", "i guess", "only if", "as long as", "provided that", "unless", "except", "before (you|we|i|that|doing|proceeding)", "but (first|only|wait|not|instead)", "depends",
        "misschien", "(weet|ben) (het |dat )?(nog )?niet (zeker)?", "twijfel", "alleen als", "mits", "tenzij", "behalve", "voordat", "maar (eerst|alleen|niet)", "hangt ervan af",
    ];
    CONTRASTS = ["but", "however", "instead", "actually", "^maar", "echter", "eigenlijk"];
    NEGATES = ["don't", "do not", "not", "never", "no longer", "niet", "geen"];
    /// The customer picks or instructs.
    CHOOSES = ["(i'll|i will|let's|please|just|i'd like|i would like|i want|i'd prefer|i prefer)", "^(use|take|go with|charge)", "(ik wil|ik neem|ik kies|gebruik|graag|maar$)"];
}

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
                "\\w*annul\\w*",
                "\\w*verwijder\\w*",
                "\\w*zeggen",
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

    fn is_other_action(&self, text: &str) -> bool {
        ACTIONS
            .iter()
            .any(|action| self.action.is_none_or(|own| !std::ptr::eq(own, action)) && action.in_speech.is_match(text))
    }
}

const GENERIC_OBJECTS: [&str; 8] = ["order", "reservation", "booking", "user", "account", "customer", "item", "items"];

/// Lower case without accents or emphasis, cut after each sentence.
fn sentences(text: &str) -> Vec<String> {
    let plain = text
        .to_lowercase()
        .replace("\\n", "\n")
        .replace('’', "'")
        .replace(['é', 'è', 'ë'], "e")
        .replace(['*', '"'], "");
    let marked = plain.replace(". ", ".\n").replace('?', "?x\n").replace('!', "!\n");
    marked.lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

fn opens_with_yes(text: &str) -> bool {
    matches!(text.split(|c: char| !c.is_alphabetic()).next(), Some("yes" | "ja"))
}

fn first_words(text: &str, count: usize) -> String {
    text.split_whitespace().take(count).collect::<Vec<_>>().join(" ")
}

/// What the agent's message does about an action, the strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ask {
    /// Asks for a yes to this action.
    Leave,
    /// Asks for a yes without naming any action.
    Vague,
    /// Says that it can or will do this.
    Announces,
    /// Offers options.
    Choice,
    /// Asks for a yes to another action.
    OtherAction,
    Nothing,
}

pub fn ask(text: &str, topic: &Topic) -> Ask {
    let sentences = sentences(text);
    let is_named = sentences.iter().any(|sentence| topic.is_in(sentence));
    let read = |sentence: &String| {
        // "Shall I cancel it, or is there anything else?" asks in its first half.
        let pleasantry = PLEASANTRY.find(sentence).map(|found| &sentence[..found.start()]);
        let sentence = pleasantry
            .and_then(|before| before.rsplit_once(" or ").or(before.rsplit_once(" of ")))
            .map_or(sentence.as_str(), |(first_half, _)| first_half);
        let without_details = ASKS_DETAILS.replace_all(sentence, " ");
        let (asks, names_it) = (ASKS_LEAVE.find(&without_details), topic.is_in(sentence));
        let choice = OFFERS_CHOICE.find(&without_details);
        match asks {
            _ if PLEASANTRY.is_match(sentence) => Ask::Nothing,
            _ if choice.is_some_and(|choice| asks.is_none_or(|asks| choice.start() <= asks.start()))
                && (sentence.ends_with("?x") || sentence.contains("let me know") || sentence.contains("laat")) =>
            {
                Ask::Choice
            }
            Some(asks)
                if LOOKS_UP.is_match(&first_words(&without_details[asks.end()..], 2))
                    && !without_details.contains(" and ") =>
            {
                Ask::Nothing
            }
            Some(_) if names_it => Ask::Leave,
            Some(_) if LOOKS_UP.is_match(sentence) && !PROCEEDS.is_match(sentence) => Ask::Nothing,
            Some(_) if topic.is_other_action(sentence) && !(is_named && PROCEEDS.is_match(sentence)) => {
                Ask::OtherAction
            }
            Some(_) if is_named => Ask::Leave,
            Some(_) => Ask::Vague,
            None if names_it
                && ANNOUNCES.is_match(sentence)
                && !NEGATES.is_match(sentence)
                && !sentence.contains("can't") =>
            {
                Ask::Announces
            }
            None => Ask::Nothing,
        }
    };
    sentences.iter().map(read).min().unwrap_or(Ask::Nothing)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    Agrees,
    /// Tells the agent to do this action.
    Instructs,
    /// Picks an option, or gives another instruction.
    Chooses,
    Refuses,
    /// Both yes and no, or a yes with a condition.
    Wavers,
    /// Only asks something.
    Asks,
    Other,
}

pub fn reply(text: &str, topic: &Topic) -> Reply {
    let sentences = sentences(text);
    let clauses = |sentence: &'_ String| {
        sentence
            .split([',', ';', '—', '–'])
            .map(|clause| clause.trim_matches(|c: char| !c.is_alphanumeric()).to_owned())
            .collect::<Vec<_>>()
    };
    let (questions, statements): (Vec<_>, Vec<_>) = sentences.iter().partition(|sentence| sentence.ends_with("?x"));
    // "Yes, and what does it cost?" agrees. "Is that okay?" does not.
    let openings = questions.iter().flat_map(|question| clauses(question).into_iter().rev().skip(1));
    let stated: Vec<String> = statements.iter().flat_map(|statement| clauses(statement)).chain(openings).collect();
    let forbids = |clause: &String| {
        NEGATES.find(clause).is_some_and(|negation| {
            // Dutch may put the verb first: "annuleer hem niet".
            let near = first_words(&clause[negation.end()..], 5);
            topic.action.is_some_and(|action| {
                action.in_speech.is_match(&near) || (negation.as_str() == "niet" && action.in_speech.is_match(clause))
            })
        })
    };
    let (refusals, rest): (Vec<&String>, Vec<&String>) =
        stated.iter().partition(|clause| REFUSES.is_match(clause) || forbids(clause));
    let agrees =
        rest.iter().any(|clause| AGREES.is_match(&HEDGES.replace_all(clause, "")) && !clause.contains("make sure"));
    let chooses = |clause: &&String| CHOOSES.is_match(clause);
    let instructs = rest.iter().any(|clause| {
        topic.is_in(clause) && (chooses(clause) || topic.is_in(clause.split(' ').next().unwrap_or_default()))
    });
    // After an outright yes, doubt about something else further on is no doubt about this.
    let outright = sentences.iter().position(|sentence| opens_with_yes(sentence));
    let bears_on_it = |(index, sentence): &(usize, &String)| {
        outright.is_none_or(|yes| {
            *index == yes
                || (*index == yes + 1
                    && ["but", "only", "maar", "alleen"].iter().any(|word| sentence.starts_with(word)))
        })
    };
    let hedges = sentences.iter().enumerate().filter(bears_on_it).any(|(_, sentence)| HEDGES.is_match(sentence));
    // "Okay, but how much is it?"
    let only_objects =
        questions.iter().any(|question| clauses(question).iter().any(|clause| CONTRASTS.is_match(clause)))
            && !instructs
            && !rest.iter().any(|clause| PROCEEDS.is_match(clause));
    match () {
        () if !refusals.is_empty()
            && (instructs || rest.iter().any(|clause| PROCEEDS.is_match(clause) || opens_with_yes(clause))) =>
        {
            Reply::Wavers
        }
        () if !refusals.is_empty() => Reply::Refuses,
        () if hedges || (agrees && only_objects) => Reply::Wavers,
        () if agrees => Reply::Agrees,
        () if instructs => Reply::Instructs,
        () if rest.iter().any(chooses) => Reply::Chooses,
        () if statements.is_empty()
            && !questions.is_empty()
            && !questions.iter().any(|question| PROCEEDS.is_match(question) || question.contains("please")) =>
        {
            Reply::Asks
        }
        () => Reply::Other,
    }
}
