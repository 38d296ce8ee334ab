// clean_up IN OUT: cleans up a segmentation, from any format to any other, such as .nii.gz.
#include <iostream>

#include <streak/formats.hpp>
#include <streak/operations.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const streak::Array labels = streak::EntryReader{argv[1]}.array();
  for (const std::string& warning : streak::save_array(streak::keep_largest(labels), argv[2]))
    std::cerr << warning << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
