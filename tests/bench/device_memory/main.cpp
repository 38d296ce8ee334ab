// device_memory_rates FILE WIDTH MIB [NAME...]
//
// Puts FILE into device memory, repeated to MIB unless that is 0, and times saving that to host memory and loading it
// back, by each codec or by those with one of the names as their codec or settings. Prints a line for each: codec,
// settings, bytes, seconds to save, seconds to load.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include <streak/array.hpp>
#include <streak/cuda.hpp>

#include "../timing.hpp"
#include "contest.hpp"
#include "io/file_source.hpp"

namespace streak::bench {
namespace {

void transfer(void* to, const void* from, size_t size) { check(cudaMemcpy(to, from, size, cudaMemcpyDefault), "copy"); }

class RawCopy final : public Contender {
 public:
  explicit RawCopy(const Workload& workload) : workload_{workload} {}

  size_t save() override {
    transfer(workload_.pinned->bytes().data(), workload_.items, workload_.size);
    return workload_.size;
  }
  void load() override { transfer(workload_.loaded, workload_.pinned->bytes().data(), workload_.size); }

 private:
  Workload workload_;
};

class Streak final : public Contender {
 public:
  Streak(const Workload& workload, CudaContext& context, const Options& options, std::span<std::byte> encoded)
      : workload_{workload}, context_{&context}, options_{options}, encoded_{encoded} {}

  size_t save() override { return size_ = context_->encode_into(workload_.items, workload_.size, encoded_, options_); }
  void load() override {
    context_->decode_into(Reader{encoded_.first(size_), options_}, workload_.loaded, workload_.size);
  }

 private:
  Workload workload_;
  CudaContext* context_;
  Options options_;
  std::span<std::byte> encoded_;
  size_t size_ = 0;
};

// What Python's encode and decode do.
class StreakArray final : public Contender {
 public:
  StreakArray(const Workload& workload, CudaContext& context)
      : context_{&context},
        items_{workload.items, Dtype{fmt::format("u{}", workload.width)}, {workload.size / workload.width}},
        loaded_{workload.loaded} {}

  size_t save() override {
    encode_arrays(*context_, {&items_, 1}, {&encoded_, 1});
    return encoded_.size();
  }

  void load() override {
    const Array array{Reader{ByteView{encoded_}}};
    decode_arrays(*context_, {&array, 1}, {&loaded_, 1});
  }

 private:
  CudaContext* context_;
  DeviceItems items_;
  void* loaded_;
  std::vector<std::byte> encoded_;
};

// The encoded bytes stay on the device, so saving includes their upload and the decoder's set-up.
class StreakResident final : public Contender {
 public:
  StreakResident(const Workload& workload, CudaContext& context) : workload_{workload}, context_{&context} {}

  size_t save() override {
    const size_t size = context_->encode_into(workload_.items, workload_.size, workload_.pinned->bytes());
    std::byte* encoded = encoded_.reserve(size).data();
    transfer(encoded, workload_.pinned->bytes().data(), size);
    decoder_ = std::make_unique<CudaDecoder>(encoded, size);
    return size;
  }

  void load() override {
    decoder_->decode_into(workload_.loaded, workload_.size);
    decoder_->check();
  }

 private:
  Workload workload_;
  CudaContext* context_;
  cudart::DeviceBuffer encoded_;
  std::unique_ptr<CudaDecoder> decoder_;
};

std::vector<Entry> streak_entries(const Workload& workload, CudaContext& context) {
  const auto entry = [&](const char* settings, const Options& options, std::span<std::byte> encoded) {
    return Entry{"streak", settings,
                 [&, options, encoded] { return std::make_unique<Streak>(workload, context, options, encoded); }};
  };
  const auto pinned = workload.pinned->bytes();
  return {entry("-0", {.level = 0}, pinned),
          entry("-0, two threads", {.level = 0, .threads = 2}, pinned),
          entry("-0, ordinary memory", {.level = 0}, workload.ordinary),
          entry("-1", {.level = 1}, pinned),
          entry("-2", {}, pinned),
          entry("-2, ordinary memory", {}, workload.ordinary),
          entry("-2, two threads", {.threads = 2}, pinned),
          {"streak", "-2, array", [&] { return std::make_unique<StreakArray>(workload, context); }},
          {"streak", "-2, kept on the device", [&] { return std::make_unique<StreakResident>(workload, context); }}};
}

// The first copy of the file, one in the middle, and the last.
void check_loaded(const Workload& workload, ByteView file) {
  const size_t last = (workload.size - 1) / file.size();
  for (const size_t at : std::set{size_t{0}, last / 2 * file.size(), last * file.size()}) {
    const auto loaded = workload.pinned->bytes().first(std::min(file.size(), workload.size - at));
    transfer(loaded.data(), workload.loaded + at, loaded.size());
    if (std::memcmp(loaded.data(), file.data(), loaded.size()) != 0)
      throw Error{Error::Code::other, "the items did not come back"};
  }
}

void measure(const Entry& entry, const Workload& workload, ByteView file) try {
  check(cudaMemset(workload.loaded, 0xA5, workload.size), "overwrite the last result");
  const auto contender = entry.make();
  size_t bytes = 0;
  const double save = median_seconds(21, [&] { bytes = contender->save(); }, 0.1);
  const double load = median_seconds(21, [&] { contender->load(); }, 0.1);
  check_loaded(workload, file);
  fmt::print("{}\t{}\t{}\t{}\t{}\n", entry.codec, entry.settings, bytes, save, load);
  if (std::fflush(stdout) != 0) throw Error{Error::Code::other, "cannot write the result"};
} catch (const Unsuited&) {
  return;
}

void repeat_on_device(ByteView file, std::byte* items, size_t size) {
  transfer(items, file.data(), std::min(file.size(), size));
  for (size_t done = file.size(); done < size; done *= 2) transfer(items + done, items, std::min(done, size - done));
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3) throw Error{Error::Code::other, "usage: device_memory_rates FILE WIDTH MIB [NAME...]"};
  io::FileSource source{arguments[0]};
  const std::vector<std::byte> file = io::read_all(source);
  const size_t mib = std::stoul(arguments[2]);
  const size_t size = mib > 0 ? mib * MiB : file.size();
  const std::set<std::string> wanted{arguments.begin() + 3, arguments.end()};

  CudaContext context;
  cudart::DeviceBuffer items;
  cudart::DeviceBuffer loaded;
  const cudart::PinnedMemory pinned{max_encoded_size(size)};
  Buffer ordinary;
  repeat_on_device(file, items.reserve(size).data(), size);
  const Workload workload{.width = std::stoul(arguments[1]),
                          .size = size,
                          .items = items.reserve(size).data(),
                          .loaded = loaded.reserve(size).data(),
                          .pinned = &pinned,
                          .ordinary = ordinary.reserve(max_encoded_size(size))};

  std::vector<Entry> entries{{"copy", "pinned", [&] { return std::make_unique<RawCopy>(workload); }}};
  std::ranges::move(streak_entries(workload, context), std::back_inserter(entries));
  std::ranges::move(nvcomp_entries(workload), std::back_inserter(entries));
  for (const Entry& entry : entries) {
    if (wanted.empty() || wanted.contains(entry.codec) || wanted.contains(entry.settings))
      measure(entry, workload, file);
  }
}

}  // namespace
}  // namespace streak::bench

int main(int argc, char** argv) try {
  streak::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
