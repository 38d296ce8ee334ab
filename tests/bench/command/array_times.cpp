// array_times FILE
//
// Times the calls of an Array and a Reader on a .strk file of a volume, on one thread. Prints a name and a figure a
// line.
#include <fmt/format.h>

#include <fstream>
#include <random>

#include <streak/array.hpp>

#include "../timing.hpp"
#include "io/file_source.hpp"
#include "io/sink.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::bench {
namespace {

const Options one_thread{.threads = 1};

double box_seconds(const Array& array, Order order) {
  constexpr uint64_t side = 64;
  constexpr size_t boxes = 200;
  std::vector<std::byte> out(side * side * side * array.dtype().size());
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): each run takes the same boxes.
  const auto read_boxes = [&] {
    for (size_t count = 0; count < boxes; ++count) {
      std::vector<Slice> box;
      for (const uint64_t size : array.shape()) box.push_back({random() % (size - side + 1), side});
      array.read(box, out, order);
    }
  };
  return median_seconds(9, read_boxes) / boxes;
}

// Of the first frame of items.
double frame_seconds(const std::string& name, size_t piece) {
  std::vector<std::byte> out(default_frame_size);
  return median_seconds(21, [&] {
    const Reader reader{name, one_thread};
    constexpr uint64_t header_size = 128;
    for (size_t at = 0; at < out.size(); at += piece) reader.read(header_size + at, std::span{out}.subspan(at, piece));
  });
}

// Unpacks the runs and packs them again.
void repack(Context& context, const std::string& name) {
  io::FileSource source{name};
  io::NullSink sink;
  pipeline::StrkReader reader{source};
  pipeline::StrkWriter writer{sink};
  convert(pipeline::Pipeline::of(context), reader, writer, {});
}

double peak_mib_of_readers(const std::string& name) {
  std::vector<Reader> readers;
  std::vector<std::byte> out(4 * KiB);
  for (uint64_t count = 0; count < 500; ++count) {
    const Reader& reader = readers.emplace_back(name, one_thread);
    for (uint64_t part = 1; part < 4; ++part) reader.read(reader.size() / 4 * part, out);
  }
  // Not from getrusage, which counts the parent's memory too.
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double peak_kib = 0;
  if (!(status >> peak_kib)) throw Error{Error::Code::other, "cannot learn the peak memory"};
  return peak_kib / KiB;
}

void run(const std::string& name) {
  const auto print = [](std::string_view what, double figure) { fmt::print("{} {}\n", what, figure); };
  const Array array{name, one_thread};
  print("box", box_seconds(array, Order::c));
  print("transposed", box_seconds(array, Order::fortran));
  print("labels", median_seconds(21, [&] { Array{name, one_thread}.centroids(); }));
  const auto& labels = array.labels();
  std::vector<std::pair<Scalar, Scalar>> reversed;
  reversed.reserve(labels.size());
  for (size_t index = 0; index < labels.size(); ++index)
    reversed.emplace_back(labels[index], labels[labels.size() - 1 - index]);
  print("remap", median_seconds(21, [&] { array.remap(reversed); }));
  Context context{one_thread};
  print("repack", median_seconds(21, [&] { repack(context, name); }));
  print("locate", median_seconds(21, [&] { array.locate(labels.back(), array.counts().back() / 2); }));
  print("frame", frame_seconds(name, default_frame_size));
  print("pieces", frame_seconds(name, 4 * KiB));
  print("readers", peak_mib_of_readers(name));
}

}  // namespace
}  // namespace streak::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw streak::Error{streak::Error::Code::other, "usage: array_times FILE"};
  streak::bench::run(argv[1]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
