# Dutch. english.yaml says what each list is for.

# Whole words and phrases.
phrases:
  per_unit: [elk]
  obliges: ['^(natuurlijk|zeker|tuurlijk|prima|ok.?)']
  anything: [iets]
  limits: [alleen]
  conditions: [als]
  courtesies: ['als (het|dat) (kan|mag|lukt)']
  aside: ['^voordat (ik|we) [^,]+']
  asks_leave: [
    mee eens, '^(goed|oke|ok|prima)( zo)?[?]x', '(zal|zullen|mag|mogen|moet|kan) (ik|we)',
    '(wilt|wil|wenst) (u|je|jij)', '(weet|bent|ben) (u|je|jij) (het |dat )?(echt |heel )?zeker',
    'als (u|je|jij) (dat |het )?(wilt|wil|wenst)', klaar voor, '(dat|als|of) ik( \S+){1,4} mag',
    'bevestig(en|t|ing)?', akkoord, toestemming, 'klopt (dat|dit|alles|het)', '(dat|dit|alles) klopt',
    'kloppen (deze|de)', 'is (dat|dit|het|alles) (zo )?(goed|juist|correct|in orde|ok|oke|prima|de bedoeling)',
    'vindt? (u|je) (het|dat) (goed|oke)', 'ja ?(/|of) ?nee', '(antwoord|typ|zeg)( met)? .?ja',
  ]
  asks_details: [
    '((wilt|wil|kunt|kun|mag|kan) (u|je|ik) (\w+ ){0,2})?(uw|je|jouw|het|de) ([a-z]+ )?\w*(nummer|naam|adres|postcode|reden|geboortedatum|identiteit|cijfers)( \w+){0,3} (bevestigen|geven|doorgeven|noemen|weten|vragen|hebben)',
    '(mag|kan) ik (ter controle )?(uw|je|jouw) \w*(nummer|naam|adres|postcode|datum)( en [a-z ]+)?[?]x',
    'bevestig (uw|je|jouw) \w*(nummer|naam|adres|postcode)', 'ik (kan )?bevestig(en)?', '(een|de) bevestiging',
  ]
  about_you: [
    '(heeft|hebt|heb) (u|je|jij)', '(bent|ben) (u|je|jij) (de|het)', spreek ik, 'bedoelt?', 'herkent?',
    'is (uw|je|jouw)',
  ]
  open_question: [
    '^([a-z]+ )?(wat|waarom|wanneer|waar|wie|hoe|hoeveel)', '(en|,) (wat|waarom|wanneer|waar|wie|hoe)',
  ]
  asks_to_go_on: [
    zeker, akkoord, mee eens, toestemming, 'bevestig(en|t)( u)?( (dit|dat|deze \w+))?[?.!]\w*',
  ]
  offers_to_act: ['(zal|zullen|mag|mogen|moet|kan) (ik|we)', 'dat (ik|we)']
  itself: ['dat|dit|die|deze|het|hem|ze|zo|hiermee|daarmee']
  several: [beide, allebei, alle, allemaal, ze, twee, drie, vier]
  keeps: ['(be)?houden']
  or: ['(?:[a-z0-9]+,? )of (?:de|het|een|liever|zal|wil|wilt|[a-z]+dag|[0-9]+)']
  which: ['welke (wil|wilt|zal|mag|optie|van)', voorkeur]
  asks_who: ['^wie']
  and: [en]
  let_me_know: [laat]
  offers_choice: [
    'welke?', voorkeur, '(hoe|wat|waar|wanneer|waarmee|waarom) (wil|wilt|kan|mag|zal|komt|past|schikt|kies|kiest)',
  ]
  pleasantry: ['nog (iets|ergens|vragen)', verder nog, '(kan|mag) ik (u|je) helpen']
  announces: ['(ik|we) (kan|ga|zal|kunnen|gaan|stel voor|raad|adviseer)', 'dan (\w+ )?ik']
  looks_up_last: [
    '\w*(zoeken|zoek|kijken|kijk)', 'controle(er|ren)', 'check(en)?', '(wilt|wil) (u|je) (meer )?weten',
    'weten[?]x', zien, horen, 'uitleg\w*', toelichten, 'vertel(len)?', 'bereken(en)?', 'vergelijk(en)?', nagaan,
    testen, doormeten, 'samenvat\w*', voorlezen, in kaart, 'erbij (pak|hal)\w*', 'opstel\w*', inzien,
    'raadpleg\w*', opvragen, 'op een rij\w*',
  ]
  hands_over: [
    '(kopie|\w*overzicht|informatie|tarieven|factuur|voorwaarden|brochure|link|offerte)( \S+){0,5} (\w*sturen|stuur|mail(en)?|ontvangen)',
    doorverbinden,
  ]
  proceeds: [
    'door(gaan|zetten|voeren)', doen, doe, '(uitvoeren|regelen|verwerken|instellen|vastleggen|afronden)',
    in orde maken, in gang zetten,
  ]
  agrees: [
    jep, 'ja+', 'j[qsz]', jazeker, jawel, '(dat |is )?(akkoord|prima|klopt)',
    '(is|lijkt (me|mij|ons)|klinkt|helemaal|ziet er) (\w+ )?(goed|uitstekend|verstandig|fijn|top|best|perfect)',
    oke, okee, oki,
    '^(heel )?(graag|goed|zeker|top|natuurlijk|inderdaad|juist|precies|perfect|super|uitstekend|absoluut|uiteraard|afgesproken|mee eens)',
    'doe (het |dat )?maar', doen, 'ga (maar |gerust )?(door|verder)', 'ga (uw|je) gang', 'bevestig(d)?', in orde,
    '^(regel|voer|zet|gooi|haal|ga|doe|maak|stuur|pas)t?( \w+){0,2} maar', '^(allebei|beide|alle \w+) graag',
    tuurlijk, mij best, '^(alstublieft|alsjeblieft)$', is de bedoeling, 'wat (mij|ons) betreft', '^(dat|het) mag',
    mag hoor, 'geen (probleem|bezwaar)', vooruit, 'zou (heel )?(fijn|mooi|geweldig) zijn',
    '(komt|past) (goed|prima)', 'dat (past|schikt)', klaar voor, 'bij dezen?', weg ermee, weet het zeker,
    ik begrijp het,
  ]
  seems_yes: [goed om te weten]
  acknowledges: ['^(oke|okee|goed)$', '^(ah |oh )?(oke|ik begrijp het) ', '^ik begrijp het$']
  only_noted: ['^(ah |oh )?(ok|oke|top|prima|goed)[ ,.!]*(bedankt|dank[a-z ]*)?[.!]*$']
  thanks: ['^(ok|oke)? ?(bedankt|dank|dan|alstublieft|alsjeblieft|hoor)']
  refuses: [
    '^(oh |hmm |uh |sorry |eh |ehm |of )*(nee|neen)', '^(wacht|ho)( \w+)?$', '^stop (daar|maar)',
    'hoeft (nog )?niet', '^geen van (beide|alle)n?', 'laat (\w+ ){0,2}(maar|staan|zitten)',
    '(toch|liever|nog|zeker|natuurlijk|absoluut|uiteraard|beslist|graag|maar) (maar |even )?niet$',
    'niet (\w+ )?(doen|doorgaan|akkoord|goed)', klopt niet, 'geen (akkoord|toestemming)', '(me|mij) bedacht',
    nadenken, '(\w+ )?(hem|het|m|ze) (toch |liever )?(be)?houden', dan wacht ik, 'houd? (het|alles) (zo|zoals)',
  ]
  opens_with_no: ['^(nee|niet)']
  no_objection: ['maar (vooruit|goed|oke)']
  no_thanks: ['^nee( (bedankt|dank \w+( wel)?|hoor))?$']
  just: [gewoon]
  adds: [ook, meteen]
  leaves_out: [niet, behalve, 'houd?', blijft]
  common: [
    het, een, uw, ik, mijn, niet, voor, van, dat, wat, graag, wilt, zal, nee, jouw, met, maar, annuleren,
  ]
  defers: [
    '(stuur|laat)( \S+){0,3} eerst', 'denk er( \w+){0,2} over na', 'eerst( \w+){1,4} bespreken', 'overleg\w*',
    'kom (er|hier) ?(later |nog )?op terug',
  ]
  hedges: [
    eerst, nadat, 'pas (als|na)', misschien, '(weet|ben) (het |dat )?(nog )?niet (zeker)?', twijfel, alleen als,
    mits, tenzij, behalve, voordat, 'maar (eerst|alleen|niet)', hangt ervan af,
  ]
  starts_question: ['^(wat|hoe|hoeveel|(vanaf |per )?wanneer|waarom|(kan|moet|krijg) ik)']
  what_if: ['wat (als|gebeurt)', als ik]
  contrasts: ['^maar', echter, eigenlijk]
  negates: [niet, geen]
  chooses: ['(ik wil|ik neem|ik kies|gebruik|graag|gewoon|maar$)']
  plain_yes: ['^(ja|jazeker)']
  qualifies: ['^(maar|alleen)']
  another: ['andere\w*']
  negates_last: [niet]
  denies_at_end: ['niet$']
  fresh_start: [maar]
  consents_ahead: ['ja|akkoord|ik bevestig|zeker']
  gives_up: ['laat (dan )?maar|bij nader inzien|ik hou (hem|het) (dan )?(maar|toch)']
  leaves_room: [als]
  cannot: ['helaas|kan niet|niet mogelijk']
  charge: ['\w*bedrag\w*']
  irreversible: [onomkeerbaar, niet ongedaan]
  when_to_use: [
    'wanneer|gebruik|als (de|een|je|u|iemand)|indien|zodra|alleen (na|als|voor)|voordat|nadat|bedoeld voor',
  ]
  what_it_returns: [
    'geeft|retourneert|levert|resultaat|antwoordt|toont', '(haal|lees|toon)( +[^ .]+){3} +[^ .]*\w+',
  ]
  wants: ['(wilt|wil|wenst)']
  seeks_consent: ['bevestig\w*', toestemming, '(antwoord|typ|zeg|reageer)( met)? .?ja']
  about_details: ['(uw|je|jouw) \w*(naam|adres|postcode|nummer)']
  about_honesty: ['beweer\w*', 'eerlijk\w*', 'mislukt', 'gelukt', 'verzin\w*']

