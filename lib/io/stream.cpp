#include "io/stream.hpp"

#include <cstdio>
#include <fstream>
#include <iostream>
#include <string>

#include <streak/error.hpp>

#include "io/descriptor.hpp"

namespace streak::io {
namespace {

std::streambuf* buffer_of(const std::ios& stream, const std::string& role) {
  const auto* file = dynamic_cast<const std::filebuf*>(stream.rdbuf());
  if (!stream || (file && !file->is_open())) throw Error{"the " + role + " stream is not open, or has failed before"};
  return stream.rdbuf();
}

// std::cin reads through stdio, and tells of an error only by a short count.
bool was_interrupted(const std::streambuf* buffer) {
  if (buffer != std::cin.rdbuf() || std::ferror(stdin) == 0) return false;
  if (errno != EINTR) throw_errno("read the input stream");
  std::clearerr(stdin);
  return true;
}

[[noreturn]] void cannot_write() { throw Error{"cannot write the output stream"}; }

}  // namespace

StreamSource::StreamSource(std::istream& stream) : buffer_{buffer_of(stream, "input")} {}

Claim StreamSource::claim(std::span<std::byte> room) try {
  size_t size = 0;
  do {
    const auto rest = room.subspan(size);
    size += static_cast<size_t>(buffer_->sgetn(reinterpret_cast<char*>(rest.data()), std::ssize(rest)));
  } while (size < room.size() && was_interrupted(buffer_));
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
