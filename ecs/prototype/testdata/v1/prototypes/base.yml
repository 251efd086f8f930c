version: 1
prototypes:
  - id: Structure
    abstract: true
    components:
      Solid:
      Health: {max: 100, current: 100}

  - id: Button
    components:
      Button:
