- id: Door
  parent: Structure
  components:
    Health:
      max: 250
    Door:
      title: Front door
      open: false
      delay: 1.5s
      access: [crew, guest]

- id: Curtain
  parent: [Door]
  without: [Solid]
