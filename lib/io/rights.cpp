#include "io/rights.hpp"

#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include "support/text.hpp"

namespace streak::io {
namespace {

constexpr const char* access_list_name = "system.posix_acl_access";

// Calls get(buffer, size) as getxattr is called: for the size, and then for the bytes. Nothing if it fails.
template <class Get>
std::optional<std::string> read_attribute(const Get& get) {
  const ssize_t size = get(nullptr, 0);
  if (size == 0 || (size == -1 && (errno == ENODATA || errno == ENOTSUP || errno == ENOSYS))) return "";
  if (size == -1) return std::nullopt;
  std::string bytes(static_cast<size_t>(size), '\0');
  return get(bytes.data(), bytes.size()) == size ? std::optional{bytes} : std::nullopt;
}

std::optional<std::string> attribute_of(const Descriptor& file, const char* name) {
  return read_attribute([&](char* to, size_t size) { return fgetxattr(file.get(), name, to, size); });
}

bool set_attribute(const Descriptor& file, const char* name, std::string_view value) {
  return fsetxattr(file.get(), name, value.data(), value.size(), 0) == 0;
}

// Under another group, anyone may have moved between the group and the others. So both get only what both had.
mode_t for_any_group(mode_t mode) {
  const mode_t common = mode & (mode >> 3) & S_IRWXO;
  return (mode & S_IRWXU) | common << 3 | common;
}

}  // namespace

// With an access list, the group's bits are only a mask, and mean nothing without that list.
Rights::Rights(const struct stat& status, std::optional<std::string> access_list)
    : mode_{status.st_mode & (access_list ? ACCESSPERMS : S_IRWXU)},
      owner_{status.st_uid},
      group_{status.st_gid},
      access_list_{std::move(access_list).value_or("")} {}

Rights::Rights(const Descriptor& file, const struct stat& status)
    : Rights{status, attribute_of(file, access_list_name)} {}

std::optional<Rights> Rights::of(const char* path) {
  struct stat status{};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return Rights{status,
                read_attribute([&](char* to, size_t size) { return getxattr(path, access_list_name, to, size); })};
}

void Rights::restrict_to(const Rights& other) {
  const bool has_same_group = group_ == other.group_;
  mode_ = has_same_group ? mode_ & other.mode_ : for_any_group(mode_ & other.mode_);
  if (access_list_ != other.access_list_ || (!has_same_group && !access_list_.empty())) {
    mode_ &= S_IRWXU;
    access_list_.clear();
  }
}

void Rights::share_owner_with(const Rights& other) {
  if (owner_ != other.owner_) owner_.reset();
}

// Each of these calls is refused to some users or on some file systems, and the data is no worse for it.
void Rights::give_to(const Descriptor& file) const {
  const struct stat fresh = file.status();
  const bool has_group = group_ && (fresh.st_gid == group_ || fchown(file.get(), static_cast<uid_t>(-1), *group_) == 0);
  // Without a list of its own, it must lose any that its folder has handed down.
  const bool has_list = access_list_.empty() ? attribute_of(file, access_list_name) == "" ||
                                                   fremovexattr(file.get(), access_list_name) == 0
                                             : has_group && set_attribute(file, access_list_name, access_list_);
  const mode_t mode = has_group ? mode_ : for_any_group(mode_);
  std::ignore = fchmod(file.get(), has_list ? mode : mode & S_IRWXU);
  if (owner_ && fresh.st_uid != owner_) std::ignore = fchown(file.get(), *owner_, static_cast<gid_t>(-1));
}

bool copy_user_attributes(const Descriptor& original, const Descriptor& copy) {
  const auto names = read_attribute([&](char* to, size_t size) { return flistxattr(original.get(), to, size); });
  if (!names) return false;
  bool has_all = true;
  for (const std::string_view listed : text::split(*names, '\0')) {
    if (!listed.starts_with("user.")) continue;
    const std::string name{listed};
    const auto value = attribute_of(original, name.c_str());
    has_all = value && set_attribute(copy, name.c_str(), *value) && has_all;
  }
  return has_all;
}

void copy_times(const struct stat& status, const Descriptor& copy) {
  const std::array times{status.st_atim, status.st_mtim};
  std::ignore = futimens(copy.get(), times.data());
}

}  // namespace streak::io
