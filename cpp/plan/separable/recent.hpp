// What a thread worked out lately for single axes. The shapes that a data loader resizes are new
// far more often than their lengths are, and on a small image the tables cost more than the run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>
#include <utility>

namespace pyinterp::plan {

// A key has an `axis`, and holds all that its value depends on. A value tells its bytes().
// Each thread has its own, so there is no lock for a forked child to inherit.
template <class Key, class Value>
class Recent {
 public:
  // make() returns a shared pointer. It may be interrupted by a handler that makes plans too.
  template <class Make>
  static std::shared_ptr<Value> find_or_make(const Key& key, Make make) {
    thread_local Recent recent;
    if (const auto found = recent.values_.find(key); found != recent.values_.end())
      return found->second;
    const std::shared_ptr<Value> value = make();
    if (recent.was_seen(key)) recent.keep(key, value);
    return value;
  }

 private:
  static constexpr std::size_t kMaxBytes = 2 << 20;

  struct Hash {
    std::size_t operator()(const Key& key) const { return key.axis.hash(); }
  };

  // Keeping a value costs a quarter of making it, and axes with random scales never come back.
  bool was_seen(const Key& key) {
    const std::size_t hash = key.axis.hash();
    const auto tag = static_cast<std::uint16_t>(hash / seen_.size());
    return std::exchange(seen_[hash % seen_.size()], tag) == tag;
  }

  void keep(const Key& key, const std::shared_ptr<Value>& value) {
    const std::size_t bytes = 2 * sizeof(Key) + value->bytes();
    // A key that holds a NaN could never be found again, not even to be dropped.
    if (bytes > kMaxBytes / 32 || key != key) return;
    for (; bytes_ + bytes > kMaxBytes; oldest_first_.pop_front()) {
      bytes_ -= oldest_first_.front().bytes;
      values_.erase(oldest_first_.front().key);
    }
    oldest_first_.push_back({key, bytes});
    bytes_ += bytes;
    values_.emplace(key, value);
  }

  struct Kept {
    Key key;
    std::size_t bytes;
  };
  std::unordered_map<Key, std::shared_ptr<Value>, Hash> values_;
  std::deque<Kept> oldest_first_;
  std::size_t bytes_ = 0;
  std::array<std::uint16_t, 1024> seen_{};
};

}  // namespace pyinterp::plan
