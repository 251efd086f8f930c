version: 1
prototypes:
  - id: Player
    components:
      Player: {speed: 4.5, capacity: 12}
      Collider: {size: [0.625, 0.625]}
      Appearance: {glyph: "@", layer: 9}

  - id: Item
    components:
      Item:
      Appearance: {glyph: "*", layer: 4}

  - id: Tool
    parent: Item
    abstract: true
    components:
      Appearance: {glyph: "("}

  - id: Clothing
    parent: Item
    components:
      Appearance: {glyph: "["}

  # What a new player carries.
  - {id: Crowbar, parent: Tool}
  - {id: Wrench, parent: Tool}
  - {id: Screwdriver, parent: Tool}
  - {id: Flashlight, parent: Tool}
  - {id: Jumpsuit, parent: Clothing}
  - {id: Boots, parent: Clothing}
  - {id: Headset, parent: Clothing}
  - {id: IDCard, parent: Item}
  - {id: Pen, parent: Item}
  - {id: Ration, parent: Item}
