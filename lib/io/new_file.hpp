#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "io/file_sink.hpp"
#include "io/file_source.hpp"
#include "io/rights.hpp"
#include "io/temporary_name.hpp"

namespace streak::io {

enum class IfExists : uint8_t { refuse, replace };

// "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& file);
class FileExists : public Error {
 public:
  explicit FileExists(const std::filesystem::path& name) : Error{ErrorCode::io, name.native() + " already exists"} {}
};

// A file that gets its name only once it is whole. Until then, whatever has that name stays as it is.
class NewFile {
 public:
  // It gets no right that a file which it replaces lacks, or that an input lacks. With neither, it follows the umask.
  // A named, regular `input` also gives it its times and its extended attributes, and must not change meanwhile.
  NewFile(std::filesystem::path path, IfExists if_exists, const FileSource* input = nullptr);

  // A private one, which is not meant to get a name.
  static NewFile scratch_in(const std::filesystem::path& folder) { return NewFile{folder / "streak", Rights{}}; }

  // For a further input whose data it is to hold. It then takes no times and no extended attributes.
  void restrict_to(const FileSource& input);

  // Open for reading too.
  const Descriptor& file() const { return file_; }

  // `name` is for messages.
  FileSink make_sink(const std::string& name) const { return {Descriptor::duplicate(file_.get(), name), name, true}; }
  // If it replaces a file, it is synced first, so that a power cut leaves one of the two.
  void publish();

 private:
  NewFile(std::filesystem::path path, const Rights& rights);
  void create();
  void restrict_to(const std::optional<Rights>& rights);
  bool link_as(const std::filesystem::path& name) const;
  void move_into_place(const std::filesystem::path& from) const;

  std::filesystem::path path_;
  IfExists if_exists_ = IfExists::refuse;
  const FileSource* original_ = nullptr;
  bool takes_attributes_ = true;
  std::optional<Rights> rights_;
  std::optional<TemporaryName> temporary_;
  Descriptor file_;  // Closed first: NFS gives an open file that is removed yet another name.
};

// Makes a regular file of what `fill` writes, and then gives it the name. So it never meets a pipe, or raises SIGPIPE.
// `input` is as for NewFile.
void write_file(const std::filesystem::path& name, const FileSource* input, const std::function<void(Sink&)>& fill);

}  // namespace streak::io
