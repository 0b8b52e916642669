"""Time `Accumulator.update` on a CUDA device beside torch.bincount, torchmetrics and merely reading the rows."""

import statistics
import time

import torch
from torchmetrics.classification import MulticlassConfusionMatrix

import fourfold as ff

CASES = [
    (256, 1000, torch.int64, "shuffled"),
    (2**26, 2, torch.int64, "shuffled"),
    (2**26, 19, torch.int64, "shuffled"),
    (2**26, 19, torch.uint8, "shuffled"),
    (2**26, 1000, torch.int64, "shuffled"),
    (50_000_017, 150, torch.int64, "in runs"),
    (50_000_017, 1000, torch.int32, "in runs"),
    (50_000_017, 150, torch.uint8, "in regions"),
]


def milliseconds(work, calls):
    def batch():
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls * 1e3

    batch()
    return statistics.median(batch() for _ in range(5))


def labels(rows, classes, dtype, order, accuracy=0.8):
    actual = torch.randint(classes, (rows,), device="cuda")
    if order == "in runs":
        actual = actual.sort().values
    guesses = torch.randint(classes, (rows,), device="cuda")
    predicted = torch.where(torch.rand(rows, device="cuda") < accuracy, actual, guesses)
    if order == "in regions":
        region = torch.arange(rows, device="cuda") // 200
        actual, predicted = actual[region], predicted[region]
    return actual.to(dtype), predicted.to(dtype)


def line(rows, classes, dtype, order):
    actual, predicted = labels(rows, classes, dtype, order)
    accumulator = ff.Accumulator(labels=range(classes))
    peer = MulticlassConfusionMatrix(classes).cuda()

    def bincount():
        return torch.bincount(actual.long() * classes + predicted, minlength=classes * classes)

    accumulator.update(actual, predicted)
    assert (accumulator.result().to_numpy().ravel() == bincount().cpu().numpy()).all()
    calls = 500 if rows < 10_000 else 10
    own = milliseconds(lambda: accumulator.update(actual, predicted), calls)
    plain, metrics = (milliseconds(bincount, calls), milliseconds(lambda: peer.update(predicted, actual), calls))
    words = [column[: rows // 8 * 8].view(torch.int64) for column in (actual, predicted)]
    reading = milliseconds(lambda: [column.sum() for column in words], calls)
    name = f"{rows:,} {str(dtype).removeprefix('torch.')}, {classes:,} classes, {order}"
    return f"| {name} | {own:.3f} | {plain / own:.1f}x | {metrics / own:.1f}x | {own / reading:.2f} |"


if __name__ == "__main__":
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Rows | fourfold, ms | against torch.bincount | against torchmetrics | time / reading |")
    print("| --- | --: | --: | --: | --: |")
    for case in CASES:
        print(line(*case), flush=True)
