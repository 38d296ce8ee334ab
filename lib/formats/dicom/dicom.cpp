// DICOM pixel data in RLE Lossless: PS3.5 annex G. Each byte of a pixel has a segment of its own, in PackBits.
#include <cmath>

#include "formats/dicom/header.hpp"
#include "formats/file_reader.hpp"

namespace streak::formats {
namespace {

constexpr size_t max_segments = 15;

// The number of segments, and where each starts.
using SegmentTable = std::array<uint32_t, 1 + max_segments>;

struct Fragment {
  uint64_t position;
  std::vector<std::byte> bytes;

  // All zeros if it is too short.
  SegmentTable header() const {
    SegmentTable header{};
    if (bytes.size() >= sizeof header) std::memcpy(header.data(), bytes.data(), sizeof header);
    return header;
  }
};

// Unpacks as much as it is asked for, so that padding, or a run that is too long, does no harm at the end.
class Segment {
 public:
  explicit Segment(ByteView packed) : rest_{packed} {}

  // False if the segment ends first.
  bool unpack(std::span<std::byte> out) {
    while (!out.empty()) {
      if (left_ == 0 && !start_packet()) return false;
      const size_t size = std::min(left_, out.size());
      if (repeated_) {
        std::ranges::fill(out.first(size), *repeated_);
      } else {
        std::ranges::copy(rest_.first(size), out.begin());
        rest_ = rest_.subspan(size);
      }
      left_ -= size;
      out = out.subspan(size);
    }
    return true;
  }

  // Before any is unpacked: whether it has so many bytes.
  bool holds(uint64_t size) const {
    uint64_t held = 0;
    for (Segment rest = *this; held < size && rest.start_packet(); held += rest.left_) {
      if (!rest.repeated_) rest.rest_ = rest.rest_.subspan(rest.left_);
    }
    return held >= size;
  }

 private:
  bool start_packet() {
    constexpr std::byte no_operation{128};
    while (!rest_.empty() && rest_[0] == no_operation) rest_ = rest_.subspan(1);
    if (rest_.size() < 2) return false;
    const auto control = std::to_integer<size_t>(rest_[0]);
    repeated_ = rest_[0] > no_operation ? std::optional{rest_[1]} : std::nullopt;
    rest_ = rest_.subspan(repeated_ ? 2 : 1);
    left_ = repeated_ ? 257 - control : std::min(control + 1, rest_.size());
    return true;
  }

