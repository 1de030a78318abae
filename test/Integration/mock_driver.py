"""Controls test/MockDriver, which stands in for the CUDA driver."""

import contextlib
import ctypes
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

NAME = "libcuda.so.1"


class MockDriver:
    """Once loaded, it answers to the driver's name for the rest of the process.

    Its devices are an sm_90, an sm_75, and an sm_86 with no memory pools.
    """

    def __init__(self) -> None:
        tool = shutil.which("subfloor-opt")
        assert tool, "build the tools"
        self.directory = Path(tool).parents[1] / "test/MockDriver"
        self.library = ctypes.CDLL(str(self.directory / NAME))
        assert hasattr(ctypes.CDLL(NAME), "mockCountBlocks"), "a real driver came first"

    def count_blocks(self) -> int:
        return self.library.mockCountBlocks()

    def count_modules(self) -> int:
        return self.library.mockCountModules()

    @contextlib.contextmanager
    def graph(
        self, stream: int, work: Callable[[], object]
    ) -> Iterator[Callable[[], None]]:
        """Captures `work`, and gives a function that replays it."""
        library, graph = self.library, ctypes.c_void_p()
        handle = ctypes.c_void_p(stream)

        def replay() -> None:
            assert library.cuGraphLaunch(graph, handle) == 0

        library.cuStreamBeginCapture_v2(handle, 0)
        try:
            try:
                work()
            finally:
                status = library.cuStreamEndCapture(handle, ctypes.byref(graph))
                assert status == 0, "the capture was invalidated"
            yield replay
        finally:
            library.cuGraphDestroy(graph)
