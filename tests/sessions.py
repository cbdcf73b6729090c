"""Write a transcript in a few lines."""

import json

from harness import ROOT

SAMPLES = ROOT / "tests" / "samples" / "transcripts"
STREAK = SAMPLES / "claude-code" / "streak.jsonl"
PASSED = "2 passed in 0.01s"


def failed(error="ZeroDivisionError: division by zero", test="tests/test_stats.py::test_empty"):
    return f"E   {error}\nFAILED {test} - {error}\n1 failed, 1 passed in 0.02s"


def run(command, output="", code=0, **more):
    return {"event": "run", "command": command, "output": output, "exit_code": code, **more}


def red(command="pytest", *args):
    return run(command, failed(*args), 1)


def green(command="pytest"):
    return run(command, PASSED)


def tool(name, ok, output="", **arguments):
    return {"event": "tool", "name": name, "ok": ok, "output": output, "arguments": arguments}


def edit(path="stats.py"):
    return {"event": "edit", "path": path}


def agent(text):
    return {"event": "agent", "text": text}


def human(text):
    return {"event": "human", "text": text}


def transcript(folder, *events, session="one"):
    file = folder / f"{session}.jsonl"
    header = {"event": "session", "format": 1, "id": session, "root": "/srv/project"}
    file.write_text("".join(json.dumps(event) + "\n" for event in (header, *events)))
    return file
