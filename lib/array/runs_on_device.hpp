// What the library may know of a CudaArray.
#pragma once

#include <streak/cuda.hpp>

#include "spec/array_spec.hpp"

namespace streak::array {

class DeviceRunTable;
class Statistics;

struct RunsOnDevice {
  // Of the values, with all the attributes.
  static const ArraySpec& spec_of(const CudaArray& array);
  static const Options& options_of(const CudaArray& array);
  static const DeviceRunTable& table_of(const CudaArray& array);
  static Statistics& statistics_of(const CudaArray& array);
  // An operation's result.
  static CudaArray make(ArraySpec spec, const Options& options, DeviceRunTable table);
};

}  // namespace streak::array
