"""Generated repositories to time the commands on."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

PYTHON = sys.executable
LESSONS = str(Path(PYTHON).with_name("lessons"))
PROSE = (
    "Context, What happened, Observable symptom, Impact, Incorrect assumption, "
    "Why the architecture allowed it, Fix, Verification, Reusable lesson"
)
CART = (
    "CURRENCY = 'EUR'\n"
    + "".join(f"\ndef fee_{n}(price):\n    return price * {n}\n" for n in range(100))
    + "\ndef total(prices):\n    return round(sum(prices))\n"
)
CART_DEFECT = ("round(sum(prices))", "sum(round(price) for price in prices)")


def run(repo, *command, expect=0, stdin=""):
    done = subprocess.run(command, cwd=repo, capture_output=True, text=True, input=stdin)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout


def write(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)


def commit(repo, files):
    write(repo, files)
    run(repo, "git", "add", "--all")
    run(repo, "git", "commit", "--quiet", "--message", "Change")


def new_repository(path):
    path.mkdir()
    run(path, "git", "init", "--initial-branch=main")
    commit(path, {".gitignore": "__pycache__/\n", "other.py": ""})
    return path


def module(number, value):
    """A module, which is broken while its value is 0; and once it is not, its test."""
    test = f"import m{number}\n\ndef test_value():\n    assert m{number}.VALUE\n"
    return {f"m{number}.py": f"VALUE = {value}\n", **({f"test_{number}.py": test} if value else {})}


def fix(repo, number):
    commit(repo, module(number, 0))
    commit(repo, module(number, 10))


def learn(repo, number):
    run(repo, LESSONS, "learn", "--title", f"Zero in m{number}", "--rule", "Keep it above 0.")


def with_fixes(path, count):
    repo = new_repository(path)
    for number in range(count):
        fix(repo, number)
        learn(repo, number)
    return repo


def with_files(path, count):
    repo = new_repository(path)
    commit(repo, {f"pkg/d{n // 100}/f{n}.py": f"VALUE = {n}\n" for n in range(count)})
    return repo


def with_commits(path, count):
    """Commits of one line each. Every tenth calls itself a fix."""
    repo, stream = new_repository(path), ["reset refs/heads/main\nfrom refs/heads/main^0\n"]
    for number in range(count):
        subject = "Change a rate" if number % 10 else "Fix a rate"
        stream.append(
            f"commit refs/heads/main\ncommitter B <b@example.com> {1_700_000_000 + number} +0000\n"
            f"data <<END\n{subject}\nEND\n"
            f"M 644 inline r{number % 50}.py\ndata <<END\nRATE = {number}\nEND\n"
        )
    run(repo, "git", "fast-import", "--quiet", stdin="\n".join(stream))
    run(repo, "git", "reset", "--hard")
    return repo


def random_words():
    """Return a function that gives some invented words, the same in every run."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("abcdefghilmnoprstu", k=6)) for _ in range(5000)]
    return lambda number: " ".join(chance.choices(vocabulary, k=number))


def with_lessons(path, count):
    """Lessons of 2 KB, ten to a page, each with a file and a test that exist."""
    words = random_words()

    def lesson(topic):
        sections = {name: words(22) + "." for name in PROSE.split(", ")} | {
            "Root cause": f"**Confirmed.** {words(20)}.",
            "Prevention rule": f"{words(22)}.",
            "Related code": f"- `m{topic}.py::VALUE`",
            "Related tests": f"- `test_{topic}.py::test_value`",
            "Related lessons": "None.",
            "Status": "Resolved",
        }
        return f"\n## {words(5)}\n" + "".join(f"\n### {n}\n\n{t}\n" for n, t in sections.items())

    repo, files = new_repository(path), {".lessons.toml": "timeout = 60\n"}
    for topic in range(count // 10):
        text = "# Topic\n" + "".join(lesson(topic) for _ in range(10))
        files |= {f"Failure-lessons/topic-{topic}.md": text, **module(topic, 1)}
    commit(repo, files)
    run(repo, LESSONS, "index")
    return repo


def with_learned_lessons(path, count):
    """Copies of a lesson that `learn` wrote, each with its patch, on 600 linked files."""
    repo = new_repository(path)
    tests = "import cart\n"
    for number in (3, 4):
        tests += f"\ndef test_{number}():\n    assert cart.total([0.4, 0.{number}]) == 1\n"
    commit(repo, {"cart.py": CART.replace(*CART_DEFECT)})
    commit(repo, {"cart.py": CART, "test_cart.py": tests})
    run(repo, LESSONS, "learn", "HEAD", "--title", "Rounding early", "--rule", "Round last.")
    page = repo / "Failure-lessons/cart.md"
    patch = repo / "Failure-lessons/defects/rounding-early.patch"
    lesson, defect = page.read_text().removeprefix("# Cart\n"), patch.read_text()
    page.unlink()
    patch.unlink()

    words, files = random_words(), {}
    for number in range(count):
        title, name = words(5), f"m{number * 300 // count}"
        lesson_id = title.replace(" ", "-")
        copy = lesson.replace("Rounding early", title).replace("rounding-early", lesson_id)
        copy = copy.replace("Round last", words(15)).replace("cart", name)
        topic = f"Failure-lessons/topic-{number // 10}.md"
        files[topic] = files.get(topic, "# Topic\n") + copy
        files[f"Failure-lessons/defects/{lesson_id}.patch"] = defect.replace("cart", name)
        files |= {f"{name}.py": CART, f"test_{name}.py": tests.replace("cart", name)}
    commit(repo, files)
    run(repo, LESSONS, "index")
    return repo


def with_defects(repo):
    """Give every lesson a defect patch, and learn one more that also has a detector."""
    patches = {}
    for lesson in json.loads(run(repo, LESSONS, "list", "--json"))["lessons"]:
        path = lesson["code"][0].partition("::")[0]
        header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
        patch = f"{header}@@ -1 +1 @@\n-VALUE = 1\n+VALUE = 0\n"
        patches[f"Failure-lessons/defects/{lesson['id']}.patch"] = patch
    commit(repo, patches | {"cart.py": CART.replace(*CART_DEFECT)})
    test = "import cart\n\ndef test_total():\n    assert cart.total([0.4, 0.4]) == 1\n"
    commit(repo, {"cart.py": CART, "test_cart.py": test})
    run(repo, LESSONS, "learn", "HEAD", "--title", "Rounding early", "--rule", "Round last.")
    run(repo, LESSONS, "link", "rounding-early", "--detector", "sum(round($X) for $X in $ALL)")
    return repo


def titles_and_rules(repo):
    text = "".join(page.read_text() for page in sorted(repo.glob("Failure-lessons/topic-*.md")))
    return re.findall(r"(?ms)^## (.*?)$.*?^### Prevention rule\n\n(.*?)$", text)


def write_skills(registry, rules):
    """The same rules, as lessonweaver keeps them."""
    for number, (title, rule) in enumerate(rules):
        skill = {"id": f"s{number}", "name": title, "description": rule, "applies_when": [rule]}
        skill |= {"instructions": [rule], "confidence": 0.9, "version": "1", "status": "active"}
        skill |= {"risk_level": "low", "scope": "project"}
        write(registry, {f"skills/s{number}.json": json.dumps(skill)})
