// Package matrix declares every kind of type and option that the generator accepts. Its output is
// checked in, so that its tests compile and run generated code like any other.
package matrix

//go:generate go run ../../../cmd/tickwire-gen

import (
	"math/big"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/codegen/internal/matrix/foreign"
	"github.com/tickwire/tickwire/ecs"
)

// Scalars has each basic type.
//
//tickwire:component save
type Scalars struct {
	Bool     bool          `net:"sync"`
	Int      int           `net:"sync"`
	Int8     int8          `net:"sync"`
	Int16    int16         `net:"sync"`
	Int32    int32         `net:"sync"`
	Int64    int64         `net:"sync"`
	Uint     uint          `net:"sync"`
	Uint8    uint8         `net:"sync"`
	Uint16   uint16        `net:"sync"`
	Uint32   uint32        `net:"sync"`
	Uint64   uint64        `net:"sync"`
	Float32  float32       `net:"sync"`
	Float64  float64       `net:"sync"`
	String   string        `net:"sync"`
	Bytes    []byte        `net:"sync"`
	Hash     [5]byte       `net:"sync"`
	Time     time.Time     `net:"sync"`
	Duration time.Duration `net:"sync"`
}

type (
	kind    uint8
	label   string
	flag    bool
	metres  float32
	payload []byte
	bag     map[label][]kind
	maybe   *int
	target  ecs.Entity
	stamp   time.Time
	count   = uint16
	list    = []label
)

// Named has defined types, aliases and the rarer basic types.
//
//tickwire:component
type Named struct {
	Kind    kind       `net:"sync"`
	Label   label      `net:"sync"`
	Flag    flag       `net:"sync"`
	Metres  metres     `net:"sync"`
	Payload payload    `net:"sync"`
	Bag     bag        `net:"sync"`
	Maybe   maybe      `net:"sync"`
	Target  target     `net:"sync"`
	Stamp   stamp      `net:"sync"`
	Count   count      `net:"sync"`
	List    list       `net:"sync"`
	Rune    rune       `net:"sync"`
	Uintptr uintptr    `net:"sync"`
	Complex complex64  `net:"sync"`
	Wide    complex128 `net:"sync"`
}

// Item is a nested struct.
type Item struct {
	Name  string
	Count int32
	Tags  []string
}

// Collections has what msgpack encodes the same way by reflection.
//
//tickwire:component
type Collections struct {
	Array    [3]int16                     `net:"sync"`
	Grid     [2][2]float32                `net:"sync"`
	Ints     []int32                      `net:"sync"`
	Rows     [][]string                   `net:"sync"`
	Items    []Item                       `net:"sync"`
	Slots    [2]Item                      `net:"sync"`
	Stock    map[string]int32             `net:"sync"`
	Shelves  map[int16]Item               `net:"sync"`
	Nested   map[string]map[uint8][]int8  `net:"sync"`
	Set      map[string]struct{}          `net:"sync"`
	Cells    map[foreign.Colour]bool      `net:"sync"`
	Optional *int32                       `net:"sync"`
	Held     *Item                        `net:"sync"`
	Sparse   []*Item                      `net:"sync"`
	Queue    *[]int16                     `net:"sync"`
	Nothings []struct{}                   `net:"sync"`
	Inline   struct{ A, B string }        `net:"sync"`
	Generic  foreign.Pair[string, []Item] `net:"sync"`
}

type link struct {
	To   ecs.Entity
	Also []ecs.Entity
}

// References has entities at every depth.
//
//tickwire:component
type References struct {
	One      ecs.Entity                          `net:"sync"`
	Optional *ecs.Entity                         `net:"sync"`
	Twice    **ecs.Entity                        `net:"sync"`
	Pair     [2]ecs.Entity                       `net:"sync"`
	Set      map[ecs.Entity]struct{}             `net:"sync"`
	Links    map[[1]ecs.Entity][]*link           `net:"sync"`
	Generic  foreign.Pair[ecs.Entity, box[link]] `net:"sync"`
	Opaque   foreign.Opaque                      `net:"sync"`
}

type box[T any] struct{ Value *T }

// Node is recursive through a pointer, a slice and a map.
type Node struct {
	Value    int32
	Next     *Node
	Children []Node
	ByName   map[string]*Node
}

type (
	forest []forest
	ping   struct{ Pong *pong }
	pong   struct {
		Back  ping
		Pings []ping
	}
)

// Recursive has types that contain themselves.
//
//tickwire:component
type Recursive struct {
	Root   Node   `net:"sync"`
	Forest forest `net:"sync,max=32"`
	Ping   ping   `net:"sync"`
}

// Dated must not be taken for the time.Time whose marshalling it inherits.
type Dated struct {
	time.Time
	Note string
}

// Custom has types that marshal themselves.
//
//tickwire:component
type Custom struct {
	Blob  foreign.Blob          `net:"sync"`
	Blobs []foreign.Blob        `net:"sync"`
	Words *foreign.Words        `net:"sync"`
	Span  foreign.Span          `net:"sync"`
	Hosts map[netip.Addr]uint16 `net:"sync"`
	Big   *big.Int              `net:"sync"`
	Dated Dated                 `net:"sync"`
}

