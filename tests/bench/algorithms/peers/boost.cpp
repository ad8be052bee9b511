// Boost.Compute's side of the benchmark. Its argument is the name of the device.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/sort_by_key.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/system.hpp>

#include "serve.hpp"

namespace compute = boost::compute;
using compute::lambda::_1;
using Vector = compute::vector<uint32_t>;

int main(int, char **arguments) {
    compute::device device = compute::system::find_device(arguments[1]);
    compute::context context(device);
    compute::command_queue queue(context, device);
    auto download = [&](Vector::iterator begin, Vector::iterator end) {
        Words host(end - begin);
        compute::copy(begin, end, host.begin(), queue);
        return host;
    };
    auto with_job = [&](const std::string &work, const Words &input, auto measure) {
        Vector x(input.begin(), input.end(), queue), y(input.size(), context), values(input.size(), context);
        Vector::iterator end = y.end();
        uint32_t sum;
        Job job;
        job.result = [&] { return download(y.begin(), end); };
        auto restore = [&] { compute::copy(x.begin(), x.end(), y.begin(), queue); };
        if (work == "map") {
            job.run = [&] { compute::transform(x.begin(), x.end(), y.begin(), _1 * 3u + 1u, queue); };
        } else if (work == "sum") {
            end = y.begin() + 1;
            job.run = [&] { compute::reduce(x.begin(), x.end(), y.begin(), queue); };
        } else if (work == "sum-to-host") {
            job.run = [&] { compute::reduce(x.begin(), x.end(), &sum, queue); };
            job.result = [&] { return Words{sum}; };
        } else if (work == "scan") {
            job.run = [&] { compute::inclusive_scan(x.begin(), x.end(), y.begin(), queue); };
        } else if (work == "filter-to-host") {
            job.run = [&] { end = compute::copy_if(x.begin(), x.end(), y.begin(), _1 % 2u == 1u, queue); };
        } else if (work == "sort") {
            job.prepare = restore;
            job.run = [&] { compute::sort(y.begin(), y.end(), queue); };
        } else if (work == "sort-pairs") {
            job.prepare = [&] { restore(), compute::iota(values.begin(), values.end(), 0u, queue); };
            job.run = [&] { compute::sort_by_key(y.begin(), y.end(), values.begin(), queue); };
            job.result = [&] { return download(values.begin(), values.end()); };
        }
        measure(job);
    };
    return serve(with_job, [&] { queue.finish(); });
}
