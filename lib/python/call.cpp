#include "call.hpp"

#include <sys/mman.h>

#include <cstring>
#include <future>
#include <limits>
#include <memory>
#include <tuple>
#include <utility>

namespace streak::python {
namespace {

constexpr std::size_t huge_page_bytes = 2 << 20;

[[noreturn]] void refuse_value(std::string_view name, nb::handle value, std::string_view wanted) {
  refuse(std::string{name} + " is " + nb::repr(value).c_str() + ", not " + std::string{wanted});
}

template <class Number>
Number to_number(std::string_view name, nb::handle value) {
  if (PyIndex_Check(value.ptr()) == 0) throw nb::type_error((std::string{name} + " must be an integer").c_str());
  Number number{};
  if (!nb::try_cast(value, number) || std::cmp_less(number, 0)) refuse_value(name, value, "in its range");
  return number;
}

Device to_device(nb::handle value) {
  const nb::str name{value};
  const std::string_view text = name.c_str();
  if (text == "auto") return Device::automatic;
  if (text == "cpu") return Device::cpu;
  if (text == "gpu") return Device::gpu;
  if (text == "reference") return Device::reference;
  refuse_value("device", value, "'auto', 'cpu', 'gpu' or 'reference'");
}

void set(Options& options, std::string_view name, nb::handle value) {
  if (name == "level") {
    options.level = to_number<int>(name, value);
  } else if (name == "width") {
    options.width = to_number<std::size_t>(name, value);
  } else if (name == "stride") {
    if (!value.is_none()) options.stride = to_number<std::size_t>(name, value);
  } else if (name == "device") {
    options.device = to_device(value);
  } else if (name == "gpu") {
    options.gpu = to_number<int>(name, value);
  } else if (name == "threads") {
    options.threads = to_number<std::size_t>(name, value);
  } else if (name == "verify") {
    options.verify = static_cast<bool>(nb::bool_{value});
  } else if (name == "max_output") {
    options.max_output = value.is_none() ? std::numeric_limits<uint64_t>::max() : to_number<uint64_t>(name, value);
  } else if (name == "frame_size") {
    options.frame_size = to_number<std::size_t>(name, value);
  } else {
    throw nb::type_error(("there is no option '" + std::string{name} + "'").c_str());
  }
}

}  // namespace

Options to_options(const nb::dict& keywords) {
  Options options{.poll = poll_signals};
  for (const auto [name, value] : keywords) set(options, nb::borrow<nb::str>(name).c_str(), value);
  return options;
}

// NOLINTNEXTLINE(misc-no-recursion): only once.
Scalar to_scalar(nb::handle number) {
  if (int64_t value = 0; nb::try_cast(number, value, false)) return static_cast<long double>(value);
  if (uint64_t value = 0; nb::try_cast(number, value, false)) return static_cast<long double>(value);
  // As a double, one just past 64 bits would equal an item.
  if (nb::isinstance<nb::int_>(number) && !nb::isinstance<nb::bool_>(number))
    return std::stold(nb::str{nb::int_{number}}.c_str());
  // That of NumPy or torch is Python's own, which holds every integer exactly. A long double's is itself.
  if (nb::hasattr(number, "item")) {
    const nb::object item = number.attr("item")();
    if (!nb::hasattr(item, "item")) return to_scalar(item);
  }
  if (nb::isinstance<nb::str>(number)) throw nb::type_error("a label must be a number");
  const nb::object value = nb::handle{reinterpret_cast<PyObject*>(&PyComplex_Type)}(number);
  return {PyComplex_RealAsDouble(value.ptr()), PyComplex_ImagAsDouble(value.ptr())};
}

NewBytes::NewBytes(std::size_t size) : object{nb::steal<nb::bytes>(nb::handle{})} {
  if (size > PY_SSIZE_T_MAX / 2) throw std::bad_alloc{};
  object = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!object.is_valid()) throw nb::python_error{};
  memory = {reinterpret_cast<std::byte*>(PyBytes_AsString(object.ptr())), size};
  // As NumPy does: with small pages, the faults take longer than decoding. It is only advice, so it may fail.
  if (void* pages = memory.data(); std::align(huge_page_bytes, huge_page_bytes, pages, size) != nullptr) {
    std::ignore = madvise(pages, size / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
  }
}

nb::bytes to_bytes(std::span<const std::byte> bytes, std::size_t threads) {
  if (bytes.size() < huge_page_bytes) return nb::bytes{bytes.data(), bytes.size()};
  const NewBytes copy{bytes.size()};
  without_gil([&] {
    const std::size_t part = std::max(bytes.size() / threads + 1, huge_page_bytes);
    const auto fill = [&](std::size_t at) {
      std::memcpy(&copy.memory[at], &bytes[at], std::min(part, bytes.size() - at));
    };
    std::vector<std::future<void>> others;
    for (std::size_t at = part; at < bytes.size(); at += part) others.push_back(std::async(fill, at));
    fill(0);
    for (auto& other : others) other.get();
  });
  return copy.object;
}

}  // namespace streak::python
