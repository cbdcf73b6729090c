"""Which folders near a checkout are the user's, wherever the checkout is kept."""

from pathlib import Path

import pytest

from failure_lessons.scratch.neighbours import is_users_work


@pytest.mark.parametrize(
    ("checkout", "place", "expected"),
    [
        ("/usr/src/app", "/usr/src/data", True),
        ("/var/lib/jenkins/workspace/shop", "/var/lib/jenkins/workspace/money", True),
        ("/dev/shm/work/shop", "/dev/shm/work/data", True),
        ("/run/media/disk/shop", "/run/media/disk/data", True),
        ("/usr/src/app", "/usr/lib", False),
        ("/var/lib/jenkins/workspace/shop", "/var/lib/mysql", False),
        ("/app", "/etc/passwd", False),
    ],
)
def test_a_checkout_in_a_system_folder_has_neighbours_too(monkeypatch, checkout, place, expected):
    monkeypatch.setattr("os.path.lexists", lambda _: True)
    assert is_users_work(Path(place), Path(checkout)) is expected