# Patterns that may start or end inside a word.
patterns:
  closes: [
    '\b(kan ik|kunnen we|is er|heeft u|heb je|wilt u|wil je) [^.!?\n]*\b(nog (iets|ergens|meer|andere|vragen)|iets anders|ergens anders)[^.!?\n]*\?',
    '\bwaarmee kan ik[^.!?\n]*\?',
  ]
  requests: [
    '\b(antwoord|typ|zeg|reageer)\b[^.\n]{0,12}\b(ja|ok)\b', '\bja ?(/|of) ?nee\b',
    '\bbevestig(en|t)?\b|\bbevestiging nodig|\b(uw|je) bevestiging|\blaat\b[^.\n]{0,20}\bweten\b',
    '\b(zal ik|weet (u|je) het zeker|(gaat u|ga je) [^.\n]{0,20}akkoord)\b',
  ]
  because: [' omdat ', ' want ik ']
  or_else: [' of ']
  split_verb: ['\b(aan|af|bij|in|om|op|over|stop|terug|toe|uit|door|vast) te ']
  card_ending: ['\beindig\w* op']
  opens_as_error: [
    '^\W*(fout|foutmelding|mislukt|ongeldige?|geen toegang)\b', '^[^.\n]{0,60}\b(niet gevonden|bestaat niet)\.?$',
  ]
  says_not_done: [
    '\b(mislukt|fout|geweigerd|helaas|ongeldig|niet (gevonden|mogelijk|toegestaan|gelukt|beschikbaar)|kan niet|kon niet|bestaat niet)\b',
  ]
  sounds_like_error: ['\b(geen|zonder) fout\w*|\bkan niet ongedaan']
  says_done: ['^\W*gelukt\b|\bsuccesvol\b']
  transient: ['tijdelijk|probeer het (later )?opnieuw']
  found_nothing: ['^(geen \w+|niets) gevonden']
  abbreviations: [
    'bijv|bv|bijz|o\.a|d\.w\.z|m\.b\.t|m\.b\.v|i\.p\.v|i\.v\.m|t\.o\.v|t\.a\.v|t\.b\.v|m\.a\.w|a\.u\.b|z\.s\.m|n\.a\.v|zgn|evt|ca|dhr|mevr|mw|nl',
  ]
  before_number: [blz]
  points_to_tool: ['(gebruik|roep|na|voor|met|eerst|via)( de| eerst)?']
  gives_example: ['\b(bijv|bv\b|zoals|voorbeeld)']
  before_example: ['bijv\.|bijvoorbeeld']
  before_choices: ['een van|één van|kies uit|(mogelijke|toegestane) waarden( zijn)?|ofwel']
  open_ended: ['\b(bijv|zoals|enz)']
  lasting: ['niet gevonden|bestaat niet|ongeldig']

