// feature_times FILE OTHER
//
// Times the C++ calls on two .strk files of volumes, on one thread. Prints a name, a tab and the seconds a line.
#include <fmt/format.h>

#include <streak/operations.hpp>

#include "../timing.hpp"

namespace streak::bench {
namespace {

const Options one_thread{.threads = 1};

void time(std::string_view name, const std::function<void()>& job) {
  fmt::print("{}\t{}\n", name, median_seconds(200, job, 0.1));
}

void run(const std::string& name, const std::string& other_name) {
  const std::vector<std::byte> encoded = Array{name}.encoded();
  const std::vector<std::byte> other = Array{other_name}.encoded();
  const auto a = [&] { return Array{Reader{encoded, one_thread}}; };
  const auto b = [&] { return Array{Reader{other, one_thread}}; };
  const std::vector<std::byte> plain = decode(encoded);
  time("compress", [&] { encode(plain, one_thread); });
  time("decompress", [&] { decode(encoded, one_thread); });

  const Array array = a();
  const std::vector<uint64_t>& shape = array.shape();
  const auto whole = [&](size_t axis) { return Slice{0, shape.at(axis)}; };
  const auto halved = [&](size_t axis) { return Slice{0, (shape.at(axis) + 1) / 2, 2}; };
  const auto time_box = [&](std::string_view key, const std::vector<Slice>& box) {
    std::vector<std::byte> out(box[0].count * box[1].count * box[2].count * array.dtype().size());
    time(key, [&] { a().read(box, out, array.order()); });
  };
  time_box("a[5]", {{5}, whole(1), whole(2)});
  time_box("a[:, :, 5]", {whole(0), whole(1), {5}});
  time_box("a[::2, ::2, ::2]", {halved(0), halved(1), halved(2)});

  const std::vector<Scalar>& labels = array.labels();
  const Scalar label = labels[labels.size() / 2];
  std::vector<std::pair<Scalar, Scalar>> reversed;
  reversed.reserve(labels.size());
  for (size_t at = 0; at < labels.size(); ++at) reversed.emplace_back(labels[at], labels[labels.size() - 1 - at]);
  time("counts", [&] { a().counts(); });
  time("bounding_boxes", [&] { a().bounding_boxes(); });
  time("locate", [&] { a().locate(label, 0); });
  time("mask", [&] { a().mask(label); });
  time("remap", [&] { a().remap(reversed); });
  time("a == b", [&] { apply(a(), Operator::equal, b()); });
  time("where", [&] { where(a(), b(), 0); });
  time("astype", [&] { astype(a(), Dtype{"u4"}); });
  time("resize", [&] { resize(a(), {shape[0] / 2, shape[1] / 2, shape[2] / 2}); });
  time("overlap", [&] { overlap(a(), b()); });
  time("compare", [&] { compare(a(), b()); });
  time("components", [&] { components(a()); });
  time("remove_small", [&] { remove_small(a(), 99); });
  time("fill_holes", [&] { fill_holes(a()); });
}

}  // namespace
}  // namespace streak::bench

int main(int argc, char** argv) try {
  if (argc != 3) throw streak::Error{streak::Error::Code::other, "usage: feature_times FILE OTHER"};
  streak::bench::run(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
