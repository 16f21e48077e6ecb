"""What the tests of the command line share."""

import os
from pathlib import Path

import pytest


@pytest.fixture
def executable():
    return os.environ.get("OTHALA", Path(__file__).parents[2] / "target/debug/othala")
