#include "formats/array_splitter.hpp"

#include "io/file_kinds.hpp"
#include "spec/scalar.hpp"
#include "spec/values.hpp"
#include "support/text.hpp"

namespace streak::formats {

ArraySplitter::ArraySplitter(Settings settings, std::span<const ArrayInfo> arrays, Purpose purpose)
    : settings_{std::move(settings)}, purpose_{purpose} {
  if (!arrays.empty()) source_array_ = stacked(arrays);
}

void ArraySplitter::add(ByteView bytes) {
  if (!has_started_) {
    const ByteView first = bytes.first(std::min(bytes.size(), room_before_start()));
    held_.insert(held_.end(), first.begin(), first.end());
    bytes = bytes.subspan(first.size());
    if (room_before_start() == 0) start();
  }
  while (!bytes.empty()) bytes = bytes.subspan(add_some(bytes));
}

void ArraySplitter::add_repeated(ByteView pattern, uint64_t size) {
  if (size < left_ && takes_items() && !spool_) {
    left_ -= size;
    RunEncoder::add_repeated(pattern, size);
    return;
  }
  for (Fill rest{pattern, size}; rest.size() > 0;) {
    uint64_t done = std::min(rest.size(), skip_ > 0 ? skip_ : left_);
    if (skip_ > 0) {
      skip_ -= done;
    } else if (takes_items() && !spool_) {
      left_ -= done;
      RunEncoder::add_repeated(rest.pattern(), done);
      end_if_whole();
    } else {
      std::array<std::byte, 4 * KiB> buffer;
      done = std::min<uint64_t>(rest.size(), buffer.size());
      repeat_into(std::span{buffer}.first(done), rest.pattern());
      add(ByteView{buffer}.first(done));
    }
    rest = rest.part(done, rest.size() - done);
  }
}

void ArraySplitter::finish() {
  if (!has_started_) start();
  if (pnm_ && left_ > 0 && pnm_->has_text_samples()) add(std::array{std::byte{'\n'}});  // It ends the last number.
  if (pnm_ && pnm_->is_inside_header()) fail(ErrorCode::corrupt, "the file is cut short, inside its Netpbm header");
  if (left_ == 0) return;
  fail(ErrorCode::invalid_argument, "the data ends {} items short of {} {}", divide_up(left_, width),
       array_.shape.size() == 2 ? "a mask of" : "the shape", shape_text(array_.shape));
}

size_t ArraySplitter::room_before_start() const { return source_array_ ? 0 : max_header_bytes - held_.size(); }

// Not the constructor's job, which cannot call `begin_array`.
void ArraySplitter::start() {
  has_started_ = true;
  const std::vector<std::byte> held = std::move(held_);
  if (source_array_) {
    begin(*source_array_);
  } else if (const auto own = parse_header(held)) {
    skip_ = own->header_size;
    if (own->scaling) scaled_ = own;
    begin_with_header({.shape = own->shape,
                       .sample_bytes = own->dtype.size(),
                       .dtype = own->dtype,
                       .is_column_major = own->order == Order::fortran,
                       .is_nifti = own->header == HeaderKind::nifti});
  } else if (starts_like_pnm(text::as_text(held))) {
    pnm_.emplace();
  } else {
    start_without_header(held);
  }
  for (ByteView rest = held; !rest.empty();) rest = rest.subspan(add_some(rest));
}

void ArraySplitter::start_without_header(ByteView first_bytes) {
  if (!settings_.shape.empty()) {
    repeats_ = settings_.shape.size() == 2;
    begin({.shape = settings_.shape, .sample_bytes = settings_.width, .dtype = settings_.dtype});
  } else if (const std::string_view kind = io::kind_of_file(first_bytes); !kind.empty()) {
    fail(ErrorCode::invalid_argument, "its bytes are {}, and not an array's items", kind);
  } else {
    fail(ErrorCode::invalid_argument,
         "it has no .npy, NIfTI or Netpbm header, so it needs {}; a run-length file must be converted",
         option_name(settings_, "shape"));
  }
}

void ArraySplitter::begin_with_header(const ArrayInfo& array) {
  // Of a stack, two sides say which of its own are a mask's.
  const bool names_a_mask = settings_.shape.size() == 2 && array.shape.size() > 2;
  check_agreement(array.header(), {.shape = names_a_mask ? Shape{} : settings_.shape, .dtype = settings_.dtype});
  begin(array);
}

void ArraySplitter::begin(const ArrayInfo& array) {
  array_ = array;
  width = array.pixel_bytes();
  if (width > max_width) fail(ErrorCode::unsupported, "items of over {} bytes are not taken", max_width);
  left_ = array.size();
  ArrayInfo values = array;
  if (scaled_) {
    values.dtype = value_dtype(*scaled_);
    values.sample_bytes = values.dtype->size();
    values.tolerance = scaled_->tolerance;
  } else if (BackgroundFinder::is_needed(array, purpose_)) {
    values =
        background_.emplace(array, purpose_, [this](ByteView colour, uint64_t count) { put_values(colour, count); })
            .colours();
  }
  value_size_ = values.pixel_bytes();
  if (begin_array(values) != array.order()) spool_.emplace(array.header());
  end_if_whole();
}

void ArraySplitter::put_run(ByteView item, uint64_t count) {
  if (scaled_) {
    ItemBuffer value{};
    to_values(*scaled_, item, value);
    put_values(ByteView{value}.first(value_size_), count);
  } else if (background_) {
    background_->add(item, count);
  } else {
    put_values(item, count);
  }
}

// Returns how many it took.
size_t ArraySplitter::add_some(ByteView bytes) {
  if (skip_ > 0) {
    const size_t size = std::min<uint64_t>(skip_, bytes.size());
    skip_ -= size;
    return size;
  }
  if (takes_items()) return add_items(bytes);
  if (pnm_ && left_ > 0) {
    add_items(pnm_->decode(bytes[0]));
  } else if (pnm_) {
    if (const auto picture = pnm_->add_to_header(static_cast<char>(bytes[0]))) begin_with_header(*picture);
  } else if (array_.is_nifti) {
    skip_ = max_plain_bytes;  // Padding, or notes.
  } else if (repeats_ && array_.size() > 0) {
    begin(array_);
    return 0;
  } else {
    fail(ErrorCode::invalid_argument, "there is more data than its shape holds");
  }
  return 1;
}

size_t ArraySplitter::add_items(ByteView bytes) {
  bytes = bytes.first(std::min<uint64_t>(bytes.size(), left_));
  left_ -= bytes.size();
  if (spool_) {
    spool_->write(bytes);
  } else {
    RunEncoder::add(bytes);
  }
  end_if_whole();
  return bytes.size();
}

void ArraySplitter::end_if_whole() {
  if (left_ > 0) return;
  if (spool_) {
    spool_->read(array_.is_column_major ? Order::c : Order::fortran, [&](ByteView slab) { RunEncoder::add(slab); });
    spool_.reset();
  }
  RunEncoder::finish();
  if (background_) background_->finish();
  end_array();
}

}  // namespace streak::formats
