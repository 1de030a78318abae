"""The wheel's command-line tools, whose code is in the extension module."""

import os
import signal
import sys
from functools import partial
from typing import NoReturn

from . import _subfloor


def _run(name: str) -> NoReturn:
    # Python's handlers would never get to run.
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    _subfloor.run_tool(name, [os.fsencode(word) for word in (name, *sys.argv[1:])])


opt = partial(_run, "subfloor-opt")
run = partial(_run, "subfloor-run")
compile = partial(_run, "subfloor-compile")
translate = partial(_run, "subfloor-translate")
