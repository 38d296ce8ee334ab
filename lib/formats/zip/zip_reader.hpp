// A zip file's members, by minizip.
#pragma once

#include "formats/random_access_file.hpp"

namespace streak::formats {

struct ZipMember {
  std::string path;
  uint64_t size = 0;
  uint64_t directory_offset = 0;
};

// For one thread at a time. Several can share a source.
class ZipReader {
 public:
  explicit ZipReader(std::shared_ptr<io::Source> zip);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;

  // With folders too.
  std::vector<ZipMember> list();
  // It may outlive the reader. A member is unpacked, and its CRC compared, unless it `checks_itself` and is large.
  std::shared_ptr<io::Source> open(const ZipMember& member, bool checks_itself, uint64_t max_size);

 private:
  struct Close {
    void operator()(void* handle) const noexcept;
  };

  void check(int status);

  std::shared_ptr<io::Source> source_;
  RandomAccessFile file_{*source_};
  std::unique_ptr<void, Close> handle_;
  Buffer piece_;
};

}  // namespace streak::formats
