#include "io/spool.hpp"

#include "io/file_source.hpp"
#include "io/rewritable_sink.hpp"

namespace streak::io {

void Spool::write(ByteView bytes) {
  constexpr size_t most_in_memory = 16 * MiB;
  if (!file_ && bytes.size() > most_in_memory - memory_.size()) {
    file_.emplace(make_temporary_file()).make_holes();
    file_->write(std::exchange(memory_, {}));
  }
  if (file_) {
    file_->write(bytes);
  } else {
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
  }
}

std::unique_ptr<Source> Spool::finish() {
  if (!file_) return std::make_unique<MemorySource>(std::move(memory_));
  file_->finish();
  // NOLINTNEXTLINE(modernize-make-unique): a source cannot be moved.
  return std::unique_ptr<Source>{new FileSource{FileSource::from_start(file_->file())}};
}

}  // namespace streak::io
