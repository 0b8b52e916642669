"""Counting on a device: PyTorch's operations and Triton's interpreter on the CPU, and both on CUDA if there is one."""

import ctypes
import importlib.util
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import fourfold as ff

torch = pytest.importorskip("torch")

from fourfold.counting import rules  # noqa: E402
from fourfold.counting.matrices import results_of  # noqa: E402
from fourfold.counting.options import request_for  # noqa: E402
from fourfold.sources import devices  # noqa: E402
from fourfold.sources.devices import counter, trials  # noqa: E402

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def batch(seed, rows, low, classes, dtype, ignore=None):
    generator = np.random.default_rng(seed)
    actual = generator.integers(low, low + classes, rows)
    predicted = np.where(generator.random(rows) < 0.6, actual, generator.integers(low, low + classes, rows))
    if ignore is not None:
        actual[generator.random(rows) < 0.1] = ignore
    return [torch.tensor(column).to(dtype) for column in (actual, predicted)]


def matrix_of(reading, **options):
    request = request_for({"actual": None, "predicted": None}, None, options)
    return results_of(rules.apply(request, reading, options.get("missing", "error")), 0, 2, ff.ConfusionMatrix)


def check_counter(with_triton, lengths):
    cases = [
        (0, 2, torch.bool, None),
        (0, 19, torch.uint8, 255),
        (-3, 7, torch.int8, -100),
        (1, 22, torch.int32, 3),
        (0, 23, torch.int16, None),
        (0, 107, torch.int64, None),
        (0, 300, torch.int64, -100),
    ]
    for low, classes, dtype, ignore in cases:
        labels, ignored = range(low, low + classes), [] if ignore is None else [ignore]
        table = counter.DeviceCounter(labels, ignored, None, torch.device(DEVICE, 0 if DEVICE == "cuda" else None))
        table._launch = None
        if with_triton:
            table.use_triton()
            assert table._launch is not None
        batches = [batch(rows, rows, low, classes, dtype, ignore) for rows in lengths]
        for actual, predicted in batches:
            table.add(actual.to(DEVICE), predicted.to(DEVICE), None)
        whole = [torch.cat(column).numpy() for column in zip(*batches)]
        options = {"labels": labels, "ignore": ignore}
        assert matrix_of(table.reading(), **options) == ff.confusion(*whole, **options)
        if dtype != torch.bool:
            stray = 2**32 + 1 if dtype == torch.int64 else 77
            table.add(*(torch.tensor(column, dtype=dtype, device=DEVICE) for column in ([1, 2], [2, stray])), None)
            with pytest.raises(ff.InputError, match=f"predicted has {stray}"):
                matrix_of(table.reading(), **options)


def test_pytorch_operations_count_like_the_host():
    check_counter(False, [0, 1, 500, 3000])


