# @package heightnav.map
name: depth
