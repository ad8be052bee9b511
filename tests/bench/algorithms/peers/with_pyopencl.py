#!/usr/bin/env python3
"""PyOpenCL's side of the benchmark, with a memory pool. Its argument is the name of the device.

It answers requests as `src/peer.rs` describes them.
"""
import statistics
import sys
import time

import numpy
import pyopencl
from pyopencl import algorithm, array, elementwise, scan, tools

devices = (device for platform in pyopencl.get_platforms() for device in platform.get_devices())
context = pyopencl.Context([next(device for device in devices if device.name == sys.argv[1])])
queue = pyopencl.CommandQueue(context)
pool = tools.MemoryPool(tools.ImmediateAllocator(queue))

mapper = elementwise.ElementwiseKernel(context, "uint *x, uint *y", "y[i] = x[i] * 3 + 1")
scanner = scan.InclusiveScanKernel(context, numpy.uint32, "a + b", "0")
key_sorter = algorithm.RadixSort(context, "uint *x", "x[i]", ["x"])
pair_sorter = algorithm.RadixSort(context, "uint *x, uint *values", "x[i]", ["x", "values"])


def odd_values(x, _y, _positions):
    kept, count, _ = algorithm.copy_if(x, "ary[i] & 1")
    return kept[: int(count.get())]


JOBS = {
    "map": lambda x, y, _: (mapper(x, y), y)[1],
    "sum": lambda x, _y, _: array.sum(x),
    "sum-to-host": lambda x, _y, _: array.sum(x).get(),
    "scan": lambda x, y, _: (scanner(x, y, allocator=pool), y)[1],
    "filter-to-host": odd_values,
    "sort": lambda x, _y, _: key_sorter(x, key_bits=32, allocator=pool)[0][0],
    "sort-pairs": lambda x, _y, positions: pair_sorter(x, positions, key_bits=32, allocator=pool)[0][1],
}

for request in sys.stdin:
    work, length, repeats, path = request.rstrip("\n").split(" ", 3)
    if work not in JOBS:
        print(flush=True)
        continue
    x = array.to_device(queue, numpy.fromfile(path, numpy.uint32, int(length)), allocator=pool)
    y, positions = array.empty_like(x), array.arange(queue, len(x), dtype=numpy.uint32, allocator=pool)
    seconds = []
    for _ in range(int(repeats) + 1):
        queue.finish()
        start = time.perf_counter()
        result = JOBS[work](x, y, positions)
        queue.finish()
        seconds.append(time.perf_counter() - start)
    words = (result.get() if isinstance(result, array.Array) else result).reshape(-1).astype(numpy.uint64)
    checksum = numpy.dot(words, numpy.arange(1, 2 * len(words), 2, dtype=numpy.uint64))
    print(statistics.median_high(seconds[1:]), checksum, flush=True)
