"""Answer a command's questions."""

import os
import select
import subprocess

import pytest


def on_a_terminal(repo, arguments, *replies):
    """Run `lessons` on a real terminal, typing each reply at a prompt."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = ["python", "-c", ON_TERMINAL, *arguments]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=repo.path, env=env, start_new_session=True, **streams
    ) as run:
        os.close(theirs)
        shown, waiting = b"", list(replies)
        for _ in range(1000):
            if select.select([ours], [], [], 0.1)[0]:
                try:
                    shown += os.read(ours, 4096)
                except OSError:  # it has ended
                    break
            elif waiting and shown.endswith(b"> "):
                os.write(ours, waiting.pop(0).encode())
        else:
            run.kill()
        os.close(ours)
    return run.returncode, shown.decode()


ON_TERMINAL = """
import fcntl, signal, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
from failure_lessons.cli.main import main
main()
"""
