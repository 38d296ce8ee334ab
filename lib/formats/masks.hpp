// What the formats of many masks share. A mask goes from a parser to a writer whole, with its fields.
#pragma once

#include "formats/parser.hpp"
#include "formats/text/fields.hpp"
#include "formats/transposer.hpp"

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

  bool parse_more(FrameBuilder& out) final;

  Mask mask(size_t index) const;
  virtual Fields fields_of(size_t index) const = 0;
  virtual Fields json_members_of(size_t /*index*/) const { return {}; }

  Fields all_fields;  // One of each name that any mask has, up to `max_fields`.
  // An annotation file's members but for its annotations, as in `Mask::json_members`: images, categories, info...
  Fields document;

 protected:
  void note_fields(const Fields& fields);
  // `counts` are checked, and in COCO's string.
  void add_mask(uint64_t rows, uint64_t columns, std::string counts, std::string id);

 private:
  Order order_;
  std::vector<std::string> stored_;

  size_t next_mask_ = 0;
  std::optional<Transposer> transposer_;
  Counts counts_;  // Those of a mask that needs none.
  size_t next_run_ = 0;
};

class MaskWriter {
 public:
  virtual ~MaskWriter() = default;

  // Before an input's masks. `masks` is null unless they come from a parser.
  virtual void begin_input(const std::string& name, const MaskParser* masks) = 0;
  // Before the masks that are cut from one picture, which may be none. It has no counts.
  virtual void begin_picture(const Mask& /*picture*/) {}
  virtual void add(Mask mask) = 0;
  virtual void finish() = 0;

  std::vector<std::string> warnings;
};

}  // namespace streak::formats
