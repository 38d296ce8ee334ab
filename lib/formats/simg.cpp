// Android sparse images: a header, then chunks of whole blocks.
#include <zlib.h>

#include <cmath>

#include "formats/file_reader.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

struct FileHeader {
  uint32_t magic = 0xED26FF3A;
  uint16_t major_version = 1;
  uint16_t minor_version = 0;
  uint16_t header_size = 28;
  uint16_t chunk_header_size = 12;
  uint32_t block_size = 4096;
  uint32_t blocks = 0;
  uint32_t chunks = 0;
  uint32_t unused_checksum = 0;
};

enum class ChunkType : uint16_t { raw = 0xCAC1, fill, dont_care, checksum };

struct ChunkHeader {
  ChunkType type = ChunkType::raw;
  uint16_t reserved = 0;
  uint32_t blocks = 0;
  uint32_t size = 0;  // In the file, with this header.
};

static_assert(sizeof(FileHeader) == FileHeader{}.header_size && sizeof(ChunkHeader) == FileHeader{}.chunk_header_size);

// The attributes: the size of a block unless it is the usual one; and the first block and the count of each gap.
constexpr const char* block_size_name = "block_size";
constexpr const char* gaps_name = "dont_care";

using Word = std::array<std::byte, 4>;

template <class Header>
Header read_header(ByteReader& in, const char* what) {
  Header header;
  std::memcpy(&header, in.bytes(sizeof header, what).data(), sizeof header);
  return header;
}

template <class Header>
ByteView bytes_of(const Header& header) {
  return std::as_bytes(std::span{&header, 1});
}

bool has_signature(ByteView start) {
  return text::as_text(start).starts_with(text::as_text(bytes_of(FileHeader{}.magic)));
}

// The CRC-32 of the image so far. Android's reader takes it of all the blocks. Its writer takes it of one block of each
// fill, and none of a gap. Files are right by either rule.
class Checksum {
 public:
  void add(ByteView bytes) {
    const uLong part = crc_of(bytes);
    for (uLong* sum : {&of_all_, &as_written_}) *sum = crc32_combine(*sum, part, static_cast<z_off_t>(bytes.size()));
  }

  void add_repeated(Word value, uint64_t size, uint64_t written_size) {
    of_all_ = extended(of_all_, value, size);
    as_written_ = extended(as_written_, value, written_size);
  }

  bool matches(Word stated) const {
    const auto number = std::bit_cast<uint32_t>(stated);
    return number == of_all_ || number == as_written_;
  }

 private:
  static uLong crc_of(ByteView bytes) { return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()); }

  // By doubling, since a fill may stand for terabytes.
  static uLong extended(uLong sum, Word value, uint64_t size) {
    uLong power = crc_of(value);
    for (uint64_t span = sizeof value; span <= size && span <= max_plain_bytes / 2; span *= 2) {
      if ((size & span) != 0) sum = crc32_combine(sum, power, static_cast<z_off_t>(span));
      power = crc32_combine(power, power, static_cast<z_off_t>(span));
    }
    return sum;
  }

  uLong of_all_ = 0;
  uLong as_written_ = 0;
};

class ChunkParser final : public Parser {
 public:
  ChunkParser(ByteReader& in, const FormatOptions& /*options*/) : in_{&in} {
    width = sizeof(Word);
    if (!has_signature(in.peek(4))) refuse(0, "not an Android sparse image");
    header_ = read_header<FileHeader>(in, "the header");
    if (header_.major_version != 1) refuse(4, "sparse image version {} is unknown", header_.major_version);
    if (header_.header_size < sizeof(FileHeader) || header_.chunk_header_size < sizeof(ChunkHeader)) {
      refuse(8, "headers of {} and {} bytes are too short", header_.header_size, header_.chunk_header_size);
    }
    if (header_.block_size == 0 || header_.block_size % width != 0)
      refuse(12, "a block of {} bytes is not whole words", header_.block_size);
    in.skip(header_.header_size - sizeof(FileHeader), "the header");
    if (header_.block_size != FileHeader{}.block_size)
      attributes.push_back({block_size_name, Attribute::Numbers{static_cast<double>(header_.block_size)}});
  }

  // It looks at the chunks' headers alone, and leaves their faults to `add_more`.
  void scan_attributes() override {
    in_->make_seekable();
    ByteReader in = in_->fork();
    Attribute::Numbers gaps;
    try {
      for (uint64_t number = 0, block = 0; number < header_.chunks; ++number) {
        const auto chunk = read_header<ChunkHeader>(in, "a chunk's header");
        if (chunk.type == ChunkType::dont_care && chunk.blocks > 0)
          gaps.insert(gaps.end(), {static_cast<double>(block), static_cast<double>(chunk.blocks)});
        if (chunk.type != ChunkType::checksum) block += chunk.blocks;
        in.skip(header_.chunk_header_size - sizeof chunk + data_size(chunk), "a chunk");
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::corrupt) throw;
    }
    if (!gaps.empty()) attributes.push_back({gaps_name, std::move(gaps)});
    Parser::scan_attributes();
  }

