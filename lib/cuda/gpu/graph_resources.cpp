// Lets a captured graph own what its kernels read, by CUDA's user objects.
#include <atomic>

#include "cuda/gpu/runtime.hpp"

namespace streak::cudart {
namespace {

struct Reference {
  std::shared_ptr<const void> resource;
  Reference* next = nullptr;
};

constinit std::atomic<Reference*> ended = nullptr;

void on_graph_end(void* object) {
  auto* reference = static_cast<Reference*>(object);
  reference->next = ended;
  while (!ended.compare_exchange_weak(reference->next, reference)) {
  }
}

}  // namespace

void keep_for_graph(std::shared_ptr<const void> resource, cudaStream_t stream) {
  constexpr std::string_view action = "keep memory for a CUDA graph";
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), action);
  if (status != cudaStreamCaptureStatusActive) return;

  auto reference = std::make_unique<Reference>(Reference{std::move(resource)});
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, reference.get(), on_graph_end, 1, cudaUserObjectNoDestructorSync), action);
  std::ignore = reference.release();
  const cudaError_t retained = cudaGraphRetainUserObject(graph, object);
  check(cudaUserObjectRelease(object), action);
  check(retained, action);
}

void release_for_ended_graphs() {
  for (std::unique_ptr<Reference> reference{ended.exchange(nullptr)}; reference;) reference.reset(reference->next);
}

}  // namespace streak::cudart
