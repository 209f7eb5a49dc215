"""Word lists. All are in lower case and without accents, as `text.fold` leaves them."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.replace("\n", ";").split(";") if group.strip()]


FUNCTION_WORDS = {
    "en": _words(
        "the a an of and in to is was were are it its that this with for by from has have had on "
        "at as he she they his her their which who what when where how why did does be been not"
    ),
    "de": _words(
        "der die das den dem des ein eine einen einem einer und ist sind wurde wurden war waren "
        "von mit fur auf im in am an zu zum zur nicht sich es sie er hat haben auch als bei nach "
        "aus wird werden uber um wie wer was wann warum wo welche betragt etwa"
    ),
    "fr": _words(
        "le la les un une des du de et est sont a ete etait dans en pour par sur au aux qui que "
        "il elle ils ne pas avec ce cette son sa ses fut quel quelle quand ont on"
    ),
    "es": _words(
        "el la los las un una de del y es son fue fueron en por para con que se su sus al no a "
        "como esta tiene era cual cuando quien"
    ),
    "it": _words(
        "il lo la gli le un una di del della dei e sono fu stato stata in nel nella per con che "
        "si non da dal al alla ha a"
    ),
    "pt": _words(
        "o a os as um uma de do da dos das e sao foi foram em no na por para com que se nao ao tem"
    ),
    "nl": _words(
        "de het een van en is zijn werd werden was in op met voor door niet dat die te aan heeft"
    ),
}

AUXILIARIES = _words(
    "is are was were be been being am has have had having do does did will would can could may "
    "might shall should must"
)
PREPOSITIONS = _words(
    "of in at on to from by for with near into against under over during as than between through"
)
PRONOUNS = _words("he she it they his her its their")
NEGATIONS = _words(
    "not no never none neither nor cannot without nobody nothing nowhere except excluding "
    "nicht kein keine keinen keiner keinem nie niemals ohne pas jamais aucun aucune sans "
    "nunca ningun ninguna nao niet geen nooit не нет"
)
# These deny what follows them, without the grammar of a negation.
DENIALS = _words(
    "fail fails failed unable lack lacks lacked lacking refuse refuses refused deny denies denied "
    "absence"
)
HEDGES = _words("may might could")
INTENTIONS = _words("plan intend hope aim propose expect want consider")
CLAUSE_WORDS = _words(
    "but although though while whereas because however which who when until unless since if "
    "despite instead so and yet after before except excluding"
)
STOP_WORDS = (
    FUNCTION_WORDS["en"]
    | AUXILIARIES
    | NEGATIONS
    | CLAUSE_WORDS
    | _words(
        "i you we me him them my your our whom whose these those there here then than or also too "
        "very such both each either any some other another same own just even still into onto "
        "upon about around approximately roughly nearly almost over under between among through "
        "throughout during within across along via per out up down off s t ll ve re d m yes many "
        "much itself himself herself themselves therefore thus hence moreover furthermore "
        "additionally meanwhile overall indeed according including include includes included "
        "well etc currently now respectively one notably specifically importantly interestingly "
        "consequently similarly actually likewise nevertheless nonetheless"
    )
)

# Words that open a sentence often enough that the capital is no sign of a name.
COMMON_OPENERS = _words(
    "all most more less few several every only first second third last next later earlier today "
    "once often sometimes together like unlike given based due prior further rather otherwise "
    "people men women children staff work research data evidence use cost costs price prices "
    "sales revenue profit profits income growth output demand supply water air wind heat light "
    "power energy food blood sugar salt sleep exercise diet stress pain risk risks health care "
    "studies study results tests trials reports sources patients adults students experts "
    "high low large small new old good best strong heavy long short early late major main key "
    "common regular daily annual total average net half part note see tell name give list "
    "explain describe compare find show please born built made known set take keep avoid eat "
    "access entry tickets traffic time rates side answer summary"
)
NAME_JOINERS = _words("of de del della der van von da di du la le al bin y &")
# A name is the same name without these.
NAME_TRIMMINGS = _words(
    "dr mr mrs ms prof professor sir st jr sr inc ltd llc plc co corp corporation company gmbh"
)

# Words that a paraphrase adds or drops freely, so that their absence from a source means little.
LIGHT_WORDS = _words(
    "become serve use know call name take make get give go come see set feature involve provide "
    "locate situate base occur happen place part time way kind type thing number amount total "
    "several various certain different later then originally initially eventually subsequently "
    "new notable main key figure level approximately source passage report state note say "
    "up down common tell describe explain list"
)

SYNONYMS = _groups(
    """
    found establish create form start launch; build construct erect; begin start commence launch
    end finish complete conclude; buy purchase acquire acquisition; sell sale
    rise increase grow growth climb raise gain jump boost up
    down fall decrease decline drop reduce reduction lower shrink cut
    show demonstrate indicate reveal; say state report announce; film movie; write author writer
    employ employee staff worker workforce; company firm business corporation; big large
    city town; die death dead; born birth; marry marriage wife husband spouse; tall height high
    long length; wide width; deep depth; weigh weight; cost price; direct director
    locate situate base headquarter lie; name call title; release publish issue; need require
    use utilize utilise employ; help aid assist; win receive earn award; close shut
    fail failure collapse; cause lead result due; people person resident inhabitant population
    make produce manufacture; allow permit enable; doctor physician; drug medication medicine
    study research trial; researcher scientist; laboratory lab; revenue turnover sales
    main primary chief principal; year annual annually yearly; day daily; child kid
    discover discovery; invent inventor invention; design designer; sing singer; act actor actress
    lead leader head; contain hold comprise consist; run operate; choose select; buyer purchaser
    """
)
IRREGULAR = {
    form: base
    for base, *forms in _groups(
        """
        begin began begun; build built; buy bought; sell sold; rise rose risen; fall fell fallen
        grow grew grown; write wrote written; win won; lose lost; make made; take took taken
        give gave given; lead led; hold held; run ran; say said; show shown; become became
        come came; go went gone; know knew known; leave left; meet met; pay paid; see saw seen
        sing sang sung; speak spoke spoken; spend spent; teach taught; tell told; bring brought
        choose chose chosen; draw drew drawn; drive drove driven; fly flew flown; get got
        keep kept; send sent; stand stood; think thought; break broke broken; fight fought
        sink sank sunk; shrink shrank shrunk; beat beaten; child children; man men; woman women
        foot feet; die died dies dying; metre meter meters; centre center centers; colour color
        """
    )
    for form in forms
}
# Within a line, each alternative rules out the others.
ALTERNATIVES = [
    [side.split() for side in line.split("|")]
    for line in """
    up rise increase grow raise gain climb | down fall decrease decline drop reduce lower shrink cut
    more higher greater larger bigger | less fewer lower smaller
    largest biggest highest most maximum | smallest lowest least fewest minimum
    before earlier prior | after later following
    above | below
    first earliest | last final latest
    older oldest elder | younger youngest
    longer longest taller tallest | shorter shortest
    faster fastest | slower slowest
    better best improve | worse worst worsen
    open | closed shut
    win victory | lose loss
    profit | loss
    buy acquire purchase | sell
    born birth | die death
    begin start | end finish
    accept approve allow permit | reject ban forbid prohibit
    succeed success successful | fail failure
    cause | prevent
    support | oppose
    import | export
    positive | negative
    safe | dangerous
    quiet | loud noisy
    hot warm | cold cool
    high | low
    tall height | wide width | long length | deep depth
    large big | small
    strong | weak
    cheap cheaper | expensive
    public | private
    mandatory required compulsory | optional voluntary
    guilty convicted | innocent acquitted
    male man | female woman
    father | mother | son | daughter | brother | sister
    wife | husband
    north northern | south southern | east eastern | west western
    red | green | blue | yellow | black | white
    gold | silver | bronze | copper | iron | steel | wood wooden | concrete | stone
    hourly | daily | weekly | monthly | yearly annually
    """.strip().splitlines()
]
# Verbs that mean the same whichever party is named first.
MUTUAL = _words("marry married meet met merge border play face join fight divorce date partner")
PLACES = _groups(
    """
    america american us usa; britain british uk; england english; france french; spain spanish
    netherlands dutch; switzerland swiss; denmark danish; sweden swedish; norway norwegian
    finland finnish; poland polish; ireland irish; scotland scottish; wales welsh; greece greek
    germany german; italy italian; china chinese; canada canadian; mexico mexican
    portugal portuguese; belgium belgian; turkey turkish; europe european
    """
)
