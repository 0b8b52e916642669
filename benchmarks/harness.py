"""Times fourfold, its peers and the floor in turns within one run, and checks that the answers agree."""

import gc
import statistics
import sys
import time
from dataclasses import dataclass

import numpy as np

SECONDS_EACH = 0.25
SIZES = SMALL, MEDIUM, LARGE = 100, 100_003, 10_000_019
# Not libraries' functions for the job, but the least that a user could write. They are always shown.
BARE = ("bincount", "Counter", "NumPy", "one confusion", "the bare group-by")


@dataclass
class Case:
    """`answer` turns what any contender returns into numbers to compare, outside the timing."""

    name: str
    rows: int
    ours: object
    peers: dict
    answer: object = None
    floor: object = None
    # Peers whose ratio is shown even when they are not the fastest.
    named: tuple = ()
    tolerance: float = 1e-6
    # Seconds to wait before each call, for an engine to forget its last result.
    pause: float = 0


def once(work, calls=1, pause=0):
    time.sleep(pause)
    start = time.perf_counter()
    for _ in range(calls):
        result = work()
    return (time.perf_counter() - start) / calls, result


def medians(case):
    contenders = {"fourfold": case.ours, **case.peers} | ({"floor": case.floor} if case.floor else {})
    times, plans, expected = {}, {}, None
    for name, work in contenders.items():
        seconds, result = once(work)
        if case.answer and name != "floor":
            answer = case.answer(result)
            expected = answer if expected is None else expected
            np.testing.assert_allclose(answer, expected, case.tolerance, 1e-9, err_msg=f"{case.name}: {name}")
        del result
        # A first call can be a second slower, for touching memory that the system has never handed out.
        seconds = seconds if seconds > 3 else once(work, 1, case.pause)[0]
        calls = max(1, min(2000, int(0.005 / seconds)))
        turns = min(15, int(SECONDS_EACH / seconds / calls) + 3 + 6 * bool(case.pause))
        times[name], plans[name] = ([seconds], (calls, 0)) if seconds > 1 else ([], (calls, turns))
    gc.collect()
    for turn in range(15):
        for name, (calls, turns) in plans.items():
            if turn < turns:
                times[name].append(once(contenders[name], calls, case.pause)[0])
    return {name: statistics.median(each) for name, each in times.items()}


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def ratio(value):
    return f"{value:,.0f}x" if value >= 10 else f"{value:.1f}x" if value >= 1 else f"{value:.2f}x"


def cell(case):
    times = medians(case)
    ours = times.pop("fourfold")
    floor = [f"{ours / times.pop('floor'):.2f} floors"] if case.floor else []
    fastest = min((name for name in times if name not in BARE), key=times.get, default=None)
    ratios = []
    for name in dict.fromkeys([fastest, *BARE, *case.named]):
        if name in times:
            mark = "**" * (name == fastest and times[name] < 2 * ours)
            ratios.append(f"{mark}{ratio(times[name] / ours)} {name}{mark}")
    return ", ".join([duration(ours), *ratios, *floor])


def table(title, cases, wanted=""):
    """A line for each case, and a column for each number of rows."""
    lines = {}
    for case in cases:
        if wanted in f"{size(case.rows)} {case.name}":
            lines.setdefault(case.name, {})[case.rows] = figures = cell(case)
            print(f"{size(case.rows)} {case.name}: {figures}", file=sys.stderr)
    sizes = sorted({rows for line in lines.values() for rows in line})
    print(f"\n### {title}\n\n| Case |{''.join(f' {size(rows)} rows |' for rows in sizes)}")
    print("| --- " * (len(sizes) + 1) + "|")
    for name, line in lines.items():
        print(f"| {name} | {' | '.join(line.get(rows, '') for rows in sizes)} |", flush=True)


def size(rows):
    return f"{rows / 1e6:.0f}M" if rows >= 1e6 else f"{round(rows, -3):,}" if rows >= 1e4 else str(rows)


def labels(rows, classes, order="shuffled", accuracy=0.8, seed=0):
    generator = np.random.default_rng(seed)
    prior = 1 / np.arange(1, classes + 1) ** 1.5 if order == "skewed" else np.ones(classes)
    actual, other = generator.choice(classes, (2, rows), p=prior / prior.sum() if order == "skewed" else None)
    if order == "sorted":
        actual.sort()
    predicted = np.where(generator.random(rows) < accuracy, actual, other)
    if order == "in runs":
        return actual[np.arange(rows) // 700], predicted[np.arange(rows) // 700]
    return actual.copy(), predicted
