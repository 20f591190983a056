"""Times the Rayfall language in this engine and in the C engine, side by side."""

import argparse
import statistics
import subprocess
from collections.abc import Iterator

ROUNDS = 3
REPEATS = 3
LARGE = 10_000_000
SMALL_CALLS = 200_000

LAMBDAS = {
    "fib": "(fib 27)",
    "map": "(map (fn [x] (+ (* x 2) 1)) million)",
    "fold": "(fold (fn [total x] (+ total (* x x))) 0 million)",
}

BUILTINS = [
    "(+ a b)",
    "(* x 1.5)",
    "(/ x y)",
    "(% a 7)",
    "(> x y)",
    "(sqrt x)",
    "(as 'f64 a)",
    "(sum a)",
    "(avg x)",
    "(max a)",
    "(sums a)",
    "(til n)",
    "(reverse x)",
    "(where mask)",
    "(filter x mask)",
    "(at x picks)",
    "(concat a b)",
    "(in a few)",
    "(distinct b)",
    "(asc a)",
]


def script() -> Iterator[str]:
    yield "(set fib (fn [n] (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))"
    yield "(count (set million (til 1000000)))"
    for name, call in LAMBDAS.items():
        yield from timed(name, call, 1)
    for size, calls in [(10, SMALL_CALLS), (LARGE, 1)]:
        yield f"""(do (set n {size}) (set a (rand n 1000000000)) (set b (rand n 1000))
            (set x (* 0.01 (rand n 100000))) (set y (+ 1.0 (rand n 1000))) (set mask (> x y))
            (set picks (rand n n)) (set few [3 5 8 13 21]) 0)"""
        for call in BUILTINS:
            yield from timed(f"{call} of {size:,}", call, calls)


def timed(name: str, call: str, calls: int) -> Iterator[str]:
    # The C engine puts off some work until its result is bound.
    loop = f"((fn [] (times {calls} (set result {call}))))"
    for _ in range(REPEATS):
        yield f'(println "@%@%" "{name.replace("%", "mod")}" (as \'i64 (* {1e6 / calls} (timeit {loop}))))'


def nanoseconds(binary: str) -> Iterator[tuple[str, int]]:
    done = subprocess.run([binary], input="\n".join(script()) + "\n", text=True, capture_output=True, check=True)
    for line in done.stdout.splitlines():
        if line.startswith("@"):
            _, name, time = line.split("@")
            yield name, int(time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours")
    parser.add_argument("reference")
    args = parser.parse_args()
    best: dict[str, dict[str, int]] = {}
    for binary in [args.ours, args.reference] * ROUNDS:
        for name, time in nanoseconds(binary):
            times = best.setdefault(name, {})
            times[binary] = min(time, times.get(binary, time))
    ratios = {name: times[args.reference] / times[args.ours] for name, times in best.items()}
    for name, times in best.items():
        print(f"{name:32} {times[args.ours]:>13,} ns {times[args.reference]:>13,} ns {ratios[name]:6.2f}x")
    print(f"geometric mean {statistics.geometric_mean(ratios.values()):.2f}x, least {min(ratios.values()):.2f}x")


if __name__ == "__main__":
    main()
