"""The kernel machine behind the `stack` propagator and the `auto` strategy."""