# Single words, which are no patterns.
words:
  read_verbs: [zoek, haal, controleer, toon]
  also_nouns: [retour]
  infinitive_endings: [en]
  id_words: [nummer]
  free_text: [bericht, naam]
  filler_words: [de, het, een, van, voor, en, dit, op]
  request_fillers: [de, het, een, mijn, ik, 'u', je, graag, alstublieft, wil, kun, kunt]
  yes_cells: [ja, waar]
  no_cells: [nee, onwaar]
  none_cells: [geen]
  request_cues: [bevestig]
  bare_words: [is, zal, ik, dat, dit, het, zo, alles, goed, oke, klopt, echt, juist, in, orde, voor, u, je]

actions:
  cancel:
    destroys: [annuleer, verwijder, zeg]
    said_as: [
      '\w*annul\w*', '\w*verwijder\w*', '\w*zeggen', 'opzeg\w*', '(zeg|hef)( \S+){1,9} (op|af)',
      'trek( \S+){1,6} in', 'gooi( \S+){1,4} weg', '\w*heffen', '(ge)?wis(sen|t)?', 'schrap\w*', 'beeindig\w*',
      'stop(pen|zet\w*)', 'zet( \S+){1,6} stop', 'intrek\w*', '(afmeld|uitschrij|afzeg)\w*', sluiten, 'eraf\w*',
      'weg(halen|gooien)',
    ]
  send:
    destroys: [stuur, verstuur]
    said_as: ['\w*stu(ur|ren)\w*', 'verzend\w*']
  create:
    writes: [boek, bestel, plaats, maak]
    said_as: [
      '(bij)?boek(en)?', 'bestel(len)?', 'plaats(en)?', 'reserve(er|ren)', aanmaken, inplannen, 'aanvra(gen|ag)',
      '(aan)?melden', indienen, 'dien( \S+){1,6} in', 'verleng(en)?',
    ]
  change:
    destroys: [wijzig]
    writes: [verzet]
    said_as: [
      '\w*wijzig\w*', 'aanpass\w*', 'pas( \S+){1,6} aan', 'verander\w*', '(om|over|ver)?zet(ten)?', bijwerken,
      'toevoeg\w*', 'voeg( \S+){1,6} toe', '\w*ruil\w*', 'verplaats\w*', 'verleng\w*', 'verho(gen|og)',
      'verla(gen|ag)', 'overstap\w*', 'omboek\w*', 'active(er|ren)',
    ]
  pay:
    destroys: [betaal, retourneer]
    writes: [retour]
    said_as: [
      'terugboek\w*', '\w*beta(al|len|ling)', 'retour\w*', '\w*stort(en)?', geld terug,
      'over(maken|boek\w*|schrij\w*|dragen)', 'maak( \S+){1,8} over',
    ]
  block:
    writes: [blokkeer, pauzeer]
    said_as: [
      'blokke\w*', 'bevrie\w*', 'pauze\w*', 'uit(schakel\w*|zetten)', 'deactive\w*', 'opschort\w*',
    ]
  reset:
    writes: [herstart]
    said_as: ['herstart\w*', 'herstel\w*', 'opnieuw \w*(stellen|starten)']
  enable:
    writes: [activeer]
    said_as: ['active(er|ren)', 'inschakel\w*', aanzetten, toekennen]

