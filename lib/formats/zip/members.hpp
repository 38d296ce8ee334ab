// A zip file's members. minizip lists them, and any thread then reads one without it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/source.hpp"

namespace streak::formats {

struct ZipMember {
  std::string path;
  uint64_t size = 0;
  uint64_t stored_size = 0;
  uint64_t header_offset = 0;
  uint32_t crc = 0;
  uint16_t method = 0;
  bool is_encrypted = false;
};

// With folders too. The source has a size.
std::vector<ZipMember> list_members(io::Source& zip);

// It is unpacked, and its CRC compared, unless it `checks_itself` and is large.
std::shared_ptr<io::Source> open_member(const std::shared_ptr<io::Source>& zip, const ZipMember& member,
                                        bool checks_itself, uint64_t max_size);

}  // namespace streak::formats
