// nvCOMP on the same path as streak: device memory to pinned memory and back.
#include <fmt/format.h>
#include <nvcomp.hpp>

#include <bit>
#include <numeric>
#include <optional>

#include "contest.hpp"

namespace streak::bench {
namespace {

using Manager = std::unique_ptr<nvcomp::nvcompManagerBase>;
using MakeManager = std::function<Manager(cudaStream_t)>;

constexpr size_t most_slab_bytes = 512 * MiB;
constexpr size_t most_streams = 4;

// How the items go through nvCOMP.
struct Path {
  size_t slabs = 1;        // At least. Each has a stream, so that copies overlap kernels.
  bool is_direct = false;  // Its kernels read and write the pinned memory, and there is no copy.
};

class Channel {
 public:
  Channel(const Workload& workload, size_t slab_bytes, bool is_direct, const MakeManager& make)
      : workload_{workload},
        manager_{make(stream_.get())},
        packing_{manager_->configure_compression(slab_bytes)},
        unpacking_{manager_->configure_decompression(packing_)} {
    const size_t size = packing_.max_compressed_buffer_size;
    if (is_direct) mapped_.emplace(size);
    packed_ = reinterpret_cast<uint8_t*>(mapped_ ? mapped_->for_kernels(mapped_->bytes().data())
                                                 : buffer_.reserve(size).data());
  }

  // These two only queue their work.
  void compress(size_t at) {
    manager_->compress(reinterpret_cast<const uint8_t*>(workload_.items + at), packed_, packing_,
                       packed_size_.for_kernels(as_span_of<size_t>(packed_size_.bytes()).data()));
  }
  void load(size_t at, size_t size) {
    if (!mapped_) queue_copy(packed_, &workload_.pinned->bytes()[at], size);
    manager_->decompress(reinterpret_cast<uint8_t*>(workload_.loaded + at), packed_, unpacking_);
  }

  // Waits for the packed size, which it returns, and queues the copy.
  size_t download(size_t at) const {
    wait();
    const size_t size = as_span_of<size_t>(packed_size_.bytes()).front();
    if (size > packing_.uncompressed_buffer_size) throw Unsuited{};
    if (!mapped_) queue_copy(&workload_.pinned->bytes()[at], packed_, size);
    return size;
  }
  void wait() const { check(cudaStreamSynchronize(stream_.get()), "wait for nvCOMP"); }

 private:
  void queue_copy(void* to, const void* from, size_t size) const {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_.get()), "copy");
  }

  Workload workload_;
  cudart::Stream stream_ = cudart::make_stream();
  Manager manager_;
  nvcomp::CompressionConfig packing_;
  nvcomp::DecompressionConfig unpacking_;
  cudart::DeviceBuffer buffer_;
  std::optional<cudart::PinnedMemory> mapped_;
  uint8_t* packed_ = nullptr;
  cudart::PinnedMemory packed_size_{sizeof(size_t)};
};

class Nvcomp final : public Contender {
 public:
  Nvcomp(const Workload& workload, Path path, const MakeManager& make)
      : slab_bytes_{std::min(round_up(divide_up(workload.size, path.slabs), 512 * KiB), most_slab_bytes)},
        sizes_(divide_up(workload.size, slab_bytes_)) {
    if (sizes_.size() > most_streams && workload.size % slab_bytes_ != 0) throw std::length_error{"not whole slabs"};
    for (size_t slab = 0; slab < std::min(most_streams, sizes_.size()); ++slab) {
      const size_t size = std::min(slab_bytes_, workload.size - slab * slab_bytes_);
      channels_.push_back(std::make_unique<Channel>(workload, size, path.is_direct, make));
    }
  }

  size_t save() override {
    for (size_t slab = 0; slab < channels_.size(); ++slab) channel(slab).compress(slab * slab_bytes_);
    for (size_t slab = 0; slab < sizes_.size(); ++slab) {
      sizes_[slab] = channel(slab).download(slab * slab_bytes_);
      if (const size_t next = slab + channels_.size(); next < sizes_.size()) channel(next).compress(next * slab_bytes_);
    }
    wait();
    return std::accumulate(sizes_.begin(), sizes_.end(), size_t{0});
  }

  void load() override {
    for (size_t slab = 0; slab < sizes_.size(); ++slab) channel(slab).load(slab * slab_bytes_, sizes_[slab]);
    wait();
  }

 private:
  Channel& channel(size_t slab) const { return *channels_[slab % channels_.size()]; }
  void wait() const {
    for (const auto& each : channels_) each->wait();
  }

  size_t slab_bytes_;
  std::vector<size_t> sizes_;
  std::vector<std::unique_ptr<Channel>> channels_;
};

