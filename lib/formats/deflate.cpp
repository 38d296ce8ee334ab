#include "formats/deflate.hpp"

#include <isa-l/igzip_lib.h>

#include "support/text.hpp"

namespace streak::formats {
namespace {

// ISA-L counts in 32 bits.
constexpr size_t most_inflated_bytes = 64 * MiB;
constexpr size_t piece_bytes = 256 * KiB;

// It never writes to its input, but does not say const.
uint8_t* pointer_to(ByteView bytes) {
  return reinterpret_cast<uint8_t*>(const_cast<std::byte*>(bytes.data()));  // NOLINT(*-const-cast)
}

std::string_view cause_of(int status) {
  switch (status) {
    case ISAL_INCORRECT_CHECKSUM:
      return "its checksum or its length is wrong";
    case ISAL_INVALID_WRAPPER:
    case ISAL_UNSUPPORTED_METHOD:
    case ISAL_NEED_DICT:
      return "its header is wrong";
    default:
      return "it has an invalid code";
  }
}

}  // namespace

bool starts_like_gzip(ByteView start) { return text::as_text(start).starts_with("\x1F\x8B\x08"); }

template <class Step>
int Inflater::feed(const Step& step) {
  const ByteView packed = in_->peek_some();
  state_->next_in = pointer_to(packed);
  state_->avail_in = static_cast<uint32_t>(packed.size());
  const int status = step();
  // After an invalid code, even the count of the bytes that are left may be wrong.
  const bool has_count = state_->avail_in <= packed.size();
  if (has_count) in_->bytes(packed.size() - state_->avail_in, "the compressed data");
  if (status < 0 || status == ISAL_NEED_DICT || !has_count)
    refuse(in_->offset(), "the {} data is damaged: {}", name(), cause_of(status));
  return status;
}

Inflater::Inflater(ByteReader& in, Wrapper wrapper)
    : in_{&in}, wrapper_{wrapper}, state_{std::make_unique_for_overwrite<inflate_state>()} {
  isal_inflate_init(state_.get());
  state_->crc_flag = wrapper == Wrapper::zlib ? ISAL_ZLIB : ISAL_DEFLATE;
  if (wrapper == Wrapper::gzip) read_gzip_header();
}

Inflater::~Inflater() = default;

size_t Inflater::read(std::span<std::byte> out) {
  size_t done = 0;
  while (done < out.size() && (is_in_member_ || starts_another_member())) {
    const auto piece = out.subspan(done, std::min(out.size() - done, most_inflated_bytes));
    const bool has_input = !in_->at_end();
    state_->next_out = pointer_to(piece);
    state_->avail_out = static_cast<uint32_t>(piece.size());
    feed([&] { return isal_inflate(state_.get()); });
    done += piece.size() - state_->avail_out;
    is_in_member_ = state_->block_state != ISAL_BLOCK_FINISH;
    if (is_in_member_ && !has_input && state_->avail_out == piece.size())
      refuse(in_->offset(), "the file is cut short, inside its {} data", name());
  }
  return done;
}

bool Inflater::starts_another_member() {
  if (wrapper_ != Wrapper::gzip) return false;
  while (!in_->at_end() && in_->peek(1)[0] == std::byte{0}) in_->bytes(1, "the padding");
  if (in_->at_end()) return false;
  if (!starts_like_gzip(in_->peek(3))) refuse(in_->offset(), "junk after the end of the gzip data");
  isal_inflate_reset(state_.get());
  read_gzip_header();
  return true;
}

// isal_inflate would lose its place in a header that comes in two pieces.
void Inflater::read_gzip_header() {
  isal_gzip_header header{};
  isal_gzip_header_init(&header);
  while (feed([&] { return isal_read_gzip_header(state_.get(), &header); }) != ISAL_DECOMP_OK) {
    if (in_->at_end()) refuse(in_->offset(), "the file is cut short, inside its gzip data");
  }
  state_->crc_flag = ISAL_GZIP_NO_HDR_VER;
}

Deflater::Deflater(io::Sink& inner, Wrapper wrapper) : inner_{&inner}, stream_{std::make_unique<isal_zstream>()} {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = wrapper == Wrapper::gzip ? IGZIP_GZIP : IGZIP_ZLIB;
  stream_->level = 2;  // On labels, level 3 is both slower and larger.
  stream_->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream_->level_buf = pointer_to(tables_.reserve(stream_->level_buf_size));
}

Deflater::~Deflater() = default;

void Deflater::write(ByteView bytes) {
  while (!bytes.empty()) {
    if (held_ == piece_bytes) deflate_held();
    const size_t size = std::min(bytes.size(), piece_bytes - held_);
    copy_into(plain_.reserve(piece_bytes).subspan(held_), bytes.first(size));
    held_ += size;
    bytes = bytes.subspan(size);
  }
}

void Deflater::finish() {
  stream_->end_of_stream = 1;
  deflate_held();
}

void Deflater::deflate_held() {
  const auto packed = packed_.reserve(piece_bytes);
  stream_->next_in = pointer_to(plain_.reserve(piece_bytes));
  stream_->avail_in = static_cast<uint32_t>(std::exchange(held_, 0));
  do {
    stream_->next_out = pointer_to(packed);
    stream_->avail_out = piece_bytes;
    if (isal_deflate(stream_.get()) != COMP_OK) throw std::logic_error{"ISA-L's state is wrong"};
    inner_->write(packed.first(piece_bytes - stream_->avail_out));
  } while (stream_->end_of_stream != 0 ? stream_->internal_state.state != ZSTATE_END : stream_->avail_in > 0);
}

}  // namespace streak::formats
