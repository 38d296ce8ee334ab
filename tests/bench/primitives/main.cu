// Times streak::device::decode and encode against the memory floor and the known methods, and checks every result.
//
//   bench_primitives [CORPUS]    CORPUS, or else $STREAK_CORPUS, is a folder of files *.u8, u16, rgb, u32, f32 and u64
#include <cub/version.cuh>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <set>
#include <string>

#include <streak/device.cuh>

#include "baselines.cuh"
#include "device_tools.cuh"
#include "report.hpp"
#include "workload.cuh"

namespace streak::bench {
namespace {

struct Rgb {
  uint8_t red;
  uint8_t green;
  uint8_t blue;

  __host__ __device__ bool operator==(const Rgb& other) const {
    return red == other.red && green == other.green && blue == other.blue;
  }
};

constexpr int poison = 0xA5;

struct Lengths {
  std::string name;
  bool skewed;
  bool has_empty_runs;
};

template <class T>
Row decode_row(const Workload<T>& work, const Lengths& lengths) {
  const DeviceArray<T> out{work.items.size()};
  const DeviceArray<uint32_t> offsets{work.runs.size};
  const DeviceArray<int64_t> total{1};
  const DecodeJob<T> job{work.runs.values.data(),
                         work.runs.counts.data(),
                         offsets.data(),
                         static_cast<uint32_t>(work.runs.size),
                         out.data(),
                         static_cast<uint32_t>(out.size())};
  const auto measure = [&](const char* method, const auto& call) {
    out.fill_bytes(poison);
    const double seconds = time_calls(call);
    return Timing{method, seconds, equal(out.data(), work.items.data(), out.size())};
  };

  Timing ours =
      measure("streak", with_scratch([&](void* temp, size_t& bytes) {
                return device::decode(temp, bytes, job.values, job.counts, job.runs, job.out, job.items, total.data());
              }));
  ours.correct = ours.correct && total.at(0) == out.size();
  std::vector baselines{measure("scatter", scatter_and_max_scan(job)), measure("search", binary_search(job)),
                        measure("batched", batched_copy(job))};
  // These two leave a whole run to one block, or one thread: on large skewed rows they would take seconds.
  const bool affordable = !lengths.skewed || out.size() <= 10'000'000;
  // BlockRunLengthDecode allows empty runs only at the end.
  if (affordable && !lengths.has_empty_runs) baselines.push_back(measure("block", block_decode(job)));
  if (affordable) baselines.push_back(measure("per-run", thread_per_run(job)));
  return {"decode", lengths.name, lengths.skewed, sizeof(T), out.size(), work.runs.size, ours, baselines};
}

// Runs are right if they decode to the items and none has its neighbour's value.
template <class T>
bool encodes(const Runs<T>& runs, const DeviceArray<T>& items) {
  if (runs.size < 1 || runs.size > runs.values.size()) return false;
  const DeviceArray<T> out{items.size()};
  const DeviceArray<uint32_t> offsets{runs.size};
  const DeviceArray<int> faults{1};
  faults.fill_bytes(0);
  const DecodeJob<T> job{runs.values.data(), runs.counts.data(),
                         offsets.data(),     static_cast<uint32_t>(runs.size),
                         out.data(),         static_cast<uint32_t>(out.size())};
  binary_search(job)();
  for_each(runs.size, [job, fault = faults.data()] __device__(int64_t run) {
    const bool last = run == job.runs - 1;
    const bool ends_well =
        last ? job.offsets[run] + job.counts[run] == job.items : job.values[run] != job.values[run + 1];
    if (job.counts[run] == 0 || !ends_well) *fault = 1;
  });
  return faults.at(0) == 0 && equal(out.data(), items.data(), items.size());
}

template <class T>
Row encode_row(const Workload<T>& work, const Lengths& lengths) {
  Runs<T> runs{work.runs.size};
  const DeviceArray<int64_t> total{1};
  const auto measure = [&](const char* method, const auto& call) {
    runs.values.fill_bytes(poison);
    runs.counts.fill_bytes(poison);
    total.fill_bytes(poison);
    const double seconds = time_calls(call);
    runs.size = total.at(0);
    return Timing{method, seconds, encodes(runs, work.items)};
  };

  const Timing ours =
      measure("streak", with_scratch([&](void* temp, size_t& bytes) {
                return device::encode(temp, bytes, static_cast<const T*>(work.items.data()), work.items.size(),
                                      runs.values.data(), runs.counts.data(), runs.values.size(), total.data());
              }));
  const Timing cub = measure("cub", cub_encode(work.items, runs, total.data()));
  return {"encode", lengths.name, lengths.skewed, sizeof(T), work.items.size(), runs.size, ours, {cub}};
}

template <class T>
void add_rows(Report& report, const Workload<T>& work, const Lengths& lengths) {
  report.add(decode_row(work, lengths));
  report.add(encode_row(work, lengths));
}

template <class T>
void add_laws(Report& report) {
  for (const int64_t items :
       std::initializer_list<int64_t>{Report::full_bytes / sizeof(T), 10'000'000, 1'000'000, 100'000, 10'000, 1000}) {
    for (const Law& law : laws) {
      const bool skewed = law.kind == Law::Kind::pareto || law.kind == Law::Kind::giant;
      add_rows(report, draw_workload<T>(law, items), {std::string{law.name}, skewed, law.kind == Law::Kind::zeros});
    }
  }
}

template <class T>
void add_file(Report& report, const std::filesystem::path& path) {
  add_rows(report, read_workload<T>(path, Report::full_bytes / sizeof(T)), {path.filename(), false, false});
}

void add_corpus(Report& report, const std::filesystem::path& folder) {
  const std::set<std::filesystem::path> paths{std::filesystem::directory_iterator{folder},
                                              std::filesystem::directory_iterator{}};
  for (const auto& path : paths) {
    const auto suffix = path.extension();
    if (suffix == ".u8") add_file<uint8_t>(report, path);
    if (suffix == ".u16") add_file<uint16_t>(report, path);
    if (suffix == ".rgb") add_file<Rgb>(report, path);
    if (suffix == ".u32" || suffix == ".f32") add_file<uint32_t>(report, path);
    if (suffix == ".u64") add_file<uint64_t>(report, path);
  }
}

bool run(const char* corpus) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, 0));
  const double copy_rate = measure_copy_rate();
  std::printf("%s, CUB %d.%d.%d, copy rate %.0f GB/s\n", card.name, CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
              CUB_SUBMINOR_VERSION, copy_rate / 1e9);
  Report report{copy_rate};
  add_laws<uint8_t>(report);
  add_laws<uint32_t>(report);
  add_laws<uint64_t>(report);
  if (corpus) add_corpus(report, corpus);
  return report.finish();
}

}  // namespace
}  // namespace streak::bench

int main(int argc, char** argv) {
  try {
    return streak::bench::run(argc > 1 ? argv[1] : std::getenv("STREAK_CORPUS")) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_primitives: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
