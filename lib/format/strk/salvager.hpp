#pragma once

#include <mutex>

#include "format/format.hpp"
#include "format/strk/survey.hpp"
#include "io/memory.hpp"

namespace streak::strk {

// Reads every intact frame of a damaged file, and gives zeros for the rest.
class Salvager final : public format::Reader {
 public:
  // Throws if nothing is left. A source without a size is read into memory.
  explicit Salvager(io::Source& source);

  std::unique_ptr<format::Unpacker> make_unpacker() override;
  uint64_t bytes_taken() const override { return source_->size().value_or(0); }
  std::optional<format::Forecast> forecast() const override {
    return format::Forecast{.plain_size = survey_.plain_size};
  }

  // These two once all is read. The ranges are in order, and joined where they touch.
  std::vector<io::Range> lost() const;
  // What is wrong besides. If both are empty, the file is whole.
  std::span<const std::string> faults() const { return survey_.doubts; }

 private:
  class Unpacker;

  std::optional<io::MemorySource> held_;
  const io::Source* source_;
  Survey survey_;
  size_t next_frame_ = 0;
  uint64_t plain_offset_ = 0;
  std::mutex mutex_;
  std::vector<io::Range> lost_;
};

}  // namespace streak::strk
