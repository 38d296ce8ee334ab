#pragma once

#include "formats/array_plan.hpp"
#include "formats/destination.hpp"
#include "formats/gzip.hpp"
#include "formats/item_writer.hpp"

namespace streak::formats {

// Holds the first plain bytes until there is a plan for them, and then carries it out.
class ArraySink final : public io::Sink {
 public:
  ArraySink(ArrayPlanner planner, Destination& destination)
      : planner_{std::move(planner)}, destination_{&destination} {}

  void write(ByteView bytes) override;
  bool write_repeated(ByteView pattern, uint64_t size) override;

  // After the last write.
  void finish();
  const ArrayPlan& plan() const { return plan_; }

 private:
  void start(ByteView first_bytes);
  void pass_on(ByteView bytes);
  void check_size() const;

  ArrayPlanner planner_;
  Destination* destination_;
  std::vector<std::byte> held_;
  ArrayPlan plan_;
  io::Range wanted_;  // Of the plain bytes.
  uint64_t position_ = 0;

  std::optional<GzipSink> gzip_;
  std::unique_ptr<ItemWriter> items_;
  io::Sink* chosen_ = nullptr;
};

}  // namespace streak::formats
