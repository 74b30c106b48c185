#include <torch/extension.h>

void gain_on_gpu(const torch::Tensor& values, torch::Tensor& result, float factor);

torch::Tensor gain(torch::Tensor values, double factor) {
  TORCH_CHECK(values.scalar_type() == torch::kFloat32, "gain takes float32");
  auto result = torch::empty(values.sizes(), values.options());
#ifdef WITH_CUDA
  if (values.is_cuda()) {
    gain_on_gpu(values, result, static_cast<float>(factor));
    return result;
  }
#endif
  TORCH_CHECK(values.is_cpu(), "gain was built without code for this device");
  const float* in = values.const_data_ptr<float>();
  float* out = result.mutable_data_ptr<float>();
  for (int64_t i = 0; i < values.numel(); ++i) {
    out[i] = in[i] * static_cast<float>(factor);
  }
  return result;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("gain", &gain, "Multiply a tensor by a number.");
}
