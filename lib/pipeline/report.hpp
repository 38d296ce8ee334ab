// What one run of the pipeline did, and where its time went.
#pragma once

#include <array>
#include <chrono>
#include <string>
#include <utility>

#include "engine/engine.hpp"

namespace streak::pipeline {

using engine::Seconds;

enum class Stage : uint8_t { read, detect, unpack, engine, upload, kernels, download, wait, verify, pack, write };

inline constexpr std::array stage_names{"read",     "detect", "unpack", "engine", "upload", "kernels",
                                        "download", "wait",   "verify", "pack",   "write"};

class Stopwatch {
 public:
  // The time since the last lap, or since it was made.
  Seconds lap() {
    const auto then = std::exchange(last_, Clock::now());
    return last_ - then;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last_ = Clock::now();
};

// How long each stage was busy, summed over threads.
class StageTimes {
 public:
  Seconds operator[](Stage stage) const { return busy_[static_cast<size_t>(stage)]; }

  // Calls may nest: the inner stage's time is not the outer's.
  template <class Work>
  decltype(auto) time(Stage stage, const Work& work) {
    const Scope scope{this, switch_to(stage)};
    return work();
  }

  void add(const StageTimes& other) {
    for (size_t stage = 0; stage < busy_.size(); ++stage) busy_[stage] += other.busy_[stage];
  }

  void add(const engine::GpuTimes& gpu) {
    busy_[static_cast<size_t>(Stage::upload)] += gpu.upload;
    busy_[static_cast<size_t>(Stage::kernels)] += gpu.kernels;
    busy_[static_cast<size_t>(Stage::download)] += gpu.download;
  }

 private:
  struct Scope {
    ~Scope() { times->switch_to(outer); }

    StageTimes* times;
    std::optional<Stage> outer;
  };

  std::optional<Stage> switch_to(std::optional<Stage> next) {
    const Seconds elapsed = watch_.lap();
    if (current_) busy_[static_cast<size_t>(*current_)] += elapsed;
    return std::exchange(current_, next);
  }

  Stopwatch watch_;
  std::optional<Stage> current_;
  std::array<Seconds, stage_names.size()> busy_{};
};

struct Report {
  std::string engine;
  std::string engine_detail;
  size_t threads = 0;
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;
  Seconds start_up{};  // Of the engine, if this run was its first.
  Seconds wall{};      // Without the start-up.
  StageTimes stages;
};

}  // namespace streak::pipeline
