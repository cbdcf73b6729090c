"""Time each transcript reader beside a bare `json.loads` of each line, and take its peak memory.

Run it with the project installed: python benchmarks/transcripts.py [MEGABYTES [ROUNDS [CASE...]]]
The input is the samples' records, repeated with new ids. Each file is deleted once it is measured.
"""

import itertools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "tests/samples/transcripts"
ID = re.compile(r'("(?:id|uuid|call_id|tool_use_id)": ?")')
OWN = [
    {"event": "run", "command": "pytest -q", "exit_code": 1, "output": "1 failed, 2 passed"},
    {"event": "agent", "text": "Parsed times have no zone."},
    {"event": "edit", "path": "/home/dev/tidepool/src/tidepool/clock.py"},
    {"event": "run", "command": "pytest -q", "exit_code": 0, "output": "3 passed"},
]
TIMED = """
import json, resource, sys, time
from pathlib import Path
from failure_lessons.transcripts.formats import open_transcript
path, start = Path(sys.argv[1]), time.process_time()
{}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
READER = """
transcript = open_transcript(path)
assert sum(1 for _ in transcript.events) > 100 and not transcript.skipped_lines
"""
BARE = """
with path.open(encoding="utf-8", newline="\\n") as lines:
    for line in lines:
        json.loads(line)
"""


def log(sample, header=0):
    lines = (SAMPLES / sample).read_text(encoding="utf-8").split("\n")[:-1]
    # One copy's snapshot would replace all the copies before it.
    lines = [f"{line}\n" for line in lines if not line.startswith('{"$set":{"messages"')]
    return "".join(lines[:header]), "".join(lines[header:]), ""


def document(sample, key):
    """As one line, so that the bare loop parses it whole."""
    whole = json.loads((SAMPLES / sample).read_bytes())
    items = json.dumps(whole.pop(key))[1:-1]
    return f'{json.dumps(whole)[:-1]}, "{key}": [', f"{items}, ", f"{items}]}}\n"


CASES = {
    "claude-code": log("claude-code/streak.jsonl"),
    "codex": log("codex/rollout-exec-command.jsonl", header=1),
    "codex-paginated": log("codex/rollout-paginated.jsonl", header=1),
    "gemini": log("gemini/session-streak.jsonl", header=1),
    "gemini-json": document("gemini/session-streak.json", "messages"),
    "devboy": log(next(SAMPLES.glob("devboy/**/*M1/trace.jsonl"))),
    "lessonweaver": document("lessonweaver/streak.json", "events"),
    "lessons": (
        '{"event": "session", "format": 1, "root": "/home/dev/tidepool"}\n',
        "".join(f"{json.dumps(event)}\n" for event in OWN),
        "",
    ),
}


def generate(path, start, body, end, size):
    pieces = ID.sub("\\1\0", body).encode().split(b"\0")
    with path.open("wb") as file:
        file.write(start.encode())
        for copy in itertools.takewhile(lambda _: file.tell() < size, itertools.count()):
            file.write((b"%d-" % copy).join(pieces))
        file.write(end.encode())


def measure(code, path):
    """Seconds of processor time, and peak megabytes."""
    command = [sys.executable, "-c", TIMED.format(code), path]
    seconds, peak = subprocess.check_output(command, text=True).split()
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main(megabytes="20", rounds="1", *names):
    print("| Input | Reader | Bare `json.loads` | Ratio | Peak memory | Bare peak |")
    print("|---|---|---|---|---|---|")
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "transcript")
            generate(path, *CASES[name], float(megabytes) * 1e6)
            pairs = [(measure(READER, path), measure(BARE, path)) for _ in range(int(rounds))]
        (ours, peak), (bare, bare_peak) = (min(side) for side in zip(*pairs, strict=True))
        times = f"{ours:.2f} s | {bare:.2f} s | {ours / bare:.1f}"
        print(f"| {name} | {times} | {peak:.0f} MB | {bare_peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
