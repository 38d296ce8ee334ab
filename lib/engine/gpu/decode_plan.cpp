#include "engine/gpu/decode_plan.hpp"

#include "support/error.hpp"

namespace streak::engine::gpu {

std::optional<DecodeJob> job_for(const codec::PackedFrame& frame) {
  const codec::FrameHeader& header = frame.header;
  if (const auto outline = codec::linked::outline_of(frame)) {
    return {
        {.kind = DecodeJob::Kind::linked, .labels = outline->last_label + 1, .header = header, .outline = *outline}};
  }
  const bool has_table =
      header.coding == codec::Coding::bitpacked &&
      codec::bitpacked::PayloadLayout{header.layout, header.size, header.runs}.tiles_at() <= header.payload_size;
  if (!has_table && header.coding != codec::Coding::stored) return std::nullopt;
  DecodeJob job{.kind = has_table ? DecodeJob::Kind::bitpacked : DecodeJob::Kind::bytes,
                .is_hashed = header.payload_size >= codec::least_gpu_checksum_bytes,
                .header = header};
  if (!job.is_hashed && codec::checksum(frame.payload) != header.content_check) return std::nullopt;
  job.labels = job.has_values_in_tags() ? 0 : header.runs;
  return job;
}

void DecodePlan::clear() {
  jobs_.clear();
  job_scratch_ = tiles_ = 0;
}

size_t DecodePlan::add_packed(DecodeJob job, const std::byte* payload_on_device, Target target) {
  job.data = payload_on_device;
  add_job(job, target);
  return jobs_.size() - 1;
}

void DecodePlan::add(const Frame& frame, Target target, Uploader& uploader) {
  if (const auto* fill = std::get_if<Fill>(&frame)) add_fill(*fill, target, uploader);
  if (const auto* runs = std::get_if<Runs>(&frame)) add_runs(*runs, target, uploader);
  if (const auto* bytes = std::get_if<Bytes>(&frame)) {
    add_job({.kind = DecodeJob::Kind::bytes, .data = uploader.put({bytes->plain.subspan(target.start, target.size)})},
            {.start = 0, .size = target.size, .output = target.output});
  }
}

void DecodePlan::list_spans(uint32_t multiprocessors) {
  using codec::linked::lane_count;
  uint64_t all_lanes = 0;
  for (const DecodeJob& job : jobs_) all_lanes += lane_count(job.linked_runs());
  const uint64_t span_lanes = std::clamp<uint64_t>(4 * all_lanes / multiprocessors, 8, codec::linked::most_span_lanes);
  spans_.clear();
  for (uint32_t job = 0; job < jobs_.size(); ++job) {
    const uint64_t lanes = lane_count(jobs_[job].linked_runs());
    const uint64_t spans = divide_up(lanes, span_lanes);
    const auto start = [&](uint64_t span) { return static_cast<uint32_t>(span * lanes / spans); };
    for (uint64_t span = 0; span < spans; ++span) spans_.push_back({job, {start(span), start(span + 1)}});
  }
  for (uint32_t job = 0; job < jobs_.size(); ++job) spans_.push_back({job, {}});
}

// The frames take turns, so that most tiles find the earlier ones of their frame resolved.
void DecodePlan::list_tiles() {
  const auto tiles_of = [&](uint32_t job) { return codec::linked::tile_count(jobs_[job].linked_runs()); };
  tile_jobs_.clear();
  for (uint32_t job = 0; job < jobs_.size(); ++job) {
    if (tiles_of(job) > 0) tile_jobs_.push_back(job);
  }
  for (size_t at = 0, turn = 1; at < tile_jobs_.size(); ++turn) {
    for (const size_t end = tile_jobs_.size(); at < end; ++at) {
      if (const uint32_t job = tile_jobs_[at]; tiles_of(job) > turn) tile_jobs_.push_back(job);
    }
  }
}

// A stored frame's hash takes longest, and so the hashes go first.
void DecodePlan::list_tasks() {
  tasks_.clear();
  for (uint32_t job = 0; job < jobs_.size(); ++job) {
    const uint32_t pieces = jobs_[job].is_hashed ? jobs_[job].pieces().count() : 0;
    for (uint32_t piece = 0; piece < pieces; ++piece) tasks_.push_back({job, piece, 1});
  }
  for (uint32_t job = 0; job < jobs_.size(); ++job) {
    const uint32_t runs = jobs_[job].kind == DecodeJob::Kind::bitpacked ? jobs_[job].header.runs : 0;
    for (uint32_t tile = 0; tile < codec::bitpacked::tile_count(runs); ++tile) tasks_.push_back({job, tile, 0});
  }
}

DecodeLaunch DecodePlan::launch(std::byte* scratch, DecodeStatus* statuses, const std::byte* output) const {
  const auto* jobs = reinterpret_cast<const DecodeJob*>(on_device_);
  const auto* spans = reinterpret_cast<const DecodeSpan*>(jobs + jobs_.size());
  const auto* tile_jobs = reinterpret_cast<const uint32_t*>(spans + spans_.size());
  return {.jobs = jobs,
          .spans = {spans, spans_.size()},
          .tile_jobs = {tile_jobs, tile_jobs_.size()},
          .tasks = {reinterpret_cast<const UnpackTask*>(tile_jobs + tile_jobs_.size()), tasks_.size()},
          .statuses = statuses,
          .tiles = reinterpret_cast<ExpandTile*>(scratch + job_scratch_),
          .tile_count = tiles_,
          .scratch = scratch,
          .output = reinterpret_cast<uintptr_t>(output)};
}

void DecodePlan::add_job(DecodeJob job, Target target) {
  job.start = static_cast<uint32_t>(target.start);
  job.size = static_cast<uint32_t>(target.size);
  job.output = target.output;
  job.scratch = std::exchange(job_scratch_, job_scratch_ + job.scratch_bytes());
  job.first_tile = std::exchange(tiles_, tiles_ + job.tiles());
  jobs_.push_back(job);
}

void DecodePlan::add_runs(const Runs& runs, Target target, Uploader& uploader) {
  const auto count = static_cast<uint32_t>(runs.list.count());
  add_job({.kind = DecodeJob::Kind::runs,
           .labels = count,
           .header = {.layout = runs.layout(), .size = runs.size, .runs = count},
           .data = uploader.put({std::as_bytes(runs.list.lengths), runs.list.values, runs.head, runs.tail})},
          target);
}

// As frames of one run. The kernels count places in 31 bits.
void DecodePlan::add_fill(const Fill& fill, Target target, Uploader& uploader) {
  constexpr uint64_t most_bytes = 1024 * MiB;
  for (uint64_t done = 0; done < target.size; done += most_bytes) {
    const Fill part = fill.part(target.start + done, std::min(most_bytes, target.size - done));
    const size_t width = part.pattern().size();
    const auto length = static_cast<uint32_t>(divide_up(part.size(), width));
    add_runs({.size = length * width, .list = {width, part.pattern(), {&length, 1}}},
             {.start = 0, .size = part.size(), .output = target.output + done}, uploader);
  }
}

void explain_failure(const codec::PackedFrame& frame, ThreadState& thread) {
  unpack_frame(frame, thread.runs, thread.workspace);
  fail(ErrorCode::gpu, "offset {}: the GPU did not decode a frame that is intact", frame.position);
}

}  // namespace streak::engine::gpu
