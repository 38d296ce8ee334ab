#pragma once

#include <filesystem>
#include <functional>

#include "io/file_source.hpp"
#include "io/sink.hpp"

namespace streak::api {

// Makes a regular file of what `fill` writes, and then gives it the name. So it never meets a pipe, or raises SIGPIPE.
// The file gets the attributes of the input that it is made from, if any; else the mode of the file that it replaces.
void write_file(const std::filesystem::path& name, const io::FileSource* input,
                const std::function<void(io::Sink&)>& fill);

}  // namespace streak::api
