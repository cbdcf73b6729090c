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


def compare(name, ours, against, plain, target, rounds, clock=seconds):
    """The two take turns, so that a busy moment slows both."""
    pairs = [(clock(ours), clock(plain)) for _ in range(rounds)]
    one, other = (statistics.median(taken) for taken in zip(*pairs, strict=True))
    ratio = f"{one / other:.3g}" + ("" if one / other <= target else ", missed")
    print(f"| {name} | {one:.2f} s | {against} | {other:.2f} s | {ratio} | {target} |", flush=True)
