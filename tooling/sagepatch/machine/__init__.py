"""What this machine has: interpreters, GPUs, toolkits and memory. Facts only, no verdicts."""
