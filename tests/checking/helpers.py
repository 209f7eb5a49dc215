import asyncio

from reflexion.checking import check_answer, open_checker
from reflexion.limits import Meter
from reflexion.run import Passage, Run


def pages(*texts):
    """Passages with a source each. A pair is a title and a text."""
    pairs = [text if isinstance(text, tuple) else ("", text) for text in texts]
    return [
        Passage(title=title, source=f"https://site.example/{number}", text=text)
        for number, (title, text) in enumerate(pairs, 1)
    ]


def check(answer, *texts, question="", passages=None, checker=None, meter=None, **options):
    return asyncio.run(
        check_answer(
            answer,
            question=question,
            passages=pages(*texts) if passages is None else passages,
            checker=checker or open_checker("lexical", None),
            meter=meter or Meter(),
            **options,
        )
    )


def claim(answer, *texts, **options):
    (only,) = check(answer, *texts, **options).claims
    return only


def run_of(answer, *texts, question="Tell me more.", name="lexical", **options):
    checked = check(answer, *texts, question=question, **options)
    return Run(
        id="abc123", question=question, passages=pages(*texts), checker=name, **dict(checked)
    )
