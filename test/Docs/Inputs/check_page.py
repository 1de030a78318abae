"""Checks a page of the manual: check_page.py PAGE ROOT BUILD SCRATCH.

Each `$ ` command of a `console` block runs in a stand-in for the repository,
and must print what follows it; `...` stands for any text. It must succeed
unless it prints an error. Each block of source code must be an excerpt from a
file under examples/.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

page, root, build, scratch = map(Path, sys.argv[1:])
shutil.rmtree(scratch, ignore_errors=True)
scratch.mkdir(parents=True)
(scratch / "build").symlink_to(build)
for name in "CMakeLists.txt", "cmake", "examples", "include", "lib", "test":
    (scratch / name).symlink_to(root / name)
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def check_command(command, expected):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=scratch,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    matches = doctest.OutputChecker().check_output(expected, done.stdout, flags)
    if not matches or done.returncode != int("error: " in expected):
        sys.exit(f"$ {command}exited with {done.returncode} after:\n{done.stdout}")


def squeeze(text):
    return " ".join(text.split())


examples = [
    squeeze(path.read_text())
    for path in (root / "examples").rglob("*")
    if path.suffix in (".c", ".cpp", ".mlir", ".txt")
]
commands = 0
for language, block in re.findall(
    r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S
):
    if language == "console":
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command = re.match(r"(.*\\\n)*.*\n", step)[0]
            check_command(command, step[len(command) :])
            commands += 1
    elif language in ("c", "cmake", "cpp", "mlir") and not any(
        squeeze(block) in example for example in examples
    ):
        sys.exit(f"not an excerpt from examples/:\n{block}")
assert commands, "the page has no commands"
