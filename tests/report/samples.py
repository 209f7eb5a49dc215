"""Runs to show. The sources are invented."""

from hypothesis import strategies as st

from reflexion.run import Citation, Claim, Passage, Reference, Round, Run, Usage
from reflexion.schemas import Reflection

OPENED = "The Harlow Narrows Bridge opened to traffic on 1 July 1938."
FLUTTER = (
    "The board finds that the deck failed by torsional flutter, which a steady wind of 64 km/h "
    "was enough to sustain."
)
GIRDERS = (
    "Solid plate girders only 2.4 m deep had been chosen in place of an open truss, leaving the "
    "deck with little stiffness against twisting."
)
TUNNEL = "Every long span built since has first been tested as a model in a wind tunnel."

HISTORY = Passage(
    title="Harlow Narrows Bridge: a short history",
    source="https://bridges.example/history/harlow_narrows?lang=en&view=full",
    date="2021-05-04",
    text=f"Ferries had crossed the strait since 1880. {OPENED} Its deck rose and fell so much "
    f"that drivers lost sight of the car ahead.\n\nIt stood for four months. {TUNNEL}",
)
INQUIRY = Passage(
    title="Report of the Board of Inquiry",
    source="reports/inquiry.pdf",
    page=14,
    section="Findings",
    date="1939-03-28",
    text=f"We examined the wreck, the drawings and the film taken that morning. {FLUTTER} No "
    f"fault was found in the steel or the workmanship. {GIRDERS} We recommend further study.",
)
TOLLS = Passage(title="Tolls and traffic", source="https://tolls.example/1938", text="Cars: 55c.")


def supported(text, *cited):
    citations = [Citation(reference=n, passage=p.id, quote=quote) for n, p, quote in cited]
    return Claim(text=text, verdict="supported", citations=citations)


def reference(number, passage):
    return Reference(number=number, **passage.model_dump(exclude={"id", "text"}))


def bridge_run(**changes):
    """Two references, each cited for different quotes, and one unverified sentence."""
    first = "The bridge failed by torsional flutter in a steady wind of 64 km/h"
    girders = "Its shallow plate girders left the deck with little stiffness against twisting"
    opened = "It had opened on 1 July 1938"
    price = "The replacement cost $14 million"
    tunnel = "Since the flutter, long spans are first tested in a wind tunnel"
    fields = {
        "id": "3f9c2a71be04",
        "question": "Why did the Harlow Narrows Bridge fail, and what changed afterwards?",
        "answer": f"The bridge failed by **torsional flutter** in a steady wind of 64 km/h [1]. "
        f"{girders} [1]. {opened} [2].\n\n{price} [unverified]. {tunnel} [1][2].",
        "short_answer": "Torsional flutter",
        "status": "partly_supported",
        "stop_reason": "no_progress",
        "claims": [
            supported(f"{first}.", (1, INQUIRY, FLUTTER)),
            supported(f"{girders}.", (1, INQUIRY, GIRDERS)),
            supported(f"{opened}.", (2, HISTORY, OPENED)),
            Claim(text=f"{price}.", verdict="unsupported", reason="no passage gives the number 14"),
            supported(f"{tunnel}.", (1, INQUIRY, FLUTTER), (2, HISTORY, TUNNEL)),
        ],
        "references": [reference(1, INQUIRY), reference(2, HISTORY)],
        "passages": [HISTORY, TOLLS, INQUIRY],
        "unanswered": ["Who paid for the replacement?"],
        "rounds": [
            Round(
                answer="The bridge failed by resonance in a gale. It had opened in 1936.",
                reflection=Reflection(missing="The wind speed, and what changed afterwards."),
                queries=["Harlow Narrows Bridge collapse cause"],
            ),
            Round(
                answer=f"The bridge failed by resonance in a steady wind [7]. {opened} [7].",
                reflection=Reflection(missing="The inquiry's findings.", superfluous="Tolls."),
                searched=["Harlow Narrows Bridge collapse cause", "Harlow Narrows opening"],
                queries=["Harlow Narrows board of inquiry findings"],
                passages=[HISTORY.id, TOLLS.id],
                status="partly_supported",
            ),
            Round(
                answer=f"{first} [8]. {girders} [8]. {opened} [7].\n\n{price}. {tunnel} [7, 8].",
                searched=["Harlow Narrows board of inquiry findings"],
                passages=[INQUIRY.id, HISTORY.id],
                status="partly_supported",
            ),
        ],
        "best_round": 2,
        "usage": Usage(
            model_calls=3, searches=3, input_tokens=4210, output_tokens=655, cost_usd=0.0031
        ),
        "model": "scripted",
        "checker": "lexical",
        "started_at": "2026-03-02T09:41:07.120+00:00",
        "seconds": 12.34,
    }
    return Run(**fields | changes)


def empty_run(**changes):
    return Run(**{"id": "0" * 12, "question": "Why?", "stop_reason": "interrupted"} | changes)


HOSTILE = (
    "<script>window.hacked=1</script><img src=x onerror='window.hacked=1'> \"'></style> "
    "[click](javascript:window.hacked=1) ![pixel](https://tracker.example/p.png) "
    "<javascript:window.hacked=1> [bold red]{{ 7*7 }} :smile: \x1b[31m\x1b]0;title\x07\u202e\ud800"
)


def hostile_run(text=HOSTILE):
    """`text` in every field that a user, a model or a page can fill."""
    passage = Passage.model_construct(
        id="p", title=text, source="javascript:window.hacked=1", section=text, date=text, text=text
    )
    round_ = Round(
        answer=text,
        reflection=Reflection(missing=text, superfluous=text),
        queries=[text],
        searched=[text],
        passages=["p"],
    )
    return Run(
        **dict.fromkeys(("id", "question", "short_answer", "model", "checker", "error"), text),
        started_at=text,
        answer=f"{text} [1]. {text} [unverified].\n\n[1]: javascript:window.hacked=1",
        status="partly_supported",
        stop_reason="error",
        claims=[
            supported(text, (1, passage, text)),
            Claim(text=text, verdict="unchecked", reason=text),
        ],
        references=[reference(1, passage)],
        passages=[passage],
        unanswered=[text],
        warnings=[text],
        rounds=[round_, round_.model_copy(update={"answer": f"Now {text}"})],
    )


PIECES = [
    *"[]()<>!:`*_~\\|#&-\n\t a1",
    *("[1]", "[2]", "[unverified]", "\n\n", "    ", "```", "~~~", "> ", "- ", "1. ", "**"),
    *("<b>", "<img src=x>", "<!--", "&lt;", "&#10;", "&#x202e;", "\x1b[", "](javascript:x)"),
    *("![a](b)", "[1]: x", "<a:b>", "`<i>`", "[a](http://b)", "\n|-|-|\n"),
]
markdown_soup = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
