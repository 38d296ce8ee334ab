// Context, and the free functions that borrow one.
#include "pipeline/context.hpp"

#include "io/file_kinds.hpp"
#include "io/new_file.hpp"
#include "io/stream.hpp"
#include "pipeline/strk_io.hpp"

namespace streak {

using Path = std::filesystem::path;
using pipeline::ContextPool;

namespace {

// Never destroyed: other threads may still be in calls while the process exits.
constinit union SharedPool {
  constexpr SharedPool() noexcept : pool{false} {}
  ~SharedPool() {}  // NOLINT(modernize-use-equals-default): that would delete it.
  ContextPool pool;
} shared_pool;

ContextPool::Lease borrow(const Options& options) { return {ContextPool::shared(), options}; }

io::Report decode_strk(pipeline::Pipeline& pipeline, io::Source& encoded, const pipeline::PlainOutput& plain,
                       const io::Request& request) {
  if (!request.salvage) {
    pipeline::StrkReader reader{encoded};
    return decode(pipeline, reader, plain, request);
  }
  pipeline::SalvageReader reader{encoded};
  return decode(pipeline, reader, plain, request);
}

// Refuses too large an output before any work, if the input states its size. Returns that, or else 0.
uint64_t check_stated_size(io::Source& encoded, const Options& options) {
  const uint64_t size = container::add_up_streams(encoded).value_or(container::SizeHint{}).plain_size;
  io::check_limit(0, size, options.max_output);
  return size;
}

}  // namespace

ContextPool& ContextPool::shared() { return shared_pool.pool; }

ContextPool::Lease::Lease(ContextPool& pool, const Options& options) : pool_{&pool} {
  validate_options(options);
  if (const std::scoped_lock lock{shared_state_mutex()}; pool.idle_count_ > 0) {
    context_ = std::move(pool.idle_[--pool.idle_count_]);
  }
  if (!context_) context_ = std::make_unique<Context>();
  Pipeline::of(*context_).set_options(options);
}

ContextPool::Lease::~Lease() {
  if (!pool_->keeps_resources_ && !Pipeline::of(*context_).shrink()) return;
  const std::scoped_lock lock{shared_state_mutex()};
  if (pool_->idle_count_ < pool_->idle_.size()) pool_->idle_[pool_->idle_count_++] = std::move(context_);
}

Context::Context(const Options& options) : pipeline_{std::make_unique<pipeline::Pipeline>()} {
  pipeline_->set_options(options);
  if (options.device == Device::gpu) pipeline_->choose_engine(nullptr);
}

Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

io::Report Context::encode(io::Source& plain, io::Sink& encoded, const io::Request& request) {
  if (request.salvage) fail(ErrorCode::invalid_argument, "only encoded data can be salvaged");
  pipeline::StrkWriter writer{encoded};
  return pipeline::encode(*pipeline_, plain, writer, request);
}

io::Report Context::decode(io::Source& encoded, io::Sink& plain, const io::Request& request) {
  return decode_strk(*pipeline_, encoded, {.sink = &plain}, request);
}

io::Report Context::test(io::Source& encoded, const io::Request& request) {
  return decode_strk(*pipeline_, encoded, {}, request);
}

std::vector<std::byte> Context::encode(ByteView plain) {
  std::vector<std::byte> encoded;
  io::MemorySource source{plain};
  io::VectorSink sink{encoded};
  encode(source, sink);
  return encoded;
}

std::vector<std::byte> Context::decode(ByteView encoded) {
  std::vector<std::byte> plain;
  io::MemorySource source{encoded};
  io::VectorSink sink{plain};
  plain.reserve(check_stated_size(source, pipeline_->options()));
  decode(source, sink);
  return plain;
}

size_t Context::encode_into(ByteView plain, std::span<std::byte> encoded) {
  io::MemorySource source{plain};
  io::SpanSink sink{encoded};
  pipeline::StrkWriter writer{sink};
  return pipeline::encode(*pipeline_, source, writer, {}).encoded_size;
}

size_t Context::decode_into(ByteView encoded, std::span<std::byte> plain) {
  io::MemorySource source{encoded};
  return decode_strk(*pipeline_, source, {.memory = plain}, {}).plain_size;
}

void Context::encode_file(const Path& plain, const Path& encoded) {
  io::check_suffix(encoded.native(), ".strk");
  io::FileSource source{plain.native()};
  io::write_file(encoded, &source, [&](io::Sink& sink) { encode(source, sink); });
}

void Context::decode_file(const Path& encoded, const Path& plain) {
  io::FileSource source{encoded.native()};
  check_stated_size(source, pipeline_->options());
  io::write_file(plain, &source, [&](io::Sink& sink) {
    io::KindChecker checked{sink, plain, io::inner_suffix_of(encoded.native())};
    decode(source, checked);
    checked.finish();
  });
}

void Context::encode_stream(std::istream& plain, std::ostream& encoded) {
  io::StreamSource source{plain};
  io::StreamSink sink{encoded};
  encode(source, sink);
  sink.flush();
}

void Context::decode_stream(std::istream& encoded, std::ostream& plain) {
  io::StreamSource source{encoded};
  io::StreamSink sink{plain};
  decode(source, sink);
  sink.flush();
}

std::vector<std::byte> encode(ByteView plain, const Options& options) { return borrow(options)->encode(plain); }
std::vector<std::byte> decode(ByteView encoded, const Options& options) { return borrow(options)->decode(encoded); }

size_t encode_into(ByteView plain, std::span<std::byte> encoded, const Options& options) {
  return borrow(options)->encode_into(plain, encoded);
}

size_t decode_into(ByteView encoded, std::span<std::byte> plain, const Options& options) {
  return borrow(options)->decode_into(encoded, plain);
}

void encode_file(const Path& plain, const Path& encoded, const Options& options) {
  borrow(options)->encode_file(plain, encoded);
}

void decode_file(const Path& encoded, const Path& plain, const Options& options) {
  borrow(options)->decode_file(encoded, plain);
}

void encode_stream(std::istream& plain, std::ostream& encoded, const Options& options) {
  borrow(options)->encode_stream(plain, encoded);
}

void decode_stream(std::istream& encoded, std::ostream& plain, const Options& options) {
  borrow(options)->decode_stream(encoded, plain);
}

}  // namespace streak