type tinted struct{ Tint foreign.Colour }

// Detail has fields that stay behind.
type Detail struct {
	tinted
	Text    string `net:"max=8,name=text"`
	Scratch int    `net:"-"`
	Notify  func() `net:"-"`
	hidden  int
}

// Options has every field option.
//
//tickwire:component name=options.v1
type Options struct {
	foreign.Base
	Secret   int                 `net:"sync,owner"`
	Charge   float32             `net:"sync,quant=0.01"`
	Path     []ecs.Vec2          `net:"sync, quant=0.25, max=4"`
	Title    *string             `net:"sync,max=8,name=Heading" json:"title"`
	Seen     map[uint8]metres    `net:"sync,max=4,quant=3"`
	Detail   Detail              `net:"sync"`
	Details  []Detail            `net:"sync"`
	Renamed  int                 `net:"name=Old"`
	Previous *OptionsState       // the package may use what is yet to be generated
	Wake     chan<- func(...any) // nothing limits the fields that are not sent
	Lock     sync.Mutex
	Source   interface{ Next() (int, error) }
	private  int8 `net:"sync"`
}

type aim struct {
	Yaw   float32 `net:"lerp=angle"`
	Range float32
}

// Motion has fields that interpolate.
//
//tickwire:component
type Motion struct {
	Speed   metres        `net:"sync,lerp"`
	Heading float64       `net:"sync,lerp=angle"`
	Corners [2]ecs.Vec2   `net:"sync,lerp"`
	Pose    ecs.Transform `net:"sync,lerp"`
	Aim     aim           `net:"sync"`
	Fuel    float64       `net:"sync"`
}

type facing ecs.Quat

// colour has the fields of a Quat, and is not one.
type colour struct{ X, Y, Z, W float64 }

// Flight has the types of three dimensions.
//
//tickwire:component
type Flight struct {
	Velocity ecs.Vec3       `net:"sync,lerp,quant=0.25"`
	Turret   ecs.Quat       `net:"sync,lerp"`
	Fins     [2]facing      `net:"sync,lerp,quant=0.01"`
	Dock     ecs.Transform3 `net:"sync,lerp,quant=0.5"`
	Exact    ecs.Transform3 `net:"sync"`
	Tint     colour         `net:"sync,lerp,quant=0.5"`
}

// Blast is an event in three dimensions.
//
//tickwire:event toclient
type Blast struct {
	At     ecs.Vec3
	Shards []ecs.Quat `net:"quant=0.01,max=4"`
}

// Fire is a command in three dimensions.
//
//tickwire:command name=weapon.fire
type Fire struct {
	From ecs.Vec3 `net:"quant=0.125"`
	Aim  ecs.Quat `net:"quant=0.002"`
}

type (
	// Marker is networked because it is empty.
	//
	//tickwire:component
	Marker struct{}

	// Tracked is a marker that stays on its side.
	//
	//tickwire:component local
	Tracked struct{}

	// Present is sent without its fields, and only to its owner.
	//
	//tickwire:component sync owner
	Present struct{ Since int }

	// Brain has nothing to send.
	//
	//tickwire:component save
	Brain struct{ Think func() }
)

// Radar fills its state by hand.
//
//tickwire:component state=RadarView perclient
type Radar struct{ Range float64 }

// RadarView is a manual state.
type RadarView struct {
	Blips   []ecs.Vec2 `net:"quant=0.5,max=4"`
	Sweep   float32    `net:"lerp=angle"`
	Jammed  bool       `net:"owner"`
	Scratch int        `net:"-"`
}

// Say is an event with limits.
//
//tickwire:event toserver toclient name=chat.say maxbytes=300 rate=0.5
type Say struct {
	Text string `net:"max=8"`
	To   []ecs.Entity
	Done chan bool `net:"-"`
}

// Spark is an event with no fields.
//
//tickwire:event toclient unreliable
type Spark struct{}

// Thread is a recursive event.
//
//tickwire:event toclient
type Thread struct{ Replies []Thread }

// Bulk has elements that are far larger in memory than on the wire, or take no memory at all.
//
//tickwire:event toserver
type Bulk struct {
	Pages  [][4096]uint64
	Frames []*[4096]byte
	Voids  [][0]int
	Deep   [][][][]Item
}

// Move is an input.
//
//tickwire:input
type Move struct {
	Dir  ecs.Vec2 `net:"quant=0.125"`
	Jump bool
}

// Fly is an input in three dimensions.
//
//tickwire:input
type Fly struct {
	Thrust ecs.Vec3 `net:"quant=0.125"`
	Look   ecs.Quat `net:"quant=0.002"`
}

// Throw is a command.
//
//tickwire:command name=hand.throw maxbytes=40 rate=2.5
type Throw struct {
	Item ecs.Entity
	Aim  ecs.Vec2 `net:"quant=0.5"`
}

// Rest is a command with no fields and the default limits.
//
//tickwire:command
type Rest struct{}