  bool add_more(FrameBuilder& out) override {
    if (raw_left_ > 0) {
      const auto buffer = out.add_bytes(std::min<uint64_t>(raw_left_, ByteReader::most_at_once));
      in_->read_into(buffer, "a raw chunk");
      checksum_.add(buffer);
      raw_left_ -= buffer.size();
      return true;
    }
    if (chunks_ < header_.chunks) {
      parse_chunk(out);
      return true;
    }
    if (blocks_ < header_.blocks)
      refuse(in_->offset(), "the chunks hold {} of the image's {} blocks", blocks_, header_.blocks);
    if (!in_->at_end())
      warnings.push_back(fmt::format("offset {}: what follows the last chunk is ignored", in_->offset()));
    return false;
  }

 private:
  uint64_t data_size(const ChunkHeader& chunk) const {
    if (chunk.type == ChunkType::raw) return uint64_t{chunk.blocks} * header_.block_size;
    return chunk.type == ChunkType::dont_care ? 0 : sizeof(Word);
  }

  void parse_chunk(FrameBuilder& out) {
    const uint64_t at = in_->offset();
    const auto chunk = read_header<ChunkHeader>(*in_, "a chunk's header");
    in_->skip(header_.chunk_header_size - sizeof chunk, "a chunk's header");
    ++chunks_;
    const uint32_t blocks = chunk.type == ChunkType::checksum ? 0 : chunk.blocks;
    const uint64_t plain_size = uint64_t{blocks} * header_.block_size;
    if (chunk.type < ChunkType::raw || chunk.type > ChunkType::checksum)
      refuse(at, "chunk type {:#x} is unknown", static_cast<int>(chunk.type));
    if (blocks > header_.blocks - blocks_) refuse(at, "this chunk passes the image's {} blocks", header_.blocks);
    blocks_ += blocks;

    // The size field of a raw chunk of 4 GiB or more has wrapped.
    if (chunk.size != static_cast<uint32_t>(header_.chunk_header_size + data_size(chunk))) {
      refuse(at, "a chunk of {} blocks of this type cannot take {} bytes", chunk.blocks, chunk.size);
    }
    if (chunk.type == ChunkType::raw) {
      raw_left_ = plain_size;
      return;
    }
    Word value{};
    std::ranges::copy(in_->bytes(data_size(chunk), "a chunk"), value.begin());
    if (chunk.type == ChunkType::checksum) {
      if (!checksum_.matches(value)) refuse(at, "the blocks do not match their CRC");
      return;
    }
    checksum_.add_repeated(value, plain_size, chunk.type == ChunkType::fill ? header_.block_size : 0);
    out.add_run(value.data(), plain_size / width);
  }

  ByteReader* in_;
  FileHeader header_;
  uint32_t chunks_ = 0;
  uint32_t blocks_ = 0;
  uint64_t raw_left_ = 0;
  Checksum checksum_;
};

// Zeros become fill chunks like any other value, since a flasher leaves the old data under a don't-care chunk. Only
// those in the source's own gaps become such chunks again.
class ChunkWriter final : public RunSink {
 public:
  ChunkWriter(ByteWriter& out, const Attributes& attributes)
      : out_{&out}, gaps_{attribute_or_empty<Attribute::Numbers>(attributes, gaps_name)} {
    for (const double size : attribute_or_empty<Attribute::Numbers>(attributes, block_size_name)) {
      if (size <= 0 || size > most_raw_bytes || std::fmod(size, sizeof(Word)) != 0)
        fail(ErrorCode::unsupported, "a sparse image with blocks of {} bytes is not written", size);
      header_.block_size = static_cast<uint32_t>(size);
    }
    block_.resize(header_.block_size);
    out.allow_rewriting();
    out.bytes(bytes_of(header_));
  }

  void write(const Frame& frame) override {
    if (const auto* bytes = std::get_if<Bytes>(&frame)) add(bytes->plain);
    if (const auto* fill = std::get_if<Fill>(&frame)) add(*fill);
    const auto* runs = std::get_if<Runs>(&frame);
    if (runs == nullptr) return;
    add(runs->head);
    for (size_t run = 0; run < runs->list.count(); ++run) {
      const size_t size = runs->list.lengths[run] * runs->list.width;
      if (size < block_.size() - in_block_) {
        repeat_into(reserve_in_block(size), runs->list.value(run));
      } else {
        add(Fill{runs->list.value(run), size});
      }
    }
    add(runs->tail);
  }

  void finish() {
    if (in_block_ > 0)
      fail(ErrorCode::invalid_argument,
           "a sparse image is whole blocks of {0} bytes, but {1} are left over; `truncate -s %{0}` pads a file",
           block_.size(), in_block_);
    put_chunk();
    out_->overwrite(0, bytes_of(header_));
  }