  ByteView rest_;
  size_t left_ = 0;
  std::optional<std::byte> repeated_;
};

// The first item is a table of offsets, which is often empty or wrong. The closing mark may be missing.
std::vector<Fragment> read_fragments(ByteReader& in) {
  std::vector<Fragment> fragments;
  for (bool is_table = true; in.peek(8).size() == 8; is_table = false) {
    const DicomElement element = read_dicom_element(in);
    if (element.tag != DicomElement::item) break;
    if (is_table) {
      in.skip(element.size, "the offset table");
      continue;
    }
    // Piece by piece, so that memory follows the file and not its claims.
    auto& bytes = fragments.emplace_back(Fragment{.position = in.offset()}).bytes;
    while (bytes.size() < element.size) {
      const ByteView piece = in.bytes(std::min(element.size - bytes.size(), ByteReader::most_at_once), "a frame");
      bytes.insert(bytes.end(), piece.begin(), piece.end());
    }
  }
  return fragments;
}

Attributes attributes_of(const DicomImage& image, size_t frames) {
  Attributes attributes;
  const bool is_rgb = image.samples == 3 && image.photometric == "RGB";
  if (image.samples > 1 ? !is_rgb : image.photometric == "MONOCHROME1")
    attributes.push_back({attribute::colour_space, image.photometric});
  const double slope = image.slopes.empty() || *image.slopes.begin() == 0 ? 1 : *image.slopes.begin();
  const double intercept = image.intercepts.empty() ? 0 : *image.intercepts.begin();
  if (image.slopes.size() > 1 || image.intercepts.size() > 1) {
    attributes.push_back({attribute::rescale, "differs from frame to frame"});
  } else if (slope != 1 || intercept != 0) {
    attributes.push_back({attribute::rescale, Attribute::Numbers{slope, intercept}});
  }
  if (!image.pixel_spacing.empty() && std::ranges::min(image.pixel_spacing) > 0) {
    Attribute::Numbers spacing = image.pixel_spacing;
    const double between_frames = image.frame_spacing != 0 ? image.frame_spacing : image.slice_thickness;
    if (frames > 1) spacing.insert(spacing.begin(), std::abs(between_frames));
    attributes.push_back({attribute::spacing, std::move(spacing)});
  }
  return attributes;
}

// Some writers state a High Bit that is too low for the bits stored.
uint64_t used_bits(const DicomImage& image) {
  if (image.bits_stored == 0) return image.bits_allocated;
  return std::min(std::max(image.bits_stored, image.high_bit + 1), image.bits_allocated);
}

// Of the byte that holds the high bit: those above it become zeros, or copies of a sign.
void mend_high_bits(std::span<std::byte> plane, uint64_t used, bool is_signed) {
  const auto mask = static_cast<uint8_t>((1U << used) - 1);
  const auto sign = static_cast<uint8_t>(is_signed ? 1U << (used - 1) : 0);
  for (std::byte& byte : plane) byte = static_cast<std::byte>(((std::to_integer<uint8_t>(byte) & mask) ^ sign) - sign);
}

class DicomParser final : public Parser {
 public:
  DicomParser(ByteReader& in, const FormatOptions& /*options*/)
      : image_{read_dicom_header(in)}, sample_bytes_{(image_.bits_allocated + 7) / 8} {
    width = sample_bytes_ * image_.samples;
    const bool has_whole_bytes = image_.bits_allocated % 8 == 0 || (image_.bits_allocated == 1 && image_.samples == 1);
    if (image_.rows * image_.columns == 0 || width == 0 || width > max_segments || !has_whole_bytes) {
      fail(ErrorCode::corrupt, "RLE cannot hold {}x{} pixels of {} samples of {} bits", image_.rows, image_.columns,
           image_.samples, image_.bits_allocated);
    }
    group_fragments(read_fragments(in), in.offset());
    Shape shape{image_.rows, image_.columns};
    if (frames_.size() > 1) shape.insert(shape.begin(), frames_.size());
    ArraySpec& spec = arrays.emplace_back(spec_of_width(sample_bytes_, shape));
    if (image_.is_signed && spec.channels == 1) spec.dtype = Dtype{fmt::format("i{}", sample_bytes_)};
    spec.add_channels(image_.samples);
    spec.kind = image_.bits_allocated == 1 ? ArrayKind::masks : ArrayKind::pictures;
    spec.attributes = attributes_of(image_, frames_.size());
  }

  bool add_more(FrameBuilder& out) override {
    if (pixels_left_ == 0) {
      if (frames_begun_ == frames_.size()) return false;
      begin_frame(frames_[frames_begun_++]);
    }
    const size_t pixels = std::min<uint64_t>(pixels_left_, plane_.size());
    pixels_left_ -= pixels;
    const auto buffer = out.add_bytes(pixels * width);
    if (has_packed_bits_) {
      unpack_bits(buffer);
    } else if (width == 1) {
      unpack_plane(0, 0, buffer);
    } else {
      interleave(buffer, pixels);
    }
    return true;
  }

