"""CPU arithmetic for `llama.py`, compiled by numba. Knows nothing of tokens or checkpoints.

Decoding is bound by memory, so weights stay at 16 bits and are widened in registers; every sum is
float32. A sum's order never depends on the other rows, so batching does not change a result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

# A tile of TILE_ROWS x WIDTH sums fills the vector registers of x86 and Arm alike.
WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
TILE_ROWS = 6
BLOCK_ROWS = 96  # input rows that stay in the L2 cache while the weights stream past
JOB_PANELS = 3
JOB_ROWS = 8
STAGES = 9  # of a layer; see `forward`
REORDER = {"reassoc", "contract", "nsz"}


def pack(bfloat16_bits: np.ndarray) -> np.ndarray:
    """(outputs, inputs) -> (panels, inputs, WIDTH): the order in which a tile reads them."""
    if missing := -len(bfloat16_bits) % WIDTH:
        bfloat16_bits = np.pad(bfloat16_bits, ((0, missing), (0, 0)))
    return bfloat16_bits.reshape(-1, WIDTH, bfloat16_bits.shape[1]).transpose(0, 2, 1)


def widen(bfloat16_bits: np.ndarray) -> np.ndarray:
    return (bfloat16_bits.astype(np.uint32) << 16).view(np.float32)


def _tile_of(rows: int) -> Callable[..., None]:
    """out[row:row+rows, column:column+WIDTH] = x[row:row+rows, :depth] @ panel[:depth].

    Written with vector types because LLVM does not keep the sums of a plain loop in registers.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        x, panel, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], args, strict=False)
        )
        row, column, depth = args[3:]
        floats, words = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
        stored = ir.VectorType(panel.data.type.pointee, WIDTH)
        zeros = ir.Constant(floats, None)

        def address(array: Any, first: Any, second: Any) -> Any:
            start = builder.mul(first, builder.extract_value(array.shape, 1))
            return builder.gep(array.data, [builder.add(start, second)])

        indices = [builder.add(row, row.type(offset)) for offset in range(rows)]
        sums = [cgutils.alloca_once_value(builder, zeros) for _ in indices]
        with cgutils.for_range(builder, depth) as loop:
            source = address(panel, loop.index, row.type(0))
            weights = builder.load(builder.bitcast(source, stored.as_pointer()), align=2)
            if stored != floats:
                shifted = builder.shl(builder.zext(weights, words), words([16] * WIDTH))
                weights = builder.bitcast(shifted, floats)
            for index, total in zip(indices, sums, strict=True):
                value = builder.load(address(x, index, loop.index))
                lane = builder.insert_element(zeros, value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(lane, zeros, words(None))
                product = builder.fmul(spread, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for index, total in zip(indices, sums, strict=True):
            target = builder.bitcast(address(out, index, column), floats.as_pointer())
            builder.store(builder.load(total), target, align=4)

    @intrinsic
    def tile(_: Any, x: Any, panel: Any, out: Any, row: Any, column: Any, depth: Any) -> Any:
        return types.void(x, panel, out, types.intp, types.intp, types.intp), emit

    return tile


_tile1, _tile2, _tile3, _tile4, _tile5, _tile6 = map(_tile_of, range(1, TILE_ROWS + 1))


@njit(cache=True, nogil=True)
def _panel_product(
    x: np.ndarray, panel: np.ndarray, out: np.ndarray, row: int, end: int, column: int, depth: int
) -> None:
    while end - row >= TILE_ROWS:
        _tile6(x, panel, out, row, column, depth)
        row += TILE_ROWS
    if end - row == 5:
        _tile5(x, panel, out, row, column, depth)
    elif end - row == 4:
        _tile4(x, panel, out, row, column, depth)
    elif end - row == 3:
        _tile3(x, panel, out, row, column, depth)
    elif end - row == 2:
        _tile2(x, panel, out, row, column, depth)
    elif end - row == 1:
        _tile1(x, panel, out, row, column, depth)


@intrinsic
def _float_from_bits(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.FloatType())

    return types.float32(types.int32), emit


@njit(cache=True, inline="always")
def _exp(x: np.float32) -> np.float32:
    """exp to float32 accuracy, as 2**n times a series. libm's cannot be vectorised."""
    f = np.float32
    x = min(max(x, f(-87)), f(87))
    n = np.floor(x * f(1.4426950408889634) + f(0.5))
    r = x - n * f(0.693359375) + n * f(2.12194440e-4)  # ln 2 in two parts, to keep low bits
    tail = f(1 / 24) + r * (f(1 / 120) + r * (f(1 / 720) + r * f(1 / 5040)))
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * tail)))
    return series * _float_from_bits((np.int32(n) + 127) << 23)


