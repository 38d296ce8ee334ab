#include "io/stream.hpp"

#include <istream>
#include <ostream>
#include <string>

#include <streak/error.hpp>

namespace streak::io {
namespace {

std::streambuf* buffer_of(const std::ios& stream, const std::string& role) {
  if (!stream) throw Error{"the " + role + " stream is not open, or has failed before"};
  return stream.rdbuf();
}

[[noreturn]] void cannot_write() { throw Error{"cannot write the output stream"}; }

}  // namespace

StreamSource::StreamSource(std::istream& stream) : buffer_{buffer_of(stream, "input")} {}

Claim StreamSource::claim(std::span<std::byte> room) try {
  const auto size = static_cast<size_t>(buffer_->sgetn(reinterpret_cast<char*>(room.data()), std::ssize(room)));
  claimed_ += size;
  return {.offset = claimed_ - size, .size = size, .fetched = true};
} catch (const std::ios::failure& failure) {
  throw Error{"cannot read the input stream: " + failure.code().message()};
}

StreamSink::StreamSink(std::ostream& stream) : buffer_{buffer_of(stream, "output")} {}

void StreamSink::write(std::span<const std::byte> bytes) {
  if (buffer_->sputn(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)) != std::ssize(bytes)) {
    cannot_write();
  }
}

void StreamSink::flush() {
  if (buffer_->pubsync() != 0) cannot_write();
}

}  // namespace streak::io
