// CUDA's devices, memory and events.
#include <cstdio>

#include "device/backend_table.hpp"

namespace pyinterp::device {
namespace {

// The current device belongs to the thread, which other libraries share.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal) : ordinal_(ordinal) {
    check(cudaGetDevice(&previous_));
    if (previous_ != ordinal_) check(cudaSetDevice(ordinal_));
  }
  ~CurrentDevice() {
    // A failure must not be left for the next launch to report.
    if (previous_ != ordinal_ && cudaSetDevice(previous_) != cudaSuccess) cudaGetLastError();
  }

 private:
  int ordinal_, previous_;
};

// Work goes to the legacy default stream, as PyTorch's and CuPy's does unless they are told
// otherwise, so arrays usually pass between us with no event at all.
struct Cuda {
  static constexpr const char* kName = "cuda";

  template <class Use>
  static void with_stream(int ordinal, Use use) {
    const CurrentDevice current(ordinal);
    Stream stream = cudaStreamLegacy;
    use(stream);
  }

  static void count_devices(int* count) {
    int driver = 0;
    check(cudaDriverGetVersion(&driver));
    if (driver == 0) throw std::runtime_error("no NVIDIA driver is installed");
    check(cudaGetDeviceCount(count));
  }

  static void describe(int ordinal, DeviceFacts* facts) {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, ordinal));
    std::snprintf(facts->model, sizeof facts->model, "%s", properties.name);
    facts->memory_bytes = properties.totalGlobalMem;
    facts->has_float64 = true;
  }

  static void allocate(int ordinal, std::size_t bytes, void** memory) {
    const CurrentDevice current(ordinal);
    const cudaError_t status = cudaMalloc(memory, bytes);
    if (status != cudaErrorMemoryAllocation) return check(status);
    cudaGetLastError();
    *memory = nullptr;
  }

  static void release(int ordinal, void* memory) {
    const CurrentDevice current(ordinal);
    check(cudaStreamSynchronize(cudaStreamLegacy));
    check(cudaFree(memory));
  }

  static void upload(int ordinal, void* target, const void* source, std::size_t bytes) {
    const CurrentDevice current(ordinal);
    check(cudaMemcpy(target, source, bytes, cudaMemcpyHostToDevice));
  }

  static void download(int ordinal, void* target, const void* source, std::size_t bytes) {
    const CurrentDevice current(ordinal);
    check(cudaMemcpy(target, source, bytes, cudaMemcpyDeviceToHost));
  }

  static void clear(int ordinal, void* target, std::size_t bytes) {
    const CurrentDevice current(ordinal);
    check(cudaMemsetAsync(target, 0, bytes, cudaStreamLegacy));
  }

  static void synchronize(int ordinal, bool all_streams) {
    const CurrentDevice current(ordinal);
    check(all_streams ? cudaDeviceSynchronize() : cudaStreamSynchronize(cudaStreamLegacy));
  }

  static void stream(int, std::uintptr_t* handle) {
    *handle = reinterpret_cast<std::uintptr_t>(cudaStreamLegacy);
  }

  static void make_wait(int ordinal, std::uintptr_t other_stream) {
    const auto other = reinterpret_cast<cudaStream_t>(other_stream);
    if (other == nullptr || other == cudaStreamLegacy) return;
    const CurrentDevice current(ordinal);
    void* event;
    record_event(ordinal, &event);
    const cudaError_t status = cudaStreamWaitEvent(other, static_cast<cudaEvent_t>(event));
    destroy_event(ordinal, event);
    check(status);
  }

  static void record_event(int ordinal, void** handle) {
    const CurrentDevice current(ordinal);
    cudaEvent_t event;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    const cudaError_t status = cudaEventRecord(event, cudaStreamLegacy);
    if (status != cudaSuccess) cudaEventDestroy(event);
    check(status);
    *handle = event;
  }

  static void query_event(int ordinal, void* event, bool* is_passed) {
    const CurrentDevice current(ordinal);
    const cudaError_t status = cudaEventQuery(static_cast<cudaEvent_t>(event));
    *is_passed = status == cudaSuccess;
    if (status != cudaErrorNotReady) return check(status);
    cudaGetLastError();
  }

  static void destroy_event(int ordinal, void* event) {
    const CurrentDevice current(ordinal);
    check(cudaEventDestroy(static_cast<cudaEvent_t>(event)));
  }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Backend* pyinterp_backend(int version) {
  return backend_table<Cuda>(version);
}

}  // namespace pyinterp::device
