// Batches of masks on the host, to COCO's counts and back, and their areas, boxes and IoU. See streak-masks(3).
//
// Runs go down the columns, and alternate, starting with unset pixels. `poll` is as in `Options`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <streak/dtype.hpp>
#include <streak/error.hpp>

namespace streak {

// Of fewer than 2^32 pixels.
class MaskSize {
 public:
  MaskSize(std::uint64_t height, std::uint64_t width);

  std::uint32_t height() const { return height_; }
  std::uint32_t width() const { return width_; }
  std::size_t pixels() const { return std::size_t{height_} * width_; }
  bool operator==(const MaskSize&) const = default;

 private:
  std::uint32_t height_;
  std::uint32_t width_;
};

// The counts of any number of masks.
class CocoMasks {
 public:
  CocoMasks() = default;
  // Encodes `count` masks that lie one after another, each in this order. Any byte but 0 is set.
  CocoMasks(std::span<const std::uint8_t> pixels, std::size_t count, MaskSize size, Order order = Order::c,
            void (*poll)() = nullptr);

  // One more, from its counts or from COCO's string. Each throws, and adds nothing, unless they cover it exactly.
  void add(MaskSize size, std::span<const std::int64_t> counts);
  void add(MaskSize size, std::string_view text);

  std::size_t count() const { return sizes_.size(); }
  MaskSize size(std::size_t mask) const { return sizes_.at(mask); }
  std::span<const std::uint32_t> counts(std::size_t mask) const;
  std::string text(std::size_t mask) const;

  // Of all of them, as <streak/masks.cuh> takes them: mask i has the counts from offsets[i] up to offsets[i + 1].
  std::span<const std::uint32_t> counts() const { return counts_; }
  std::span<const std::int64_t> offsets() const { return offsets_; }

  // The outputs of these three are just as large as their results.

  // Every pixel, as 0 or 1: one mask after another, each in C order.
  void decode(std::span<std::uint8_t> pixels, void (*poll)() = nullptr) const;
  // Each mask's area, and four numbers for its box: x, y, width and height. An empty mask's are zeros.
  void measure(std::span<std::int64_t> areas, std::span<double> boxes) const;
  // out[i * others.count() + j] gets the intersection of mask i and the other j over their union; or over the area of
  // mask i, if is_crowd[j]. All are of one size. `is_crowd` may be empty.
  void iou(const CocoMasks& others, std::span<const bool> is_crowd, std::span<double> out,
           void (*poll)() = nullptr) const;

 private:
  template <class ReadCounts>
  void add_checked(MaskSize size, const ReadCounts& read);
  void end_mask(MaskSize size);

  std::vector<MaskSize> sizes_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::int64_t> offsets_{0};
};

}  // namespace streak
