#include "api/reader.hpp"

#include "api/current_device.hpp"
#include "io/file_source.hpp"
#include "io/memory.hpp"
#include "pipeline/plain_size.hpp"

namespace streak {
namespace {

std::unique_ptr<io::Source> open_seekable(const std::filesystem::path& name) {
  constexpr const char* not_seekable = "it is not a file that can be read at any offset";
  // Before it is opened, which for a FIFO would wait.
  if (std::error_code unknown; is_fifo(name, unknown)) throw Error{not_seekable};
  auto file = std::make_unique<io::FileSource>(name.native());
  if (file->size()) return file;
  if (!S_ISREG(file->status().st_mode)) throw Error{not_seekable};
  // It has no block of its own, so its stated size is not trusted.
  return std::make_unique<io::MemorySource>(io::read_all(*file));
}

}  // namespace

Reader::Input::Input(std::unique_ptr<io::Source> source, const Options& options)
    : options_{pipeline::completed(options)},
      source_{std::move(source)},
      plain_size_{pipeline::plain_size_of(*source_)} {}

Reader::Reader(ByteView encoded, const Options& options)
    : input_{std::make_shared<Input>(std::make_unique<io::MemorySource>(encoded), options)} {}

Reader::Reader(std::vector<std::byte>&& encoded, const Options& options)
    : input_{std::make_shared<Input>(std::make_unique<io::MemorySource>(std::move(encoded)), options)} {}

Reader::Reader(const std::filesystem::path& encoded, const Options& options)
    : input_{std::make_shared<Input>(open_seekable(encoded), options)} {}

uint64_t Reader::size() const { return input_->plain_size(); }

size_t Reader::read(uint64_t offset, std::span<std::byte> plain) const {
  io::SourceView source = input_->view();
  io::SpanSink sink{plain};
  const pipeline::Request request{.range = {.start = offset, .length = plain.size()}};
  return api::keeping_current_device(input_->options(),
                                     [&] { return input_->lend_codec()->decode(source, sink, request).plain_size; });
}

}  // namespace streak
