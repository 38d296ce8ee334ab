// COCO's compressed string of counts. It needs nothing else, so that kernels can use it too.
//
// A number is five bits to a letter, the lowest first, in two's complement. From the fourth on, each is a difference
// from the count before last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace streak::coco_string {

inline constexpr int letter_bits = 5;
inline constexpr int value_mask = 0x1F;
inline constexpr int sign_bit = 0x10;
inline constexpr int more_follows = 0x20;
inline constexpr char first_letter = '0';
inline constexpr std::size_t first_difference = 3;

constexpr bool is_letter(char letter) { return letter >= first_letter && letter < first_letter + 2 * more_follows; }

// Calls write(char) for each letter of one of a mask's counts.
template <class Count, class Write>
constexpr void write_count(const Count* counts, std::size_t index, const Write& write) {
  auto number = static_cast<int64_t>(counts[index]);
  if (index >= first_difference) number -= static_cast<int64_t>(counts[index - 2]);
  for (bool more = true; more;) {
    const auto bits = static_cast<int>(number & value_mask);
    number >>= letter_bits;
    more = number != ((bits & sign_bit) != 0 ? -1 : 0);
    write(static_cast<char>(first_letter + bits + (more ? more_follows : 0)));
  }
}

// Calls take(uint64_t) for each count. Returns what is wrong, or nothing.
template <class Take>
std::string_view read_counts(std::string_view text, const Take& take) {
  constexpr int most_bits = 60;
  int64_t last = 0;
  int64_t before_last = 0;
  int64_t number = 0;
  int shift = 0;
  for (std::size_t index = 0; const char letter : text) {
    if (!is_letter(letter)) return "its counts hold a character that is no COCO letter";
    const int bits = letter - first_letter;
    if (shift == most_bits) return "one of its counts is too large";
    number |= int64_t{bits & value_mask} << shift;
    shift += letter_bits;
    if ((bits & more_follows) != 0) continue;
    number -= int64_t{bits & sign_bit} << (shift - letter_bits + 1);
    if (index++ >= first_difference) number += before_last;
    if (number < 0 || number >> most_bits != 0) return "one of its counts is negative or too large";
    take(static_cast<uint64_t>(number));
    before_last = last;
    last = number;
    number = shift = 0;
  }
  return shift > 0 ? "its counts are cut short" : "";
}

}  // namespace streak::coco_string
