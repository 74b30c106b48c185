"""Turn a PyTorch CUDA extension's source into a wheel."""

from sagepatch.build.options import BuildOptions, BuildTarget, Technique
from sagepatch.build.plan import Plan
from sagepatch.build.planner import plan_build
from sagepatch.build.runner import Built, build_wheel

__all__ = ["BuildOptions", "BuildTarget", "Built", "Plan", "Technique", "build_wheel", "plan_build"]
