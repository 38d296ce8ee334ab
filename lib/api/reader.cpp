#include "api/reader.hpp"

#include "api/current_device.hpp"
#include "format/strk/scanner.hpp"
#include "io/file_source.hpp"
#include "io/memory.hpp"

namespace streak {
namespace {

constexpr const char* not_seekable = "it is not a file that can be read at any offset";

}  // namespace

Reader::Input::Input(ByteView encoded, const Options& options)
    : options_{pipeline::completed(options)}, source_{std::make_unique<io::MemorySource>(encoded)} {}

Reader::Input::Input(std::vector<std::byte>&& encoded, const Options& options)
    : options_{pipeline::completed(options)},
      owned_{std::move(encoded)},
      source_{std::make_unique<io::MemorySource>(owned_)} {}

Reader::Input::Input(const std::filesystem::path& encoded, const Options& options)
    : options_{pipeline::completed(options)}, source_{open(encoded)} {}

std::unique_ptr<io::Source> Reader::Input::open(const std::filesystem::path& name) {
  // Before it is opened, which for a FIFO would wait.
  if (std::error_code unknown; is_fifo(name, unknown)) throw Error{not_seekable};
  auto file = std::make_unique<io::FileSource>(name.native());
  if (file->size()) return file;
  if (!S_ISREG(file->status().st_mode)) throw Error{not_seekable};
  owned_ = io::read_all(*file);  // It has no block of its own, so its stated size is not trusted.
  return std::make_unique<io::MemorySource>(owned_);
}

uint64_t Reader::Input::measure() const {
  if (const auto forecast = strk::add_up_streams(*source_)) return forecast->plain_size;
  // The trailers do not add up. The scanner can say what is wrong.
  return strk::scan_whole(*source_);
}

Reader::Reader(ByteView encoded, const Options& options) : input_{std::make_shared<Input>(encoded, options)} {}

Reader::Reader(std::vector<std::byte>&& encoded, const Options& options)
    : input_{std::make_shared<Input>(std::move(encoded), options)} {}

Reader::Reader(const std::filesystem::path& encoded, const Options& options)
    : input_{std::make_shared<Input>(encoded, options)} {}

uint64_t Reader::size() const { return input_->plain_size(); }

size_t Reader::read(uint64_t offset, std::span<std::byte> plain) const {
  io::SourceView source = input_->view();
  io::SpanSink sink{plain};
  const pipeline::Request request{.range = {.start = offset, .length = plain.size()}};
  return api::keeping_current_device(input_->options(),
                                     [&] { return input_->lend_codec()->decode(source, sink, request).plain_size; });
}

}  // namespace streak
