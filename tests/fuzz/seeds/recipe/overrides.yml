matrix: {cuda: [12.9, none], compiler: gcc-12, sm: [60, [80, 90a]], vars: {torch: [2.7, 2.10]}}
include: [{cuda: none, task: lint}]
exclude: [{sm: "<80", torch: ">2.7,<3"}]
tiers: {quick: {on: push, cover: pairwise, cells: [{compiler: ">=gcc-12"}, {task: lint}]}}
env: {A: $CUDAARCHS, B: "${A}"}
build: make
gpu_test: ./tests
overrides:
  - {where: {sm: ">=80"}, env: {A: $A -g}, needs: nvtx, limits: {time: 1h}}
  - {where: {task: lint}, packages: [ruff], build: false, test: make lint}
