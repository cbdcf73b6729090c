"""How a file of notes divides into entries, and what each says. All the notes are invented."""

from textwrap import dedent

import pytest

from failure_lessons.importing.entries import read_entries
from failure_lessons.importing.sections import fields_of, sections_of
from failure_lessons.importing.titles import title_of
from failure_lessons.markdown.inline import plain
from failure_lessons.markdown.text import Text
from failure_lessons.store.lesson import Field, Section
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.rule import read_rule


def read(text):
    document = Document("notes.md", Text(dedent(text).lstrip("\n")))
    return read_entries(document, expects_report=False)


def titles_and_rules(text):
    found = []
    for entry in read(text).entries:
        rule = read_rule(sections_of(entry, "").get(Section.RULE, ""))
        found.append((plain(title_of(entry)), rule and plain(rule)))
    return found


FORMS = {
    "titles with a date, a number or an ID": (
        """
        # Lessons
        ## 2031-04-09: Rye starter went flat
        - **Cause**: It stood by the door.
        - **Rule**: Keep the starter above the oven.
        ## 12 — Loaves were priced twice (2031-04-10)
        The till added the tax again.
        ## BK-003: Oven timer
        - It counts in minutes
        - The manual says seconds
        """,
        [
            ("Rye starter went flat", "Keep the starter above the oven."),
            ("Loaves were priced twice", None),
            ("Oven timer", None),
        ],
    ),
    "titles below a session, one of them the rule": (
        """
        # Lessons
        ## Session 2031-02-04: Deliveries
        ### Lesson 1: Vans left half empty
        **What happened**: Orders closed after loading. **Rule**: Close orders first.
        ### Never round a weight twice
        The flour ran out.
        """,
        [
            ("Vans left half empty", "Close orders first."),
            ("Never round a weight twice", "Never round a weight twice"),
        ],
    ),
    "list items below a date or a topic": (
        """
        # Lessons
        ## 2031-03-05
        - Weights are in grams everywhere.
        - The mixer stopped at noon.
        ## Oven gotchas
        1. **The door sensor bounces**: It reported two openings. Always wait a second.
           - Seen on the left oven
        2. 2031-03-06 — The fan is slow to start. Leave it
           running.
        """,
        [
            ("Weights are in grams everywhere", "Weights are in grams everywhere."),
            ("The mixer stopped at noon", None),
            ("The door sensor bounces", "Always wait a second."),
            ("The fan is slow to start", "The fan is slow to start. Leave it running."),
        ],
    ),
    "labels that repeat below a date": (
        """
        ## 2031-03-05
        Mistake: Salt went in twice.
        Rule: Tick each line of the recipe.

        Mistake: Trays came out late.
        Rule: One timer to a tray.
        """,
        [
            ("Salt went in twice", "Tick each line of the recipe."),
            ("Trays came out late", "One timer to a tray."),
        ],
    ),
    "rows, with a table or without": (
        """
        # Lessons
        # Format: [date] | what went wrong | rule
        [2031-01-12] | `a | b` hid an error | Set pipefail

        | Date | Mistake | Rule now |
        |---|---|---|
        | 3 Feb 2031 | Buns were labelled vegan | Print labels from the recipe |
        | | | |
        """,
        [
            ("a | b hid an error", "Set pipefail"),
            ("Buns were labelled vegan", "Print labels from the recipe"),
        ],
    ),
    "a category for a heading, and a summary": (
        """
        ## [LRN-20310412-001] correction
        **Status**: pending
        ### Summary
        Proofing times are for 24 degrees.
        ### Suggested Action
        Scale them by the room's temperature.
        """,
        [("Proofing times are for 24 degrees", "Scale them by the room's temperature.")],
    ),
    "a takeaway in bold, and labels in other languages": (
        """
        # Lessons
        ## Crumb was too tight
        We cut the rise short.

        **Takeaway: judge a rise by height,
        not by the clock.**
        ## Der Teig klebte
        **Ursache:** Zu viel Wasser.
        **Regel:** Mehl zuerst wiegen.
        ## 오븐이 식었다
        - **교훈**: 문을 닫는다.
        """,
        [
            ("Crumb was too tight", "judge a rise by height, not by the clock."),
            ("Der Teig klebte", "Mehl zuerst wiegen."),
            ("오븐이 식었다", "문을 닫는다."),
        ],
    ),
    "a report, whose tasks and praise are no rule": (
        """
        # INC-2031-004: No bread on Monday
        ## 1. Summary
        Never had the shelves been so bare.
        ## 2. Root cause (a guess)
        The timer kept Sunday's hours.
        ## Lessons learned
        ### What went well
        - Always-on alarms woke the baker.
        ### What could be improved
        - Give each weekday its own hours.
        ## Action items
        - [ ] Replace the timer
        """,
        [("No bread on Monday", "Give each weekday its own hours.")],
    ),
    "a solution, whatever its title and headings say": (
        """
        ---
        problem_type: best_practice
        ---
        # Lessons from the night shift
        ## Mix before midnight, not after
        ## Bake before five, not after
        The vans leave at six.
        """,
        [("Lessons from the night shift", None)],
    ),
    "one story below one title": (
        "# The starter died over the holidays\nNobody fed it. Always name a keeper.",
        [("The starter died over the holidays", "Always name a keeper.")],
    ),
    "lessons that only look like furniture": (
        """
        # Lessons
        - Use YYYY-MM-DD on labels.
        - `<title>` must name the shop.
        ## Missing database index
        Orders loaded slowly.
        ## Wrong metrics
        **Cause:** Two counters.
        """,
        [
            ("Use YYYY-MM-DD on labels", "Use YYYY-MM-DD on labels."),
            ("<title> must name the shop", "<title> must name the shop."),
            ("Missing database index", None),
            ("Wrong metrics", None),
        ],
    ),
    "an essay": (
        """
        # Lessons
        ## Why did we open?
        We like bread.
        ## Was it worth it?
        Mostly.
        ## What next?
        Cakes.
        """,
        [],
    ),
    "bullets that lack their indent below a number": (
        """
        ## Habits
        1. Weigh twice.
        - Use the small scale.

        2. Keep the door shut.
        """,
        [("Weigh twice", "Use the small scale."), ("Keep the door shut", "Keep the door shut.")],
    ),
    "groups that are named like sections": (
        """
        # Lessons learned
        ## Mistakes
        - The scale was not zeroed.
        ## Rules
        - Zero the scale for each bowl.
        """,
        [
            ("The scale was not zeroed", None),
            ("Zero the scale for each bowl", "Zero the scale for each bowl."),
        ],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_its_entries(form):
    text, expected = FORMS[form]
    assert titles_and_rules(text) == expected


def test_what_is_no_lesson_is_skipped_with_its_line():
    notes = read("""
        # Lessons
        > Read this first.
        ## Format
        ```
        ## Title of the lesson
        ```
        ## [Datum] Titel
        - **Regel**: ...
        ## Ovens
        _(none yet)_
        ## Mistakes not to repeat
        <!-- newest first -->
        ## Write dates as YYYY-MM-DD on the labels
        Two shops read them differently.

        ---
        *Kept by the night shift.*
        """)
    assert [entry.line for entry in notes.entries] == [13]
    assert "night shift" not in str(notes.entries)
    assert [(skipped.line, skipped.reason) for skipped in notes.skipped] == [
        (2, "text outside any entry"),
        (3, '"Format" is about the file, and is not a lesson'),
        (7, "an example of the form"),
        (10, "it says that there is nothing yet"),
        (12, "a comment"),
        (17, "the file's footer"),
    ]


def test_a_long_guidance_gives_a_short_rule_and_keeps_the_rest():
    rest = "Steam keeps the crust soft while the loaf rises. " * 12
    (entry,) = read(f"## Crusts split open\n**Guidance:** Add steam first.\n\n{rest}").entries
    sections = sections_of(entry, "")
    assert (sections[Section.RULE], sections[Section.REUSABLE]) == ("Add steam first.", rest)


def test_a_group_s_sensitivity_holds_for_its_entries_alone():
    notes = read("""
        ## Ovens
        - Preheat them at four.
        ## The safe
        **Sensitivity:** confidential

        - Change its code each month.
        - Keep the key apart.
        """)
    stated = [fields_of(entry).get(Field.SENSITIVITY) for entry in notes.entries]
    assert stated == [None, "confidential", "confidential"]
