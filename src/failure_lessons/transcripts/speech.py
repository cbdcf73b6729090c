"""What people and agents said that is worth keeping. It is quoted, and never reworded.

The patterns are English, and narrow on purpose: a missed remark costs less than an invented one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from failure_lessons.redact import without_secrets
from failure_lessons.transcripts.events import Event

_MAX_QUOTE = 600
_MAX_OPENING = 200
_MAX_READ = 6000


class Says(StrEnum):
    CORRECTION = "correction"
    CONFIRMATION = "confirmation"
    TAKEOVER = "takeover"
    DECISION = "decision"
    #: What the agent was about to change.
    INTENT = "intent"
    #: What it says that it did, where the format shows no more than that.
    CHANGE = "change"
    CAUSE = "cause"
    #: An earlier explanation is taken back.
    RETRACTION = "retraction"
    PATTERN = "pattern"
    SURPRISE = "surprise"


@dataclass(frozen=True)
class Remark:
    says: Says
    text: str
    at: str
    time: str | None = None
    #: The reason that it gives, to follow the word "because".
    reason: str | None = None

    @classmethod
    def of(cls, says: Says, event: Event, text: str | None = None, reason: str = "") -> Remark:
        said = _quote(event.text if text is None else text)
        return cls(says, said, event.at, event.time, _quote(reason).rstrip(".") or None)


_START = r"(?:^|[.!?]\s+)(?:(?:please|ok(?:ay)?|hey|hm+|wait|but|and|no),? )*"
_FORBIDS = (
    r"(?:do ?n[o']?t|never|stop(?= \w+ing\b))\b(?! (?:forget|worry|mind|know|care|think|hesitate))"
)
_CORRECTS = re.compile(
    rf"^(?:wrong|incorrect|stop)(?:[,.!]|$)|^not (?:that|like|there|what)\b|{_START}(?:{_FORBIDS}"
    r"|(?:that|this|it)(?:'s| is| was) (?:not (?:right|correct|what|how|the right)|wrong|incorrect"
    r"|the wrong)|you(?:'re| are) (?:wrong|not supposed|doing it wrong|\w+ing the wrong)"
    r"|you (?:broke|forgot|missed|ignored|misunderstood|should(?:n't| not)? have|shouldn't"
    r"|were supposed|\w+ the wrong)|why did you|i (?:said|told you|didn't ask)"
    r"|(?:revert|undo) (?:that|this|it|your)|(?:actually,? )?use [^.!?]{1,80}(?: instead\b|, not ))"
)
_REFUSES = re.compile(
    r"^(?:no+|nope)(?:[,.!:;]| [-\u2013\u2014])+ *(?!thank|(?:that's|this is) (?:all|fine|ok|it))\w"
)
_CONFIRMS = re.compile(
    r"^(?:(?:yes|yep|great|good|thanks|nice|ok)[,.!]* +)*(?:perfect|exactly|lgtm|well done"
    r"|looks good"
    r"|(?:that|this|it) (?:works|worked|fixed it|did it)|that(?:'s| is) (?:it|right|correct|exactly"
    r"|perfect|what i)|(?:good|great|nice) (?:job|work|catch))\b"
    r"(?![^.!]*(?:\b(?:but|broke\w*|worse|fail\w*|not)\b|\?))"
)
_TAKES_OVER = re.compile(
    r"\b(?:i'll|i will|let me) (?:just )?(?:take (?:over|it from here)|(?:\w+ ){2,4}myself)"
    r"(?![^.!]*\b(?:if|later|when|unless)\b)"
    r"|\bi(?:'ve| have)? (?:just )?(?:did|done|\w+ed) (?:\w+ ){1,3}(?:myself|by hand|manually)"
)
#: Most of what people type when they refuse a call is a question, or their next request.
_OBJECTS = re.compile(
    r"^(?!.*\?)(?!.*\b(?:don't worry|this is fine)).*(?:n't\b|\b(?:no|not|never|wrong|instead"
    r"|rather|should|must|always|too|only|leave|keep)\b)|^(?:please )?(?:use|fix) ",
    re.S,
)
_GENERAL = re.compile(
    r"\b(?:always|never|here|in this (?:repo|project|codebase)\w*|we (?:use|do))\b"
)
_DIRECTS = re.compile(rf"{_START}(?:{_FORBIDS}|use |always )|\b(?:always|never|must|should)\b")
_HEDGED = re.compile(
    r"\b(?:may|maybe|might|perhaps|probably|possibly|likely|could|seems?|think|thought"
    r"|assumed|guess"
    r"|suspect|should|will|would|if|whether|not because)\b|\?$"
)
_CAUSE = re.compile(
    r"(?i)\b(?:fail|error|broke|red\b|crash|happen|issue|problem|bug|wrong|rais|time[sd] out|hang)"
    r".*?\bbecause (?!of\b)(?P<reason>.+)"
    r"|\b(?:root cause|the (?:problem|bug|issue|cause)) (?:is|was)"
    r"(?: that |: )(?P<that>.+)"
)
_SENTENCES = {
    Says.RETRACTION: r"\b(?:i|that|this) was (?:wrong|mistaken)\b|\bscratch that\b|\bred herring\b"
    r"|(?:not|n't) the (?:root |real |actual )?(?:cause|problem|reason)\b",
    Says.DECISION: r"\b(?:i|we)(?:'ve| have)? (?:decided|chose|opted)\b|^decision:|\bgoing with\b"
    r"|^(?:i'll|i will|we'll|let's|let me|switching|using) .*\b(?:instead|rather than)\b"
    r"|^(?:i'll fall|let me fall|falling) back (?:to|on)\b",
    Says.SURPRISE: r"\b(?:surprising(?:ly)?|to my surprise|^unexpectedly|turn(?:s|ed) out|oddly"
    r"|i did(?:n't| not) expect|(?:that|this)(?:'s| is| was) unexpected)\b",
    Says.PATTERN: r"\bthe (?:pattern|convention) (?:here |in this \w+ )?is (?:to|that|always) "
    r"|\bby convention\b|\b(?:always|never)\b.* in this (?:repo|project|codebase)"
    r"|\bthis (?:repo\w*|project|codebase) (?:always|never|uses)\b",
    Says.INTENT: r"^(?:i'll|i will|let me) (?:now )?(?:add|attach|change|convert|fix|remove|replace"
    r"|rename|revert|switch|update|use|move|pin|install)\b",
}
# Most of what an agent says has none of these, and one search is far quicker than all of the above.
_WORTH_READING = re.compile(
    r"because|cause [iw]|(?:problem|bug|issue) (?:is|was)|deci|chose|opted|going with"
    r"|instead|rather"
    r"|back [to]|surpris|expect|ed out|ns out|oddly|pattern|convention|this (?:repo|project|codeb)"
    r"|i'll|i will|let me|was wrong|mistaken|scratch that|herring|t the "
)


def reaction(text: str, *, asked: bool, refused: bool) -> Says | None:
    """How a person's turn answers the work: after the agent's question, or refusing its call."""
    start = _lowered(text[:300]).strip()
    if _TAKES_OVER.search(start) and not start.startswith("if "):
        return Says.TAKEOVER
    if (_REFUSES.match(start) and not asked) or (refused and _OBJECTS.match(start)):
        return Says.CORRECTION
    # In a new task, "Add a flag. Don't touch the docs." is an instruction and no correction.
    found = _CORRECTS.search(start)
    if found and not (found.start() and re.search(_FORBIDS + "|use ", found[0])):
        return Says.CORRECTION
    return Says.CONFIRMATION if _CONFIRMS.match(start) else None


def remarks(event: Event) -> Iterator[Remark]:
    text = event.text[:_MAX_READ]
    if not _WORTH_READING.search(_lowered(text)):
        return
    prose = re.sub(r"(?s)```.*?(?:```|$)", "\n", text)
    for sentence in re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n", prose):
        sentence = sentence.strip().removeprefix("- ")
        lowered = _lowered(sentence)
        if len(sentence) > _MAX_QUOTE:
            continue
        if (cause := _CAUSE.search(sentence)) and not _HEDGED.search(lowered):
            yield Remark.of(Says.CAUSE, event, sentence, cause["reason"] or cause["that"])
        for says, pattern in _SENTENCES.items():
            if re.search(pattern, lowered):
                # "I will attach one." needs the sentence before it.
                quoted = text if says is Says.INTENT and len(text) <= _MAX_OPENING else sentence
                reason = _after_because(sentence) if says is Says.DECISION else ""
                yield Remark.of(says, event, quoted, reason)
                break


def directive(correction: str) -> str | None:
    """A correction without its opening "No,", if it says what to do and not just "wrong"."""
    if not _DIRECTS.search(_lowered(correction)):
        return None
    text = re.sub(r"(?i)^(?:(?:no+|nope|wait|stop|wrong|actually)[,.!:]+ +)+", "", correction)
    return text[:1].upper() + text[1:] if re.match(r"[a-z']+ ", text) else text


def is_general(correction: str) -> bool:
    """Whether it states how this project does things."""
    return bool(_GENERAL.search(_lowered(correction)))


def opening(text: str) -> str | None:
    return _quote(text, _MAX_OPENING) or None


def _after_because(sentence: str) -> str:
    found = re.search(r"\bbecause (?!of\b)", sentence)
    return sentence[found.end() :] if found else ""


def _lowered(text: str) -> str:
    return text.lower().replace("\u2019", "'")


def _quote(text: str, limit: int = _MAX_QUOTE) -> str:
    said = without_secrets(text[:_MAX_READ]).strip()
    return said if len(said) <= limit else said[:limit].rsplit(" ", 1)[0] + " [...]"