 private:
  // A frame should be one fragment. Where they are more, one that starts with a header starts a frame.
  void group_fragments(std::vector<Fragment> fragments, uint64_t end) {
    const bool one_each = fragments.size() == image_.frames;
    for (Fragment& fragment : fragments) {
      const SegmentTable header = fragment.header();
      if (frames_.empty() || one_each || (header[0] == width && header[1] == sizeof header)) {
        frames_.push_back(std::move(fragment));
      } else {
        frames_.back().bytes.insert(frames_.back().bytes.end(), fragment.bytes.begin(), fragment.bytes.end());
      }
    }
    const uint64_t stated = std::max<uint64_t>(image_.frames, 1);
    if (frames_.size() < stated) refuse(end, "the pixel data ends after {} of its {} frames", frames_.size(), stated);
    if (frames_.size() > stated)
      warnings.push_back(fmt::format("it holds {} frames, though it states {}", frames_.size(), stated));
  }

  void begin_frame(const Fragment& frame) {
    const SegmentTable header = frame.header();
    if (header[0] != width)
      refuse(frame.position, "frame {} has {} segments, but its pixels need {}", frames_begun_, header[0], width);
    segments_.clear();
    for (size_t segment = 1; segment <= width; ++segment) {
      const size_t start = header[segment];
      const size_t end = segment < width ? header[segment + 1] : frame.bytes.size();
      if (start < sizeof header || start > end || end > frame.bytes.size())
        refuse(frame.position, "segment {} lies outside frame {}", segment, frames_begun_);
      segments_.emplace_back(ByteView{frame.bytes}.subspan(start, end - start));
    }
    pixels_left_ = image_.rows * image_.columns;
    // Even one bit takes a whole byte. Some writers have packed eight into it.
    has_packed_bits_ = image_.bits_allocated == 1 && !segments_[0].holds(pixels_left_);
  }

  void unpack(size_t segment, std::span<std::byte> out) {
    if (segments_[segment].unpack(out)) return;
    refuse(frames_[frames_begun_ - 1].position, "segment {} of frame {} ends before its last pixel", segment + 1,
           frames_begun_);
  }

  void unpack_bits(std::span<std::byte> buffer) {
    unpack(0, std::span{plane_}.first((buffer.size() + 7) / 8));
    for (size_t pixel = 0; pixel < buffer.size(); ++pixel)
      buffer[pixel] = plane_[pixel / 8] >> pixel % 8 & std::byte{1};
  }

  // Byte 0 of a sample is its least significant, but the last of its segments. `plane` has the byte before.
  void unpack_plane(size_t sample, size_t byte, std::span<std::byte> plane) {
    const size_t segment = (sample + 1) * sample_bytes_ - 1 - byte;
    const bool is_signed = image_.is_signed && image_.bits_allocated > 1;
    if (8 * byte < used_bits_) {
      unpack(segment, plane);
      if (used_bits_ - 8 * byte < 8) mend_high_bits(plane, used_bits_ - 8 * byte, is_signed);
      return;
    }
    decltype(plane_) unused;
    unpack(segment, std::span{unused}.first(plane.size()));
    for (std::byte& each : plane) each = std::byte{is_signed && each >= std::byte{0x80} ? uint8_t{0xFF} : uint8_t{0}};
  }

  void interleave(std::span<std::byte> buffer, size_t pixels) {
    const size_t step = width;
    for (size_t byte = 0; byte < step; ++byte) {
      unpack_plane(byte / sample_bytes_, byte % sample_bytes_, std::span{plane_}.first(pixels));
      std::byte* to = &buffer[byte];
#pragma GCC unroll 8
      for (size_t pixel = 0; pixel < pixels; ++pixel) to[pixel * step] = plane_[pixel];
    }
  }

  DicomImage image_;
  size_t sample_bytes_;
  uint64_t used_bits_ = used_bits(image_);
  bool has_packed_bits_ = false;
  std::vector<Fragment> frames_;
  size_t frames_begun_ = 0;
  std::vector<Segment> segments_;
  uint64_t pixels_left_ = 0;
  std::array<std::byte, 4 * KiB> plane_{};
};

}  // namespace

extern constexpr Format dicom{
    .name = "dicom", .suffixes = ".dcm .dicom", .has_signature = has_dicom_signature, .open = make_reader<DicomParser>};

}  // namespace streak::formats
