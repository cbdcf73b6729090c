"""The page of `lessons report`: as text, and in a real browser."""

import html
import os
import re
import shutil

import pytest
import stories
from harness import ROOT, require
from stories import page, written

HARBOUR = "Failure-lessons/harbour.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
MARKUP = "\"'><img src=x onerror=window.ran=1></script><script>window.ran=1</script>"


def fields(**values):
    return "\n".join(f"- **{name}:** {value}" for name, value in values.items())


def report(repo, *lessons):
    if lessons:
        repo.write({HARBOUR: page(*lessons)})
    return repo.lessons("report", "--html", "-").out


def words(markup, section=None):
    """What a reader sees of the page, or of one section."""
    markup = markup.partition("<body>")[2]
    if section:
        markup = re.search(f'(?s)id="{section}">(.*?)</section>', markup)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup.replace("<wbr>", ""))).split())


def test_a_learned_lesson_is_shown_with_its_proof_and_nothing_else_changes(learned):
    reply = learned.lessons("report", "--html", "out/lessons.html", "--json")

    assert reply.json == {"path": "out/lessons.html", "lessons": 1, "rules": 1, "sensitive": 0}
    assert learned.status == "?? out/lessons.html"
    shown = learned.read("out/lessons.html")
    assert shown == report(learned)
    assert "1 of 1 lesson in force was proven at HEAD" in words(shown, "proof")
    assert "no test was run for this page" in words(shown, "proof")
    assert f"Proven at HEAD Enforced by {stories.TEST}" in words(shown, "rules")
    assert f"{stories.TITLE} {stories.TEST} Proven at HEAD" in words(shown, "tests")
    assert "stats.py 1" in words(shown, "files")
    assert '<span class="added">+    if not values:</span>' in shown
    assert "<td>failed</td>" in shown


def test_only_a_full_proof_at_head_of_a_lesson_in_force_counts_as_one(repo):
    head = "proven at HEAD"
    shown = report(
        repo,
        written("A", fields(Proof=head)),
        written("B", fields(Proof="proven at the fix commit")),
        written("C", fields(Proof="proven")),
        written("D", fields(Proof="vacuous at HEAD")),
        written("E", fields(Proof="probably fine")),
        written("F", fields(Proof=head), Related_tests="None."),
        written("G", fields(Proof=head), Status="Superseded"),
        written("H", fields(Proof=head, Quarantined="It misleads.")),
        written("I", fields(Proof=head, Expires="2001-01-01")),
    )

    assert re.findall(r'data-proof="(\w+)"><b>(\d)', shown) == [
        (proof, "1") for proof in ("head", "fix", "unplaced", "vacuous", "unverified", "unlinked")
    ]
    assert "1 of 6 lessons" in words(shown, "proof")
    assert "Not counted: 3 lessons" in words(shown, "proof")
    assert re.findall(r"From (\w) .*?Enforced by (nothing|tests)", words(shown, "rules")) == [
        ("A", "tests"),
        ("B", "tests"),
        *((title, "nothing") for title in "CEF"),
    ]
    for label in ("G Superseded", "H Quarantined", "I Expired"):
        assert label in words(shown, "lessons")


def test_secrets_and_sensitive_lessons_do_not_reach_the_page(repo):
    link = "vault.md#safe-combination-on-a-napkin"
    repo.write(
        {
            "Failure-lessons/vault.md": page(
                written("Safe combination on a napkin", fields(ID="SEC-9", Sensitivity="secret")),
                written("Gate left open"),
            ),
            HARBOUR: page(
                written(
                    f"Logged {TOKEN}",
                    Context=f"Like [the cafe\naffair]({link}), [the diner one][1] and SEC-9.",
                    Impact="See Safe *combination* on a\nnapkin, by pat@quay.org.",
                    Fix=TOKEN.replace("_", "\\_"),
                    Prevention_rule=f"Avoid [the bistro mistake]({link}).",
                    Status=f"Resolved\n\n[1]: {link}",
                )
            ),
            stories.INDEX: f"""
                ## Rules We Now Enforce

                - Tie up twice.
                - Burn the serviette
                  ([why]({link})).
            """,
        }
    )
    repo.commit("Write lessons")
    repo.lessons("index")

    reply = repo.lessons("report", "--html", "page.html", "--json")

    assert reply.json == {"path": "page.html", "lessons": 2, "rules": 2, "sensitive": 1}
    shown = repo.read("page.html")
    hidden = f"napkin|combination|sec-9|cafe|diner|bistro|serviette|quay.org|{TOKEN[4:20]}"
    assert re.findall(f"(?i){hidden}", shown) == []
    assert "Left out: 1 sensitive lesson." in words(shown, "proof")
    assert "Avoid (a sensitive lesson)." in words(shown, "rules")
    assert words(shown, "house-rules").endswith("behind these. Tie up twice.")


