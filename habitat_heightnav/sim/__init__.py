"""The embedded simulator: one-storey scenes, rendered and walked on the CPU. The world frame is the mesh's: z up."""
