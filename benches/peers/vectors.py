"""Times vector search beside hnswlib, FAISS and USearch: building on all cores, and searching on one."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import faiss
import hnswlib
import numpy as np
from usearch.index import Index

K, LINKS, CANDIDATES, RECALL = 10, 16, 200, 0.95
CORES = os.cpu_count() or 1
Search = Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class Data:
    name: str
    metric: str
    vectors: np.ndarray
    queries: np.ndarray


def clustered(count: int, width: int, metric: str) -> Data:
    """Overlapping clusters of uneven size, whose spread falls off along rotated axes, as that of embeddings does."""
    rng, clusters, total = np.random.default_rng(width), 500, count + 1000
    axes = np.linalg.qr(rng.normal(size=(width, width)))[0] * (1 + np.arange(width))[:, None] ** -0.4
    points = rng.normal(size=(clusters, width))[(rng.random(total) ** 1.5 * clusters).astype(int)]
    points = ((points + 0.8 * rng.normal(size=(total, width))) @ axes).astype(np.float32)
    return Data(f"{count:,} x {width}, {metric}", metric, points[:count], points[count:])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def build_hnswlib(vectors: np.ndarray, is_cosine: bool) -> Search:
    index = hnswlib.Index("ip" if is_cosine else "l2", vectors.shape[1])
    index.init_index(len(vectors), LINKS, CANDIDATES)
    index.add_items(vectors, num_threads=CORES)

    def search(queries: np.ndarray, candidates: int) -> np.ndarray:
        index.set_ef(candidates)
        return index.knn_query(queries, K, num_threads=1)[0]

    return search


def build_faiss(vectors: np.ndarray, is_cosine: bool) -> Search:
    faiss.omp_set_num_threads(CORES)
    index = faiss.IndexHNSWFlat(vectors.shape[1], LINKS, faiss.METRIC_INNER_PRODUCT if is_cosine else faiss.METRIC_L2)
    index.hnsw.efConstruction = CANDIDATES
    index.add(vectors)
    faiss.omp_set_num_threads(1)

    def search(queries: np.ndarray, candidates: int) -> np.ndarray:
        index.hnsw.efSearch = candidates
        return index.search(queries, K)[1]

    return search


def build_usearch(vectors: np.ndarray, is_cosine: bool) -> Search:
    """With its own choice of number type, which is a half float where the processor has those."""
    metric = "cos" if is_cosine else "l2sq"
    index = Index(ndim=vectors.shape[1], metric=metric, connectivity=LINKS, expansion_add=CANDIDATES)
    index.add(np.arange(len(vectors)), vectors, threads=CORES)

    def search(queries: np.ndarray, candidates: int) -> np.ndarray:
        index.expansion_search = candidates
        return np.asarray(index.search(queries, K, threads=1).keys)

    return search


def seconds(work: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def curve(search: Search, queries: np.ndarray, truth: np.ndarray) -> Iterator[tuple[float, float]]:
    """Recall and queries a second, for ever more candidates. One call runs the queries in turn, in native code."""
    candidates = K
    while candidates < 1000:
        recall = (search(queries, candidates)[:, :, None] == truth[:, None, :]).any(axis=2).mean()
        yield recall, len(queries) / min(seconds(search, queries, candidates) for _ in range(3))
        candidates += candidates // 4


def rate_at_recall(points: Iterator[tuple[float, float]]) -> float:
    """Between the two settings on either side of the recall."""
    before = None
    for point in points:
        if point[0] >= RECALL:
            recalls, rates = np.transpose([before or point, point])
            return float(np.interp(RECALL, recalls, rates))
        before = point
    return 0.0


def ours(data: Data, truth: np.ndarray) -> dict[str, list[tuple[float, ...]]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{number}" for number in range(3)]
        for path, numbers in zip(paths, (data.vectors, data.queries, truth.astype(np.int32)), strict=True):
            numbers.tofile(path)
        command = ["cargo", "bench", "-q", "--bench", "vectors", "--", data.metric, str(data.vectors.shape[1]), *paths]
        root = Path(__file__).parents[2]
        output = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout
    lines: dict[str, list[tuple[float, ...]]] = {}
    for name, *values in map(str.split, output.splitlines()):
        lines.setdefault(name, []).append(tuple(map(float, values)))
    return lines


def compare(data: Data, peers: list[str]) -> None:
    is_cosine = data.metric == "cosine"
    vectors, queries = (unit(data.vectors), unit(data.queries)) if is_cosine else (data.vectors, data.queries)
    flat = (faiss.IndexFlatIP if is_cosine else faiss.IndexFlatL2)(vectors.shape[1])
    flat.add(vectors)
    truth = flat.search(queries, K)[1]
    lines = ours(data, truth)
    rate = rate_at_recall((recall, rate) for recall, rate in lines["search"])
    print(f"\n{data.name}\n| Engine | Build, s | Queries a second at recall {RECALL} |\n|---|--:|--:|")
    print(f"| Rayforce | {lines['build'][0][0]:.1f} | {rate:,.0f} |", flush=True)
    for name in peers:
        start = time.perf_counter()
        search = PEERS[name](vectors, is_cosine)
        built = time.perf_counter() - start
        print(f"| {name} | {built:.1f} | {rate_at_recall(curve(search, queries, truth)):,.0f} |", flush=True)
    faiss.omp_set_num_threads(1)
    flat_rate = 1 / np.median([seconds(flat.search, query[None], K) for query in queries[:40]])
    for name, meaning in (("default", "Default search"), ("query", "The same, as a query"), ("exact", "Exact")):
        print(f"{meaning}: recall {lines[name][0][0]:.3f}, {lines[name][0][1]:,.0f} a second")
    print(f"FAISS flat: {flat_rate:,.0f} a second")


PEERS = {"hnswlib": build_hnswlib, "FAISS": build_faiss, "USearch": build_usearch}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--widths", type=int, nargs="*", default=[128, 384])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--embeddings", help="a .npy file of shuffled vectors; the last 1,000 are the queries")
    args = parser.parse_args()
    for width in args.widths:
        compare(clustered(args.rows, width, "l2" if width < 256 else "cosine"), args.peers)
    if args.embeddings:
        real = np.load(args.embeddings).astype(np.float32)
        compare(Data(f"{len(real) - 1000:,} embeddings", "cosine", real[:-1000], real[-1000:]), args.peers)


if __name__ == "__main__":
    main()
