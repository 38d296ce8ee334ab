#include "formats/tiff/libtiff.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdio>

#include "support/text.hpp"

namespace streak::formats {
namespace {

#if STREAK_LINK_TIFF
Libtiff load() {
#define STREAK_LINK(name) .name = &::name,
  return {STREAK_TIFF_FUNCTIONS(STREAK_LINK)};
}
#else
Libtiff load() {
  constexpr const char* name = TIFFLIB_VERSION >= 20221213 ? "libtiff.so.6" : "libtiff.so.5";
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);  // It stays for good.
  const auto find = [&](const char* function) {
    void* found = library != nullptr ? dlsym(library, function) : nullptr;
    if (found == nullptr) fail(ErrorCode::unsupported, "a TIFF file needs libtiff, but {} cannot be loaded", name);
    return found;
  };
#define STREAK_FIND(name) .name = reinterpret_cast<decltype(&::name)>(find(#name)),
  return {STREAK_TIFF_FUNCTIONS(STREAK_FIND)};
}
#endif

// Before version 4.5, libtiff has only global handlers. Messages that are not ours go to those that were there.
thread_local Tiff* listener = nullptr;
template <bool IsError>
std::atomic<TIFFErrorHandler> other_handler = nullptr;

// With these warnings it goes on, although strips are missing or a strip's pixels are wrong.
bool signals_corrupt_pixels(std::string_view module, std::string_view warning) {
  const auto has = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (warning.starts_with("Incorrect count for \"Strip") || warning.starts_with("Incorrect count for \"Tile"))
    return true;
  return module.ends_with("Decode") ? !module.ends_with("PreDecode")
                                    : has(module, "Fax") || has(warning, "Corrupt JPEG") || has(warning, "Premature");
}

}  // namespace

const Libtiff& libtiff() {
  static const Libtiff functions = load();
  return functions;
}

template <bool IsError>
void Tiff::on_message(const char* module, const char* format, va_list arguments) {
  if (listener == nullptr) {
    if (const TIFFErrorHandler other = other_handler<IsError>) other(module, format, arguments);
    return;
  }
  std::array<char, 256> message{};
  std::ignore = std::vsnprintf(message.data(), message.size(), format, arguments);
  std::string& kept = IsError ? listener->error_ : listener->corruption_warning_;
  if (kept.empty() && (IsError || signals_corrupt_pixels(module != nullptr ? module : "", message.data())))
    kept = text::trimmed(message.data(), ": ");
}

Tiff::Listening::Listening(Tiff* file) {
  file->error_.clear();
  file->corruption_warning_.clear();
  listener = file;
}

Tiff::Listening::~Listening() { listener = nullptr; }

// Without mapping the file, and without cutting its strips smaller.
Tiff::Tiff(io::Source& file) : file_{file} { open("rmc"); }

Tiff::Tiff(ByteWriter& file, bool is_big) : file_{file}, is_written_{true} { open(is_big ? "wl8" : "wl"); }

Tiff::~Tiff() {
  const Listening listening{this};
  file_.stop_writing();
  libtiff().TIFFCleanup(handle_);
}

void Tiff::open(const char* mode) {
  // Each time, since other libraries set theirs too.
  if (const auto old = libtiff().TIFFSetErrorHandler(on_message<true>); old != on_message<true>)
    other_handler<true> = old;
  if (const auto old = libtiff().TIFFSetWarningHandler(on_message<false>); old != on_message<false>)
    other_handler<false> = old;
  using File = RandomAccessFile;
  const auto on_read = [](thandle_t file, void* to, tmsize_t size) {
    return static_cast<tmsize_t>(static_cast<File*>(file)->read(to, static_cast<size_t>(size)));
  };
  const auto on_write = [](thandle_t file, void* from, tmsize_t size) {
    return static_cast<tmsize_t>(static_cast<File*>(file)->write(from, static_cast<size_t>(size)));
  };
  const auto on_seek = [](thandle_t file, toff_t offset, int origin) {
    return static_cast<File*>(file)->seek(offset, origin);
  };
  const auto on_size = [](thandle_t file) { return static_cast<File*>(file)->size(); };

  const Listening listening{this};
  handle_ = libtiff().TIFFClientOpen(
      "", mode, &file_, on_read, on_write, on_seek, [](thandle_t) { return 0; }, on_size, nullptr, nullptr);
  try {
    file_.rethrow();
    check(handle_ != nullptr, is_written_ ? "start a TIFF file" : "read the TIFF header");
  } catch (...) {
    if (handle_ != nullptr) libtiff().TIFFCleanup(handle_);
    throw;
  }
}

void Tiff::refuse(std::string_view action, std::string_view cause) const {
  fail(is_written_ ? ErrorCode::invalid_argument : ErrorCode::corrupt, "cannot {}: {}", action,
       cause.empty() ? "it is damaged or cut short" : text::printable(cause));
}

}  // namespace streak::formats
