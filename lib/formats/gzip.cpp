#include "formats/gzip.hpp"

#include <zlib.h>

#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr int gzip_window_bits = 16 + MAX_WBITS;
// zlib counts in 32 bits.
constexpr size_t piece_bytes = 128 * KiB;

void check_start(int status) {
  if (status == Z_MEM_ERROR) throw std::bad_alloc{};
  if (status != Z_OK) fail(ErrorCode::other, "cannot start zlib: {}", zError(status));
}

void set_buffers(z_stream& stream, ByteView in, std::span<std::byte> out) {
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
}

}  // namespace

bool starts_like_gzip(ByteView start) { return text::as_text(start).starts_with("\x1F\x8B\x08"); }

void GzipReader::End::operator()(z_stream* stream) const noexcept {
  inflateEnd(std::unique_ptr<z_stream>{stream}.get());
}

GzipReader::GzipReader(ByteReader& in) : in_{&in}, stream_{new z_stream{}} {
  check_start(inflateInit2(stream_.get(), gzip_window_bits));
}

size_t GzipReader::read(std::span<std::byte> out) {
  size_t done = 0;
  while (done < out.size() && (is_in_member_ || starts_another_member())) {
    const ByteView packed = in_->peek_some();
    const auto piece = out.subspan(done, std::min(out.size() - done, piece_bytes));
    set_buffers(*stream_, packed, piece);
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    in_->bytes(packed.size() - stream_->avail_in, "the gzip data");
    done += piece.size() - stream_->avail_out;
    if (status == Z_MEM_ERROR) throw std::bad_alloc{};
    if (status == Z_BUF_ERROR) refuse(in_->offset(), "the file is cut short, inside its gzip data");
    if (status != Z_OK && status != Z_STREAM_END) {
      refuse(in_->offset(), "the gzip data is damaged: {}", stream_->msg != nullptr ? stream_->msg : zError(status));
    }
    is_in_member_ = status == Z_OK;
  }
  return done;
}

bool GzipReader::starts_another_member() {
  while (!in_->at_end() && in_->peek(1)[0] == std::byte{0}) in_->bytes(1, "the padding");
  if (in_->at_end()) return false;
  if (!starts_like_gzip(in_->peek(3))) refuse(in_->offset(), "junk after the end of the gzip data");
  check_start(inflateReset(stream_.get()));
  return true;
}

void GzipSink::End::operator()(z_stream* stream) const noexcept { deflateEnd(std::unique_ptr<z_stream>{stream}.get()); }

GzipSink::GzipSink(io::Sink& inner) : inner_{&inner}, stream_{new z_stream{}} {
  constexpr int usual_memory_level = 8;
  check_start(deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, usual_memory_level,
                           Z_DEFAULT_STRATEGY));
}

void GzipSink::write(ByteView bytes) {
  for (size_t at = 0; at < bytes.size(); at += piece_bytes)
    deflate(bytes.subspan(at, std::min(bytes.size() - at, piece_bytes)), Z_NO_FLUSH);
}

void GzipSink::finish() { deflate({}, Z_FINISH); }

void GzipSink::deflate(ByteView bytes, int flush) {
  const auto buffer = buffer_.reserve(piece_bytes);
  do {
    set_buffers(*stream_, bytes, buffer);
    if (::deflate(stream_.get(), flush) == Z_STREAM_ERROR) throw std::logic_error{"zlib's state is wrong"};
    bytes = bytes.last(stream_->avail_in);
    inner_->write(buffer.first(buffer.size() - stream_->avail_out));
  } while (stream_->avail_out == 0);
}

}  // namespace streak::formats
