# The test environment. `make test` creates it and then installs the project into it with pip.
name: heightnav
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - numpy=1.26.4
  - pytorch=2.10=cpu*
  - torchvision=*=cpu*
  - detectron2=0.6=cpu*
  - pillow<12
