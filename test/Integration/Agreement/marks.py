"""Which backends a test runs on. `--backend` asks for those on request."""

import pytest

# The test is not about the instructions chosen, so one CPU will do.
one_cpu = pytest.mark.on_request("x86-64", "x86-64-v3", "x86-64-v4")
# Binding the arguments would only repeat what the folder does.
single_op = pytest.mark.on_request("bound")
# The folder alone cannot finish the program.
must_run = pytest.mark.never_on("folded")
# The test calls an executable itself.
in_process = pytest.mark.never_on("folded", "bound", "stock", "aarch64", "portable")
# The program holds ops that upstream's canonicalizer could get wrong.
also_canonicalized = pytest.mark.also_on("canonicalized")
