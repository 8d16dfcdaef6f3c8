"""Builds graphs with ggml's unmodified libraries, and runs them on its Vulkan and CPU backends."""