def test_markdown_is_read_as_its_author_meant_it(repo):
    shown = report(
        repo,
        written(
            Context="**Bold *and* more** in pkg/__init__.py, [a file](../stats.py).<!-- aside -->",
            Impact="> Quoted.\n#### Below the quote\n\n| a | b |\n|---|---|\n| `x|y` | 2 |\n| 3 |",
            Fix="*a **b " * 500,
        ),
    )

    assert "<strong>Bold <em>and</em> more</strong> in pkg/__init__.py, a file (<code>" in shown
    assert "</blockquote>\n<h5>Below the quote</h5>" in shown
    assert re.findall("<td>(.*?)</td>", shown)[:4] == ["<code>x|y</code>", "2", "3", ""]
    assert "aside" not in shown
    assert shown.count("*a **b") == 500


def test_code_without_backticks_is_not_markup(repo):
    texts = [
        "pkg/__init__.py and __main__",
        "a*b*c, 2**8 and 3**4",
        "src/*.py, lib/*.js, test_*.py, spec_*.js and docs/**/a or b/**/c",
        "handlers[name](event)",
        "Vec<std::string> and <b>bold</b>",
    ]
    shown = report(repo, written(Context="\n\n".join(texts), Impact="**__init__**"))

    assert "<strong>__init__</strong>" in shown
    for text in texts:
        assert f"<p>{html.escape(text)}</p>" in shown


def test_only_web_addresses_become_links_and_they_hold_no_secret(repo):
    escaped_token = TOKEN.replace("_", "\\_")
    shown = report(
        repo,
        written(
            Context="**See https://example.invalid/a**, <https://example.invalid/b> or [c][1].",
            Impact="[d](JavaScript:x) <javascript:x> [e](java&#115;cript:x) [f](//example.invalid)",
            Fix=f"[g](https://example.invalid/{escaped_token}) {TOKEN[:8]}<!-- -->{TOKEN[8:]}",
            Status="Resolved\n\n[1]: https://example.invalid/c",
        ),
    )

    *plain, redacted = re.findall('href="([^#].*?)"', shown)
    assert plain == [f"https://example.invalid/{name}" for name in "abc"]
    assert redacted.startswith("https://example.invalid/")
    assert TOKEN[4:20] not in shown


def test_a_very_long_paragraph_keeps_its_words_and_loses_its_markup(repo):
    long_text = "**Bold** <b> & <!-- aside -->" + "word " * 1000
    shown = report(repo, written(Context=long_text, Impact="**Short**"))

    assert "<p>Bold &lt;b&gt; &amp; word word" in shown
    assert "<strong>Short</strong>" in shown


def test_the_chart_follows_a_lesson_and_says_what_git_cannot_date(repo, monkeypatch):
    def commit(day, files):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day}T12:00:00+00:00")
        repo.commit("Write", files)

    named = fields(ID="one")
    commit("2025-01-10", {HARBOUR: page(written("One", named))})
    assert "1 lesson on 10 Jan 2025" in words(report(repo), "timeline")
    moved = page(written("Renamed", named), written("Two"))
    commit("2025-06-01", {HARBOUR: None, "Failure-lessons/moved.md": moved})
    wide = page(written("Trois \u00e9t\u00e9s")).decode().encode("utf-8-sig")
    commit("2025-06-20", {"Failure-lessons/wide.md": wide})

    shown = report(repo, written("Four"))
    assert 'aria-label="Jan 2025: 1; Jun 2025: 2"' in shown
    assert "Not committed yet: 1 lesson." in words(shown, "timeline")
    cut = words(report(repo.clone("shallow", "--depth=2")), "timeline")
    assert "1 lesson on 20 Jun 2025" in cut
    assert "Not dated: 2 lessons from before this shallow clone's history" in cut


def test_an_empty_base_says_how_to_start_and_an_unreadable_page_stops_it(repo):
    assert "No lessons yet" in words(report(repo))
    assert "lessons learn" in words(report(repo), "empty")

    repo.write({HARBOUR: b"\0\0\0"})
    assert HARBOUR in repo.refuses("report", "--html", "-")


def test_the_page_goes_nowhere_that_it_would_do_harm(repo):
    repo.commit("Write", {HARBOUR: page(written()), "notes.md": page(written("Elsewhere"))})
    (repo.path / "alias.html").symlink_to(HARBOUR)
    (repo.path / "Failure-lessons/notes.md").symlink_to("../notes.md")

    for named in (HARBOUR, "alias.html", "notes.md", "Failure-lessons/new.md"):
        assert "the lessons use that path" in repo.refuses("report", "--html", named)
    assert "names a folder" in repo.refuses("report", "--html", "out/")
    assert "cannot be written" in repo.refuses("report", "--html", "notes.md/page.html")
    assert "would both print" in repo.refuses("report", "--html", "-", "--json")
    wrote = repo.lessons("report", "--html", "Failure-lessons/page.html").out
    assert wrote == "Wrote Failure-lessons/page.html: 2 lessons, 2 rules.\n"


