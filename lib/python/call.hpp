// What all calls from Python share: options, numbers and buffers.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>
#include <string>
#include <vector>

#include <streak/dtype.hpp>
#include <streak/error.hpp>
#include <streak/options.hpp>

#include "gil.hpp"

namespace streak::python {

namespace nb = nanobind;

// From keywords with the members' names. The library then polls for signals.
Options to_options(const nb::dict& keywords);

// From an int exactly, or else from what complex() makes of it.
Scalar to_scalar(nb::handle number);

inline Order to_order(bool is_fortran) { return is_fortran ? Order::fortran : Order::c; }

[[noreturn]] inline void refuse(const std::string& cause) { throw Error{Error::Code::invalid_argument, cause}; }

// Contiguous host memory. Arguments of these types must be `noconvert`, or nanobind would make them so by a copy.
using Input = nb::ndarray<nb::ro, nb::any_contig, nb::device::cpu>;
using Output = nb::ndarray<nb::any_contig, nb::device::cpu>;

template <class Item = std::byte>
std::span<const Item> span_of(const Input& input) {
  return {static_cast<const Item*>(input.data()), input.nbytes() / sizeof(Item)};
}

template <class Item = std::byte>
std::span<Item> span_of(const Output& output) {
  return {static_cast<Item*>(output.data()), output.nbytes() / sizeof(Item)};
}

// A bytes object that no one has seen yet, and so may be filled.
struct NewBytes {
  explicit NewBytes(std::size_t size);

  nb::bytes object;
  std::span<std::byte> memory;
};

// Clearing the new pages and filling them takes one thread longer than a GPU takes to encode.
nb::bytes to_bytes(std::span<const std::byte> bytes, std::size_t threads = 1);

// Each file of the module adds its functions.
void bind_array(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_chunks(nb::module_& module);
void bind_codec(nb::module_& module);
void bind_entries(nb::module_& module);
void bind_files(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_masks(nb::module_& module);
void bind_gpu_masks(nb::module_& module);
void bind_gpu_codec(nb::module_& module);
void bind_gpu_runs(nb::module_& module);
void bind_gpu_view(nb::module_& module);

}  // namespace streak::python
