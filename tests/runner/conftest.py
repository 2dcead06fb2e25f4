import os

import pytest

from tests.memory.helpers import configure
from tests.runner.bench import Bench


@pytest.fixture
def bench(repo, tmp_path, home):
    if os.name != "posix":
        pytest.skip("the agents are shell scripts")
    configure(home, "memory", capture=False)  # the agent that distils has its own tests
    made = Bench(repo, tmp_path / "out")
    yield made
    made.close()
