// An open TIFF file, by libtiff. That is loaded on first use, unless the build links it.
#pragma once

#include <tiffio.h>

#include "formats/random_access_file.hpp"

namespace streak::formats {

// clang-format off
#define STREAK_TIFF_FUNCTIONS(X) \
  X(TIFFCleanup) X(TIFFClientOpen) X(TIFFCurrentDirOffset) X(TIFFFieldDataType) X(TIFFFieldPassCount) \
  X(TIFFFieldReadCount) X(TIFFFindField) X(TIFFGetField) X(TIFFGetStrileByteCount) X(TIFFGetStrileOffset) \
  X(TIFFIsByteSwapped) X(TIFFIsCODECConfigured) X(TIFFLastDirectory) X(TIFFMergeFieldInfo) X(TIFFReadDirectory) \
  X(TIFFReadEncodedStrip) X(TIFFReadEncodedTile) X(TIFFReadScanline) X(TIFFSetErrorHandler) X(TIFFSetField) \
  X(TIFFSetSubDirectory) X(TIFFSetWarningHandler) X(TIFFWriteDirectory) X(TIFFWriteEncodedStrip) \
  X(TIFFWriteEncodedTile)
// clang-format on

struct Libtiff {
#define STREAK_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  STREAK_TIFF_FUNCTIONS(STREAK_DECLARE)
#undef STREAK_DECLARE
};

// Throws if it cannot be loaded.
const Libtiff& libtiff();

class Tiff {
 public:
  // At the first page. The source has a size. Both it and the writer must outlive this.
  explicit Tiff(io::Source& file);
  // The writer allows rewriting.
  Tiff(ByteWriter& file, bool is_big);
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;
  ~Tiff();

  // One of libtiff's functions, for this file. It throws what the file itself has thrown.
  template <class Function, class... Arguments>
  auto call(Function Libtiff::* function, Arguments... arguments) {
    const Listening listening{this};
    const auto result = (libtiff().*function)(handle_, arguments...);
    file_.rethrow();
    return result;
  }
  // After a call: throws libtiff's message if it has failed, or has made up pixels and only warned.
  template <std::invocable MakeAction>
  void check(bool has_worked, const MakeAction& action) const {
    if (has_worked && corruption_warning_.empty()) return;
    const std::string cause = error_.empty() ? corruption_warning_ : error_;  // Before `action` makes other calls.
    refuse(action(), cause);
  }
  void check(bool has_worked, const char* action) const {
    check(has_worked, [action] { return action; });
  }

  // For a tag with one value.
  template <class Value>
  Value get(uint32_t tag, Value usual) {
    call(&Libtiff::TIFFGetField, tag, &usual);
    return usual;
  }
  template <class... Values>
  void set(uint32_t tag, Values... values) {
    check(call(&Libtiff::TIFFSetField, tag, values...) == 1, "set a tag");
  }

 private:
  // While it lasts, this thread's messages are that file's.
  struct Listening {
    explicit Listening(Tiff* file);
    Listening(const Listening&) = delete;
    Listening& operator=(const Listening&) = delete;
    ~Listening();
  };

  void open(const char* mode);
  [[noreturn]] void refuse(std::string_view action, std::string_view cause) const;
  template <bool IsError>
  static void on_message(const char* module, const char* format, va_list arguments);

  RandomAccessFile file_;
  bool is_written_ = false;
  TIFF* handle_ = nullptr;
  // Of the last call.
  std::string error_;
  std::string corruption_warning_;
};

}  // namespace streak::formats
