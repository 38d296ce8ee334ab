// Many arrays on the host in one call. Small ones are spread over the threads, and a large one uses them itself.
#include "array.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/processors.hpp"
#include "support/scheduler.hpp"
#include "support/thread_pool.hpp"

namespace streak::python {
namespace {

// The items, the dtype, the shape, and whether they are in Fortran order.
using Items = std::tuple<Input, std::string, Shape, bool>;

// How many arrays of these sizes to work on at once.
size_t threads_for(const std::vector<size_t>& sizes, const Options& options) {
  constexpr size_t least_cost = 64 * KiB;  // An array's fixed cost, as bytes.
  size_t cost = 0;
  for (const size_t size : sizes) cost += std::max(size, least_cost);
  const size_t wanted = std::min({cost / bytes_worth_a_thread, sizes.size(), max_threads});
  const bool shares = wanted > 1 && std::ranges::max(sizes) <= default_frame_size && options.device != Device::gpu;
  return shares ? std::min(wanted, resolve_threads(options.threads)) : 1;
}

void for_each_array(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  without_gil([&] {
    ThreadPool{}.for_each(count, threads, [&](size_t index, size_t /*thread*/) {
      poll_signals();
      work(index);
    });
  });
}

void for_each_blob(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  for_each_array(count, threads, [&](size_t index) {
    try {
      work(index);
    } catch (const Error& error) {
      throw with_subject(fmt::format("array {}", index), error);
    }
  });
}

nb::list encode_all(const std::vector<Items>& arrays, const nb::dict& keywords) {
  Options options = to_options(keywords);
  std::vector<size_t> sizes(arrays.size());
  std::ranges::transform(arrays, sizes.begin(), [](const Items& each) { return std::get<Input>(each).nbytes(); });
  std::vector<std::vector<std::byte>> encoded(arrays.size());
  const size_t threads = threads_for(sizes, options);
  if (threads > 1) options.threads = 1;
  for_each_array(arrays.size(), threads, [&](size_t index) {
    const auto& [items, dtype, shape, is_fortran] = arrays[index];
    encoded[index] = Array{span_of(items), Dtype{dtype}, shape, to_order(is_fortran), options}.encoded();
  });
  nb::list blobs;
  for (std::vector<std::byte>& each : encoded) blobs.append(to_bytes(std::exchange(each, {})));
  return blobs;
}

nb::list open_all(const std::vector<Input>& blobs, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  std::vector<std::unique_ptr<Array>> opened(blobs.size());
  for_each_blob(blobs.size(), threads_for(std::vector<size_t>(blobs.size()), options),
                [&](size_t index) { opened[index] = std::make_unique<Array>(Reader{span_of(blobs[index]), options}); });
  nb::list arrays;
  for (size_t index = 0; index < blobs.size(); ++index) arrays.append(BoundArray{*opened[index], blobs[index]});
  return arrays;
}

// Of `open_all`. Each is read whole, and in its own order.
void read_all(const std::vector<const BoundArray*>& arrays, const std::vector<Output>& outputs,
              const nb::dict& keywords) {
  std::vector<size_t> sizes(outputs.size());
  std::ranges::transform(outputs, sizes.begin(), &Output::nbytes);
  Options options = to_options(keywords);
  const size_t threads = threads_for(sizes, options);
  options.threads = 1;
  for_each_blob(arrays.size(), threads, [&](size_t index) {
    const BoundArray& opened = *arrays[index];
    const bool may_start_threads = threads > 1 && sizes.at(index) > bytes_worth_a_thread;
    const Array array = may_start_threads ? Array{Reader{span_of(opened.blob), options}} : opened.array;
    array.read({}, span_of(outputs[index]), array.order());
  });
}

}  // namespace

void bind_batch(nb::module_& module) {
  using namespace nb::literals;
  module.def("encode_all", encode_all, "arrays"_a.noconvert(), "options"_a);
  module.def("open_all", open_all, "blobs"_a.noconvert(), "options"_a);
  module.def("read_all", read_all, "arrays"_a, "outputs"_a.noconvert(), "options"_a);
}

}  // namespace streak::python
