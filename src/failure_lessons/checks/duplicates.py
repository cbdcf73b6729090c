"""Check that no two lessons have the same ID, or say the same thing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import partial

from failure_lessons.findings import Finding
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.similarity import similarity, words

#: Two lessons whose titles and rules have this share of their words in common are duplicates.
_DUPLICATE_SIMILARITY = 0.7
#: Two lessons are compared in full only if they share this many rare words.
_SHARED_RARE_WORDS = 3
#: This bounds the time when thousands of lessons use the same few words.
_MAX_COMPARISONS = 200


def duplicate_ids(store: LessonStore) -> Iterator[Finding]:
    """Find the lessons whose ID an earlier lesson has, in any letter case."""
    first_by_id: dict[str, Lesson] = {}
    for lesson in store.lessons:
        first = first_by_id.setdefault(lesson.id.casefold(), lesson)
        if first is not lesson:
            message = f"{lesson.id} is also the ID of {first.path}:{first.line}; give each its own"
            yield Finding.on(lesson, lesson.line, "duplicate-id", message)


def near_duplicates(store: LessonStore) -> Iterator[Finding]:
    """Find the lessons whose title and rule are nearly those of an earlier lesson."""
    lessons = [lesson for lesson in store.lessons if not lesson.superseded]
    originals = store.cached_for_facts("near-duplicates", partial(_originals, lessons))
    for lesson, original in zip(lessons, originals, strict=True):
        if original is not None:
            message = f"{lesson.id} says nearly the same as {original}; keep one of them"
            yield Finding.on(lesson, lesson.line, "near-duplicate", message, original)


def _originals(lessons: Sequence[Lesson]) -> list[str | None]:
    """Return, for each lesson, the ID of the earlier one that it nearly repeats, if any."""
    word_sets = [words(f"{lesson.title} {lesson.rule or ''}") for lesson in lessons]
    original_at = {}
    for lesson, earlier in similar_pairs(lessons, word_sets, _DUPLICATE_SIMILARITY):
        original_at[lesson.path, lesson.line] = earlier.id
    return [original_at.get((lesson.path, lesson.line)) for lesson in lessons]


def similar_pairs(
    lessons: Sequence[Lesson], word_sets: Sequence[Set[str]], threshold: float
) -> Iterator[tuple[Lesson, Lesson]]:
    """Yield each lesson that is similar to an earlier one, together with the first such one.

    `word_sets` has the words of each lesson, and `threshold` is the least similarity that counts.
    """
    index = _RareWordIndex(word_sets, threshold)
    for position, lesson in enumerate(lessons):
        own_words = word_sets[position]
        for earlier in index.add(position, own_words):
            is_similar = similarity(own_words, word_sets[earlier]) >= threshold
            if is_similar and lessons[earlier].id != lesson.id:
                yield lesson, lessons[earlier]
                break


class _RareWordIndex:
    """Spares comparing every pair of word sets. The method is known as prefix filtering.

    A set that is similar to another can lack only so many of its words. So the two must share some
    of their rarest words, and few other sets have those.
    """

    def __init__(self, word_sets: Sequence[Set[str]], threshold: float) -> None:
        self._threshold = threshold
        self._frequency: Counter[str] = Counter()
        for word_set in word_sets:
            self._frequency.update(word_set)
        self._positions_by_word: dict[str, list[int]] = defaultdict(list)

    def add(self, position: int, word_set: Set[str]) -> list[int]:
        """Add a set, and return the positions of the earlier sets that may be similar to it."""
        must_share = int(len(word_set) * self._threshold)
        may_lack = len(word_set) - must_share
        rarest_first = sorted(sorted(word_set), key=self._frequency.__getitem__)

        sharing = []
        for word in rarest_first[: may_lack + _SHARED_RARE_WORDS]:
            positions = self._positions_by_word[word]
            sharing += positions[-_MAX_COMPARISONS:]
            positions.append(position)
        shared_words = Counter(sharing)

        enough = min(_SHARED_RARE_WORDS, must_share)
        candidates = [earlier for earlier, count in shared_words.items() if count >= enough]
        return sorted(candidates)[-_MAX_COMPARISONS:]
