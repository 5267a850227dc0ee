# For training and the tests. `make train-env` and `make test` create it, then install the project into it with pip.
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
