package directives

//tickwire:compnent
type Typo struct{}

// tickwire:component
type Spaced struct{}

//tickwrie:event toserver
type Prefix struct{}

//tickwire:component

type Adrift struct{}

//tickwire:component
func Function() {}

//tickwire:component svae
type Option struct{}

//tickwire:component
type Generic[T any] struct{}

//tickwire:component
type Alias = struct{}

//tickwire:component
type Number int

//tickwire:component
type Door struct{}

//tickwire:component name=Door
type Gate struct{}

//tickwire:component
//tickwire:component save
type Doubled struct{}

//tickwire:component
type Transform struct{}

//tickwire:component local
type Local struct {
	X int `net:"sync"`
}

//tickwire:component local owner
type LocalOwner struct{}

//tickwire:component owner
type Unsent struct{ X int }

//tickwire:component perclient
type PerClient struct{}

//tickwire:component state=Nowhere
type Lost struct{}

//tickwire:component state=View
type Mixed struct {
	X int `net:"sync"`
}

type View struct{ Run func() }

//tickwire:event
type Aimless struct{}

//tickwire:event toclient rate=5
type Limited struct{}

//tickwire:event toserver maxbytes=lots
type Large struct{}

//tickwire:input unreliable
type Keys struct{}

// A Tickwire component may be mentioned in a sentence, or shown:
//
//	//tickwire:component
func len() {}

//tickwire:command unreliable
type Click struct{}

//tickwire:command rate=0
type Never struct{}

// tickwire:command
type Loose struct{}

//tickwire:event toserver reply=Nowhere
type Unanswered struct{}

//tickwire:event toserver unreliable reply=Keys
type Lossy struct{}

//tickwire:event toclient rate=5 reply=Keys
type Paced struct{}

//tickwire:event toserver reply=Promise
type Hopeful struct{ TickwireReply int }

type Promise struct{ Kept chan bool }

//tickwire:command reply=Keys
type Curious struct{}
