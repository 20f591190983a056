"""The last results of each engine on one suite, and the speed-ups that follow from them."""

import json
import math
import statistics
from dataclasses import asdict

from datasets import Shape
from engines import Result, Timing
from suites import SUITES, Query
from typed import CRATE

TEXT, TYPED, ONE_THREAD = OURS = "Text", "rayfall!", "One thread"


class Scores:
    def __init__(self, suite: str, shape: Shape) -> None:
        self.suite, self.shape = suite, shape
        self.path = CRATE / "results" / f"{suite}-{shape.label()}.json"
        saved = json.loads(self.path.read_text()) if self.path.exists() else {}
        self.results: dict[str, dict[str, Result]] = {
            engine: {r["query"]: Result(**r | {"timing": Timing(**r["timing"])}) for r in results}
            for engine, results in saved.items()
        }

    def record(self, engine: str, results: list[Result], asked: list[str] | None) -> None:
        kept = {name: r for name, r in self.results.get(engine, {}).items() if asked and name not in asked}
        self.results[engine] = kept | {result.query: result for result in results}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps({name: list(map(asdict, rs.values())) for name, rs in self.results.items()}))

    def peers(self) -> list[str]:
        return [engine for engine, results in self.results.items() if results and engine not in OURS]

    def queries(self) -> list[Query]:
        return [q for q in SUITES[self.suite].queries if any(q.name in self.results[peer] for peer in self.peers())]

    def answered(self, engine: str, q: Query) -> Result | None:
        return self.results.get(engine, {}).get(q.name)

    def timing(self, engine: str, q: Query) -> Timing | None:
        """None if the engine gave no answer, or a wrong one."""
        judge = next(filter(None, (self.answered(peer, q) for peer in self.peers())))
        if (result := self.answered(engine, q)) and result.rows == judge.rows:
            is_close = math.isclose(result.total, judge.total, rel_tol=q.tolerance, abs_tol=1e-20)
            return result.timing if is_close else None
        return None

    def ours(self, q: Query, interface: str = TEXT) -> Timing | None:
        """Through the other interface, if this one has no way to say the query."""
        return self.timing(TYPED if not q.rayfall else TEXT if q.rust == "" else interface, q)

    def speed_up(self, q: Query, interface: str = TEXT, run: str = "best") -> float:
        """Over the fastest peer; 0 for a wrong answer."""
        fastest = min(getattr(timing, run) for peer in self.peers() if (timing := self.timing(peer, q)))
        return fastest / max(getattr(ours, run), 1e-3) if (ours := self.ours(q, interface)) else 0.0

    def mean(self, interface: str = TEXT, run: str = "best") -> float:
        ratios = [self.speed_up(q, interface, run) for q in self.queries()]
        return statistics.geometric_mean(ratios) if ratios and all(ratios) else 0.0

    def least(self) -> tuple[float, str]:
        return min((self.speed_up(q), q.name) for q in self.queries())

    def peak(self, engine: str) -> float | None:
        return max((result.timing.peak for result in self.results.get(engine, {}).values()), default=None)
