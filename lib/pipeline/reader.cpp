// Reader, and the functions that describe encoded data without decoding it.
#include "pipeline/seekable_input.hpp"

namespace streak {
namespace {

[[noreturn]] void not_seekable() {
  fail(ErrorCode::invalid_argument, "it is not a file that can be read at any offset");
}

std::unique_ptr<io::Source> open_seekable(const std::filesystem::path& name) {
  if (std::error_code unknown; is_fifo(name, unknown)) not_seekable();  // Before it is opened, which would wait.
  auto file = std::make_unique<io::FileSource>(name.native());
  file->refuse_changes();
  if (file->size()) return file;
  if (!S_ISREG(file->status().st_mode)) not_seekable();
  // It has no block of its own, so its stated size is not trusted.
  return std::make_unique<io::MemorySource>(io::read_all(*file));
}

}  // namespace

// Runs are listed only while a value and four bytes for each take no more than the frame does. No coding passes that by
// more than a byte for every 15 items. The rest is for headers and the index.
size_t max_encoded_size(size_t plain_size) {
  if (plain_size > max_plain_bytes) fail(ErrorCode::limit_exceeded, "{}", too_many_plain_bytes);
  return plain_size + plain_size / 8 + 256;
}

size_t frame_size(const Options& options) {
  pipeline::validate_options(options);
  return options.frame_size != 0 ? options.frame_size : codec::levels.at(static_cast<size_t>(options.level)).frame_size;
}

uint64_t decoded_size(io::Source& encoded) {
  if (!encoded.size()) not_seekable();
  const auto stated = container::add_up_streams(encoded);
  return stated ? stated->plain_size : container::scan_whole(encoded);  // Which throws the reason.
}

uint64_t decoded_size(ByteView encoded) {
  io::MemorySource source{encoded};
  return decoded_size(source);
}

io::FileInfo io::list_frames(Source& encoded, const std::function<void(const FrameInfo&)>& visit) {
  container::Scanner scanner{encoded};
  for (Buffer buffer; const auto frame = scanner.next(buffer);) {
    const codec::FrameHeader& header = frame->header;
    visit({.position = frame->position,
           .coding = name_of(header.coding),
           .plain_size = header.size,
           .payload_size = header.payload_size,
           .runs = header.runs,
           .width = header.layout.width,
           .phase = header.layout.phase,
           .stride = header.stride});
  }
  return {.plain_size = scanner.plain_size(),
          .encoded_size = scanner.position(),
          .streams = scanner.streams(),
          .has_attributes = scanner.attribute_records() > 0};
}

using pipeline::SeekableInput;

Reader::Reader(ByteView encoded, const Options& options)
    : input_{std::make_shared<SeekableInput>(std::make_unique<io::MemorySource>(encoded), options)} {}

Reader::Reader(std::vector<std::byte>&& encoded, const Options& options)
    : input_{std::make_shared<SeekableInput>(std::make_unique<io::MemorySource>(std::move(encoded)), options)} {}

Reader::Reader(const std::filesystem::path& encoded, const Options& options)
    : input_{std::make_shared<SeekableInput>(open_seekable(encoded), options)} {}

Reader::Reader(io::Source& encoded, const Options& options)
    : input_{std::make_shared<SeekableInput>(std::shared_ptr<io::Source>{std::shared_ptr<void>{}, &encoded}, options)} {
}

uint64_t Reader::size() const { return input_->plain_size(); }

size_t Reader::read(uint64_t offset, std::span<std::byte> plain) const { return input_->read(offset, plain); }

}  // namespace streak
