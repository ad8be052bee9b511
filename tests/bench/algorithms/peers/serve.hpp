// Answers the benchmark's requests, as `src/peer.rs` describes them.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

using Words = std::vector<uint32_t>;

// One piece of work on data that is on the device. `run` is empty if the library cannot do it.
struct Job {
    std::function<void()> prepare = [] {}, run;
    std::function<Words()> result;
};

// `with_job(work, input, measure)` sets a job up and gives it to `measure`. `finish` waits for the device.
template <class WithJob, class Finish> int serve(WithJob with_job, Finish finish) {
    std::string work, path;
    size_t len, repeats;
    while (std::cin >> work >> len >> repeats >> std::ws && std::getline(std::cin, path)) {
        Words input(len);
        std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(input.data()), 4 * len);
        with_job(work, input, [&](const Job &job) {
            if (!job.run) return void(std::cout << std::endl);
            std::vector<double> seconds;
            for (size_t repeat = 0; repeat <= repeats; repeat++) {
                job.prepare();
                finish();
                auto start = std::chrono::steady_clock::now();
                job.run();
                finish();
                std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
                if (repeat > 0) seconds.push_back(took.count());
            }
            std::sort(seconds.begin(), seconds.end());
            uint64_t checksum = 0, weight = 1;
            for (uint32_t word : job.result()) checksum += word * weight, weight += 2;
            std::cout << seconds[repeats / 2] << ' ' << checksum << std::endl;
        });
    }
    return 0;
}
