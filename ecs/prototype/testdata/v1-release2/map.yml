version: 1
entities:
  - {uid: 1, proto: Ship, pos: [0, 40, 12.5], rot: {axis: [0, 1, 0], angle: 90 deg}}
  - {uid: 2, proto: Crate, parent: 1, pos: {x: 2, y: 0, z: -1}, rot: [0, 0, 0.6, 0.8]}
  - {uid: 3, proto: Tug, pos: [3, 4], angle: 1.5}
  - {uid: 4, proto: Crate, pos: [5, 6], angle: 0.25}
  - {uid: 5, proto: Crate, pos: [7, 8, 9]}
  - {uid: 6, rot: {x: 1, y: 0, z: 0, w: 0}}