@njit(cache=True, nogil=True, fastmath={"contract", "nnan"}, error_model="numpy")
def _swiglu(gate_and_up: np.ndarray, out: np.ndarray) -> None:
    size = out.shape[1]
    for row in range(len(out)):
        gate, up, result = gate_and_up[row], gate_and_up[row, size:], out[row]
        for i in range(size):
            result[i] = gate[i] / (np.float32(1) + _exp(-gate[i])) * up[i]


@njit(cache=True, nogil=True, fastmath=REORDER)
def _add_and_norm(
    x: np.ndarray, delta: np.ndarray, weight: np.ndarray, epsilon: float, out: np.ndarray
) -> None:
    """x += delta, then RMS-normalise x into out."""
    for row in range(len(x)):
        squares = np.float32(0)
        for i in range(len(weight)):
            x[row, i] += delta[row, i]
            squares += x[row, i] * x[row, i]
        scale = np.float32(1 / np.sqrt(squares / len(weight) + epsilon))
        for i in range(len(weight)):
            out[row, i] = x[row, i] * scale * weight[i]


@njit(cache=True, nogil=True)
def _rotate_and_store(
    qkv: np.ndarray,
    cos: np.ndarray,
    sin: np.ndarray,
    slots: np.ndarray,
    cache: np.ndarray,
    heads: int,
) -> None:
    """Rotate queries and keys in place; copy keys and values to cache (slot, 2, kv head, dim)."""
    kv_heads, dim = cache.shape[2:]
    half = dim // 2
    for row in range(len(qkv)):
        for head in range(heads + kv_heads):
            low, high = qkv[row, head * dim :], qkv[row, head * dim + half :]
            for i in range(half):
                a, b = low[i], high[i]
                low[i] = a * cos[row, i] - b * sin[row, i]
                high[i] = b * cos[row, i] + a * sin[row, i]
        source, target = qkv[row, heads * dim :], cache[slots[row]].reshape(-1)
        for i in range(len(target)):
            target[i] = source[i]


@njit(cache=True, nogil=True, fastmath={"contract", "nnan"})
def _exp_below(scores: np.ndarray, top: np.float32) -> None:
    for i in range(len(scores)):
        scores[i] = _exp(scores[i] - top)


@njit(cache=True, nogil=True, fastmath=True)
def _softmax(scores: np.ndarray) -> None:
    top = scores[0]
    for i in range(len(scores)):
        top = max(top, scores[i])
    _exp_below(scores, top)
    total = np.float32(0)
    for i in range(len(scores)):
        total += scores[i]
    for i in range(len(scores)):
        scores[i] *= np.float32(1) / total


