"""Times the graph algorithms that run.py leaves out beside NetworKit and igraph, and checks the answers."""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import igraph
import networkit as nk
import numpy as np
import polars as pl

import datasets
from engines import RUNS, squares

PATIENCE = 1.0  # seconds after which a peer's run is not repeated
SAMPLE = 16
PATHS = 5
STEPS = 1_000_000
SMALL = 60  # the graph of the quadratic algorithms has this many times fewer edges


@dataclass(frozen=True)
class Peer:
    run: Callable[[], Any]
    digest: Callable[[Any], float] = squares


@dataclass(frozen=True)
class Task:
    name: str
    rayfall: str
    digest: Callable[[pl.DataFrame], float]
    peers: dict[str, Peer]
    tolerance: float = 1e-6
    may_exceed: bool = False


def grid(shape: datasets.Shape) -> pl.DataFrame:
    """Like roads: a square lattice with a tenth of its links missing."""
    rng, side = shape.rng(), math.isqrt(shape.rows // 2)
    nodes = np.arange(side * side).reshape(side, side)
    src = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    dst = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    return pl.DataFrame({"src": src, "dst": dst}).filter(rng.random(len(src)) < 0.9)


def power_law(shape: datasets.Shape) -> pl.DataFrame:
    return datasets.graph(shape)["edges"]


class Network:
    """The largest component of some edges, each pair once, as every engine wants it."""

    def __init__(self, edges: pl.DataFrame, shape: datasets.Shape) -> None:
        whole = igraph.Graph(edges.select("src", "dst").to_numpy()).simplify()
        rng = shape.rng()
        self.pairs = rng.permutation(np.sort(np.array(whole.connected_components().giant().get_edgelist())))
        self.size = int(self.pairs.max()) + 1
        self.weights = rng.integers(1, 256, len(self.pairs)).astype(float)
        self.ends = (self.size // 7, self.size - self.size // 5)
        self.ig = igraph.Graph(self.pairs, edge_attrs={"w": self.weights.tolist()})
        self.ig_dag = igraph.Graph(self.pairs, directed=True)
        self.coo = tuple(np.ascontiguousarray(end, dtype=np.uint64) for end in self.pairs.T)
        self.nk = nk.GraphFromCoo(self.coo, n=self.size)
        self.nk_dag = nk.GraphFromCoo(self.coo, n=self.size, directed=True)
        self.nk_weighted = nk.GraphFromCoo((self.weights, self.coo), n=self.size, weighted=True)
        self.nk.sortEdges()

    def load(self, folder: Path) -> str:
        """Each pair leads upwards in `dag` and `plain`, and both ways in `both`."""
        path = folder / "edges.csv"
        pl.DataFrame({"src": self.pairs[:, 0], "dst": self.pairs[:, 1], "w": self.weights}).write_csv(path)
        twice = "(concat (at edges '{}) (at edges '{}))".format
        columns = f"(list {twice('src', 'dst')} {twice('dst', 'src')} {twice('w', 'w')})"
        return f"""(do (set edges (.csv.read [I64 I64 F64] "{path}"))
            (set dag (.graph.build edges 'src 'dst 'w)) (set plain (.graph.build edges 'src 'dst))
            (set both (.graph.build (table [src dst w] {columns}) 'src 'dst 'w)) 0)"""

    def cost(self, path: list[int]) -> float:
        return float(sum(self.ig.es[self.ig.get_eids(list(pairwise(path)))]["w"]))

    def modularity(self, labels: Any) -> float:
        return float(self.ig.modularity(np.unique(labels, return_inverse=True)[1].tolist()))

    def edges_in_order(self, places: Any) -> float:
        return float((places[self.pairs[:, 0]] < places[self.pairs[:, 1]]).sum())

    def are_edges(self, walk: Any) -> float:
        hops = np.sort(np.column_stack([walk[:-1], walk[1:]]))
        return float(np.isin(hops @ [self.size, 1], self.pairs @ [self.size, 1]).sum())


def column(name: str) -> Callable[[pl.DataFrame], float]:
    return lambda answer: squares(answer[name])


def scores(done: Any) -> float:
    return squares(done.scores())


def search_tasks(g: Network) -> list[Task]:
    a, b = g.ends
    zeros = [0.0] * g.size
    return [
        Task(
            "build",
            "(.graph.degree (.graph.build edges 'src 'dst))",
            lambda answer: float(answer["_out_degree"].sum()),
            {
                "networkit": Peer(lambda: nk.GraphFromCoo(g.coo, n=g.size, directed=True), nk.Graph.numberOfEdges),
                "igraph": Peer(lambda: igraph.Graph(g.pairs, directed=True), igraph.Graph.ecount),
            },
        ),
        Task(
            "degree",
            "(.graph.degree dag)",
            column("_degree"),
            {
                "networkit": Peer(nk.centrality.DegreeCentrality(g.nk, ignoreSelfLoops=False).run, scores),
                "igraph": Peer(g.ig.degree),
            },
        ),
        Task("dfs", f"(.graph.dfs both {a})", len, {"igraph": Peer(lambda: list(g.ig.dfsiter(a)), len)}),
        Task(
            "random walk",
            f"(.graph.random-walk both {a} {STEPS})",
            lambda answer: g.are_edges(answer["_node"].to_numpy()),
            {"igraph": Peer(lambda: g.ig.random_walk(a, STEPS), g.are_edges)},
        ),
        Task(
            "shortest path",
            f"(.graph.shortest-path both {a} {b})",
            lambda answer: len(answer) - 1,
            {
                # Its search goes wrong if one object is run again.
                "networkit": Peer(
                    lambda: nk.distance.BidirectionalBFS(g.nk, a, b).run(), lambda done: done.getDistance()
                ),
                "igraph": Peer(lambda: g.ig.get_shortest_path(a, b), lambda path: len(path) - 1),
            },
        ),
        Task(
            "cheapest path",
            f"(.graph.dijkstra both {a} {b})",
            lambda answer: answer["_dist"][-1],
            {
                "networkit": Peer(
                    nk.distance.BidirectionalDijkstra(g.nk_weighted, a, b).run, lambda done: done.getDistance()
                ),
                "igraph": Peer(lambda: g.ig.get_shortest_path(a, b, weights="w"), g.cost),
            },
        ),
        Task(
            "A*, estimate 0",
            f"(.graph.astar both {a} {b} 0.0)",
            lambda answer: answer["_dist"][-1],
            {"networkit": Peer(nk.distance.AStar(g.nk_weighted, zeros, a, b).run, lambda done: done.getDistance())},
        ),
    ]


def whole_graph_tasks(g: Network) -> list[Task]:
    sources = np.linspace(0, g.size - 1, SAMPLE).astype(int).tolist()
    return [
        Task(
            "topological sort",
            "(.graph.topsort dag)",
            lambda answer: g.edges_in_order(answer["_order"].to_numpy()),
            {
                "networkit": Peer(
                    lambda: nk.graphtools.topologicalSort(g.nk_dag), lambda order: g.edges_in_order(np.argsort(order))
                ),
                "igraph": Peer(g.ig_dag.topological_sorting, lambda order: g.edges_in_order(np.argsort(order))),
            },
        ),
        Task(
            "spanning forest",
            "(.graph.mst dag)",
            lambda answer: float(answer["_weight"].sum()),
            {
                "networkit": Peer(lambda: nk.graph.KruskalMSF(g.nk_weighted).run(), lambda done: done.getTotalWeight()),
                "igraph": Peer(
                    lambda: g.ig.spanning_tree("w", return_tree=False), lambda edges: g.weights[edges].sum()
                ),
            },
        ),
        Task(
            "clustering",
            "(.graph.cluster both)",
            column("_coefficient"),
            {
                "networkit": Peer(nk.centrality.LocalClusteringCoefficient(g.nk, turbo=True).run, scores),
                "igraph": Peer(lambda: g.ig.transitivity_local_undirected(mode="zero")),
            },
        ),
        # Samples differ, so these two compare totals, loosely.
        Task(
            "sampled betweenness",
            f"(.graph.betweenness dag {SAMPLE})",
            lambda answer: float(answer["_centrality"].sum()),
            {
                "networkit": Peer(
                    nk.centrality.EstimateBetweenness(g.nk, SAMPLE, False, True).run,
                    lambda done: sum(done.scores()) / 2,
                ),
                "igraph": Peer(lambda: g.ig.betweenness(sources=sources), lambda sums: sum(sums) * g.size / SAMPLE),
            },
            tolerance=0.3,
        ),
        Task(
            "sampled closeness",
            f"(.graph.closeness dag {SAMPLE})",
            lambda answer: float(answer["_centrality"].sum()),
            {
                "networkit": Peer(
                    lambda: nk.centrality.ApproxCloseness(g.nk, SAMPLE, normalized=True).run(),
                    lambda done: sum(done.scores()),
                )
            },
            tolerance=0.3,
        ),
        Task(
            "louvain",
            "(.graph.louvain plain)",
            lambda answer: g.modularity(answer["_community"]),
            {
                "networkit": Peer(
                    lambda: nk.community.PLM(g.nk).run(), lambda done: g.modularity(done.getPartition().getVector())
                ),
                "igraph": Peer(g.ig.community_multilevel, lambda parts: g.modularity(parts.membership)),
            },
            tolerance=0.01,
            may_exceed=True,
        ),
    ]


def quadratic_tasks(g: Network) -> list[Task]:
    a, b = g.ends
    return [
        Task(
            "k shortest",
            f"(.graph.k-shortest both {a} {b} {PATHS})",
            lambda answer: squares(answer.group_by("_path_id").max()["_dist"]),
            {
                "igraph": Peer(
                    lambda: g.ig.get_k_shortest_paths(a, b, PATHS, weights="w"),
                    lambda paths: squares([g.cost(path) for path in paths]),
                )
            },
        ),
        Task(
            "betweenness",
            "(.graph.betweenness dag)",
            column("_centrality"),
            {
                "networkit": Peer(nk.centrality.Betweenness(g.nk).run, lambda done: scores(done) / 4),
                "igraph": Peer(g.ig.betweenness),
            },
        ),
        Task(
            "closeness",
            "(.graph.closeness dag)",
            column("_centrality"),
            {
                "networkit": Peer(nk.centrality.Closeness(g.nk, True, True).run, scores),
                "igraph": Peer(g.ig.closeness),
            },
        ),
    ]


def time_peer(peer: Peer) -> tuple[float, float]:
    times: list[float] = []
    while len(times) < RUNS and sum(times) < PATIENCE:
        answer = None  # free the last result before the clock starts
        start = time.perf_counter()
        answer = peer.run()
        times.append(time.perf_counter() - start)
    return min(times) * 1e3, peer.digest(answer)


def time_ours(binary: str, g: Network, tasks: list[Task]) -> list[tuple[list[float], float]]:
    """For each task, the milliseconds of each run and the digest of its answer."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [g.load(Path(folder))]
        for at, task in enumerate(tasks):
            timed = f"(as 'I64 (* 1e6 (timeit (count (set answer {task.rayfall})))))"
            lines += [f'(do (set answer 0) (println (format "@ {at} %" {timed})))'] * RUNS
            lines.append(f'(.csv.write answer "{folder}/{at}.csv")')
        done = subprocess.run([binary], input="\n".join(lines) + "\n", text=True, stdout=subprocess.PIPE, check=True)
        runs = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("@ ")]
        return [
            (
                [int(nanos) / 1e6 for index, nanos in runs if int(index) == at],
                task.digest(pl.read_csv(f"{folder}/{at}.csv", infer_schema_length=None)),
            )
            for at, task in enumerate(tasks)
        ]


def report(task: Task, times: list[float], digest: float) -> float:
    """Prints a row; returns the faster peer's time over ours, or 0 if a peer's answer differs."""
    timed = {name: time_peer(peer) for name, peer in task.peers.items()}
    # igraph's counts of paths overflow on a large grid, and it then has no answer.
    peers = {name: result for name, result in timed.items() if not math.isnan(result[1])}
    theirs = [value for _, value in peers.values()]
    is_right = all(
        math.isclose(digest, value, rel_tol=task.tolerance) or (task.may_exceed and digest > value) for value in theirs
    )
    ratio = min(ms for ms, _ in peers.values()) / min(times)
    cells = [f"{peers[name][0]:.2f}" if name in peers else "-" for name in ("networkit", "igraph")]
    values = f"{digest:.5g} against {', '.join(f'{value:.5g}' for value in theirs)}"
    verdict = f"DIFFERS: {values}" if not is_right else values if task.may_exceed else "agrees"
    row = [task.name, *cells, f"{min(times):.2f}", f"{times[0]:.2f}", f"{ratio:.2f}x", verdict]
    print(f"| {' | '.join(row)} |", flush=True)
    return ratio if is_right else 0.0


def main() -> None:
    kinds = {"power-law": power_law, "grid": grid}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", required=True, help="our release binary")
    parser.add_argument("--graphs", nargs="+", choices=kinds, default=list(kinds))
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=datasets.Shape.seed)
    parser.add_argument("--need", type=float, default=0, help="fail below this mean speed-up")
    args = parser.parse_args()
    means = []
    for kind in args.graphs:
        print(f"\n| {kind} (ms) | NetworKit | igraph | Ours | Our first run | Speed-up | Answer |")
        print("|---|--:|--:|--:|--:|--:|---|")
        ratios = []
        for edges, makers in [
            (args.edges, [search_tasks, whole_graph_tasks]),
            (args.edges // SMALL, [quadratic_tasks]),
        ]:
            shape = datasets.Shape(rows=edges, seed=args.seed)
            g = Network(kinds[kind](shape), shape)
            tasks = [task for make in makers for task in make(g)]
            ratios += [report(task, *ours) for task, ours in zip(tasks, time_ours(args.ours, g, tasks), strict=True)]
        means.append(statistics.geometric_mean(ratios) if all(ratios) else 0.0)
        print(f"\n{kind}: {means[-1]:.2f}x the faster peer, by geometric mean (worst {min(ratios):.2f}x)")
    sys.exit(min(means) == 0 or min(means) < args.need)


if __name__ == "__main__":
    main()
