#pragma once

#include <future>

#include <streak/error.hpp>
#include <streak/options.hpp>

namespace streak::api {

// Calls `job`, on a thread of its own if the options may start the gpu engine. That changes a thread's current device,
// and the caller's must stay.
template <class Job>
auto keeping_current_device(const Options& options, const Job& job) {
  const bool may_use_gpu = options.device == Device::gpu || options.device == Device::automatic;
  if (!may_use_gpu) return job();
  std::future<decltype(job())> result;
  try {
    result = std::async(std::launch::async, job);
  } catch (const std::system_error& failure) {
    throw Error{"cannot start a thread for the GPU: " + failure.code().message()};
  }
  return result.get();
}

}  // namespace streak::api
