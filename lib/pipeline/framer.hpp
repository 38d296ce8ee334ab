#pragma once

#include <streak/options.hpp>

#include "detect/layout.hpp"
#include "format/format.hpp"

namespace streak::pipeline {

// The encoder's decisions about a cell. They are the same wherever its bytes lie, and so is the file.
class Framer {
 public:
  Framer(const Options& options, const format::Wishes& wishes)
      : width_{options.width}, stride_{options.stride}, wishes_{wishes} {}

  size_t grid_bytes() const { return wishes_.grid_bytes; }

  detect::Subject subject(uint64_t offset, size_t size, detect::Subject::Read read) const {
    return {.size = size, .read = std::move(read), .offset = offset, .given_width = width_};
  }

  detect::Guess guess(const detect::Subject& cell) const;

  // A fill, or the runs with as much of their shape as the writer wants.
  Frame frame_of(const Runs& runs) const;

 private:
  size_t width_;
  std::optional<size_t> stride_;
  format::Wishes wishes_;
};

}  // namespace streak::pipeline
