"""An ordinary torch extension: one CUDA kernel, with a CPU path beside it."""

from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CppExtension, CUDAExtension

flags = {"cxx": ["-O3"], "nvcc": ["-O3"]}
if CUDA_HOME is None:
    extension = CppExtension("tiny_gain._native", ["csrc/gain.cpp"], extra_compile_args=flags)
else:
    extension = CUDAExtension(
        "tiny_gain._native",
        ["csrc/gain.cpp", "csrc/gain_kernel.cu"],
        define_macros=[("WITH_CUDA", None)],
        extra_compile_args=flags,
    )

setup(
    name="tiny-gain",
    version="1.0",
    description="Multiply a tensor by a number.",
    packages=["tiny_gain"],
    install_requires=["torch"],
    ext_modules=[extension],
    cmdclass={"build_ext": BuildExtension},
)
