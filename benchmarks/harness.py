"""Times fourfold, its peers and the floor in turns within one run, and checks that the answers agree."""

import gc
import statistics
import time
from dataclasses import dataclass

import numpy as np

SECONDS_EACH = 0.25


@dataclass
class Case:
    """`answer` turns what any contender returns into numbers to compare, outside the timing."""

    name: str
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
        seconds = seconds if seconds > 1 else once(work, 1, case.pause)[0]
        calls = max(1, min(2000, int(0.005 / seconds)))
        times[name], plans[name] = (
            [seconds] * (seconds > 1),
            (calls, min(15, int(SECONDS_EACH / seconds / calls) + 3 + 6 * bool(case.pause)) * (seconds <= 1)),
        )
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


def table(title, cases, wanted=""):
    print(f"\n### {title}\n\n| Case | fourfold | Fastest peer | Speed-up | Also |\n| --- | --: | --- | --: | --- |")
    for case in cases:
        if wanted not in case.name:
            continue
        times = medians(case)
        ours, fastest = times["fourfold"], min(case.peers, key=times.get)
        also = [f"{ratio(times[name] / ours)} {name}" for name in case.named if name != fastest and name in times]
        also += [f"{ours / times['floor']:.2f} of the floor's time"] if case.floor else []
        cells = (
            case.name,
            duration(ours),
            f"{fastest}, {duration(times[fastest])}",
            ratio(times[fastest] / ours),
            "; ".join(also),
        )
        print(f"| {' | '.join(cells)} |", flush=True)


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
