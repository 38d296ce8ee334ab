#pragma once

#include <ioapi.h>

#include "formats/random_access_file.hpp"

namespace streak::formats {

// For minizip. The file must outlive what is opened with them.
inline zlib_filefunc64_def zip_callbacks(RandomAccessFile& opened) {
  using File = RandomAccessFile;
  static_assert(ZLIB_FILEFUNC_SEEK_SET == SEEK_SET && ZLIB_FILEFUNC_SEEK_CUR == SEEK_CUR);
  return {[](void* file, const void*, int) { return file; },
          [](void* file, void*, void* to, uLong size) -> uLong { return static_cast<File*>(file)->read(to, size); },
          [](void* file, void*, const void* from, uLong size) -> uLong {
            return static_cast<File*>(file)->write(from, size);
          },
          [](void* file, void*) -> ZPOS64_T { return static_cast<File*>(file)->position(); },
          [](void* file, void*, ZPOS64_T offset, int origin) {
            static_cast<File*>(file)->seek(offset, origin);
            return 0L;
          },
          [](void*, void*) { return 0; },
          [](void*, void*) { return 0; },
          &opened};
}

}  // namespace streak::formats
