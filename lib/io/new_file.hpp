#pragma once

#include <cstdint>
#include <filesystem>

#include "io/descriptor.hpp"

namespace streak::io {

enum class IfExists : uint8_t { refuse, replace };

// A file that gets its name only once it is whole. Until then, whatever has that name stays as it is.
class NewFile {
 public:
  NewFile(std::filesystem::path path, mode_t mode, IfExists if_exists);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile() = default;

  const Descriptor& file() const { return file_; }

  // Takes over the owner where that is allowed, and the mode and the times.
  void copy_attributes(const struct stat& original) const;

  void publish();

 private:
  // A name beside the final one, which is removed unless it was renamed.
  struct TemporaryName {
    TemporaryName() = default;
    TemporaryName(const TemporaryName&) = delete;
    TemporaryName& operator=(const TemporaryName&) = delete;
    ~TemporaryName();

    std::filesystem::path path;
  };

  bool link_as(const std::filesystem::path& name) const;
  bool rename_into_place();
  [[noreturn]] void refuse() const;

  std::filesystem::path path_;
  IfExists if_exists_;
  Descriptor file_;
  TemporaryName temporary_;
};

}  // namespace streak::io
