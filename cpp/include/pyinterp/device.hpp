// Devices: their backends, memory and order of work.
//
// Each device has one stream, on which work runs in the order that it was submitted. Everything
// here may be called from many threads, and throws DeviceError in a child that was forked after the
// backend was loaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace pyinterp::device {

// A backend that cannot be loaded or has no driver, or a failure that it reports.
class DeviceError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class UnsupportedDType : public std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

struct DeviceInfo {
  std::string name;  // such as "cuda:0"
  std::string model;
  int ordinal;  // CUDA's, or the position in sycl::device::get_devices()
  std::size_t memory_bytes;
  bool has_float64;
};

struct MemoryUse {
  std::size_t live_bytes;    // in buffers
  std::size_t pooled_bytes;  // kept for later buffers
};

struct Backend;
class Device;
class MemoryPool;

// Device memory, aligned to 128 bytes. It may be dropped while submitted work still uses it,
// because its next user comes later on the same stream.
class Buffer {
 public:
  Buffer() = default;
  void* data() const { return memory_.get(); }

 private:
  friend class Device;
  struct GiveBack {
    MemoryPool* pool;
    std::size_t bytes;
    void operator()(void* memory) const noexcept;
  };
  Buffer(void* memory, GiveBack give_back) : memory_(memory, give_back) {}
  std::unique_ptr<void, GiveBack> memory_;
};

// Marks the work that had been submitted when it was made.
class Fence {
 public:
  explicit Fence(const Device& device);
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence();

  bool is_passed() const;

 private:
  const Device& device_;
  void* event_ = nullptr;
};

class Device {
 public:
  Device(const Backend& backend, int ordinal);
  ~Device();

  const DeviceInfo& info() const { return info_; }
  // Throws UnsupportedDType, whose message says that `purpose` needs it.
  void require_float64(const std::string& purpose) const;

  // Throws OutOfMemory once emptying the pool has not helped.
  Buffer allocate(std::size_t bytes) const;
  MemoryUse memory_use() const;
  void empty_pool() const;

  // Both return when the host's memory is free to use.
  void upload(void* target, const void* host_source, std::size_t bytes) const;
  void download(void* host_target, const void* source, std::size_t bytes) const;
  void clear(void* target, std::size_t bytes) const;

  template <class Item>
  Buffer copy_of(const std::vector<Item>& items) const {
    Buffer buffer = allocate(items.size() * sizeof(Item));
    upload(buffer.data(), items.data(), items.size() * sizeof(Item));
    return buffer;
  }

  // Queues the kernels that a backend exports under Job::kName; see device/kernel.hpp.
  template <class Job>
  void submit(const Job& job) const {
    static_assert(std::is_trivially_copyable_v<Job>);
    submit(Job::kName, &job, sizeof job);
  }

  void synchronize() const;
  // On CUDA this also waits for other libraries' streams.
  void synchronize_all_streams() const;
  // A cudaStream_t, which is the legacy default stream (1), or a sycl::queue*.
  std::uintptr_t stream() const;
  // Later work on that other stream starts after all that has been submitted here.
  void make_wait(std::uintptr_t other_stream) const;

 private:
  friend class Fence;
  friend class MemoryPool;
  void submit(const char* name, const void* job, std::size_t bytes) const;
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const;
  static bool is_inherited();  // through a fork

  const Backend& backend_;
  DeviceInfo info_;
  std::unique_ptr<MemoryPool> pool_;
};

// The devices of the backend in a shared library, which is loaded on the first call. They last as
// long as the process. Throws DeviceError, with the reason, where there are none.
std::vector<const Device*> load_devices(const std::string& library_path);

}  // namespace pyinterp::device
