// libFuzzer's entry. STREAK_FUZZ_TARGET names the target: strk, round_trip, writers, array, attributes, command, zip,
// or a foreign format.
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "fuzz/targets.hpp"
#include "io/sink.hpp"

namespace streak::fuzz {
namespace {

std::function<void(ByteView)> chosen_target() {
  const char* variable = std::getenv("STREAK_FUZZ_TARGET");
  const std::string_view name = variable ? variable : "";
  if (name == "strk") return read_strk;
  if (name == "round_trip") return round_trip;
  if (name == "array") return read_array;
  if (name == "attributes") return use_attributes;
  if (name == "command") return read_command;
  if (name == "zip") return read_zip;
  for (const formats::Format* format : formats::all_formats()) {
    if (is_foreign(*format) && name == format->name) return [format](ByteView input) { read_foreign(*format, input); };
  }
  require(name == "writers", "STREAK_FUZZ_TARGET names a target");
  return write_foreign;
}

}  // namespace

void require(bool holds, const char* what) {
  if (holds) return;
  fmt::print(stderr, "it does not hold that {}\n", what);
  std::abort();
}

std::optional<Data> collect(const std::function<void(io::Sink&)>& write) try {
  Data bytes;
  io::VectorSink sink{bytes};
  io::LimitedSink limited{sink, most_output};
  write(limited);
  return bytes;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace streak::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = streak::fuzz::chosen_target();
  target(std::as_bytes(std::span{data, size}));
  return 0;
}