nvcompType_t type_of(size_t width) {
  constexpr std::array types{NVCOMP_TYPE_UCHAR, NVCOMP_TYPE_USHORT, NVCOMP_TYPE_UINT, NVCOMP_TYPE_ULONGLONG};
  if (!std::has_single_bit(width)) return NVCOMP_TYPE_UCHAR;
  return types.at(static_cast<size_t>(std::countr_zero(width)));
}

class Entries {
 public:
  explicit Entries(const Workload& workload) : workload_{workload} {}

  // The fast codecs try every path. The others' kernels take far longer than their copies.
  template <class Codec, class Packing, class Unpacking>
  void add(const char* codec, std::string_view settings, size_t chunk_kib, Packing packing, Unpacking unpacking,
           bool is_fast = false) {
    using nvcomp::ExecutionPolicy;
    const bool is_large = workload_.size > most_slab_bytes;
    for (const Path path : {Path{}, Path{.is_direct = true}, Path{2}, Path{most_streams}}) {
      const bool is_plain = path.slabs == 1 && !path.is_direct;
      if (!is_plain && (!is_fast || is_large || chunk_kib > 64 || workload_.size < path.slabs * MiB - MiB)) continue;
      const auto policy = is_large || path.slabs > 1 ? ExecutionPolicy::Concurrency : ExecutionPolicy::Latency;
      const MakeManager make = [=](cudaStream_t stream) {
        return std::make_unique<Codec>(chunk_kib * KiB, packing, unpacking, stream,
                                       nvcomp::ChecksumPolicy::NoComputeNoVerify, policy);
      };
      all.push_back(
          {codec,
           fmt::format("{}, {} KiB, {} slabs{}", settings, chunk_kib, path.slabs, path.is_direct ? ", direct" : ""),
           [workload = workload_, path, make] { return std::make_unique<Nvcomp>(workload, path, make); }});
    }
  }

  std::vector<Entry> all;

 private:
  Workload workload_;
};

}  // namespace

std::vector<Entry> nvcomp_entries(const Workload& workload) {
  Entries entries{workload};
  // Small chunks fill the card with a small file.
  for (const size_t chunk_kib : {16U, 64U, 512U}) {
    for (const uint8_t level : {uint8_t{1}, uint8_t{3}}) {
      auto packing = nvcompBatchedCascadedCompressDefaultOpts;
      auto unpacking = nvcompBatchedCascadedDecompressDefaultOpts;
      packing.common_opts.data_type = type_of(workload.width);
      packing.compression_level = level;
      if (level == 1) packing.fine_grained_encoding_flags &= ~uint64_t{NVCOMP_CASCADED_FINE_GRAINED_ENCODING_DELTA};
      unpacking.common_opts = packing.common_opts;
      const std::string settings = level == 1 ? "level 1, no deltas" : fmt::format("level {}", level);
      entries.add<nvcomp::CascadedManager>("Cascaded", settings, chunk_kib, packing, unpacking, level == 1);
    }
    entries.add<nvcomp::ZstdManager>("Zstd", "default", chunk_kib, nvcompBatchedZstdCompressDefaultOpts,
                                     nvcompBatchedZstdDecompressDefaultOpts);
    auto lz4 = nvcompBatchedLZ4CompressDefaultOpts;
    lz4.data_type = type_of(std::min<size_t>(workload.width, 4));
    entries.add<nvcomp::LZ4Manager>("LZ4", "default", chunk_kib, lz4, nvcompBatchedLZ4DecompressDefaultOpts);
    entries.add<nvcomp::ANSManager>("ANS", "default", chunk_kib, nvcompBatchedANSCompressDefaultOpts,
                                    nvcompBatchedANSDecompressDefaultOpts, true);
    for (const int algorithm : {0, 1}) {
      auto bitcomp = nvcompBatchedBitcompCompressDefaultOpts;
      bitcomp.algorithm = algorithm;
      bitcomp.data_type = type_of(workload.width);
      entries.add<nvcomp::BitcompManager>("Bitcomp", algorithm == 0 ? "default" : "sparse", chunk_kib, bitcomp,
                                          nvcompBatchedBitcompDecompressDefaultOpts, true);
    }
  }
  for (const int algorithm : {0, 1}) {
    auto gdeflate = nvcompBatchedGdeflateCompressDefaultOpts;
    gdeflate.algorithm = algorithm;
    entries.add<nvcomp::GdeflateManager>("GDeflate", algorithm == 0 ? "entropy only" : "default", 64, gdeflate,
                                         nvcompBatchedGdeflateDecompressDefaultOpts);
  }
  return std::move(entries.all);
}

}  // namespace streak::bench
