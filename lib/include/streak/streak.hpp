// The .strk codec. See streak(3).
//
// Any number of threads may call the functions at once. They print nothing, leave signals alone, and start CUDA only if
// the options ask for it. Bad input, bad options and refused system calls throw streak::Error, and a lack of memory
// std::bad_alloc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

#include <streak/error.hpp>
#include <streak/io.hpp>
#include <streak/options.hpp>

namespace streak {

namespace pipeline {
class Pipeline;
class SeekableInput;
}  // namespace pipeline

std::vector<std::byte> encode(std::span<const std::byte> plain, const Options& options = {});
std::vector<std::byte> decode(std::span<const std::byte> encoded, const Options& options = {});

// Into the caller's memory, which must not overlap the input. They return the size, and throw if it does not fit.
std::size_t encode_into(std::span<const std::byte> plain, std::span<std::byte> encoded, const Options& options = {});
std::size_t decode_into(std::span<const std::byte> encoded, std::span<std::byte> plain, const Options& options = {});

// A capacity that is enough for any plain bytes of this size, with any options.
std::size_t max_encoded_size(std::size_t plain_size);
// As the input states it. Nothing is decoded. A source must have a size.
std::uint64_t decoded_size(std::span<const std::byte> encoded);
std::uint64_t decoded_size(io::Source& encoded);
// The plain size of the frames that the options make. Threads work on different frames, and a read decodes whole ones.
std::size_t frame_size(const Options& options);

// The output replaces any file of its name, but only once it is whole.
void encode_file(const std::filesystem::path& plain, const std::filesystem::path& encoded, const Options& options = {});
void decode_file(const std::filesystem::path& encoded, const std::filesystem::path& plain, const Options& options = {});

// To the input's end, in bounded memory and without seeking. One thread may read while another writes.
void encode_stream(std::istream& plain, std::ostream& encoded, const Options& options = {});
void decode_stream(std::istream& encoded, std::ostream& plain, const Options& options = {});

// Keeps its threads, its buffers and its GPU from call to call. One call at a time: give each thread its own.
class Context {
 public:
  // Throws if the options are out of range, or ask for a GPU that cannot be used.
  explicit Context(const Options& options = {});
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  // As the functions of the same names.
  std::vector<std::byte> encode(std::span<const std::byte> plain);
  std::vector<std::byte> decode(std::span<const std::byte> encoded);
  std::size_t encode_into(std::span<const std::byte> plain, std::span<std::byte> encoded);
  std::size_t decode_into(std::span<const std::byte> encoded, std::span<std::byte> plain);
  void encode_file(const std::filesystem::path& plain, const std::filesystem::path& encoded);
  void decode_file(const std::filesystem::path& encoded, const std::filesystem::path& plain);
  void encode_stream(std::istream& plain, std::ostream& encoded);
  void decode_stream(std::istream& encoded, std::ostream& plain);

  // The general forms. `test` checks all that `decode` would, and writes nothing.
  io::Report encode(io::Source& plain, io::Sink& encoded, const io::Request& request = {});
  io::Report decode(io::Source& encoded, io::Sink& plain, const io::Request& request = {});
  io::Report test(io::Source& encoded, const io::Request& request = {});

 private:
  friend pipeline::Pipeline;
  std::unique_ptr<pipeline::Pipeline> pipeline_;
};

// Reads any range of the plain bytes, and unpacks only the frames that hold it. Copies share the input. Frames that a
// read cuts are kept as runs, in one cache for the process.
class Reader {
 public:
  // The bytes must outlive the reader.
  explicit Reader(std::span<const std::byte> encoded, const Options& options = {});
  // Takes the bytes over.
  explicit Reader(std::vector<std::byte>&& encoded, const Options& options = {});
  explicit Reader(const std::filesystem::path& encoded, const Options& options = {});
  // The source has a size, and must outlive the reader.
  explicit Reader(io::Source& encoded, const Options& options = {});
  // Moving copies, so a moved-from reader stays valid.
  Reader(const Reader&) = default;
  Reader& operator=(const Reader&) = default;

  // As the input states it.
  std::uint64_t size() const;

  // Fills `plain` from `offset` on, and returns how many bytes that was: fewer only at the end. Throws if `offset` is
  // past the end.
  std::size_t read(std::uint64_t offset, std::span<std::byte> plain) const;

 private:
  friend pipeline::SeekableInput;
  explicit Reader(std::shared_ptr<pipeline::SeekableInput> input) : input_{std::move(input)} {}

  std::shared_ptr<pipeline::SeekableInput> input_;
};

// Of the cache that all readers and arrays share; 192 MiB at first. Returns the size that it had.
std::size_t set_cache_size(std::size_t bytes);

}  // namespace streak
