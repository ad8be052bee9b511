// CUB's side of the benchmark. Its memory is allocated beforehand.
#include <cub/cub.cuh>
#include <numeric>

#include "serve.hpp"

struct IsOdd {
    __device__ bool operator()(uint32_t x) const { return x & 1; }
};

struct IsLess {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

struct OnDevice {
    uint32_t *words;
    explicit OnDevice(size_t len) { cudaMalloc(&words, 4 * len); }
    explicit OnDevice(const Words &host) : OnDevice(host.size()) {
        cudaMemcpy(words, host.data(), 4 * host.size(), cudaMemcpyHostToDevice);
    }
    ~OnDevice() { cudaFree(words); }
    Words first(size_t len) const {
        Words host(len);
        cudaMemcpy(host.data(), words, 4 * len, cudaMemcpyDeviceToHost);
        return host;
    }
};

int main() {
    auto with_job = [](const std::string &work, const Words &input, auto measure) {
        int n = input.size();
        Words positions(n);
        std::iota(positions.begin(), positions.end(), 0);
        OnDevice original(input), x(input), y(n), values(positions), moved(n), small(256), scratch(3ull * n + (1 << 20));
        Words ends{0};
        while (ends.back() < n) ends.push_back(std::min<uint32_t>(n, ends.back() + 1 + input[ends.size() - 1] % 2048));
        OnDevice offsets(ends);
        int segments = ends.size() - 1, *starts = (int *)offsets.words;
        size_t room = 4 * (3ull * n + (1 << 20));
        Job job;
        job.result = [&] { return y.first(n); };
        if (work == "sum") {
            job.run = [&] { cub::DeviceReduce::Sum(scratch.words, room, x.words, small.words, n); };
            job.result = [&] { return small.first(1); };
        } else if (work == "sum-to-host") {
            job.run = [&] { cub::DeviceReduce::Sum(scratch.words, room, x.words, small.words, n), small.first(1); };
            job.result = [&] { return small.first(1); };
        } else if (work == "scan") {
            job.run = [&] { cub::DeviceScan::InclusiveSum(scratch.words, room, x.words, y.words, n); };
        } else if (work == "scan-floats") {
            job.run = [&] { cub::DeviceScan::InclusiveSum(scratch.words, room, (float *)x.words, (float *)y.words, n); };
        } else if (work == "filter") {
            job.run = [&] { cub::DeviceSelect::If(scratch.words, room, x.words, y.words, small.words, n, IsOdd()); };
            job.result = [&] { return y.first(small.first(1)[0]); };
        } else if (work == "filter-to-host") {
            job.run = [&] { cub::DeviceSelect::If(scratch.words, room, x.words, y.words, small.words, n, IsOdd()), small.first(1); };
            job.result = [&] { return y.first(small.first(1)[0]); };
        } else if (work == "sort-by") {
            job.run = [&] { cub::DeviceMergeSort::StableSortKeys(scratch.words, room, x.words, n, IsLess()); };
            job.result = [&] { return x.first(n); };
        } else if (work == "merge") {
            job.run = [&] {
                cub::DeviceMerge::MergeKeys(scratch.words, room, x.words, n / 2, x.words + n / 2, n / 2, y.words, IsLess());
            };
        } else if (work == "sort-segments") {
            job.run = [&] {
                cub::DeviceSegmentedSort::StableSortKeys(scratch.words, room, x.words, y.words, n, segments, starts, starts + 1);
            };
        } else if (work == "sum-segments") {
            job.run = [&] { cub::DeviceSegmentedReduce::Sum(scratch.words, room, x.words, y.words, segments, starts, starts + 1); };
            job.result = [&] { return y.first(segments); };
        } else if (work == "histogram") {
            job.run = [&] {
                cub::DeviceHistogram::HistogramEven(scratch.words, room, (uint8_t *)x.words, small.words, 257, 0, 256, 4 * n);
            };
            job.result = [&] { return small.first(256); };
        } else if (work == "sort") {
            job.run = [&] { cub::DeviceRadixSort::SortKeys(scratch.words, room, x.words, y.words, n); };
        } else if (work == "sort-pairs") {
            job.run = [&] {
                cub::DeviceRadixSort::SortPairs(scratch.words, room, x.words, y.words, values.words, moved.words, n);
            };
            job.result = [&] { return moved.first(n); };
        }
        // The others sort in place and so restore their keys, which changes what is in the cache.
        if (work.rfind("sort", 0) == 0) {
            job.prepare = [&] { cudaMemcpy(x.words, original.words, 4ull * n, cudaMemcpyDeviceToDevice); };
        }
        measure(job);
    };
    return serve(with_job, cudaDeviceSynchronize);
}
