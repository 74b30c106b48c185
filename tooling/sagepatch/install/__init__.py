"""Put the right wheel into ComfyUI or any Python, and prove that it computes."""
