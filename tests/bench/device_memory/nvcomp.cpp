// nvCOMP on the same path as streak: device memory to pinned memory and back.
#include <fmt/format.h>
#include <nvcomp.hpp>

#include <bit>
#include <numeric>

#include "contest.hpp"

namespace streak::bench {
namespace {

using Manager = std::unique_ptr<nvcomp::nvcompManagerBase>;
using MakeManager = std::function<Manager(cudaStream_t)>;

// The items go in slabs, on several streams, so that its copies overlap its kernels.
constexpr size_t slab_bytes = 512 * MiB;
constexpr size_t stream_count = 4;

class Channel {
 public:
  Channel(const Workload& workload, const MakeManager& make)
      : workload_{workload},
        manager_{make(stream_.get())},
        packing_{manager_->configure_compression(std::min(slab_bytes, workload.size))},
        unpacking_{manager_->configure_decompression(packing_)},
        packed_{reinterpret_cast<uint8_t*>(buffer_.reserve(packing_.max_compressed_buffer_size).data())} {}

  // These three only queue their work.
  void compress(size_t at) {
    manager_->compress(reinterpret_cast<const uint8_t*>(workload_.items + at), packed_, packing_,
                       packed_size_.for_kernels(as_span_of<size_t>(packed_size_.bytes()).data()));
  }
  void download(size_t at, size_t size) const { queue_copy(&workload_.pinned->bytes()[at], packed_, size); }
  void load(size_t at, size_t size) {
    queue_copy(packed_, &workload_.pinned->bytes()[at], size);
    manager_->decompress(reinterpret_cast<uint8_t*>(workload_.loaded + at), packed_, unpacking_);
  }

  size_t wait_for_packed_size() const {
    wait();
    const size_t size = as_span_of<size_t>(packed_size_.bytes()).front();
    if (size > packing_.uncompressed_buffer_size) throw std::length_error{"nvCOMP made the items larger"};
    return size;
  }
  void wait() const { check(cudaStreamSynchronize(stream_.get()), "wait for nvCOMP"); }

 private:
  void queue_copy(void* to, const void* from, size_t size) const {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_.get()), "copy");
  }

  Workload workload_;
  engine::gpu::Stream stream_ = engine::gpu::make_stream();
  Manager manager_;
  nvcomp::CompressionConfig packing_;
  nvcomp::DecompressionConfig unpacking_;
  engine::gpu::DeviceBuffer buffer_;
  uint8_t* packed_;
  engine::gpu::PinnedMemory packed_size_{sizeof(size_t)};
};

class Nvcomp final : public Contender {
 public:
  Nvcomp(const Workload& workload, const MakeManager& make) : sizes_(std::max<size_t>(workload.size / slab_bytes, 1)) {
    if (workload.size > slab_bytes && workload.size % slab_bytes != 0) throw std::length_error{"not whole slabs"};
    while (channels_.size() < std::min(stream_count, sizes_.size())) {
      channels_.push_back(std::make_unique<Channel>(workload, make));
    }
  }

  size_t save() override {
    for (size_t slab = 0; slab < channels_.size(); ++slab) channel(slab).compress(slab * slab_bytes);
    for (size_t slab = 0; slab < sizes_.size(); ++slab) {
      sizes_[slab] = channel(slab).wait_for_packed_size();
      channel(slab).download(slab * slab_bytes, sizes_[slab]);
      if (const size_t next = slab + channels_.size(); next < sizes_.size()) channel(next).compress(next * slab_bytes);
    }
    wait();
    return std::accumulate(sizes_.begin(), sizes_.end(), size_t{0});
  }

  void load() override {
    for (size_t slab = 0; slab < sizes_.size(); ++slab) channel(slab).load(slab * slab_bytes, sizes_[slab]);
    wait();
  }

 private:
  Channel& channel(size_t slab) const { return *channels_[slab % channels_.size()]; }
  void wait() const {
    for (const auto& each : channels_) each->wait();
  }

  std::vector<size_t> sizes_;
  std::vector<std::unique_ptr<Channel>> channels_;
};

nvcompType_t type_of(size_t width) {
  constexpr std::array types{NVCOMP_TYPE_UCHAR, NVCOMP_TYPE_USHORT, NVCOMP_TYPE_UINT, NVCOMP_TYPE_ULONGLONG};
  return types.at(static_cast<size_t>(std::countr_zero(width)));
}

class Entries {
 public:
  explicit Entries(const Workload& workload) : workload_{workload} {}

  template <class Codec, class Packing, class Unpacking>
  void add(const char* codec, std::string_view settings, size_t chunk_kib, Packing packing, Unpacking unpacking) {
    using nvcomp::ExecutionPolicy;
    // One slab has the card to itself.
    const auto policy = workload_.size > slab_bytes ? ExecutionPolicy::Concurrency : ExecutionPolicy::Latency;
    const MakeManager make = [=](cudaStream_t stream) {
      return std::make_unique<Codec>(chunk_kib * KiB, packing, unpacking, stream,
                                     nvcomp::ChecksumPolicy::NoComputeNoVerify, policy);
    };
    all.push_back({codec, fmt::format("{}, {} KiB", settings, chunk_kib),
                   [workload = workload_, make] { return std::make_unique<Nvcomp>(workload, make); }});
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
      entries.add<nvcomp::CascadedManager>("Cascaded", settings, chunk_kib, packing, unpacking);
    }
    entries.add<nvcomp::ZstdManager>("Zstd", "default", chunk_kib, nvcompBatchedZstdCompressDefaultOpts,
                                     nvcompBatchedZstdDecompressDefaultOpts);
    entries.add<nvcomp::LZ4Manager>("LZ4", "default", chunk_kib, nvcompBatchedLZ4CompressDefaultOpts,
                                    nvcompBatchedLZ4DecompressDefaultOpts);
    entries.add<nvcomp::ANSManager>("ANS", "default", chunk_kib, nvcompBatchedANSCompressDefaultOpts,
                                    nvcompBatchedANSDecompressDefaultOpts);
    for (const int algorithm : {0, 1}) {
      auto bitcomp = nvcompBatchedBitcompCompressDefaultOpts;
      bitcomp.algorithm = algorithm;
      bitcomp.data_type = type_of(workload.width);
      entries.add<nvcomp::BitcompManager>("Bitcomp", algorithm == 0 ? "default" : "sparse", chunk_kib, bitcomp,
                                          nvcompBatchedBitcompDecompressDefaultOpts);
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
