# @package _global_
defaults:
  - override /heightnav/ring: four

heightnav:
  map:
    name: fused
