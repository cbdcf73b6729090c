"""What `--help` shows first, and what it costs."""

import re
import sys


def test_help_leads_with_what_most_people_need_and_imports_little(repo):
    reply = repo.run(sys.executable, "-X", "importtime", "-m", "failure_lessons", "--help")
    first_screen = "\n".join(reply.out.splitlines()[:10])
    examples = re.findall(r"(?m)^ +lessons (.+?)  ", first_screen)
    assert examples == ["verify --fix HEAD", "gate", "learn", "init --hooks"]
    loaded = {line.rpartition("|")[2].strip() for line in reply.err.splitlines()}
    assert "click" in loaded
    assert not loaded & {"git", "jsonschema", "mistune", "rich", "failure_lessons.commands"}


def test_a_command_lists_its_own_options_before_the_common_ones(repo):
    options = re.findall(r"(?m)^  (-[\w-]+)", repo.lessons("learn", "--help").out)
    assert options.index("--rule") < options.index("-C")