@njit(cache=True, nogil=True)
def _attend_span(
    qkv: np.ndarray,
    cache: np.ndarray,
    path: np.ndarray,
    first: int,
    count: int,
    kv_head: int,
    out: np.ndarray,
) -> None:
    """One key head's attention for rows first..first+count, the last `count` slots of `path`."""
    kv_heads, dim = cache.shape[2:]
    group = out.shape[1] // dim // kv_heads
    panels = -(-len(path) // WIDTH)
    keys = np.empty((panels, dim, WIDTH), np.float32)
    keys[-1] = 0
    values = np.empty((dim // WIDTH, len(path), WIDTH), np.float32)
    for at, slot in enumerate(path):
        key, value = cache[slot, 0, kv_head], cache[slot, 1, kv_head]
        for i in range(dim):
            keys[at // WIDTH, i, at % WIDTH] = key[i]
        for panel in range(dim // WIDTH):
            for i in range(WIDTH):
                values[panel, at, i] = value[panel * WIDTH + i]

    block = 2 * TILE_ROWS
    queries, mixed = np.empty((block, dim), np.float32), np.empty((block, dim), np.float32)
    scores = np.empty((block, panels * WIDTH), np.float32)
    scale, past = np.float32(dim**-0.5), len(path) - count
    for start in range(0, count * group, block):
        size = min(block, count * group - start)
        visible = past + (start + size - 1) // group + 1
        for q in range(size):
            token, head = divmod(start + q, group)
            query = qkv[first + token, (kv_head * group + head) * dim :]
            for i in range(dim):
                queries[q, i] = query[i] * scale
        for panel in range(-(-visible // WIDTH)):
            _panel_product(queries, keys[panel], scores, 0, size, panel * WIDTH, dim)
        for q in range(size):
            seen = past + (start + q) // group + 1
            _softmax(scores[q, :seen])
            scores[q, seen:visible] = 0
        for panel in range(dim // WIDTH):
            _panel_product(scores, values[panel], mixed, 0, size, panel * WIDTH, visible)
        for q in range(size):
            token, head = divmod(start + q, group)
            target = out[first + token, (kv_head * group + head) * dim :]
            for i in range(dim):
                target[i] = mixed[q, i]


@intrinsic
def _count(_: Any, board: Any, index: Any) -> Any:
    """board[index] += 1 as one step for all threads. Gives the value before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[1].type(1), "acq_rel")

    return types.int64(board, types.int64), emit


@intrinsic
def _read(_: Any, board: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.load_atomic(builder.gep(data, [args[1]]), "acquire", 8)

    return types.int64(board, types.int64), emit


@njit(cache=True, nogil=True)
def _next_job(board: np.ndarray, phase: int) -> int:
    _count(board, 2 * phase + 1)
    return _count(board, 2 * phase)


@njit(cache=True, nogil=True)
def _wait(board: np.ndarray, phase: int, jobs: int) -> None:
    while _read(board, 2 * phase + 1) < jobs:
        pass


@njit(cache=True, nogil=True)
def linear(
    board: np.ndarray, phase: int, x: np.ndarray, panels: np.ndarray, out: np.ndarray
) -> None:
    """(rows, inputs) times packed weights, into (rows, panels * WIDTH)."""
    across = -(-len(panels) // JOB_PANELS)
    jobs = across * -(-len(x) // BLOCK_ROWS)
    job = _count(board, 2 * phase)
    while job < jobs:
        row, first = job // across * BLOCK_ROWS, job % across * JOB_PANELS
        end = min(row + BLOCK_ROWS, len(x))
        for panel in range(first, min(first + JOB_PANELS, len(panels))):
            _panel_product(x, panels[panel], out, row, end, panel * WIDTH, x.shape[1])
        job = _next_job(board, phase)
    _wait(board, phase, jobs)


@njit(cache=True, nogil=True)
def forward(
    board: np.ndarray,
    weights: Any,
    caches: np.ndarray,
    tokens: Any,
    buffers: Any,
    heads: int,
    epsilon: float,
) -> None:
    """Every layer, leaving the final states in `normed`. Any number of threads run this at once.

    For each phase, `board` counts the jobs taken and the jobs done. A thread takes what is left, so
    one that is late, slow or sharing its core holds the others up for a single job at most.
    """
    norms, qkv_weights, output_weights, gate_and_up_weights, down_weights = weights
    cos, sin, slots, paths, spans = tokens
    x, delta, normed, qkv, attended, gate_and_up, gated = buffers
    for phase in range(len(caches) * STAGES + 1):
        layer, stage = divmod(phase, STAGES)
        if stage == 1:
            linear(board, phase, normed, qkv_weights[layer], qkv)
        elif stage == 4:
            linear(board, phase, attended, output_weights[layer], delta)
        elif stage == 6:
            linear(board, phase, normed, gate_and_up_weights[layer], gate_and_up)
        elif stage == 8:
            linear(board, phase, gated, down_weights[layer], delta)
        else:
            jobs = len(spans) * caches.shape[3] if stage == 3 else -(-len(x) // JOB_ROWS)
            job = _count(board, 2 * phase)
            while job < jobs:
                a, b = job * JOB_ROWS, (job + 1) * JOB_ROWS
                if stage == 2:
                    _rotate_and_store(
                        qkv[a:b], cos[a:b], sin[a:b], slots[a:b], caches[layer], heads
                    )
                elif stage == 3:
                    span, kv_head = spans[job % len(spans)], job // len(spans)
                    path = paths[span[2] : span[3]]
                    _attend_span(qkv, caches[layer], path, span[0], span[1], kv_head, attended)
                elif stage == 7:
                    _swiglu(gate_and_up[a:b], gated[a:b])
                else:
                    norm = norms[2 * layer + (stage == 5)]
                    _add_and_norm(x[a:b], delta[a:b], norm, epsilon, normed[a:b])
                job = _next_job(board, phase)
            _wait(board, phase, jobs)
