// The few parts of HDF5's interface that a filter needs, from version 1.10 on.
//
// The plugin links to no libhdf5. A process may hold several, as h5py's and netCDF4's wheels each bring their own, and
// only the one that calls the filter knows its handles.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace streak::hdf5 {

using Id = std::int64_t;  // hid_t

inline constexpr unsigned flag_reverse = 0x100;
inline constexpr int most_axes = 32;

// H5Z_class2_t
struct FilterClass {
  int version;
  int id;
  unsigned has_encoder;
  unsigned has_decoder;
  const char* name;
  int (*can_apply)(Id properties, Id type, Id space);
  int (*set_local)(Id properties, Id type, Id space);
  std::size_t (*filter)(unsigned flags, std::size_t count, const unsigned* values, std::size_t size,
                        std::size_t* capacity, void** buffer);
};

// A member is null if the library does not export it, as in a program that is linked statically.
class Library {
  struct Close {
    void operator()(void* handle) const noexcept { dlclose(handle); }
  };

  template <class Symbol>
  Symbol* find(const char* name) const {
    return handle_ ? reinterpret_cast<Symbol*>(dlsym(handle_.get(), name)) : nullptr;
  }

  static void* open(const void* code) {
    Dl_info found{};
    return dladdr(code, &found) == 0 ? nullptr : dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }

  std::unique_ptr<void, Close> handle_;

 public:
  // The one that holds this address.
  explicit Library(const void* code) : handle_{open(code)} {}

  using GetFilter = int(Id properties, unsigned index, unsigned* flags, std::size_t* count, unsigned* values,
                        std::size_t name_size, char* name, unsigned* config);
  using GetFilterById = int(Id properties, int id, unsigned* flags, std::size_t* count, unsigned* values,
                            std::size_t name_size, char* name, unsigned* config);
  using ModifyFilter = int(Id properties, int id, unsigned flags, std::size_t count, const unsigned* values);
  using GetChunk = int(Id properties, int most, std::uint64_t* shape);
  using GetTypeSize = std::size_t(Id type);
  using PushError = int(Id stack, const char* file, const char* function, unsigned line, Id error_class, Id major,
                        Id minor, const char* format, ...);

  GetFilter* get_filter = find<GetFilter>("H5Pget_filter2");
  GetFilterById* get_filter_by_id = find<GetFilterById>("H5Pget_filter_by_id2");
  ModifyFilter* modify_filter = find<ModifyFilter>("H5Pmodify_filter");
  GetChunk* get_chunk = find<GetChunk>("H5Pget_chunk");
  GetTypeSize* get_type_size = find<GetTypeSize>("H5Tget_size");

  bool has_properties() const {
    return get_filter != nullptr && get_filter_by_id != nullptr && modify_filter != nullptr && get_chunk != nullptr &&
           get_type_size != nullptr;
  }

  // On the stack that the program shows.
  void push_error(const char* cause) const {
    auto* push = find<PushError>("H5Epush2");
    const Id* error_class = find<Id>("H5E_ERR_CLS_g");
    const Id* major = find<Id>("H5E_PLINE_g");
    const Id* minor = find<Id>("H5E_CANTFILTER_g");
    if (push == nullptr || error_class == nullptr || major == nullptr || minor == nullptr) return;
    push(0, "libh5streak.so", "filter", 0, *error_class, *major, *minor, "streak: %s", cause);
  }
};

}  // namespace streak::hdf5
