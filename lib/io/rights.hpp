// What a new file takes over from others: rights, times and extended attributes.
#pragma once

#include <optional>
#include <string>

#include "io/descriptor.hpp"

namespace streak::io {

// Who may use a file: its mode without the set-ID bits, its access list, its group and its owner.
class Rights {
 public:
  // For the process's own user alone.
  Rights() = default;
  Rights(const Descriptor& file, const struct stat& status);
  // Of the regular file that has this name, behind any links. It need not be readable.
  static std::optional<Rights> of(const char* path);

  // Keeps only what `other` allows too.
  void restrict_to(const Rights& other);
  // Data of two owners is given to neither.
  void share_owner_with(const Rights& other);
  // Where the group or the access list cannot be set, the file gets less, and never more.
  void give_to(const Descriptor& file) const;

 private:
  Rights(const struct stat& status, std::optional<std::string> access_list);

  mode_t mode_ = S_IRUSR | S_IWUSR;
  std::optional<uid_t> owner_;
  std::optional<gid_t> group_;
  std::string access_list_;
};

// Those named user.*. False if the copy could not be given all of them.
bool copy_user_attributes(const Descriptor& original, const Descriptor& copy);

// `status` is the original's, from before it was read.
void copy_times(const struct stat& status, const Descriptor& copy);

}  // namespace streak::io
