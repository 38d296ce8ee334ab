// What the headers of NRRD and MetaImage files share: lines of text, a grid in ITK's space, and free keys.
#pragma once

#include <map>

#include "formats/format.hpp"

namespace streak::formats {

class HeaderLines {
 public:
  explicit HeaderLines(ByteReader& in) : in_{&in} {}

  // Without its end. Nothing at the file's end. It lasts until the next call.
  std::optional<std::string_view> next();
  uint64_t number() const { return number_; }

 private:
  ByteReader* in_;
  std::string line_;
  uint64_t number_ = 0;
};

// The fields that a format defines. Each getter throws if the field is there, but does not hold such a value.
class HeaderFields {
 public:
  // Throws if it has another value already.
  void add(const std::string& name, std::string_view value);

  // Null if there is none.
  const std::string* find(const std::string& name) const;
  const std::string& required(const std::string& name) const;
  std::optional<int64_t> integer(const std::string& name, int64_t least) const;
  // Empty if there is none. NaN stands for a number that is not known.
  std::vector<double> numbers(const std::string& name, size_t count) const;
  Shape shape(const std::string& axes_name, const std::string& lengths_name) const;

  [[noreturn]] void refuse_value(const std::string& name, std::string_view wanted) const;

 private:
  std::map<std::string, std::string> values_;
};

// Nothing unless all the words are numbers, or NaN.
std::optional<std::vector<double>> parse_numbers(std::span<const std::string_view> words);

// Where the voxels are, with x to the left, y to the back and z up. Each vector has as many parts as the origin.
struct Grid {
  // For each axis but that of layers: from one voxel to the next.
  std::vector<std::vector<double>> steps;
  std::vector<double> origin;
};

double norm(const std::vector<double>& step);

void set_grid(Attributes& attributes, const Grid& grid);
// For so many of the array's axes, in a space of at least as many.
Grid grid_of(const ArraySpec& spec, size_t axes, size_t space_axes);
// Whether fewer than three axes leave the plane of x and y, so that a space of as many cannot hold them.
bool is_oblique(const ArraySpec& spec, size_t axes);

// Names and texts that the format gives no meaning. Those of Slicer's segments become the attribute `segments`.
using Keys = std::vector<std::pair<std::string, std::string>>;
void set_keys(Attributes& attributes, Keys keys);
Keys keys_of(const ArraySpec& spec);

}  // namespace streak::formats