 private:
  static constexpr size_t most_raw_bytes = 16 * MiB;
  // Older readers count a chunk's bytes in 32 bits.
  static constexpr uint64_t most_fill_bytes = 1024 * MiB;

  void add(ByteView bytes) {
    while (!bytes.empty()) {
      const auto buffer = reserve_in_block(bytes.size());
      copy_into(buffer, std::exchange(bytes, bytes.subspan(buffer.size())).first(buffer.size()));
      if (in_block_ == block_.size()) close_block();
    }
  }

  void add(Fill rest) {
    while (rest.size() > 0) {
      uint64_t done = rest.size() / block_.size() * block_.size();
      if (in_block_ == 0 && done > 0 && sizeof(Word) % rest.pattern().size() == 0) {
        Word value{};
        repeat_into(value, rest.pattern());
        add_fill(value, done / block_.size());
      } else {
        const auto buffer = reserve_in_block(rest.size());
        repeat_into(buffer, rest.pattern());
        done = buffer.size();
        if (in_block_ == block_.size()) close_block();
      }
      rest = rest.part(done, rest.size() - done);
    }
  }

  std::span<std::byte> reserve_in_block(uint64_t wanted) {
    const size_t size = std::min<uint64_t>(wanted, block_.size() - in_block_);
    return std::span{block_}.subspan(std::exchange(in_block_, in_block_ + size), size);
  }

  void close_block() {
    in_block_ = 0;
    if (std::memcmp(block_.data(), block_.data() + sizeof(Word), block_.size() - sizeof(Word)) == 0) {
      add_fill({block_[0], block_[1], block_[2], block_[3]}, 1);
      return;
    }
    if (fill_blocks_ > 0 || raw_.size() >= most_raw_bytes) put_chunk();
    count_blocks(1);
    raw_.insert(raw_.end(), block_.begin(), block_.end());
  }

  void add_fill(Word value, uint64_t blocks) {
    if (!raw_.empty() || value != fill_value_) put_chunk();
    count_blocks(blocks);
    fill_value_ = value;
    fill_blocks_ += blocks;
  }

  void count_blocks(uint64_t blocks) {
    if (blocks > UINT32_MAX - header_.blocks) fail(ErrorCode::limit_exceeded, "a sparse image holds less than 16 TiB");
    header_.blocks += static_cast<uint32_t>(blocks);
  }

  void put_chunk() {
    if (!raw_.empty()) put_chunk(ChunkType::raw, raw_.size() / block_.size(), raw_);
    raw_.clear();
    while (fill_blocks_ > 0) fill_blocks_ -= put_fill(static_cast<double>(header_.blocks - fill_blocks_));
  }

  // From this block on, as far as the next edge of a gap. Returns how many blocks that was.
  uint64_t put_fill(double first) {
    while (gaps_.size() >= 2 && !(gaps_[0] + gaps_[1] > first)) gaps_ = gaps_.subspan(2);
    const bool meets_gaps = gaps_.size() >= 2 && fill_value_ == Word{};
    const bool is_gap = meets_gaps && gaps_[0] <= first;
    double most = static_cast<double>(is_gap ? fill_blocks_ : std::min(fill_blocks_, most_fill_bytes / block_.size()));
    if (meets_gaps) most = std::clamp(gaps_[0] + (is_gap ? gaps_[1] : 0) - first, 1.0, most);
    const auto blocks = static_cast<uint64_t>(most);
    put_chunk(is_gap ? ChunkType::dont_care : ChunkType::fill, blocks,
              ByteView{fill_value_}.first(is_gap ? 0 : sizeof(Word)));
    return blocks;
  }

  void put_chunk(ChunkType type, uint64_t blocks, ByteView data) {
    out_->bytes(bytes_of(ChunkHeader{.type = type,
                                     .blocks = static_cast<uint32_t>(blocks),
                                     .size = static_cast<uint32_t>(sizeof(ChunkHeader) + data.size())}));
    out_->bytes(data);
    ++header_.chunks;
  }

  ByteWriter* out_;
  std::span<const double> gaps_;  // Those that have not been passed.
  FileHeader header_;
  std::vector<std::byte> block_;
  size_t in_block_ = 0;
  // The open chunk is one of these.
  std::vector<std::byte> raw_;
  Word fill_value_{};
  uint64_t fill_blocks_ = 0;
};

void write(RunSourcePtr plain, Destination& file) {
  ChunkWriter chunks{file.out, plain->spec.attributes};
  plain->write_to(chunks);
  chunks.finish();
}

}  // namespace

extern constexpr Format simg{.name = "simg",
                             .suffixes = ".simg",
                             .holds = Holds::bytes,
                             .has_signature = has_signature,
                             .open = make_reader<ChunkParser>,
                             .scans_attributes = true,
                             .create = make_writer<write>};

}  // namespace streak::formats
