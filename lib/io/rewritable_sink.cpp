#include "io/rewritable_sink.hpp"

#include "io/new_file.hpp"

namespace streak::io {

RewritableSink::RewritableSink(Sink& inner) : inner_{&inner}, file_{dynamic_cast<FileSink*>(&inner)} {
  if (file_ != nullptr && file_->is_new_file()) return;
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) throw_system_error(error, "make a temporary file in TMPDIR");
  const NewFile never_published = NewFile::scratch_in(folder);
  file_ = &temporary_.emplace(never_published.make_sink("a temporary file in " + folder.string()));
}

void RewritableSink::finish(ByteView header) {
  file_->finish();
  file_->rewrite_start(header);
  if (!temporary_) return;
  FileSource source = FileSource::from_start(temporary_->file());
  read_pieces(SourceCursor{source}, [&](ByteView piece) { inner_->write(piece); });
}

}  // namespace streak::io
