// Each target takes any bytes. It may refuse them with an Error; anything else that goes wrong is a finding.
#pragma once

#include <streak/streak.hpp>

#include "formats/table.hpp"
#include "io/sink.hpp"
#include "support/limits.hpp"

namespace streak::fuzz {

using Data = std::vector<std::byte>;

// Keeps each trial quick.
inline constexpr uint64_t most_output = 256 * KiB;

// Ends the process, so that the fuzzer keeps the input.
void require(bool holds, const char* what);

// Nothing if it is refused.
std::optional<Data> collect(const std::function<void(io::Sink&)>& write);
std::optional<Data> decode_strk(ByteView file, io::Range range = {});
// Through a reader and a writer. `name` is the output's.
std::optional<Data> convert(ByteView file, const FormatOptions& from, const FormatOptions& to,
                            const std::string& name = "");

void read_strk(ByteView input);
void round_trip(ByteView input);
void read_foreign(const formats::Format& format, ByteView input);
void read_zip(ByteView input);
// The input is plain bytes, perhaps after a .npy, NIfTI or Netpbm header.
void write_foreign(ByteView input);
// The input is a line of indices, and then plain bytes.
void read_array(ByteView input);
// The input is a byte that counts plain bytes, those, and a group of attributes.
void use_attributes(ByteView input);
// The input is a command line, a list of files, and the ids of masks. Nothing is run.
void read_command(ByteView input);

}  // namespace streak::fuzz
