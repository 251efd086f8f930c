package prediction

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/receiver"
)

// An Observer follows a client's prediction, in order to draw it.
type Observer interface {
	// OnState is called after the receiver has taken a state packet.
	OnState(now time.Time)
	// OnLateWrites is called on a tick that takes no step, if states have reached the world apart from their packets.
	OnLateWrites(now time.Time)
	// BeforeStep and AfterStep surround the first run of each tick. A replay calls neither.
	BeforeStep(now time.Time)
	AfterStep(now time.Time)
	// BeforeCorrection and AfterCorrection surround a rollback and its replay, which end on the tick that they began on.
	BeforeCorrection(now time.Time)
	AfterCorrection(now time.Time)
	// OnPredict is called when an entity comes to be predicted. That may be in a step or a replay that has already changed it.
	OnPredict(e ecs.Entity)
	// OnRespawn is called when a step makes a spawn that an earlier one has made, as a late command does.
	OnRespawn(e ecs.Entity)
	// OnRelease is called when the world shows the server's newest state of an entity again.
	OnRelease(e ecs.Entity)
	// OnReset is called when the client has forgotten its server. Ticks and times then start again.
	OnReset()
	// ViewTick returns the server's tick, with its fraction, that the player is looking at.
	ViewTick(now time.Time) float64
}

// noObserver is the observer of a client that has no interpolator, and so looks at the newest state.
type noObserver struct{ receiver *receiver.Receiver }

func (noObserver) OnState(time.Time)          {}
func (noObserver) OnLateWrites(time.Time)     {}
func (noObserver) BeforeStep(time.Time)       {}
func (noObserver) AfterStep(time.Time)        {}
func (noObserver) BeforeCorrection(time.Time) {}
func (noObserver) AfterCorrection(time.Time)  {}
func (noObserver) OnPredict(ecs.Entity)       {}
func (noObserver) OnRespawn(ecs.Entity)       {}
func (noObserver) OnRelease(ecs.Entity)       {}
func (noObserver) OnReset()                   {}

func (o noObserver) ViewTick(time.Time) float64 {
	newest, _ := o.receiver.Newest()
	return float64(newest)
}
