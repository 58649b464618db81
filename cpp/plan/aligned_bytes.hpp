// Uninitialised memory that starts on a cache line.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "plan/limits.hpp"

namespace pyinterp::plan {

class AlignedBytes {
 public:
  AlignedBytes() = default;
  explicit AlignedBytes(std::size_t size)
      : data_(static_cast<std::byte*>(::operator new(size, std::align_val_t{kCacheLine}))),
        size_(size) {}

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(data_.get());
  }
  std::size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(std::byte* data) const {
      ::operator delete(data, std::align_val_t{kCacheLine});
    }
  };
  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
};

// The memory that some vectors hold.
template <class... Vectors>
std::size_t bytes_in(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(typename Vectors::value_type)) + ...);
}

}  // namespace pyinterp::plan
