#include "pipeline/trial.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "io/memory.hpp"
#include "pipeline/codec.hpp"
#include "pipeline/resident_codec.hpp"

namespace streak::pipeline {
namespace {

// As lz4 and zstd do, it keeps the fastest pass.
template <class Pass>
Report fastest_of(const Pass& pass) {
  constexpr Seconds budget{0.3};
  Report fastest = pass();
  for (Seconds spent{}; spent < budget;) {
    Stopwatch watch;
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

Trial checked(const Trial& trial, ByteView decoded, ByteView plain) {
  if (std::ranges::equal(decoded, plain)) return trial;
  throw Error{fmt::format("the {} engine changed the data", trial.encoding.engine)};
}

}  // namespace

Trial try_on_host(ByteView plain, const Options& options) {
  Codec codec{options};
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

Trial try_resident(ByteView plain, const Options& options) {
  std::vector<std::byte> decoded = opposite_of(plain);
  const auto in = engine::make_resident_copy(plain, options.gpu);
  const auto out = engine::make_resident_copy(decoded, options.gpu);
  ResidentCodec codec;
  std::vector<std::byte> encoded;
  io::VectorSink growing{encoded};
  codec.encode({in.get(), plain.size()}, growing, options);  // The timed passes then know how much room they need.
  const Report encoding = fastest_of([&] {
    io::SpanSink sink{encoded};
    return codec.encode({in.get(), plain.size()}, sink, options);
  });
  const Report decoding = fastest_of([&] {
    io::MemorySource source{encoded};
    return codec.decode(source, {}, {out.get(), plain.size()}, options);
  });
  engine::copy_to_host({out.get(), plain.size()}, decoded);
  return checked({.level = options.level, .encoding = encoding, .decoding = decoding}, decoded, plain);
}

}  // namespace streak::pipeline
