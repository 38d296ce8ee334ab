#pragma once

#include <cstdint>
#include <optional>

#include "io/file_sink.hpp"
#include "io/file_source.hpp"
#include "io/temporary_name.hpp"

namespace streak::io {

enum class IfExists : uint8_t { refuse, replace };

// "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& file);
// With the dot, in lower case; empty if it has none. .nii.gz is one. The name must be more than the suffix.
std::string suffix_of(std::string_view file_name);

class FileExists : public Error {
 public:
  explicit FileExists(const std::filesystem::path& name) : Error{ErrorCode::io, name.native() + " already exists"} {}
};

// A file that gets its name only once it is whole. Until then, whatever has that name stays as it is.
class NewFile {
 public:
  // If `input` is a named, regular file, this one stays private until it is published. It then takes the input's
  // attributes in place of `mode`, and fails if the input has changed.
  NewFile(std::filesystem::path path, mode_t mode, IfExists if_exists, const FileSource* input = nullptr);

  // Open for reading too.
  const Descriptor& file() const { return file_; }

  // `name` is for messages.
  FileSink make_sink(const std::string& name) const { return {Descriptor::duplicate(file_.get(), name), name, true}; }
  // As things stood when it was made.
  bool replaces_a_file() const { return replaces_a_file_; }

  void publish();

 private:
  bool link_as(const std::filesystem::path& name) const;
  void move_into_place(const std::filesystem::path& from) const;

  std::filesystem::path path_;
  IfExists if_exists_;
  const FileSource* original_;
  bool replaces_a_file_;
  std::optional<TemporaryName> temporary_;
  Descriptor file_;  // Closed first: NFS gives an open file that is removed yet another name.
};

}  // namespace streak::io
