// The least recently used frame is evicted first. That alone fails a loop over more frames than fit, where each would
// be evicted just before its next use. So, as in LIRS (Jiang and Zhang, 2002), a frame that returns displaces another
// only if it was used more recently than that one. If not, it passes through a short probation queue.
#include "pipeline/frame_cache.hpp"

#include <list>
#include <map>

#include <streak/streak.hpp>

#include "support/fork.hpp"

namespace streak {
namespace pipeline {
namespace {

// The owner, and the frame's end.
using Key = std::pair<uintptr_t, uint64_t>;

struct Queue;

struct Entry {
  Key key;
  std::shared_ptr<const IndexedFrame> frame;  // Null once it is evicted.
  Queue* queue = nullptr;
  uint64_t last_use = 0;

  // With the nodes and malloc's headers.
  size_t memory_size() const { return frame ? frame->memory_size() + 256 : 0; }
};

using Entries = std::list<Entry>;

// The latest first.
struct Queue {
  Entries entries;
  size_t memory_size = 0;
};

// Frames that the caller frees, outside the lock.
using Released = std::vector<std::shared_ptr<const IndexedFrame>>;

class Cache {
 public:
  std::shared_ptr<const IndexedFrame> find(Key key) {
    const auto found = by_key_.upper_bound(key);
    if (found == by_key_.end() || found->first.first != key.first) return nullptr;
    const auto entry = found->second;
    if (!entry->frame || !entry->frame->holds(key.second)) return nullptr;
    entry->last_use = ++clock_;
    // Reads that follow each other closely say nothing about later ones, so they end no probation.
    if (entry->queue == &main_) main_.entries.splice(main_.entries.begin(), main_.entries, entry);
    return entry->frame;
  }

  void insert(Entry entry, Released& released) {
    if (entry.memory_size() > capacity_) return;
    entry.queue = &main_;
    if (const auto known = by_key_.find(entry.key); known != by_key_.end()) {
      if (known->second->frame) return;  // Another thread has unpacked it too.
      const bool displaces = memory_size() + entry.memory_size() > capacity_ && !main_.entries.empty();
      if (displaces && known->second->last_use < main_.entries.back().last_use) entry.queue = &probation_;
      forget(known->second);
    }
    entry.last_use = ++clock_;
    Entries node{entry};
    by_key_.emplace(entry.key, node.begin());
    entry.queue->entries.splice(entry.queue->entries.begin(), node);
    entry.queue->memory_size += entry.memory_size();
    trim(released);
  }

  // It needs no memory, since a destructor calls it.
  void erase_owner(uintptr_t owner, Entries& erased) {
    auto next = by_key_.lower_bound({owner, 0});
    for (; next != by_key_.end() && next->first.first == owner; next = by_key_.erase(next)) move(next->second, erased);
  }

  size_t set_capacity(size_t bytes, Released& released) {
    const size_t old = std::exchange(capacity_, bytes);
    trim(released);
    return old;
  }

 private:
  size_t memory_size() const { return main_.memory_size + probation_.memory_size; }

  static void move(Entries::iterator entry, Entries& to) {
    entry->queue->memory_size -= entry->memory_size();
    to.splice(to.begin(), entry->queue->entries, entry);
  }

  void forget(Entries::iterator evicted) {
    by_key_.erase(evicted->key);
    evicted_.entries.erase(evicted);
  }

  void trim(Released& released) {
    while (memory_size() > capacity_) {
      const bool is_probation_full = probation_.entries.size() > 1 && probation_.memory_size > capacity_ / 16;
      const auto last = std::prev((is_probation_full || main_.entries.empty() ? probation_ : main_).entries.end());
      released.push_back(last->frame);
      move(last, evicted_.entries);
      last->frame = nullptr;
      last->queue = &evicted_;
    }
    // Of a still longer loop, too little fits to matter.
    constexpr size_t evicted_per_frame = 8;
    while (evicted_.entries.size() > evicted_per_frame * (main_.entries.size() + probation_.entries.size()))
      forget(std::prev(evicted_.entries.end()));
  }

  size_t capacity_ = 192 * MiB;  // The largest frame fits.
  uint64_t clock_ = 0;
  Queue main_;
  Queue probation_;
  Queue evicted_;  // It only remembers when frames were last used.
  std::map<Key, Entries::iterator> by_key_;
};

// Under shared_state_mutex. Never destroyed: other threads may still be in calls while the process exits.
constinit Cache* shared = nullptr;

Cache& shared_cache() { return *(shared != nullptr ? shared : shared = new Cache); }

Key key_for(const FrameCache* owner, uint64_t end) { return {reinterpret_cast<uintptr_t>(owner), end}; }

}  // namespace

FrameCache::~FrameCache() {
  Entries erased;
  const std::scoped_lock lock{shared_state_mutex()};
  if (shared != nullptr) shared->erase_owner(key_for(this, 0).first, erased);
}

std::shared_ptr<const IndexedFrame> FrameCache::find(uint64_t offset) const {
  const std::scoped_lock lock{shared_state_mutex()};
  return shared_cache().find(key_for(this, offset));
}

void FrameCache::insert(const std::shared_ptr<const IndexedFrame>& frame) const {
  Released released;
  const std::scoped_lock lock{shared_state_mutex()};
  shared_cache().insert({key_for(this, frame->end()), frame}, released);
}

}  // namespace pipeline

std::size_t set_cache_size(std::size_t bytes) {
  pipeline::Released released;
  const std::scoped_lock lock{shared_state_mutex()};
  return pipeline::shared_cache().set_capacity(bytes, released);
}

}  // namespace streak
