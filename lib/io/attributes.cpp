#include "io/attributes.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <tuple>
#include <vector>

namespace streak::io {
namespace {

constexpr const char* access_list = "system.posix_acl_access";

// Also if that cannot be told.
bool has_access_list(const Descriptor& file) {
  const ssize_t size = fgetxattr(file.get(), access_list, nullptr, 0);
  return size > 0 || (size == -1 && errno != ENODATA && errno != ENOTSUP && errno != ENOSYS);
}

bool copy_access_list(const Descriptor& original, const Descriptor& copy) {
  std::vector<std::byte> list(XATTR_SIZE_MAX);
  const ssize_t size = fgetxattr(original.get(), access_list, list.data(), list.size());
  return size > 0 && fsetxattr(copy.get(), access_list, list.data(), static_cast<size_t>(size), 0) == 0;
}

mode_t safe_mode(const Descriptor& original, mode_t mode, const Descriptor& copy, bool same_group) {
  const mode_t owner_only = mode & S_IRWXU;
  // With an access list, the group's bits are only a mask, and mean nothing without that list.
  if (has_access_list(original)) return same_group && copy_access_list(original, copy) ? mode : owner_only;
  // The folder may have handed one down.
  if (has_access_list(copy) && fremovexattr(copy.get(), access_list) != 0) return owner_only;
  const mode_t group_and_others = mode & (mode >> 3) & S_IRWXO;
  return same_group ? mode : owner_only | group_and_others << 3 | group_and_others;
}

}  // namespace

// Each of these calls is refused to some users or on some file systems, and the data is no worse for it.
void copy_rights(const Descriptor& original, const struct stat& status, const Descriptor& copy) {
  const struct stat fresh = copy.status();
  const bool same_group =
      fresh.st_gid == status.st_gid || fchown(copy.get(), static_cast<uid_t>(-1), status.st_gid) == 0;
  std::ignore = fchmod(copy.get(), safe_mode(original, status.st_mode & ACCESSPERMS, copy, same_group));
  if (fresh.st_uid != status.st_uid) std::ignore = fchown(copy.get(), status.st_uid, static_cast<gid_t>(-1));
}

void copy_attributes(const Descriptor& original, const struct stat& status, const Descriptor& copy) {
  const std::array times{status.st_atim, status.st_mtim};
  std::ignore = futimens(copy.get(), times.data());
  copy_rights(original, status, copy);
}

}  // namespace streak::io