@pytest.fixture
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(found, None)
    require(program, "Chromium")
    from playwright.sync_api import sync_playwright

    # Chromium keeps a socket under TMPDIR, and a test's own is too long a path for one.
    env = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
    with sync_playwright() as playwright:
        quick = ["--disable-gpu", "--disable-software-rasterizer"]
        launched = playwright.chromium.launch(executable_path=program, args=quick, env=env)
        yield launched
        launched.close()


def test_in_a_browser(repo, browser):
    """One story, as each test that a worker takes would launch a browser of its own."""
    shutil.copytree(ROOT / "tests/samples/lessons", repo.path / "Failure-lessons")
    samples = len(repo.lessons("list", "--json").json["lessons"])
    awkward = written(
        f"Quotes {MARKUP}",
        fields(ID=f"q{MARKUP}", System=MARKUP),
        Context=f"{MARKUP}\n\n<style>*{{display:none}}</style>\n\n```diff {MARKUP}\n+{MARKUP}\n```",
        Impact="[a](javascript:window.ran=1) [b](data:text/html,x) [c](java&#115;cript:x) "
        '![d](https://example.invalid/d.png) [e](https://example.invalid/"onclick="x)',
        Fix=f"{'long' * 80}\n\n{'| column ' * 12}|\n{'|---' * 12}|",
        Prevention_rule=MARKUP,
        Related_code='- `a"b<i>.py`',
    )
    proven = written(
        "Z\u00fcrich ferry",
        fields(Proof="proven at HEAD", System="lake"),
        Related_lessons="[That one](#zebra-crossing)",
    )
    lessons = page(awkward, proven, written("Zebra crossing", Status="Superseded"))
    repo.write({'Failure-lessons/it\'s "x".md': lessons})
    repo.lessons("report", "--html", "page.html")
    url = (repo.path / "page.html").as_uri()

    tab = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme="dark")
    requests, errors = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(url)

    def titles(selector=":not([hidden])"):
        return tab.eval_on_selector_all(f".lesson{selector} h3", "a => a.map(e => e.textContent)")

    def background():
        return tab.evaluate("getComputedStyle(document.documentElement).backgroundColor")

    assert len(titles()) == samples + 3
    tab.fill("[name=words]", "CIRCLED zurich")
    assert titles() == ["Z\u00fcrich ferry"]
    assert tab.inner_text("#count") == f"1 of {samples + 3}"
    tab.fill("[name=words]", "no such words at all, xyzzy")
    assert tab.is_visible("#nothing")
    tab.press("[type=reset]", "Enter")
    tab.select_option("[name=status]", "Superseded")
    assert "Zebra crossing Superseded" in titles()
    tab.select_option("[name=topic]", 'it\'s "x"')
    assert titles() == ["Zebra crossing Superseded"]
    tab.press("[type=reset]", "Enter")
    tab.select_option("[name=system]", MARKUP)
    assert titles() == [f"Quotes {MARKUP}"]
    tab.press("a[data-proof=head]", "Enter")
    assert titles() == ["Z\u00fcrich ferry"]

    # A link opens its lesson, even one that the filters hide.
    tab.press(".lesson:not([hidden]) summary", "Enter")
    tab.get_by_text("That one").press("Enter")
    tab.wait_for_selector("#lesson-zebra-crossing")
    assert titles(":focus-within") == ["Zebra crossing Superseded"]

    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.eval_on_selector_all(".lesson", "all => all.every(e => e.scrollWidth < 360)")
    assert tab.evaluate("window.ran") is None
    assert tab.locator("body :is(script, style, img, i, [onerror], [onclick])").count() == 0
    assert "[a](javascript:window.ran=1) [b](data:text/html,x)" in tab.inner_text("#lessons")
    targets = tab.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    ids = tab.eval_on_selector_all("[id]", "all => all.map(e => '#' + e.id)")
    assert len(ids) == len(set(ids))
    assert [t for t in targets if t not in ids and not t.startswith("https://")] == []

    assert background() == "rgb(17, 20, 24)"
    tab.press("#theme", "Enter")
    assert background() == "rgb(246, 247, 248)"
    assert (requests, errors) == ([url], [])

    tab.context.new_cdp_session(tab).send("Emulation.setScriptExecutionDisabled", {"value": True})
    tab.goto(f"{url}?again#lesson-zebra-crossing")
    assert tab.is_visible("#lesson-zebra-crossing")
    assert not tab.is_visible("#filters")
    assert not tab.is_visible("#lesson-zurich-ferry")
    tab.emulate_media(media="print")
    assert tab.is_visible("#lesson-zurich-ferry")
