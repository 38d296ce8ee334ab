// Scores a prediction after a clean-up.
#include <algorithm>
#include <iostream>

#include <streak/operations.hpp>

int main() try {
  std::vector<std::uint8_t> items(std::size_t{100} * 100);
  std::fill_n(&items[2000], 3000, 1);
  const streak::Array truth{std::as_bytes(std::span{items}), streak::Dtype{"uint8"}, {100, 100}};
  std::fill_n(&items[2000], 100, 0);
  items.back() = 1;
  const streak::Array prediction{std::as_bytes(std::span{items}), streak::Dtype{"uint8"}, {100, 100}};

  for (const streak::Scores& row : streak::compare(truth, streak::keep_largest(prediction), {.surface = true}))
    std::cout << "label " << row.label.real << ": Dice " << row.dice << ", Hausdorff " << row.hd << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
