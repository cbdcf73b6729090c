"""The command line of `lessons hook`, read without click, whose usage errors would block agents."""

from __future__ import annotations

from failure_lessons.errors import LessonsError

#: Each flag of `hook pipeline`, with the name of its value and its help.
PIPELINE_FLAGS = {
    "outcome": ("WORD", "success, failure, or an exit code."),
    "issue": ("TEXT", "The issue that the run worked on."),
    "goal": ("TEXT", "What the run set out to do."),
    "duration": ("TIME", "How long it took: seconds, or like '14m 5s'."),
    "stages": ("LIST", "Its stages in order, like 'build:complete,test:failed'."),
    "error": ("TEXT", "What the failed stage printed."),
    "run-id": ("ID", "Tells this run from every other."),
    "input": ("FILE", "The same as JSON; - reads standard input."),
}
_HELP = ("-h", "--help")


def is_hook(arguments: list[str]) -> bool:
    """Whether these arguments run a hook. Asking for its help does not."""
    rest = list(arguments)
    while rest and rest[0].startswith("-") and rest[0] not in (*_HELP, "--version"):
        del rest[: 2 if rest[0] == "-C" else 1]
    flags = [word for word in rest if word.startswith("-")]
    asks_help = len(rest) <= 3 and len(flags) == 1 and flags[0] in _HELP
    return rest[:1] == ["hook"] and not asks_help


class Usage:
    def __init__(self, arguments: list[str]) -> None:
        """Takes any arguments, so that even a mistake is logged in the repository of `-C`."""
        self.directories: list[str] = []
        self.flags: dict[str, str] = {}
        self.as_json = False
        self._mistakes: list[str] = []
        words, rest = [], iter(arguments)
        for argument in rest:
            flag, equals, value = argument.partition("=")
            if argument.startswith("-C"):
                self.directories.append(argument[2:] or self._value("-C", next(rest, None)))
            elif argument == "--json":
                self.as_json = True
            elif flag.startswith("--") and flag[2:] in PIPELINE_FLAGS:
                self._set(flag[2:], value if equals else self._value(flag, next(rest, None)))
            elif argument.startswith("-"):
                self._mistakes.append(f"there is no option {flag}")
            else:
                words.append(argument)
        #: Codex's older `notify` setting passes JSON as a last argument. It names no transcript.
        self.is_notify = "pipeline" not in words and any(word.startswith("{") for word in words)
        self.event = words[1] if len(words) > 1 else None
        self._mistakes += [f"`{word}` is one argument too many" for word in words[2:]]

    def require_valid(self) -> None:
        if self._mistakes:
            raise LessonsError(f"{self._mistakes[0]}. See `lessons hook --help`.")

    def _set(self, name: str, value: str) -> None:
        earlier = self.flags.get(name) if name == "stages" else None
        self.flags[name] = f"{earlier},{value}" if earlier else value

    def _value(self, flag: str, value: str | None) -> str:
        if value is None:
            self._mistakes.append(f"{flag} needs a value")
        return value or ""
