version: 1
prototypes:
  - id: Ship
    components:
      Transform3: {pos: [0, 0, 5], rot: {axis: [0, 1, 0], angle: 180 deg}}
      Thruster: {offset: [1, 2, 3], aim: [0, 0, 0.6, 0.8]}

  - id: Tug
    parent: Ship
    components:
      Thruster:
        offset: {x: -1, y: 0.5, z: 0}
        aim: {axis: [2, 0, 0], angle: 3.141592653589793}

  - id: Crate
    components:
      Thruster: {aim: {x: 0.5, y: -0.5, z: 0.5, w: 0.5}}
