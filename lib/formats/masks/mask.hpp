// What the formats of many masks share: a mask as its counts, and the bases of their readers and writers.
#pragma once

#include "formats/file_reader.hpp"
#include "masks/counts.hpp"
#include "runs/transposer.hpp"

namespace streak::formats {

// A mask is held whole to be written, and a few runs down the columns can be billions along the rows.
inline constexpr size_t max_mask_runs = size_t{1} << 24;
void check_mask_runs(size_t runs);

struct Mask {
  // Makes the runs go this way.
  void reorder(Order wanted);

  std::string id;
  Fields fields;
  uint64_t rows = 0;
  uint64_t columns = 0;
  Order order = Order::c;
  Counts counts;
  // What its annotation has besides, which only COCO can hold: lists, objects and geometry. Each text is JSON, and
  // `is_number` is set. It has a bbox only beside an area.
  Fields json_members = {};
};

// Holds a file's masks. All are checked before the first is given out, so a bad file makes no output.
class MaskParser : public Parser {
 public:
  explicit MaskParser(Order order) : order_{order} {}

  RunSourcePtr next_array(Pass& pass, bool takes_streams) final;
  void scan_attributes() final;
  Fields all_fields() const final { return all_fields_; }
  void test(Pass& pass) final;

  // Gives the counts directly, so that a writer of masks skips the conversion to runs and attributes.
  Mask mask(size_t index) const;
  bool add_more(FrameBuilder& out) final;

  virtual Fields fields_of(size_t index) const = 0;
  virtual Fields json_members_of(size_t /*index*/) const { return {}; }

 protected:
  void note_fields(const Fields& fields) { add_new_fields(all_fields_, fields); }
  // `counts` are checked, and in COCO's string.
  void add_mask(uint64_t rows, uint64_t columns, std::string counts, std::string id);

 private:
  ArraySpec full_spec(size_t index) const;

  Order order_;
  Fields all_fields_;
  std::vector<std::string> stored_;
  size_t next_mask_ = 0;
  Transposer transposer_;
  Counts counts_;  // The current mask's, if it needs no transposing.
  size_t next_run_ = 0;
};

// Cuts arrays into pictures, and makes a mask of each, or with `labels` of each value in each.
class MaskWriter : public FormatWriter {
 public:
  explicit MaskWriter(Destination& file) : file_{&file} {}

  void write_all(FormatReader& input, Pass& pass, const std::function<void(RunSourcePtr)>& write_array) final;
  void write(RunSourcePtr array) final;

  // Before an input's masks. They are `listed` unless they are cut from pictures.
  virtual void begin_input(const FormatReader& input, size_t listed) = 0;
  // Before the masks that are cut from one picture, which may be none. It has no counts.
  virtual void begin_picture(const Mask& /*picture*/) {}
  virtual void add(Mask mask) = 0;

 protected:
  ByteWriter& out() const { return file_->out; }
  const FormatOptions& options() const { return file_->options; }
  std::vector<std::string>& warnings() const { return file_->warnings; }

 private:
  Mask next_picture(const Mask& model, bool is_one_of_several);
  void write_masks(RunSource& source, const Mask& model, uint64_t pictures);
  void write_labels(RunSource& source, const Mask& model, uint64_t pictures);

  Destination* file_;
  uint64_t pictures_done_ = 0;  // These two are of the input.
  bool has_found_label_ = false;
};

}  // namespace streak::formats
