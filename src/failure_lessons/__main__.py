"""The entry point. An agent waits for its hooks at every step, so they skip the import of click."""

import sys

from failure_lessons.agents.hooks.usage import is_hook


def main() -> None:
    # In a locale with another encoding, the full entry point first starts us again in UTF-8.
    if is_hook(sys.argv[1:]) and sys.getfilesystemencoding() == "utf-8":
        from failure_lessons.agents.hooks.entry import main as chosen
    else:
        from failure_lessons.cli.main import main as chosen
    chosen()


if __name__ == "__main__":
    main()
