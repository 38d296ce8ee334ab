#pragma once

#include <functional>
#include <map>

#include "format/strk/workshop.hpp"
#include "pipeline/engine_choice.hpp"
#include "pipeline/job.hpp"

namespace streak::pipeline {

using strk::max_level;
inline constexpr size_t max_threads = 1024;

// The plain size of the frames that a level makes.
constexpr size_t frame_bytes_at(int level) { return strk::levels.at(static_cast<size_t>(level)).grid_bytes; }
inline bool has_gpu_engine() { return engine::gpu_engine_built; }

// With the number of threads filled in. Throws if the options are out of range.
Options completed(Options options);

// Encodes and decodes .strk data, one input at a time. It chooses the engine, and keeps engines and their buffers from
// one input to the next, so that CUDA starts once at most.
class Codec {
 public:
  // Throws if the options are out of range, or ask for a GPU that cannot be used.
  explicit Codec(const Options& options);

  Report encode(io::Source& source, io::Sink& sink, const Request& request = {});
  Report decode(io::Source& source, io::Sink& sink, const Request& request = {});

  // The same for any format. `reader` reads from `source`.
  Report encode(io::Source& source, format::Writer& writer, const Request& request);
  Report decode(io::Source& source, format::Reader& reader, io::Sink& sink, const Request& request);
  // Without an output. Only to verify does it expand runs.
  Report test(io::Source& source, format::Reader& reader, const Request& request);
  Report convert(io::Source& source, format::Reader& reader, format::Writer& writer, const Request& request);

  // Codecs of one thread each, for small inputs side by side. They share out this one's engine, so it must rest while
  // they work.
  std::vector<Codec> split();

  // For .strk readers and writers, which then keep their memory from one input to the next.
  const std::shared_ptr<strk::Workshop>& workshop() const { return workshop_; }

  const Options& options() const { return options_; }

 private:
  Codec(const Options& options, engine::Engine engine);

  // `measure_work` may read the input, so it is called only if the choice hangs on it.
  engine::Engine& choose_engine(Direction direction, const std::function<uint64_t()>& measure_work);
  engine::Engine& engine_for(Device device);
  Report with_start_up(Report report);

  Options options_;
  std::map<Device, engine::Engine> engines_;
  std::shared_ptr<strk::Workshop> workshop_ = std::make_shared<strk::Workshop>();
  bool gpu_unusable_ = false;
  Seconds start_up_{};
};

// For inputs from several threads at once.
using CodecPool = Pool<Codec>;

}  // namespace streak::pipeline
