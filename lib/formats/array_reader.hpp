// FormatReaders over entries, arrays and boxes.
#pragma once

#include "formats/format.hpp"
#include "spec/indices.hpp"

namespace streak::formats {

// Throws unless the entry's parts agree.
std::unique_ptr<FormatReader> reader_of(const Entry& entry);
std::unique_ptr<FormatReader> reader_of(RunSourcePtr source);
std::unique_ptr<FormatReader> reader_of(const Array& array);
// Of a box of a file's array. The file must outlive it.
std::unique_ptr<FormatReader> reader_of(FormatReader& file, const std::vector<AxisIndex>& indices,
                                        const Options& coding);

// Without runs; and with all of them.
Entry entry_of(const ArraySpec& spec);
Entry entry_of(RunSourcePtr source);

}  // namespace streak::formats
