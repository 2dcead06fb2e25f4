"""A user's shell, with `aa-ma` on its PATH."""

import os
import subprocess
import sys
from pathlib import Path


def shell(repo, script, stdin=""):
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(
        ["bash", "-ec", script],
        cwd=repo.root,
        env=env,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