def emulate_ptx():
    """Triton's interpreter cannot run PTX, so this does what each of the kernel's instructions would."""
    import triton.language as tl
    from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

    shared = []

    def run(builder, code, constraints, operands, types, is_pure, pack):
        arrays = np.broadcast_arrays(*(operand.data for operand in operands))
        result = np.zeros(arrays[0].shape if arrays else 1, np.int32)
        if reserved := re.search(r"bins\[(\d+)\]", code):
            shared[:] = [12345] * int(reserved[1])
        for row, (address, *rest) in enumerate(zip(*(array.tolist() for array in arrays))):
            if code.startswith("mov"):
                result[row] = address
            elif "atom.shared.exch" in code:
                result[row], shared[address // 4] = shared[address // 4], 0
            elif "red.shared.add" in code:
                shared[address // 4] += 1
            elif rest[1]:
                cell = ctypes.c_int64.from_address(address)
                cell.value = rest[0] + (cell.value if "red.global.add" in code else 0)
        return SimpleNamespace(get_result=lambda _: TensorHandle(result, tl.int32))

    InterpreterBuilder.create_inline_asm = run


@pytest.mark.skipif(importlib.util.find_spec("triton") is None, reason="needs Triton")
def test_triton_kernel_counts_like_the_host():
    if DEVICE == "cuda":
        check_counter(True, [0, 1, 255, 2047, 2048, 2049, 8192, 100_003, 9_000_001])
        return
    # The interpreter is chosen when Triton is imported, so it needs a process of its own.
    script = f"""import runpy; tests = runpy.run_path({__file__!r})
tests["emulate_ptx"](); tests["check_counter"](True, [0, 1, 2047, 2048, 20_481])"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TRITON_INTERPRET": "1"}, check=True)


@pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")
@pytest.mark.parametrize(
    ("element", "size", "ignore", "bins", "diagonal"),
    [
        ("i64", 2, None, 21, False),
        ("i8", 19, -100, 463, False),
        ("u1", 2, None, 21, False),
        ("i32", 11_580, -100, 11_584, True),
    ],
)
def test_triton_kernel_compiles_for_a_gpu(element, size, ignore, bins, diagonal):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from fourfold.sources.devices import triton_kernel

    constants = {"LOW": 0, "SIZE": size, "IGNORE": ignore, "BINS": bins, "DIAGONAL": diagonal}
    constants |= {"THREADS": 128, "BLOCK": 512}
    types = {"actual": f"*{element}", "predicted": f"*{element}", "length": "i32", "table": "*i64", "strays": "*i64"}
    source = triton.compiler.ASTSource(triton_kernel._count, types | dict.fromkeys(constants, "constexpr"), constants)
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm
    assert compiled["cubin"]
    assert compiled["ptx"].count(".b32 bins[") == 1
    assert "s16x2" not in compiled["ptx"]


def test_a_kernel_that_miscounts_is_caught_and_not_used_again(monkeypatch):
    def launcher(table, strays, low, size, ignore):
        def launch(actual, predicted):
            cells = actual * (size + 2) + predicted
            if len(cells) > 10_000:
                cells[-1] ^= 1
            table.index_add_(0, cells, torch.ones_like(cells))

        return launch

    monkeypatch.setattr(trials, "_miscounted", {})
    monkeypatch.setattr(trials, "_trusted", True)
    with monkeypatch.context() as patch:
        patch.setattr(trials, "kernel", lambda: SimpleNamespace(launcher=launcher))
        table = counter.DeviceCounter(range(4), [], None, torch.device("cpu"))
        table.use_triton()
        table.add(*batch(0, 50, 0, 4, torch.int64), None)
        assert table.reading().tally.rows.sum() == 50
        table.add(*batch(1, 60_000, 0, 4, torch.int64), None)
    with pytest.raises(RuntimeError, match="miscounted"):
        table.reading()
    assert trials.kernel() is None


@pytest.mark.parametrize("scale", [1.0, 1e-200, 1e200])
def test_float_labels_weights_and_sparse_ids(scale):
    actual = torch.tensor([7.0, 1e9, 7.0, float("nan"), 7.0, -1.0], dtype=torch.float64)
    predicted = torch.tensor([7.0, 7.0, float("nan"), 7.0, 7.0, 0.5], dtype=torch.float64)
    weights = torch.tensor([1.0, 2.0, 4.0, 8.0, 0.5, 16.0], dtype=torch.float64) * scale
    options = {"labels": [7, 10**9], "ignore": -1, "missing": "drop"}
    table = counter.DeviceCounter([7, 10**9], [-1], None, actual.to(DEVICE).device)
    table.add(actual.to(DEVICE), predicted.to(DEVICE), weights.to(DEVICE))
    counted, expected = (
        matrix_of(table.reading(), **options),
        ff.confusion(actual, predicted, weights=weights, **options),
    )
    assert counted == expected
    assert counted.interval("accuracy").low == pytest.approx(expected.interval("accuracy").low)


def test_one_call_by_table_and_by_sorting():
    actual, predicted = batch(0, 5000, 0, 12, torch.int64)
    for columns in ([actual, predicted], [actual * 10**7, predicted * 10**7], [actual.half(), predicted.float()]):
        request = request_for({"actual": columns[0].to(DEVICE), "predicted": columns[1].to(DEVICE)}, None, {})
        assert matrix_of(devices.read(request)) == ff.confusion(*columns)


@cuda
def test_confusion_on_cuda_has_the_host_s_results_and_errors():
    actual, predicted = batch(1, 6000, 0, 19, torch.int64, 255)
    extra = {"by": torch.arange(6000) % 3, "weights": torch.arange(6000) / 4, "counts": torch.arange(6000) % 5}
    for names in ([], ["by"], ["weights"], ["counts"], ["by", "weights"]):
        host = ff.confusion(actual, predicted, ignore=255, **{name: extra[name] for name in names})
        assert ff.confusion(actual.cuda(), predicted.cuda(), ignore=255, **{n: extra[n].cuda() for n in names}) == host
    masks = actual.view(6, 10, 100), predicted.view(6, 10, 100)
    for columns, options in [
        ((actual, predicted), {"labels": range(19)}),
        (masks, {"labels": range(19), "flatten": True}),
        (masks, {}),
        ((actual, predicted[1:]), {}),
        ((actual, predicted / 2), {}),
        ((actual[:0], predicted[:0]), {}),
    ]:
        with pytest.raises(ff.InputError) as on_host:
            ff.confusion(*columns, **options)
        with pytest.raises(ff.InputError) as on_device:
            ff.confusion(*(column.cuda() for column in columns), **options)
        assert str(on_device.value).split(", such as")[0] == str(on_host.value).split(", such as")[0]


@cuda
@pytest.mark.parametrize(
    "options",
    [
        {"labels": range(5), "ignore": 255},
        {"labels": [4, 3, 2, 1, 0], "ignore": [255, -1], "top_class": True},
        {"labels": range(5), "ignore": 255, "positive": 1, "thresholds": 101},
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_update_never_waits_for_the_device(options, weighted, dtype):
    torch.manual_seed(0)
    actual, predicted = batch(2, 4001, 0, 5, torch.int64, 255)
    if "top_class" in options or "thresholds" in options:
        shape = (4001, 5) if "top_class" in options else (4001,)
        predicted = torch.rand(shape).to(dtype).requires_grad_()
    columns = [actual, predicted, torch.arange(4001) / 8 if weighted else None]
    on_device = [None if column is None else column.cuda() for column in columns]
    host, device = ff.Accumulator(**options), ff.Accumulator(**options)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(3):
            device.update(*on_device)
            host.update(*columns)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert device.result() == host.result()


@cuda
@pytest.mark.parametrize(
    ("options", "predicted", "weights", "message"),
    [
        ({}, [1, 9], None, "predicted has 9"),
        ({}, [1.0, float("nan")], None, "1 missing label"),
        ({}, [1, 0], [1.0, -2.0], "not negative"),
        ({"top_class": True}, [[0.0, 1.0], [float("nan"), 0.0]], None, "NaN"),
        ({"thresholds": 11}, [0.5, float("nan")], None, "NaN"),
    ],
)
def test_result_raises_what_the_device_recorded(options, predicted, weights, message):
    accumulator = ff.Accumulator(labels=range(2), **options)
    accumulator.update(
        torch.tensor([0, 1]).cuda(), torch.tensor(predicted).cuda(), weights and torch.tensor(weights).cuda()
    )
    with pytest.raises(ff.InputError, match=message):
        accumulator.result()
    accumulator.reset()
    with pytest.raises(ff.InputError, match="no rows"):
        accumulator.result()


@cuda
def test_totals_pass_32_bits():
    rows = torch.zeros(2**31 + 5, dtype=torch.uint8, device="cuda")
    accumulator = ff.Accumulator(labels=range(2))
    for _ in range(3):
        accumulator.update(rows, rows)
    assert accumulator.result().to_dict() == {(0, 0): 3 * (2**31 + 5)}


@cuda
def test_without_labels_and_from_other_gpu_libraries():
    accumulator = ff.Accumulator()
    accumulator.update(torch.tensor([0, 5]).cuda(), torch.tensor([5, 5]).cuda())
    assert accumulator.result().to_dict() == {(0, 5): 1, (5, 5): 1}
    cupy = pytest.importorskip("cupy")
    assert ff.confusion(cupy.array([0, 5]), cupy.array([5, 5])) == accumulator.result()
