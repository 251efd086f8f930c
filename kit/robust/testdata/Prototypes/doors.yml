- type: tile
  id: FloorSteel
  friction: 0.3

- type: entity
  id: BaseStructure
  abstract: true
  components:
  - type: Transform
    anchored: true
  - type: Tag
    tags: [Structure]
  - type: Clickable

- type: entity
  id: Airlock
  parent: BaseStructure
  name: airlock
  description: It opens, and it closes.
  components:
  - type: Door
    closeTime: 1.5
    swing: 90
    bumpOpen: true
    sound: !type:SoundPathSpecifier
      path: /Audio/door.ogg
  - type: Tag
    tags: [Door]

- type: entity
  id: Button
  parent: BaseStructure
  components:
  - type: Switch
