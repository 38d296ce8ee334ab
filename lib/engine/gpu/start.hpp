// Starts CUDA. Each of these throws the reason why that cannot be done.
#pragma once

#include <string>

namespace streak::engine::gpu {

int count_devices();

// Makes it the calling thread's current device, and returns the card's name.
std::string start_device(int device);

}  // namespace streak::engine::gpu
