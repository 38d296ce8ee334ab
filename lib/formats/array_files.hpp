// A whole array from and to a file of any format.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

struct OpenedArray {
  Array array;
  std::vector<std::string> warnings = {};
};

// .strk data is read where it lies, so bytes must outlive the array. Other formats are encoded in memory.
OpenedArray open_array(const std::filesystem::path& file, const Options& options);
OpenedArray open_array(ByteView file, const Options& options);

// Puts a file's values straight into the memory that `allocate` gives for them, and returns the warnings. For .strk and
// zip files, which `open_array` reads where they lie, it does nothing and returns nothing.
std::optional<std::vector<std::string>> load_values(
    const std::filesystem::path& file, const Options& options,
    const std::function<std::span<std::byte>(const ArraySpec&)>& allocate);

bool saves_as_strk(const std::filesystem::path& file);
// As `save_array`, for a source. That gets the attributes of any `model`.
std::vector<std::string> save(const std::function<RunSourcePtr(Pass&)>& open, const Array* model,
                              const std::filesystem::path& file, const Options& options);

}  // namespace streak::formats
