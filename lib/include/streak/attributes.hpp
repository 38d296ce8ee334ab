// What a file says of an array beside its items, such as a palette or an id. streak-arrays(7) lists the names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace streak {

struct Attribute;
using Attributes = std::vector<Attribute>;

// NOLINTBEGIN(misc-no-recursion): a group holds attributes.
struct Attribute {
  // A number, a list or an object, as the source wrote it.
  struct Json {
    std::string text;

    bool operator==(const Json&) const = default;
  };
  using Numbers = std::vector<double>;
  using Binary = std::vector<std::byte>;
  using Palette = std::vector<std::array<std::uint8_t, 4>>;  // RGBA, for each index.
  using Value = std::variant<std::string, Json, Numbers, Binary, Palette, Attributes, std::vector<Attributes>>;

  std::string name;
  Value value;

  bool operator==(const Attribute&) const = default;
};
// NOLINTEND(misc-no-recursion)

// From the indices of the first three axes to a place in space, as nibabel has it.
using Affine = std::array<std::array<double, 4>, 4>;

}  // namespace streak
