#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

__global__ void gain_kernel(const float* in, float* out, int64_t count, float factor) {
  const int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) {
    out[i] = in[i] * factor;
  }
}

void gain_on_gpu(const torch::Tensor& values, torch::Tensor& result, float factor) {
  const int64_t count = values.numel();
  if (count == 0) {
    return;
  }
  const c10::cuda::CUDAGuard on_device(values.device());
  const auto blocks = static_cast<unsigned>((count + 255) / 256);
  gain_kernel<<<blocks, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      values.const_data_ptr<float>(), result.mutable_data_ptr<float>(), count, factor);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
