#pragma once

#include "container/record.hpp"
#include "io/source.hpp"

namespace streak::container {

struct Record {
  // As the header states it.
  uint64_t end() const;

  RecordHeader header;
  uint64_t position = 0;
  bool follows_damage = false;
  bool is_cut = false;  // The next header, or the file's end, comes before its own end.
};

// Finds the headers that are left in a damaged file. What cannot be read counts as damaged.
class RecordFinder {
 public:
  // `source` has a size.
  explicit RecordFinder(io::Source& source);

  std::optional<Record> next();

 private:
  bool follows_on(const Record& record, const Record& next) const;
  std::optional<Record> first_from(uint64_t position) const;
  ByteView read(uint64_t position, std::span<std::byte> buffer) const;
  std::optional<Record> record_at(uint64_t position) const;
  uint64_t search(uint64_t from) const;

  io::Source* source_;
  uint64_t size_;
  std::optional<Record> next_;
};

}  // namespace streak::container
