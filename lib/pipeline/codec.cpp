#include "pipeline/codec.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "format/strk/reader.hpp"
#include "format/strk/writer.hpp"
#include "pipeline/processors.hpp"

namespace streak::pipeline {
namespace {

engine::Engine make_engine(Device device, const Options& options) {
  if (device == Device::gpu) return engine::make_gpu_engine(options.threads, options.gpu);
  if (device == Device::reference) return engine::make_reference_engine(options.threads);
  return engine::make_cpu_engine(options.threads);
}

}  // namespace

Options completed(Options options) {
  if (options.level < 0 || options.level > max_level) {
    throw Error{fmt::format("level {} is not from 0 to {}", options.level, max_level)};
  }
  if (options.device > Device::reference) throw Error{"the device is not one of streak::Device"};
  if (options.width > max_width) throw Error{fmt::format("width {} is over {}", options.width, max_width)};
  if (options.stride > max_stride)
    throw Error{fmt::format("stride {} is over {}", options.stride.value_or(0), max_stride)};
  options.threads = std::min(options.threads != 0 ? options.threads : usable_processors(), max_threads);
  return options;
}

Codec::Codec(const Options& options) : options_{completed(options)} {
  if (options_.device != Device::automatic) engine_for(options_.device);
}

Codec::Codec(const Options& options, engine::Engine engine) : options_{options} {
  engines_.emplace(options.device, std::move(engine));
}

Report Codec::encode(io::Source& source, io::Sink& sink, const Request& request) {
  return encode(source, *strk::make_writer(sink, options_.level, workshop_), request);
}

Report Codec::encode(io::Source& source, format::Writer& writer, const Request& request) {
  auto& engine = choose_engine(Direction::encode, [&] {
    return std::min(source.data_size(), request.range.size_within(source.size().value_or(0)));
  });
  return with_start_up(pipeline::encode(source, writer, engine, options_, request));
}

Report Codec::decode(io::Source& source, io::Sink& sink, const Request& request) {
  return decode(source, *strk::make_reader(source, workshop_), sink, request);
}

Report Codec::decode(io::Source& source, format::Reader& reader, io::Sink& sink, const Request& request) {
  auto& engine = choose_engine(Direction::decode, [&] {
    const auto forecast = reader.forecast();
    return forecast ? std::min(forecast->work, request.range.size_within(forecast->plain_size)) : 0;
  });
  return with_start_up(pipeline::decode(source, reader, sink, engine, options_, request));
}

Report Codec::test(io::Source& source, format::Reader& reader, const Request& request) {
  if (io::NullSink nowhere; options_.verify) return decode(source, reader, nowhere, request);
  auto& engine = choose_engine(Direction::decode, [] { return 0; });
  return with_start_up(check(source, reader, engine, options_, request));
}

Report Codec::convert(io::Source& source, format::Reader& reader, format::Writer& writer, const Request& request) {
  auto& engine = choose_engine(Direction::encode, [] { return 0; });  // An engine sees little of it.
  return with_start_up(pipeline::convert(source, reader, writer, engine, options_, request));
}

std::vector<Codec> Codec::split() {
  Options options = options_;
  options.threads = 1;
  if (options.device == Device::automatic) options.device = Device::cpu;
  engine::Engine share = engine_for(options.device);
  std::vector<Codec> codecs;
  for (const auto& lane : std::exchange(share.lanes, {})) {
    share.lanes = {lane};
    codecs.push_back({options, share});
  }
  return codecs;
}

engine::Engine& Codec::choose_engine(Direction direction, const std::function<uint64_t()>& measure_work) {
  if (options_.device != Device::automatic) return engine_for(options_.device);
  const auto pays = [&](uint64_t work) { return gpu_pays(direction, work, options_.threads); };
  if (!gpu_unusable_ && pays(max_plain_bytes) && pays(measure_work())) {
    try {
      return engine_for(Device::gpu);
    } catch (const Error&) {
      gpu_unusable_ = true;  // Nobody asked for it, and the CPU gives the same bytes.
    }
  }
  return engine_for(Device::cpu);
}

engine::Engine& Codec::engine_for(Device device) {
  if (const auto known = engines_.find(device); known != engines_.end()) return known->second;
  Stopwatch watch;
  auto& engine = engines_.emplace(device, make_engine(device, options_)).first->second;
  start_up_ += watch.lap();
  return engine;
}

Report Codec::with_start_up(Report report) {
  report.start_up = std::exchange(start_up_, {});
  return report;
}

}  // namespace streak::pipeline
