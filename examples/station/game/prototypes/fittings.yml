version: 1
prototypes:
  # Cables, pipes and carpets: most of a station, and never in the way.
  - id: Underfloor
    components:
      Appearance: {glyph: ".", layer: 0}

  - id: Fixture
    components:
      Appearance: {glyph: "'", layer: 1}

  - id: Furniture
    components:
      Appearance: {glyph: "n", layer: 2}

  - id: Bed
    parent: Furniture
    components:
      Bed:
      Appearance: {glyph: "b", layer: 3}

  - id: Machine
    parent: Furniture
    components:
      Machine: {reading: 50}
      Appearance: {glyph: "&"}

  - id: SpawnPoint
    parent: Underfloor
    components:
      SpawnPoint:

  # Nearly every room has a vent, so arriving at them spreads the crew over the station.
  - id: Vent
    parent: [SpawnPoint, Machine]
    components:
      Appearance: {glyph: "o", layer: 1}

  - id: CargoCrate
    components:
      Crate:
      Collider: {size: [0.625, 0.625]}
      Appearance: {glyph: "H", layer: 5}

  # It circles the place that the map gives it, at about 2 tiles a second.
  - id: Shuttle
    components:
      Shuttle: {length: 5, width: 3, radius: 6, lapTicks: 600}
      Appearance: {glyph: ":", layer: 3}
