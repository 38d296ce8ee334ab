#include "io/rewritable_sink.hpp"

#include "io/new_file.hpp"

namespace streak::io {

FileSink make_temporary_file() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) throw_system_error(error, "make a temporary file in TMPDIR");
  return NewFile::scratch_in(folder).make_sink("a temporary file in " + folder.string());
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
