package game

import (
	"embed"
	"path"
	"strings"

	"github.com/tickwire/tickwire/ecs"
)

//go:embed prototypes
var prototypeFiles embed.FS

// Prototype returns the prototype with a name. For a name that the game's files
// lack, such as most of a Space Station 14 map's, it makes one like the nearest that they have.
func (s *Station) Prototype(name string) (*ecs.Prototype, error) {
	if p, ok := s.prototypes[name]; ok {
		return p, nil
	}
	p := ecs.NewPrototype(name)
	for value := range s.prototypes[nearestPrototype(name)].Values() {
		for t := range s.world.ComponentTypes() {
			if t.Type() == value.Type() {
				t.Provide(p, value)
			}
		}
	}
	s.prototypes[name] = p
	return p, nil
}

// nearestPrototype goes by the first pattern that matches.
func nearestPrototype(name string) string {
	rules := []struct{ prototype, patterns string }{
		// These are named like something that fills a tile, and don't.
		{"Fixture", "*Directional Wallmount* GrilleBroken Shutters*Open BlastDoorOpen"},
		{"Wall", "Wall* AsteroidRock* Girder"},
		{"BoltedDoor", "AirlockExternal* Airlock*Shuttle* BlastDoor* Shutters*"},
		{"Window", "*Window"},
		{"Grille", "Grille*"},
		{"Airlock", "Airlock* HighSec* *Door"},
		{"Bed", "*Bed"},
		{"SpawnPoint", "SpawnPoint*"},
		{"Vent", "GasVentPump"},
		{"Clothing", "Clothing* Bedsheet*"},
		{"Item", "Cable*Stack* *Circuitboard *Electronics Book[A-Z]* Box* Cig* Crowbar* Drink* EncryptionKey* Flashlight* " +
			"FloorTileItem* Food* Hand* Ingot* Medkit* Multitool Paper PartRod* Plushie* Sheet* Syringe* Toolbox* Toy* Welder* *Dice"},
		{"Machine", "APC* AirAlarm AirSensor *Canister Computer* Gas*Pump GasVent* SMES* Solar* Substation* Vending*"},
		{"Underfloor", "Cable* Carpet* Catwalk Disposal* GasPipe* *Marker *Spawner Spawn* Random* DefaultStationBeacon*"},
		{"Furniture", "*Chair* Bookshelf* Closet* Crate* Dresser* Locker* Rack Stool* *Table* Wardrobe*"},
	}
	for _, rule := range rules {
		for pattern := range strings.FieldsSeq(rule.patterns) {
			if matched, _ := path.Match(pattern, name); matched { // the patterns are well formed
				return rule.prototype
			}
		}
	}
	return "Fixture"
}
