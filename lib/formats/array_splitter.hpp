#pragma once

#include "formats/background.hpp"
#include "formats/parser.hpp"
#include "formats/pnm.hpp"
#include "formats/spool.hpp"

namespace streak::formats {

// An encoder of arrays, which gets each as runs of pixels. Their shapes come from the source, or from a .npy, NIfTI or
// Netpbm header in the plain bytes, or from the settings. A NIfTI header's scaling is applied.
class ArraySplitter : public RunEncoder {
 public:
  // The source's arrays are taken as one stack.
  ArraySplitter(Settings settings, std::span<const ArrayInfo> arrays, Purpose purpose);

  void add(ByteView bytes) final;
  void add_repeated(ByteView pattern, uint64_t size) final;
  void finish() override;

  std::vector<std::string> warnings;

 protected:
  const Settings& settings() const { return settings_; }

 private:
  // Returns the order in which it wants the runs.
  virtual Order begin_array(const ArrayInfo& array) = 0;
  // Neighbouring runs may be equal.
  virtual void put_values(ByteView value, uint64_t count) = 0;
  virtual void end_array() {}

  void put_run(ByteView item, uint64_t count) final;

  size_t room_before_start() const;
  void start();
  void start_without_header(ByteView first_bytes);
  void begin_with_header(const ArrayInfo& array);
  void begin(const ArrayInfo& array);
  size_t add_some(ByteView bytes);
  size_t add_items(ByteView bytes);
  void end_if_whole();
  bool takes_items() const { return left_ > 0 && skip_ == 0 && (!pnm_ || pnm_->has_bare_samples()); }

  Settings settings_;
  Purpose purpose_;
  std::optional<ArrayInfo> source_array_;
  std::vector<std::byte> held_;  // Until there is enough to find a header in.
  bool has_started_ = false;
  std::optional<PnmParser> pnm_;

  ArrayInfo array_;  // As it is stored.
  std::optional<ArraySpec> scaled_;
  std::optional<BackgroundFinder> background_;
  size_t value_size_ = 1;
  bool repeats_ = false;  // The data may hold it any number of times.
  uint64_t skip_ = 0;     // These two are in bytes.
  uint64_t left_ = 0;
  std::optional<Spool> spool_;  // If the other order is wanted.
};

}  // namespace streak::formats
