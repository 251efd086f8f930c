package fields

import (
	"sync"
	"unsafe"

	"github.com/tickwire/tickwire/codegen/testdata/refused/other"
	"github.com/tickwire/tickwire/ecs"
)

//tickwire:component
type Types struct {
	Chan      chan int          `net:"sync"`
	Func      func()            `net:"sync"`
	Any       any               `net:"sync"`
	Errors    map[int][]error   `net:"sync"`
	Raw       unsafe.Pointer    `net:"sync"`
	Locked    other.Locked      `net:"sync"`
	Again     []other.Locked    `net:"sync"`
	Leaky     other.Leaky       `net:"sync"`
	Tree      other.Tree        `net:"sync"`
	Lock      sync.Mutex        `net:"sync"`
	Inner     inner             `net:"sync"`
	Boxed     box[chan int]     `net:"sync"`
	Shy       shy               `net:"sync"`
	Half      half              `net:"sync"`
	Sealed    sealed            `net:"sync"`
	ByPointer map[*int]bool     `net:"sync"`
	Heavy     []heavy           `net:"sync"`
	Pointed   []*heavy          `net:"sync"`
	Bounded   []heavy           `net:"sync,max=4"`
	Missing   Undefined         `net:"sync"`
	State     OptionsState      `net:"sync"`
	Tower     tower             `net:"sync"`
	Fine      map[string]func() // not sent
}

type inner struct {
	Tick   <-chan int
	Secret int     `net:"owner"`
	small  float32 `net:"quant=1"`
}

type box[T any] struct{ Value T }

type shy struct{ x, y int }

type half struct{ X int }

func (half) MarshalBinary() ([]byte, error) { return nil, nil }

type sealed struct{ who ecs.Entity }

func (sealed) MarshalBinary() ([]byte, error) { return nil, nil }
func (*sealed) UnmarshalBinary([]byte) error  { return nil }

type heavy struct {
	ID    int
	Cache [1 << 20]byte `net:"-"`
}

type tower [][][][][][][][][][][][][][][][]tower

type base struct {
	Health int `net:"sync"`
}

//tickwire:component
type Options struct {
	*base
	Typo     int       `net:"snyc"`
	Unknown  int       `net:"sync,compress"`
	Twice    int       `net:"sync,sync"`
	Valued   int       `net:"sync=true"`
	Bare     float32   `net:"sync,quant"`
	Zero     float32   `net:"sync,quant=0"`
	NaN      float32   `net:"sync,quant=NaN"`
	Negative string    `net:"sync,max=-1"`
	QuantInt int       `net:"sync,quant=0.5"`
	MaxInt   int       `net:"sync,max=3"`
	MaxArray [2]string `net:"sync,max=3"`
	LerpText string    `net:"sync,lerp"`
	LerpList []float32 `net:"sync,lerp"`
	LerpMode float32   `net:"sync,lerp=cubic"`
	Unsynced int       `net:"owner"`
	Both     int       `net:"-,sync"`
	Unquoted int       `net:sync`
	Spaced   int       `net: "sync"`
	First    int       `net:"sync"`
	Second   int       `net:"sync,name=First"`
	BadName  int       `net:"name=two words"`
	_        int       `net:"sync"`
}

//tickwire:event toserver
type Aim struct {
	Yaw    float32 `net:"lerp"`
	Secret int     `net:"owner"`
}

//tickwire:event toserver
type Whisper struct{ text string }

//tickwire:event toserver
type Dock struct {
	Facing ecs.Quat `net:"quant=0.5"`
}
