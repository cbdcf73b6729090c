"""Time a command beside a plain way of doing the same work."""

import resource
import statistics
import time


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def cpu(work):
    """The CPU time of the processes that `work` starts, and of theirs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(name, ours, against, plain, target, rounds, clock=seconds, before=None):
    """The two take turns, so that a busy moment slows both. `before` prepares a round, untimed."""
    pairs = []
    for _ in range(rounds):
        if before:
            before()
        pairs.append((clock(ours), clock(plain)))
    one, other = (statistics.median(taken) for taken in zip(*pairs, strict=True))
    ratio = f"{one / other:.3g}"
    if target and one / other > target:
        ratio += ", missed"
    cells = (name, f"{one:.2f} s", against, f"{other:.2f} s", ratio, str(target or ""))
    print(f"| {' | '.join(cells)} |", flush=True)
