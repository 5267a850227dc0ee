# @package heightnav.map
defaults:
  - override /heightnav/ring: four

name: vpn
