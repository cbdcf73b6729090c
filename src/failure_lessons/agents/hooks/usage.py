"""The command line of `lessons hook`.

It is read without click, which is slow to import, and whose usage errors exit with 2. Agents take
that code as an order to block the tool call.
"""

from __future__ import annotations

from collections.abc import Iterator

from failure_lessons.errors import LessonsError

#: Each flag of `hook pipeline`, with the name of its value and its help.
PIPELINE_FLAGS = {
    "outcome": ("WORD", "success, failure, or an exit code."),
    "issue": ("TEXT", "The issue that the run worked on."),
    "goal": ("TEXT", "What the run set out to do."),
    "duration": ("TIME", "How long it took: seconds, or like '14m 5s'."),
    "stages": ("LIST", "Its stages in order, like 'build:complete,test:failed'."),
    "error": ("TEXT", "What the failed stage printed."),
    "run-id": ("ID", "A unique ID for this run."),
    "input": ("FILE", "Read these values from a JSON file, or - for standard input."),
}
_HELP_FLAGS = ("-h", "--help")


def is_hook(arguments: list[str]) -> bool:
    """Return whether these arguments of `lessons` run a hook. Asking for its help does not."""
    command = _without_global_options(arguments)
    if command[:1] != ["hook"]:
        return False
    # In a longer line, "--help" may be the value of a flag, as in `hook pipeline --error --help`.
    flags = [word for word in command if word.startswith("-")]
    asks_for_help = len(command) <= 3 and len(flags) == 1 and flags[0] in _HELP_FLAGS
    return not asks_for_help


def _without_global_options(arguments: list[str]) -> list[str]:
    """Return the arguments from the command's name on, or from a request for help or a version."""
    rest = list(arguments)
    while rest and rest[0].startswith("-") and rest[0] not in (*_HELP_FLAGS, "--version"):
        option = rest.pop(0)
        if option == "-C" and rest:
            rest.pop(0)
    return rest


class HookArguments:
    """The arguments of one hook, such as ``-C app hook pipeline --outcome failure``.

    A mistake is only noted, so that it can be logged in the repository that `-C` names.
    """

    def __init__(self, arguments: list[str]) -> None:
        #: The values of `-C`.
        self.directories: list[str] = []
        #: The values of the `PIPELINE_FLAGS` that were given.
        self.flags: dict[str, str] = {}
        self.as_json = False
        self._mistakes: list[str] = []

        words = []
        rest = iter(arguments)
        for argument in rest:
            if argument.startswith("-"):
                self._read_option(argument, rest)
            else:
                words.append(argument)

        #: The word after "hook". Empty if the event is to be taken from the input.
        self.event = ""
        if len(words) > 1:
            self.event = words[1]
        for word in words[2:]:
            self._mistakes.append(f"`{word}` is one argument too many")
        has_json = any(word.startswith("{") for word in words)
        #: Codex's `notify` setting passes JSON as a last argument. There is nothing in it for us.
        self.is_notify = has_json and "pipeline" not in words

    def require_valid(self) -> None:
        """Raise `LessonsError` for the first mistake, if there is one."""
        if self._mistakes:
            raise LessonsError(f"{self._mistakes[0]}. See `lessons hook --help`.")

    def _read_option(self, argument: str, rest: Iterator[str]) -> None:
        """Read one option, taking its value from `rest` unless it is attached."""
        flag, equals, value = argument.partition("=")
        name = flag.removeprefix("--")
        if argument == "-C":
            self.directories.append(self._next_value("-C", rest))
        elif argument.startswith("-C"):
            self.directories.append(argument.removeprefix("-C"))
        elif argument == "--json":
            self.as_json = True
        elif name in PIPELINE_FLAGS:
            if not equals:
                value = self._next_value(flag, rest)
            # Repeated stages add up. Of any other flag, the last one wins.
            if name == "stages" and self.flags.get(name):
                value = f"{self.flags[name]},{value}"
            self.flags[name] = value
        else:
            self._mistakes.append(f"there is no option {flag}")

    def _next_value(self, flag: str, rest: Iterator[str]) -> str:
        try:
            return next(rest)
        except StopIteration:
            self._mistakes.append(f"{flag} needs a value")
            return ""
