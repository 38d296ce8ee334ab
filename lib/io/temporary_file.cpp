#include "io/temporary_file.hpp"

#include "io/new_file.hpp"

namespace streak::io {

FileSink make_temporary_file() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) throw_system_error(error, "make a temporary file in TMPDIR");
  return NewFile::scratch_in(folder).make_sink("a temporary file in " + folder.string());
}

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

RewritableSink::RewritableSink(Sink& inner) : inner_{&inner}, file_{dynamic_cast<FileSink*>(&inner)} {
  if (file_ == nullptr || !file_->is_new_file()) file_ = &temporary_.emplace(make_temporary_file());
}

void RewritableSink::finish() {
  if (!temporary_) return;
  temporary_->finish();
  FileSource source = FileSource::from_start(temporary_->file());
  read_pieces(SourceCursor{source}, [&](ByteView piece) { inner_->write(piece); });
}

}  // namespace streak::io
