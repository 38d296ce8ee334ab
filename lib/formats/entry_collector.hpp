// Makes entries of what a file holds.
#pragma once

#include <deque>

#include "formats/input_file.hpp"
#include "formats/masks.hpp"

namespace streak::formats {

Entry entry_of(Mask mask);
// Without the runs. Channels are a last side, whatever they were.
Entry entry_of(const ArrayInfo& array);

struct Collected {
  std::deque<Entry> entries;
  std::vector<std::string> warnings;
};

// For a file that holds no masks. Without an order, the runs go as they are stored.
Collected collect_entries(InputFile& file, std::optional<Order> order = std::nullopt);

}  // namespace streak::formats
