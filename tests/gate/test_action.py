"""The action's scripts and the manual's jobs, run as a CI system would run them."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from harness import ROOT, Repo, require_program
from stories import FIXED, INDEX, TESTS, TITLE, TOPIC, VACUOUS_TESTS

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["name"].split()[0]: step for step in ACTION["runs"]["steps"]}


def jobs_in_manual():
    manual = (ROOT / "docs/hooks-and-ci.md").read_text()
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", manual)
    return [block.replace("OWNER/failure-lessons@COMMIT", "./action") for block in blocks]


@pytest.fixture
def run_step(tmp_path):
    (tmp_path / "failure-lessons" / "bin").mkdir(parents=True)
    (tmp_path / "failure-lessons" / "bin" / "lessons").symlink_to(shutil.which("lessons"))

    def run(repo, name, base="", title="", env=None, **inputs):
        values = {
            "github.event.pull_request.base.sha": base,
            "github.event.pull_request.title": title,
            "github.event.repository.default_branch": "trunk",
        }
        for key, declared in ACTION["inputs"].items():
            values[f"inputs.{key}"] = inputs.get(key, declared["default"])
        variables = {**os.environ, "RUNNER_TEMP": str(tmp_path), **(env or {})}
        for key, text in STEPS[name].get("env", {}).items():
            variables[key] = re.sub(r"\$\{\{ (.*) }}", lambda match: values[match[1]], text)
        bash = shutil.which("bash")
        return repo.run(bash, "-eo", "pipefail", "-c", STEPS[name]["run"], env=variables)

    return run


def test_the_action_our_workflow_and_the_manual_s_pass_actionlint(repo):
    require_program("actionlint")
    # actionlint reads only an action's metadata, so its steps are also linted as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    flows = [yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})]
    flows += [block for block in jobs_in_manual() if "runs-on" in block]
    assert len(flows) == 3
    flows.append((ROOT / ".github/workflows/ci.yml").read_text())
    repo.write({f".github/workflows/{number}.yml": flow for number, flow in enumerate(flows)})
    repo.write({"action/action.yml": (ROOT / "action.yml").read_text()})
    linted = repo.run("actionlint")
    assert linted.code == 0, linted.out


def test_a_suitable_python_is_found_behind_an_old_one(repo, run_step, tmp_path):
    repo.write({"bin/python3": "#!/bin/sh\nexit 1\n"})
    (repo.path / "bin/python3").chmod(0o755)
    cached = tmp_path / "tools/Python/3.99.0/x64/bin/python"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(Path(sys.executable).resolve())
    env = {
        "PATH": str(repo.path / "bin"),
        "RUNNER_TOOL_CACHE": str(tmp_path / "tools"),
        "GITHUB_OUTPUT": str(repo.path / "output"),
    }
    assert run_step(repo, "Find", env=env).code == 0
    assert repo.read("output") == f"python={cached}\n"


def test_a_shallow_merge_checkout_is_deepened_only_as_far_as_needed(repo, run_step):
    for number in range(25):
        repo.git("commit", "-q", "--allow-empty", "-m", f"Old {number}")
    base = repo.commit("Start", {"limits.py": "LIMIT = 1\n"})
    repo.git("checkout", "-q", "-b", "work")
    tip = repo.commit("wip", {"limits.py": "LIMIT = 2\n"})
    repo.git("checkout", "-q", "-b", "trial", "main")
    repo.git("merge", "-q", "--no-ff", "-m", f"Merge {tip} into {base}", "work")
    checkout = repo.clone("checkout", "--depth=1")

    assert run_step(checkout, "Fetch", base).code == 0
    assert checkout.git("rev-parse", "--is-shallow-repository") == "true"
    title = "Fix the `limit`; $(touch ran)"
    assert run_step(checkout, "Judge", base, title, strict="true").code == 0
    failed = run_step(checkout, "Judge", base, title, squash="true")
    assert (failed.code, f"no test: {title}" in failed.out, checkout.status) == (1, True, "")


def test_the_lessons_are_judged_with_the_gate_and_without(learned, run_step):
    base = learned.head
    learned.commit("Gut it", {TESTS: VACUOUS_TESTS})
    for given in ({"base": base}, {"base": base, "gate": "false"}):
        failed = run_step(learned, "Judge", **given)
        assert (failed.code, failed.out.count(f"::error file={TOPIC}")) == (1, 1)

    learned.commit("Reword it", {"stats.py": FIXED.replace("not values", "values == []")})
    checkout = learned.clone("checkout", "--depth=1")
    assert run_step(checkout, "Fetch").code == 0
    assert checkout.git("rev-parse", "--is-shallow-repository") == "false"


def test_the_index_job_pushes_to_the_default_branch(learned, run_step):
    learned.commit("Lose the index", {".lessons.toml": 'index = "after-merge"\n', INDEX: None})
    learned.git("checkout", "-q", "-b", "trunk")
    forge = learned.clone("forge", "--bare")
    checkout = Repo(forge.path).clone("checkout", "--depth=1")
    assert run_step(checkout, "Update").code == 0
    assert TITLE in forge.git("show", f"trunk:{INDEX}")
    pushed = forge.head
    assert (run_step(checkout, "Update").code, forge.head) == (0, pushed)


def test_the_gitlab_job_judges_a_merge_request(repo):
    (job,) = [yaml.safe_load(block) for block in jobs_in_manual() if "merge_request_event" in block]
    base = repo.commit("Start", {"limits.py": "LIMIT = 1\n"})
    repo.commit("Fix the limit", {"limits.py": "LIMIT = 2\n"})
    env = {**os.environ, "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    failed = repo.run("sh", "-ec", "\n".join(job["lessons-gate"]["script"]), env=env)
    assert (failed.code, failed.out.startswith("no test: ")) == (1, True)
