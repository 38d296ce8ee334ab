// Encodes a mask, decodes it, and reads one row without the rest.
#include <algorithm>
#include <iostream>

#include <streak/streak.hpp>

int main() try {
  constexpr std::size_t length = 4096;
  std::vector<std::byte> mask(length * length);
  for (std::size_t row = 0; row < length; ++row) std::fill_n(&mask[row * length], row, std::byte{1});

  const std::vector<std::byte> encoded = streak::encode(mask, {.level = 2});
  if (streak::decode(encoded, {.max_output = mask.size()}) != mask) return 1;

  std::vector<std::byte> row(length);
  streak::Reader{encoded}.read(1000 * length, row);
  std::cout << std::ranges::count(row, std::byte{1}) << " pixels are set in row 1000\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
