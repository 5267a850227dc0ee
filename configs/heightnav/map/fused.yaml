# @package heightnav.map
defaults:
  - override /heightnav/ring: four

name: fused
