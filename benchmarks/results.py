"""What a run measured."""

from dataclasses import dataclass, field

from .cases import INTEGERS
from .suites import GPU_PEERS, PEERS

# `subfloor` is the interface that each row is about; the rest are for comparison.
_OURS = ("subfloor", "c", "run", "tensors", "operator", "arith", "exported")


@dataclass
class Row:
    """Several contenders on one piece of work."""

    suite: str
    case: str
    dtype: str
    size: int
    threads: int = 1
    seconds: dict[str, float] = field(default_factory=dict)
    # The part of that which a call on very few elements takes too.
    call_seconds: dict[str, float] = field(default_factory=dict)
    # Those whose bits are not NumPy's.
    differing: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    # For a fold: how far it raises peak memory, in sizes of its result.
    memory: float | None = None

    @property
    def label(self) -> str:
        power = self.size.bit_length() - 1
        size = f"2^{power}" if self.size == 1 << power and power > 9 else self.size
        threads = f", {self.threads} threads" if self.threads > 1 else ""
        return f"{self.suite}: {self.case}, {self.dtype}, {size}{threads}"

    @property
    def is_faulty(self) -> bool:
        # JAX's own float division is not NumPy's, and its programs keep their meaning.
        wrong = [x for x in self.differing if x != "exported" or self.dtype in INTEGERS]
        return any(name in _OURS for name in (*wrong, *self.errors))

    @property
    def times(self) -> dict[str, float]:
        """Without the cost of a call, where that was measured."""
        return {
            name: seconds - self.call_seconds.get(name, 0)
            for name, seconds in self.seconds.items()
        }

    def compute_speedup(
        self,
        right_only: bool = False,
        ours: str = "subfloor",
        peers: tuple[str, ...] = PEERS + GPU_PEERS,
    ) -> float | None:
        """How many times faster we are than the fastest peer."""
        times = [
            seconds
            for name, seconds in self.times.items()
            if name in peers and not (right_only and name in self.differing)
        ]
        return min(times) / self.times[ours] if times and ours in self.times else None

    def compute_roof_share(self) -> float | None:
        """Compares like with like: the roof is timed from C, so we are if we can."""
        ours = "c" if "c" in self.seconds else "subfloor"
        return self.compute_speedup(ours=ours, peers=("roof",))


@dataclass
class Step:
    """The cost of compiling one program of a series that grows tenfold."""

    series: str
    stage: str
    size: int
    seconds: float = 0.0
    peak_bytes: int = 0
    error: str = ""
    # Relative to the step before.
    time_growth: float | None = None
    memory_growth: float | None = None

    @property
    def label(self) -> str:
        return f"{self.size:,} {self.series}, {self.stage}"


@dataclass
class Results:
    machine: str
    has_avx512: bool
    rows: list[Row] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
