// Package seam lets one of Tickwire's packages reach the inside of another's public type, without adding to the API.
//
// The public type embeds a [Seam], under an unexported alias, and its constructor fills it. Whoever holds the
// value calls [Of], and passes the result to the constructor of the part that needs it. The compiler checks
// every step, and no program outside this module can import this package.
//
// These are all the seams:
//
//	public type          gives                                    to
//	ecs.World            its stores, without their Go types       replication's columns
//	                     and the hooks that undo a prediction     and prediction
//	wire.Writer, Reader  a [Codec]                                prediction, and the mapping of builds
//	events.Bus           its event types, and raising by type     replication's raiser
//	                     and sending the responses that wait      tickwire.Session
//	                     and allowing for a connection's stalls   tickwire.Server
//	                     and which payloads are requests          recordings
//	                     and what another build has of its types  tickwire.Server, Client and replays
//	netchan.Peer         the memory that its packets touch        tickwire.Session, to be loaded ahead
//	                     and control of its unreliable queue      and kept within its budget
//	pvs.Index            an interest.Index                        replication's snapshot and sender
//	replication.Schema   the description of its types             replays, and the mapping of builds
//	replication.Source   a driver.InputServer                     tickwire.Server
//	                     and whose turn it is under overload      and its sessions
//	                     and which of its peers are away
//	replication.Replica  its checkpoints, and a driver.Predictor  tickwire.Client and replays
package seam

// A Seam holds what a public type offers to Tickwire's other packages.
type Seam[T any] struct{ inside T }

// New returns a seam that offers inside.
func New[T any](inside T) Seam[T] { return Seam[T]{inside} }

func (s *Seam[T]) open() T { return s.inside }

// Of returns what a public type offers.
func Of[T any](public interface{ open() T }) T { return public.open() }

// Own is Of for the package that declares the public type. Unlike Of, it costs no call.
func Own[T any](s *Seam[T]) T { return s.inside }

func (s *Seam[T]) set(inside T) { s.inside = inside }

// Set fills the seam of a public type that has no constructor.
func Set[T any](public interface{ set(T) }, inside T) { public.set(inside) }

// Opaque stands for a game's type. A *Opaque points at a value whose type only the generated code knows,
// so that what handles it is compiled once, and not again for each of a game's thousand types.
type Opaque struct{}

// A Codec changes how a wire.Writer or a wire.Reader treats some values. The zero Codec changes nothing.
type Codec struct {
	// Residuals carries what Quant rounds away, in 65,536ths of a step. A Writer appends
	// a residual for each quantised float, and a Reader takes one from the front.
	Residuals *[]int16
	// Exact has a Writer write a quantised float as it is, in the form that a Reader takes for one past wire.MaxSteps.
	Exact bool
	// NilIsZero has a Reader take nil for the zero value of a type that marshals itself. A build that lacks the type can't make that value.
	NilIsZero bool
}
