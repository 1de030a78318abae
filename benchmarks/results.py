"""What a run measured."""

from dataclasses import dataclass, field

from .suites import GPU_PEERS, PEERS

# `subfloor` is the interface that each row is about; the rest are for comparison.
_OURS = ("subfloor", "c", "v3", "run")


@dataclass
class Row:
    """Several contenders on one piece of work."""

    suite: str
    case: str
    dtype: str
    size: int
    threads: int = 1
    seconds: dict[str, float] = field(default_factory=dict)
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
        return any(name in _OURS for name in (*self.differing, *self.errors))

    def compute_speedup(self, right_only: bool = False) -> float | None:
        """How many times faster we are than the fastest peer."""
        times = [
            seconds
            for name, seconds in self.seconds.items()
            if name in PEERS + GPU_PEERS and not (right_only and name in self.differing)
        ]
        ours = self.seconds.get("subfloor")
        return min(times) / ours if times and ours else None

    def compute_roof_share(self) -> float | None:
        """Compares like with like: the roof is timed from C, so we are if we can."""
        ours = self.seconds.get("c", self.seconds.get("subfloor"))
        return self.seconds["roof"] / ours if ours and "roof" in self.seconds else None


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
