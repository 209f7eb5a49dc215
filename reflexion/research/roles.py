"""The Responder and the Revisor: each prompt is built afresh, as plain text, from the state."""

from datetime import date
from typing import Any

from reflexion.checking.text import sentence_spans
from reflexion.errors import ContextOverflow
from reflexion.limits import Meter
from reflexion.models import Model
from reflexion.prompts import Message
from reflexion.research import evidence
from reflexion.research.question import asks_yes_or_no
from reflexion.research.results import best_index, results_of
from reflexion.research.state import Researcher, State
from reflexion.schemas import AnswerQuestion, ReviseAnswer

# About 2,000 tokens; and about 400 for a small model, whose time goes on reading the prompt.
EVIDENCE_CHARS = 8000
SMALL_EVIDENCE_CHARS = 1700
_LEAST_EVIDENCE_CHARS = 400


def evidence_budget(model: Model) -> int:
    if model.small:
        return SMALL_EVIDENCE_CHARS
    # A window's worth of characters is about a quarter of the window.
    return min(EVIDENCE_CHARS, model.endpoint.profile.get("max_input_tokens") or EVIDENCE_CHARS)


async def draft(researcher: Researcher, state: State, meter: Meter) -> AnswerQuestion:
    if researcher.question_only:
        return AnswerQuestion.model_construct(answer="")
    messages = _prompt(researcher, state, "responder", persona=researcher.responder_persona)
    shape = None
    if researcher.model.small:
        missing = {"missing": {"type": "string", "maxLength": 80}}
        shape = {
            **_small_shape(state, words=25),
            "reflection": {"properties": missing, "required": ["missing"]},
            "search_queries": {"maxItems": 1, "items": {"type": "string", "maxLength": 80}},
        }
    return await researcher.model.structured(
        AnswerQuestion, messages, meter, max_tokens=_reply_tokens(researcher), shape=shape
    )


async def revise(
    researcher: Researcher, state: State, meter: Meter
) -> tuple[ReviseAnswer, list[str], int]:
    """The revision, the ids of the passages shown for it, and the evidence budget that fitted."""
    small, chars = researcher.model.small, state["evidence_chars"]
    while True:
        excerpts = evidence.choose(state, chars, small=small)
        messages = _prompt(
            researcher,
            state,
            "revisor",
            persona=researcher.revisor_persona,
            sources=evidence.as_text(excerpts, small=small),
            draft=_best_answer(state),
            feedback=_feedback(state, small),
            searched="; ".join(s["query"][:100] for s in state["searches"] if "page" not in s),
        )
        try:
            revision = await researcher.model.structured(
                ReviseAnswer,
                messages,
                meter,
                max_tokens=_reply_tokens(researcher),
                shape=_small_shape(state, researcher.words) if small else None,
            )
        except ContextOverflow:
            chars = min(chars, sum(len(excerpt.text) for excerpt in excerpts)) // 2
            if chars < _LEAST_EVIDENCE_CHARS:
                raise
            meter.warn("The prompt was too long for the model, so it was shown less evidence.")
        else:
            if small:
                revision.answer = _whole_sentences(revision.answer, researcher.words)
            return revision, [excerpt.passage.id for excerpt in excerpts], chars


def _prompt(researcher: Researcher, state: State, role: str, **variables: str) -> list[Message]:
    own = researcher.prompts.overrides
    if researcher.model.small and (role not in own or f"{role}_small" in own):
        role += "_small"
    return researcher.prompts.render(
        role,
        question=state["question"],
        conversation=state["conversation"],
        today=date.today().isoformat(),
        words=researcher.words,
        **variables,
    )


def _reply_tokens(researcher: Researcher) -> int:
    return researcher.words * 3 + (200 if researcher.model.small else 600)


def _small_shape(state: State, words: int) -> dict[str, dict[str, Any]]:
    """A small model repeats itself unless bounded, and its references are invented."""
    short: dict[str, Any] = {"maxLength": 80}
    if asks_yes_or_no(state["question"]):
        short = {"enum": ["yes", "no"]}
    return {"short_answer": short, "answer": {"minLength": 1, "maxLength": _most_chars(words)}}


def _most_chars(words: int) -> int:
    # llama.cpp cannot build a grammar for a longer bound.
    return min(words * 6, 1900)


def _whole_sentences(answer: str, words: int) -> str:
    """`answer` without a last sentence that the bound cut short."""
    spans = sentence_spans(answer)
    was_cut = len(answer) >= _most_chars(words) - 1 and not answer.endswith(".")
    return answer[: spans[-2][1]] if was_cut and len(spans) > 1 else answer


def _best_answer(state: State) -> str:
    """The first draft is a source of queries and not of facts, so it is never shown."""
    results = results_of(state)
    if not results:
        return ""
    return evidence.inert(state["rounds"][best_index(results) + 1]["answer"])


def _feedback(state: State, small: bool) -> str:
    results = results_of(state)
    lines = [f"The reviewer says: {state['review_note']}"] if state["review_note"] else []
    if results:
        recent = [results[best_index(results)], results[-1]]
        failed = {claim.text: claim.reason for result in recent for claim in result.failed}
        if small:
            # Shown a sentence of its own, a small model copies it.
            lines += [f"Note: {reason}" for reason in list(failed.values())[:1]]
            if 0 < recent[0].coverage < 1:
                lines.append(f"Answer this part too: {recent[0].unanswered[0]}")
            return evidence.inert("\n".join(lines))
        lines += [f'- Not supported: "{text}" ({reason})' for text, reason in failed.items()]
        lines += [f"- Not yet answered: {part}" for part in recent[0].unanswered]
    if not small:
        critique = state["rounds"][-1]["reflection"]
        lines += [f"- You found {kind}: {text}" for kind, text in critique.items() if text]
    return evidence.inert("\n".join(lines))
