// For --skip-existing: whether an output that is there is up to date with its input.
#pragma once

#include <sys/stat.h>

#include <string>

namespace streak::app {

// False if it is to be written: it is absent, or it is older than `input` and `force` is set. Without `force`, an older
// one is an error. A join must also be newer than any move or copy that has made `input` one of its inputs.
bool is_done(const std::string& output, const struct stat& input, bool force, bool is_join = false);

}  // namespace streak::app
