version: 1
entities:
  - uid: 4
    proto: Button
    parent: 2
    pos: {x: 1250.25, y: 0}
    components:
      Button: {target: 3}
  - uid: 1
    components: {Map: }
  - uid: 2
    parent: 1
    pos: [0.5, 0.25]
    components: {Grid: }
  - uid: 3
    proto: Door
    parent: 2
    pos: [4.5, -2]
    angle: 1.5
    without: Solid
    components:
      Door:
        title: Bridge
        open: true