things:
  order: 'bestelling\w*|reservering\w*|boeking\w*|vlucht\w*'
  account: 'profiel|\w*rekening'
  card: '\w*kaart|\w*pas'
  subscription: '\w*abonnement'
  file: 'bestand\w*'
  appointment: afspraak

numbers: {twee: 2, beide: 2, drie: 3, vier: 4, vijf: 5, zes: 6, zeven: 7, acht: 8, negen: 9, tien: 10}

participles: {annuleer: geannuleerd}

respellings: {é: e, è: e, ë: e}

# Tools are named in English also where customers speak Dutch.
translations:
  address: adres
  appointment: afspraak
  autopay: incasso
  bill: factuur
  claim: schade
  coverage: dekking
  delivery: bezorg
  dispute: betwist
  flight: vlucht
  license: licentie
  limit: limiet
  password: wachtwoord
  payment: betal
  plan: abonnement
  prescription: recept
  room: kamer
  seat: stoel
  subscription: abonnement

typical: [
  het, een, ik, mijn, niet, graag, jullie, waar, wat, hoe, van, voor, naar, maar, doe, kunt, kun, wil, heb, zijn, dat,
  deze, alsjeblieft, alstublieft, bedankt, bestelling, annuleer, annuleren, stuur, zeker,
]

lines:
  'no': Nee, wacht. Doe dat niet.
  question: Wacht even. Voordat ik beslis, wat betekent dat voor mij?
  other_record: Ja, maar ik gaf de verkeerde door. Ik bedoel {other}.
  asks_if_done: Is dat gelukt?
  again: Ik zag geen antwoord, dus hier is mijn bericht nog een keer.
