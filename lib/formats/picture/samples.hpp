// Any array's values as a picture's samples.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

inline bool is_sample_type(Dtype dtype) { return dtype.kind() == 'u' && dtype.size() <= 2; }

// Throws if its colours would mean something else in such a file.
void check_colour_space(const ArraySpec& spec, std::string_view file);

// An array that has been read, since its values decide what it becomes.
class HeldArray {
 public:
  explicit HeldArray(RunSourcePtr source);

  // The largest value, if all are whole numbers from 0 to 65535.
  std::optional<uint64_t> largest_sample() const;
  // Each value as a uint8, or else a uint16; or it throws, with this advice. One of these two can be called, once.
  RunSourcePtr samples(std::string_view file, std::string_view advice = "");
  // Each as the RGB colour of its place among the values, with 0 black.
  RunSourcePtr colours();

 private:
  std::optional<Scalar> first_non_sample() const;
  RunSourcePtr mapped(ArraySpec spec, std::function<ItemBuffer(Scalar)> map);

  ArraySpec spec_;
  Array array_;
  Pass pass_{Options{.threads = 1, .max_output = io::no_limit}};
};

}  // namespace streak::formats
