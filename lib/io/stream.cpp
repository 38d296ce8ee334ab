#include "io/stream.hpp"

#include <cstdio>
#include <fstream>
#include <iostream>
#include <string>

#include "support/error.hpp"

namespace streak::io {
namespace {

std::streambuf* buffer_of(const std::ios& stream, const std::string& role) {
  const auto* file = dynamic_cast<const std::filebuf*>(stream.rdbuf());
  if (!stream || (file && !file->is_open()))
    throw Error{ErrorCode::io, "the " + role + " stream is not open, or has failed before"};
  return stream.rdbuf();
}

// std::cin reads through stdio, and reports an error only by a short count.
bool was_interrupted(const std::streambuf* buffer) {
  if (buffer != std::cin.rdbuf() || std::ferror(stdin) == 0) return false;
  if (errno != EINTR) throw_errno("read the input stream");
  std::clearerr(stdin);
  return true;
}

[[noreturn]] void cannot_write() { throw Error{ErrorCode::io, "cannot write the output stream"}; }

}  // namespace

StreamSource::StreamSource(std::istream& stream) : stream_{buffer_of(stream, "input")} {}

ByteView StreamSource::read(uint64_t /*offset*/, std::span<std::byte> buffer) try {
  size_t size = 0;
  do {
    const auto rest = buffer.subspan(size);
    size += static_cast<size_t>(stream_->sgetn(reinterpret_cast<char*>(rest.data()), std::ssize(rest)));
  } while (size < buffer.size() && was_interrupted(stream_));
  return buffer.first(size);
} catch (const std::ios::failure& failure) {
  throw Error{ErrorCode::io, "cannot read the input stream: " + failure.code().message(), failure.code()};
}

StreamSink::StreamSink(std::ostream& stream) : stream_{buffer_of(stream, "output")} {}

void StreamSink::write(ByteView bytes) {
  if (stream_->sputn(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)) != std::ssize(bytes)) {
    cannot_write();
  }
}

void StreamSink::flush() {
  if (stream_->pubsync() != 0) cannot_write();
}

}  // namespace streak::io
