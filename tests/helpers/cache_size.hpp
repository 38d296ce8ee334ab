#pragma once

#include <streak/streak.hpp>

namespace streak::test {

// Sets it for a scope.
class CacheSize {
 public:
  explicit CacheSize(size_t bytes) : old_{set_cache_size(bytes)} {}
  CacheSize(const CacheSize&) = delete;
  CacheSize& operator=(const CacheSize&) = delete;
  ~CacheSize() { set_cache_size(old_); }

 private:
  size_t old_;
};

}  // namespace streak::test
