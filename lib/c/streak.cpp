#include <array>
#include <climits>
#include <cstdio>
#include <tuple>
#include <utility>

#include <streak/streak.h>
#include <streak/streak.hpp>

struct streak_context {
  streak::Context& codec() { return made ? *made : made.emplace(options); }

  streak::Options options{.threads = 1};
  std::optional<streak::Context> made;  // With these options.
  std::array<char, 256> message{};      // Not a string, which could fail to grow.
};

namespace {

using Code = streak::Error::Code;

static_assert(STREAK_ERROR_OTHER == static_cast<int>(Code::other) &&
              STREAK_ERROR_CORRUPT == static_cast<int>(Code::corrupt) &&
              STREAK_ERROR_UNSUPPORTED == static_cast<int>(Code::unsupported) &&
              STREAK_ERROR_BUFFER_TOO_SMALL == static_cast<int>(Code::buffer_too_small) &&
              STREAK_ERROR_INVALID_ARGUMENT == static_cast<int>(Code::invalid_argument) &&
              STREAK_ERROR_LIMIT_EXCEEDED == static_cast<int>(Code::limit_exceeded) &&
              STREAK_ERROR_VERIFICATION == static_cast<int>(Code::verification));

int report(streak_context& context, int code, const char* message) {
  std::ignore = std::snprintf(context.message.data(), context.message.size(), "%s", message);
  return code;
}

// No exception may reach C.
template <class Work>
int guarded(streak_context* context, const Work& work) noexcept {
  if (context == nullptr) return STREAK_ERROR_INVALID_ARGUMENT;
  context->message.front() = '\0';
  try {
    work();
    return 0;
  } catch (const streak::Error& error) {
    return report(*context, static_cast<int>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return report(*context, STREAK_ERROR_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(*context, STREAK_ERROR_OTHER, error.what());
  }
}

[[noreturn]] void refuse(const std::string& cause) { throw streak::Error{Code::invalid_argument, cause}; }

template <class Byte, class Void>
std::span<Byte> buffer_at(Void* start, size_t size) {
  if (start == nullptr && size > 0) refuse("a buffer is null");
  return {static_cast<Byte*>(start), size};
}

template <class Number>
Number& cleared(Number* result) {
  if (result == nullptr) refuse("the place for the result is null");
  return *result = 0;
}

// False if the option had that value already.
bool set(streak::Options& options, streak_option option, int64_t value) {
  if (value < (option == STREAK_STRIDE ? -1 : 0) || value > (option == STREAK_VERIFY ? 1 : INT_MAX)) {
    refuse("the value " + std::to_string(value) + " is out of the option's range");
  }
  const auto assign = []<class T>(T& member, T wanted) { return std::exchange(member, wanted) != wanted; };
  const auto size = static_cast<size_t>(value);
  switch (option) {
    case STREAK_LEVEL:
      return assign(options.level, static_cast<int>(value));
    case STREAK_WIDTH:
      return assign(options.width, size);
    case STREAK_STRIDE:
      return assign(options.stride, value < 0 ? std::nullopt : std::optional{size});
    case STREAK_THREADS:
      return assign(options.threads, size);
    case STREAK_VERIFY:
      return assign(options.verify, value != 0);
    case STREAK_FRAME_SIZE:
      return assign(options.frame_size, size);
  }
  refuse("there is no option " + std::to_string(option));
}

}  // namespace

streak_context* streak_context_new() { return new (std::nothrow) streak_context; }

void streak_context_free(streak_context* context) { delete context; }

int streak_set(streak_context* context, streak_option option, int64_t value) {
  return guarded(context, [&] {
    streak::Options options = context->options;
    if (!set(options, option, value)) return;
    context->made = streak::Context{options};  // Which throws if they are out of range.
    context->options = options;
  });
}

size_t streak_max_encoded_size(size_t size) try {
  return streak::max_encoded_size(size);
} catch (const std::exception&) {
  return 0;
}

int streak_encode(streak_context* context, const void* in, size_t size, void* out, size_t capacity, size_t* written) {
  return guarded(context, [&] {
    size_t& result = cleared(written);
    result = context->codec().encode_into(buffer_at<const std::byte>(in, size), buffer_at<std::byte>(out, capacity));
  });
}

int streak_decode(streak_context* context, const void* in, size_t size, void* out, size_t capacity, size_t* written) {
  return guarded(context, [&] {
    size_t& result = cleared(written);
    result = context->codec().decode_into(buffer_at<const std::byte>(in, size), buffer_at<std::byte>(out, capacity));
  });
}

int streak_decoded_size(streak_context* context, const void* in, size_t size, uint64_t* plain_size) {
  return guarded(context, [&] {
    uint64_t& result = cleared(plain_size);
    result = streak::decoded_size(buffer_at<const std::byte>(in, size));
  });
}

const char* streak_error_message(const streak_context* context) {
  return context == nullptr ? "the context is null" : context->message.data();
}
