#include "helpers/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace streak::test {
namespace {

// Up to `size` bytes in all. Not repeat_into, which is under test.
void append_run(Data& out, ByteView value, size_t length, size_t size) {
  const size_t start = out.size();
  const size_t total = std::min(length * value.size(), size - start);
  out.resize(start + total);
  size_t done = std::min(total, value.size());
  std::copy_n(value.begin(), done, &out[start]);
  for (; done < total; done *= 2) std::memcpy(&out[start + done], &out[start], std::min(done, total - done));
}

size_t edgy_size(Random& random, size_t max_frames) {
  const size_t frames = random.between(0, max_frames);
  if (frames == 0) return random.between(0, random.pick<size_t>({2, 40, 300, 20'000, 300'000}));
  const auto slack = random.pick<size_t>({0, 1, 17, default_frame_size / 2});
  return frames * default_frame_size - slack + random.between(0, 2 * slack);
}

size_t edgy_length(Random& random, int kind) {
  switch (kind) {
    case 0:
      return 1;
    case 1:
      return random.between(1, 12);
    case 2:
      return random.between(1, 600);
    case 3:  // Where the codings and the vectors change step.
      return random.pick<size_t>({16, 32, 64, 128, 256, 256 + 128, 256 + 16384}) + random.between(0, 2) - 1;
    case 4:
      return random.between(1, size_t{1} << random.between(0, 18));
    default:
      return random.between(1, 3 * default_frame_size);
  }
}

}  // namespace

Data Random::bytes(size_t size) {
  Data data(size);
  for (size_t at = 0; at < size; at += 8) {
    const uint64_t word = engine_();
    std::memcpy(&data[at], &word, std::min<size_t>(8, size - at));
  }
  return data;
}

Data random_runs(Random& random, const Shape& shape) {
  Data data = random.bytes(std::min(shape.header, shape.size));
  data.reserve(shape.size);
  while (data.size() < shape.size) {
    const Data value = random.bytes(shape.width);
    append_run(data, value, random.between(1, 2 * shape.mean_run - 1), shape.size);
  }
  return data;
}

Data random_volume(Random& random, const Volume& volume) {
  const auto [width, stride, rows, slices, blobs] = volume;
  Data data(width * stride * rows * slices);
  for (size_t blob = 0; blob < blobs; ++blob) {
    const Data value = random.bytes(width);
    const size_t top = random.between(0, rows - 1);
    std::vector<std::pair<size_t, size_t>> edges(std::min(random.between(rows / 8, rows / 2) + 1, rows - top));
    size_t left = random.between(0, stride - 1);
    size_t length = random.between(1, std::min<size_t>(stride / 4, 500) + 1);
    const auto drift = [&](size_t& place) {
      place = std::max<size_t>(place + random.pick<size_t>({0, 1, 1, 1, 1, 2}), 1) - 1;
    };
    for (auto& edge : edges) {
      drift(left);
      drift(length);
      edge = {left, length};
    }
    for (size_t slice = 0; slice < slices; ++slice) {
      for (size_t row = 0; row < edges.size(); ++row) {
        drift(edges[row].second);
        const size_t first = (slice * rows + top + row) * stride;
        const size_t end = std::min(stride, edges[row].first + edges[row].second);
        for (size_t item = edges[row].first; item < end; ++item)
          std::ranges::copy(value, &data[(first + item) * width]);
      }
    }
  }
  return data;
}

Sample random_sample(uint64_t seed, size_t max_frames) {
  Random random{seed};
  const size_t size = edgy_size(random, max_frames);
  const size_t width = 1 + seed % max_width;
  const size_t header = std::min(size, random.pick<size_t>({0, 0, random.between(1, 200)}));
  Data data = random.bytes(header);
  data.reserve(size);
  Data value = random.between(0, 1) == 0 ? Data(width) : random.bytes(width);
  if (random.between(0, 2) == 0) {
    const size_t stride = random.between(2, 300);
    const size_t rows = random.between(1, 60);
    const size_t slices = (size - header) / (width * stride * rows);
    data = joined({data, random_volume(random, {width, stride, rows, slices, random.between(1, 20)})});
  }
  while (data.size() < size) {
    const size_t stretch_end = data.size() + random.between(1, 2 * size);
    const auto kind = static_cast<int>(random.between(0, 5));
    while (data.size() < std::min(size, stretch_end)) {
      append_run(data, value, edgy_length(random, kind), size);
      value[random.between(0, width - 1)] ^= std::byte{1} << random.between(0, 7);
    }
  }
  return {.bytes = std::move(data),
          .width = width,
          .description = fmt::format("seed {}: {} bytes, width {}, header {}", seed, size, width, header)};
}

Data bytes_of(std::string_view text) { return joined({std::as_bytes(std::span{text})}); }

Data joined(std::initializer_list<ByteView> parts) {
  Data all;
  for (const ByteView part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

int64_t first_difference(ByteView a, ByteView b) {
  if (a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0)) return no_difference;
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

Data random_page(Random& random, size_t stride) {
  constexpr size_t margin = 100;
  constexpr size_t pitch = 12;
  constexpr size_t line_rows = 20;
  Data page(stride * 30 * line_rows, std::byte{255});
  for (size_t line = 2; line < 28; ++line) {
    for (size_t left = margin; left + margin < stride; left += pitch) {
      size_t shift = random.between(0, 1) * 4;
      const size_t first_row = random.between(0, 8);
      for (size_t row = first_row; row < first_row + 8; ++row) {
        shift = std::min<size_t>(shift + random.between(0, 1), 8);
        std::fill_n(&page[(line * line_rows + row) * stride + left + shift], 2, std::byte{0});
      }
    }
  }
  return page;
}

Data with_alpha(ByteView grey) {
  Data pixels;
  for (const std::byte level : grey) pixels.insert(pixels.end(), {level, level, level, std::byte{255}});
  return pixels;
}

Data tripled(ByteView grey) {
  Data pixels;
  for (const std::byte value : grey) pixels.insert(pixels.end(), 3, value);
  return pixels;
}

Data enlarged(ByteView picture, const Volume& volume, size_t scale) {
  Data large;
  for (; !picture.empty(); picture = picture.subspan(volume.stride * volume.width)) {
    for (size_t copy = 0; copy < scale * scale * volume.stride; ++copy) {
      const ByteView pixel = picture.subspan(copy / scale % volume.stride * volume.width, volume.width);
      large.insert(large.end(), pixel.begin(), pixel.end());
    }
  }
  return large;
}

}  // namespace streak::test
