// Opens inputs.
#pragma once

#include "io/file_source.hpp"
#include "plan.hpp"

namespace streak::app {

// A dangling symbolic link does too.
bool exists(const std::string& name);

io::FileSource open_input(const std::string& name, io::Links links = io::Links::follow);

// Throws the task's error, if it has one.
io::FileSource open_input(const Command& command, const Task& task);

// Those that hold the items of a detached header.
using DataFiles = std::vector<std::shared_ptr<io::FileSource>>;

// Its format is that of --from, or else is detected from its content or its `name`. It adds to any `data_files` once it
// has parsed the header. The arguments must outlive it.
EntryReader open_reader(const Command& command, const Task& task, io::FileSource& input, const std::string& name,
                        DataFiles* data_files = nullptr);

// From now on the reader gives what --box and the clean-ups make of its file.
void apply_steps(const Command& command, EntryReader& reader);

}  // namespace streak::app
