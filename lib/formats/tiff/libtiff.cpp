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
bool puts_pixels_in_doubt(std::string_view module, std::string_view warning) {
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
  std::string& kept = IsError ? listener->error_ : listener->doubt_;
  if (kept.empty() && (IsError || puts_pixels_in_doubt(module != nullptr ? module : "", message.data())))
    kept = text::trimmed(message.data(), ": ");
}

// libtiff is C, and must clean up before anything is thrown.
template <class Transfer>
tmsize_t Tiff::guarded(thandle_t file, const Transfer& transfer) {
  Tiff& self = *static_cast<Tiff*>(file);
  try {
    const size_t size = transfer(self);
    self.position_ += size;
    return static_cast<tmsize_t>(size);
  } catch (...) {
    self.failure_ = std::current_exception();
    return -1;
  }
}

Tiff::Listening::Listening(Tiff* file) {
  file->error_.clear();
  file->doubt_.clear();
  listener = file;
}

Tiff::Listening::~Listening() { listener = nullptr; }

// Without mapping the file, and without cutting its strips smaller.
Tiff::Tiff(io::Source& file) : source_{&file}, source_size_{file.size().value_or(0)} { open("rmc"); }

Tiff::Tiff(ByteWriter& file, bool is_big) : writer_{&file} { open(is_big ? "wl8" : "wl"); }

Tiff::~Tiff() {
  const Listening listening{this};
  writer_ = nullptr;  // Else it would write a page that an error has left open.
  libtiff().TIFFCleanup(handle_);
}

void Tiff::open(const char* mode) {
  // Each time, since other libraries set theirs too.
  if (const auto old = libtiff().TIFFSetErrorHandler(on_message<true>); old != on_message<true>)
    other_handler<true> = old;
  if (const auto old = libtiff().TIFFSetWarningHandler(on_message<false>); old != on_message<false>)
    other_handler<false> = old;
  const auto on_read = [](thandle_t file, void* to, tmsize_t size) {
    return guarded(file,
                   [&](Tiff& self) { return self.read({static_cast<std::byte*>(to), static_cast<size_t>(size)}); });
  };
  const auto on_write = [](thandle_t file, void* from, tmsize_t size) {
    return guarded(file,
                   [&](Tiff& self) { return self.write({static_cast<std::byte*>(from), static_cast<size_t>(size)}); });
  };
  const auto on_seek = [](thandle_t file, toff_t offset, int origin) -> toff_t {
    Tiff& self = *static_cast<Tiff*>(file);
    if (origin != SEEK_SET) offset += origin == SEEK_CUR ? self.position_ : self.size();
    return self.position_ = offset;
  };
  const auto on_size = [](thandle_t file) -> toff_t { return static_cast<Tiff*>(file)->size(); };

  const Listening listening{this};
  handle_ = libtiff().TIFFClientOpen(
      "", mode, this, on_read, on_write, on_seek, [](thandle_t) { return 0; }, on_size, nullptr, nullptr);
  if (handle_ != nullptr && doubt_.empty() && !failure_) return;
  if (handle_ != nullptr) libtiff().TIFFCleanup(handle_);
  if (failure_) std::rethrow_exception(failure_);
  check(false, writer_ != nullptr ? "start a TIFF file" : "read the TIFF header");
}

void Tiff::check(bool has_worked, std::string_view action) const {
  if (has_worked && doubt_.empty()) return;
  const std::string& cause = error_.empty() ? doubt_ : error_;
  fail(writer_ != nullptr ? ErrorCode::invalid_argument : ErrorCode::corrupt, "cannot {}: {}", action,
       cause.empty() ? "it is damaged or cut short" : text::printable(cause));
}

size_t Tiff::read(std::span<std::byte> out) {
  out = out.first(io::size_within({position_, out.size()}, size()));
  if (out.empty()) return 0;
  if (writer_ != nullptr) {
    writer_->written().read(position_, out);
  } else {
    copy_into(out, io::read_exactly(*source_, position_, out));
  }
  return out.size();
}

size_t Tiff::write(ByteView bytes) {
  if (writer_ == nullptr) return 0;
  while (size() < position_) writer_->byte(0);
  const size_t old = io::size_within({position_, bytes.size()}, size());
  if (old > 0) writer_->written().overwrite(position_, bytes.first(old));
  writer_->bytes(bytes.subspan(old));
  return bytes.size();
}

}  // namespace streak::formats
