meta:
  format: 7
  category: Map
maps: [1]
grids: [2]
orphans: []
nullspace: [5]
tilemap:
  0: FloorSteel
  3: Plating
  7: Space
entities:
- proto: Airlock
  entities:
  - uid: 3
    components:
    - type: Transform
      rot: 1.5707963267948966 rad
      pos: 1.5,0.5
      parent: 2
    - type: Door
      closeTime: 2m
      secondsUntilStateChange: -4.5
- proto: Button
  entities:
  - uid: 4
    components:
    - type: Transform
      rot: -90
      pos: -0.5,-0.5
      parent: 2
    - type: Switch
      targets: [3, invalid]
    missingComponents: [Tag]
- proto: ""
  entities:
  - uid: 1
    components:
    - type: Transform
    - type: Map
    - type: Broadphase
  - uid: 2
    components:
    - type: MetaData
      name: Café Outpost
    - type: Transform
      pos: 1000.25,-20
      parent: 1
    - type: MapGrid
      chunks:
        0,0:
          ind: 0,0
          tiles: AAAAAAACAAMAAAAAAAUHAAAAAAAABwAAAAAAAA==
          version: 7
          size: 2
        -1,-1:
          ind: -1,-1
          tiles: BwAAAAAABwAAAAAAAAAAAAABAwAAAAAA
          version: 6
          size: 2
  - uid: 5
    components:
    - type: Transform
