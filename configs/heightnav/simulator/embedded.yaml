# @package habitat.simulator
type: HeightnavEmbeddedSim-v0
