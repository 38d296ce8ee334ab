// Times the codec from memory to memory, for each engine and level.
#include <fmt/core.h>

#include <streak/streak.hpp>

#include "figures.hpp"
#include "format/text.hpp"
#include "input.hpp"
#include "io/memory.hpp"
#include "messages.hpp"
#include "pipeline/codec.hpp"
#include "pipeline/resident_codec.hpp"
#include "tally.hpp"

namespace streak::app {
namespace {

using pipeline::Report;

struct Result {
  int level = 0;
  Report encoding;
  Report decoding;
};

// As lz4 and zstd do, it keeps the fastest pass.
template <class Pass>
Report fastest_of(const Pass& pass) {
  constexpr pipeline::Seconds budget{0.3};
  Report fastest = pass();
  for (pipeline::Seconds spent{}; spent < budget;) {
    pipeline::Stopwatch watch;
    if (Report report = pass(); report.wall < fastest.wall) fastest = std::move(report);
    spent += watch.lap();
  }
  return fastest;
}

// No byte starts out right, so one that is never written is noticed.
std::vector<std::byte> opposite_of(ByteView plain) {
  std::vector<std::byte> opposite(plain.size());
  std::ranges::transform(plain, opposite.begin(), std::bit_not{});
  return opposite;
}

Result checked(const Result& result, ByteView decoded, ByteView plain) {
  if (std::ranges::equal(decoded, plain)) return result;
  throw Error{fmt::format("the {} engine changed the data", result.encoding.engine)};
}

Result measure(ByteView plain, const Options& options) {
  pipeline::Codec codec{options};
  std::vector<std::byte> encoded;
  const Report encoding = fastest_of([&] {
    encoded.clear();
    io::MemorySource source{plain};
    io::VectorSink sink{encoded};
    return codec.encode(source, sink);
  });
  std::vector<std::byte> decoded = opposite_of(plain);
  const Report decoding = fastest_of([&] {
    io::MemorySource source{encoded};
    io::SpanSink sink{decoded};
    return codec.decode(source, sink);
  });
  return checked({.level = options.level, .encoding = encoding, .decoding = decoding}, decoded, plain);
}

// With the plain bytes in the GPU's memory, as <streak/cuda.hpp> has them.
Result measure_resident(ByteView plain, const Options& options) {
  std::vector<std::byte> decoded = opposite_of(plain);
  const auto in = engine::make_resident_copy(plain, options.gpu);
  const auto out = engine::make_resident_copy(decoded, options.gpu);
  pipeline::ResidentCodec codec;
  Buffer buffer;
  const auto room = buffer.reserve(max_encoded_size(plain.size()));
  const Report encoding = fastest_of([&] {
    io::SpanSink sink{room};
    return codec.encode({in.get(), plain.size()}, sink, options);
  });
  const Report decoding = fastest_of([&] {
    io::MemorySource source{room.first(encoding.encoded_size)};
    return codec.decode(source, {}, {out.get(), plain.size()}, options);
  });
  engine::copy_to_host({out.get(), plain.size()}, decoded);
  return checked({.level = options.level, .encoding = encoding, .decoding = decoding}, decoded, plain);
}

double rate_of(const Report& report) { return rate(report.plain_size, report.wall.count()); }

std::string text_row(const std::string& name, const Result& result) {
  const Report& report = result.encoding;
  return fmt::format("{:<10}{:>5}{:>9}{:>10.2f}{:>13.2f}{:>13.2f}  {}\n", report.engine, result.level, report.threads,
                     ratio(report.plain_size, report.encoded_size), rate_of(report), rate_of(result.decoding),
                     display_name(name));
}

std::string json_row(const std::string& name, const Result& result) {
  const Report& report = result.encoding;
  return fmt::format(R"({{"file": {}, "engine": "{}", "level": {}, "threads": {}, "plain_bytes": {}, )"
                     R"("encoded_bytes": {}, "ratio": {:.4f}, "encode_gb_per_s": {:.4f}, "decode_gb_per_s": {:.4f}}})"
                     "\n",
                     format::json_string(name), report.engine, result.level, report.threads, report.plain_size,
                     report.encoded_size, ratio(report.plain_size, report.encoded_size), rate_of(report),
                     rate_of(result.decoding));
}

std::vector<Device> devices_to_measure(const Command& command) {
  if (command.options.device != Device::automatic) return {command.options.device};
  try {
    const pipeline::Codec probe{{.device = Device::gpu, .threads = 1}};
    return {Device::reference, Device::cpu, Device::gpu};
  } catch (const Error& error) {
    if (command.verbosity != Verbosity::quiet) report_failure(error, "leaving out the gpu engine");
    return {Device::reference, Device::cpu};
  }
}

}  // namespace

Status run_bench(const Command& command) {
  const std::vector<Device> devices = devices_to_measure(command);
  // The higher levels take seconds a pass, and spend them outside the engine.
  const auto levels = command.level_given ? std::vector{command.options.level} : std::vector{0, 1, 2};
  if (!command.json) print("engine    level  threads     ratio  encode GB/s  decode GB/s  file\n");
  return for_each_input(command, [&](const Task& task) {
    io::FileSource input = open_input(command, task);
    const std::vector<std::byte> plain = io::read_all(input);
    Options options = command.options;
    const auto print_rows = [&](const auto& measure_level) {
      for (const int level : levels) {
        options.level = level;
        print((command.json ? json_row : text_row)(task.input, measure_level(plain, options)));
      }
    };
    for (const Device device : devices) {
      options.device = device;
      print_rows(measure);
      if (device == Device::gpu) print_rows(measure_resident);
    }
  });
}

}  // namespace streak::app
