version: 1
prototypes:
  - id: Structure
    abstract: true
    components:
      Solid:
      Appearance: {glyph: "#", layer: 5}

  - id: Wall
    parent: Structure

  - id: Window
    parent: Structure
    components:
      Solid: {clear: true}
      Appearance: {glyph: "=", layer: 6}

  - id: Grille
    parent: Structure
    components:
      Solid: {clear: true}
      Appearance: {glyph: "%", layer: 4}

  - id: Airlock
    parent: Structure
    components:
      Door:
      Collider: {size: [1, 1]}
      Appearance: {glyph: "+", layer: 7}

  - id: BoltedDoor
    parent: Airlock
    components:
      Door: {bolted: true}
      Appearance: {glyph: "X"}
