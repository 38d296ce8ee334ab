// Prints the speed and the ratio of each engine and level.
#include <fmt/format.h>

#include <chrono>

#include <streak/streak.hpp>

#include "batch.hpp"
#include "console.hpp"
#include "files.hpp"
#include "io/sink.hpp"
#include "json.hpp"
#include "support/processors.hpp"

#if STREAK_HAS_CUDA
#include <streak/cuda.hpp>

#include "cuda/gpu/runtime.hpp"
#endif

namespace streak::app {
namespace {

// As lz4 and zstd do, it keeps the fastest pass.
double fastest_of(const std::function<void()>& pass) {
  using Clock = std::chrono::steady_clock;
  constexpr double budget = 0.3;
  pass();
  double fastest = std::numeric_limits<double>::max();
  for (double spent = 0; spent < budget;) {
    const auto start = Clock::now();
    pass();
    const double seconds = std::chrono::duration<double>{Clock::now() - start}.count();
    fastest = std::min(fastest, seconds);
    spent += seconds;
  }
  return fastest;
}

// No byte starts out right, so one that is never written is noticed.
std::vector<std::byte> opposite_of(ByteView plain) {
  std::vector<std::byte> opposite(plain.size());
  std::ranges::transform(plain, opposite.begin(), std::bit_not{});
  return opposite;
}

BenchResult checked(const BenchResult& result, ByteView decoded, ByteView plain) {
  if (std::ranges::equal(decoded, plain)) return result;
  throw Error{ErrorCode::verification, fmt::format("the {} engine changed the data", result.report.engine)};
}

BenchResult measure_on_host(ByteView plain, const Options& options) {
  Context context{options};
  BenchResult result{.level = options.level};
  std::vector<std::byte> encoded;
  result.encode_seconds = fastest_of([&] {
    encoded.clear();
    io::MemorySource source{plain};
    io::VectorSink sink{encoded};
    result.report = context.encode(source, sink);
  });
  std::vector<std::byte> decoded = opposite_of(plain);
  result.decode_seconds = fastest_of([&] { context.decode_into(encoded, decoded); });
  return checked(result, decoded, plain);
}

#if STREAK_HAS_CUDA
// With the plain bytes in the GPU's memory.
BenchResult measure_on_device(ByteView plain, const Options& options) {
  const cudart::DeviceScope scope{options.gpu};
  cudart::DeviceBuffer items;
  std::byte* memory = items.reserve(plain.size()).data();
  cudart::copy_and_wait(memory, plain.data(), plain.size(), nullptr);
  CudaContext context;
  std::vector<std::byte> encoded = context.encode(memory, plain.size(), options);
  const size_t threads = resolve_threads(options.threads);
  BenchResult result{.level = options.level,
                     .report = {.plain_size = plain.size(),
                                .encoded_size = encoded.size(),
                                .threads = std::clamp<size_t>(divide_up(plain.size(), frame_size(options)), 1, threads),
                                .engine = "resident"}};
  result.encode_seconds = fastest_of([&] { context.encode_into(memory, plain.size(), encoded, options); });
  std::vector<std::byte> decoded = opposite_of(plain);
  cudart::copy_and_wait(memory, decoded.data(), plain.size(), nullptr);
  const Reader reader{encoded, options};
  result.decode_seconds = fastest_of([&] { context.decode_into(reader, memory, plain.size()); });
  cudart::copy_and_wait(decoded.data(), memory, plain.size(), nullptr);
  return checked(result, decoded, plain);
}
#endif

std::string text_row(const std::string& name, const BenchResult& result) {
  const io::Report& report = result.report;
  return fmt::format("{:<10}{:>5}{:>9}{:>10.2f}{:>13.2f}{:>13.2f}  {}\n", report.engine, result.level, report.threads,
                     ratio(report.plain_size, report.encoded_size), rate(report.plain_size, result.encode_seconds),
                     rate(report.plain_size, result.decode_seconds), display_name(name));
}

std::vector<Device> devices_to_measure(const Command& command) {
  if (command.options.device != Device::automatic) return {command.options.device};
  try {
    const Context probe{{.device = Device::gpu, .threads = 1}};
    return {Device::reference, Device::cpu, Device::gpu};
  } catch (const Error& error) {
    if (command.verbosity != Verbosity::quiet) report_failure(error, "leaving out the gpu engine");
    return {Device::reference, Device::cpu};
  }
}

}  // namespace

void run_bench(const Command& command, const Plan& plan, BatchStats& stats) {
  const std::vector<Device> devices = devices_to_measure(command);
  // The higher levels take seconds a pass, and spend them outside the engine.
  const auto levels = command.level_given ? std::vector{command.options.level} : std::vector{0, 1, 2};
  if (!command.json) print("engine    level  threads     ratio  encode GB/s  decode GB/s  file\n");
  const auto measure = [&](const Task& task) {
    io::FileSource input = open_input(command, task);
    const std::vector<std::byte> plain = io::read_all(input);
    Options options = command.options;
    const auto print_rows = [&](const auto& measure_level) {
      for (const int level : levels) {
        options.level = level;
        const BenchResult result = measure_level(plain, options);
        print(command.json ? json_line(task.input, result) : text_row(task.input, result));
      }
    };
    for (const Device device : devices) {
      options.device = device;
      print_rows(measure_on_host);
#if STREAK_HAS_CUDA
      if (device == Device::gpu) print_rows(measure_on_device);
#endif
    }
  };
  for (const Task& task : plan.tasks) stats.attempt(task, [&] { measure(task); });
}

}  // namespace streak::app
