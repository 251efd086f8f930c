package events_test

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

type parcel struct {
	events.Outcome
	Contents *[4]int64
}

// newLoopback returns a server's bus that receives, from session 1, whatever it sends.
func newLoopback() (*ecs.World, *events.Bus) {
	w, b := newLocalBus()
	codec := events.Codec[parcel]{
		Name: "parcel", ToServer: true, ToClient: true,
		Write: func(p *parcel, w *wire.Writer) { w.Bool(p.Contents != nil) },
		Read: func(p *parcel, r *wire.Reader) {
			if r.Bool() {
				p.Contents = new([4]int64)
			}
		},
	}
	var network *events.Network
	network = events.Connect(b, []events.Type{codec.Type()}, events.Link{
		AppendPlaying: func(dst []events.SessionID) []events.SessionID { return append(dst, 1) },
		Now:           func() time.Time { return time.Time{} },
		Deliver: func(_ []events.SessionID, payload []byte, _ bool) error {
			_, err := network.Dispatch(1, true, payload)
			return err
		},
	})
	return w, b
}

func TestBusKeepsNothingOfAnEvent(t *testing.T) {
	w, b := newLoopback()
	e := w.Spawn()
	ecs.StoreOf[Flesh](w).Set(e, Flesh{})
	var seen []weak.Pointer[[4]int64]
	note := func(p *parcel) { seen = append(seen, weak.Make(p.Contents)) }
	events.Subscribe(b, note)
	events.SubscribeOn(b, func(_ ecs.Entity, _ *Flesh, p *parcel) { note(p) })
	events.Receive(b, func(_ events.SessionID, p *parcel) { note(p) })

	for name, raise := range map[string]func(parcel){
		"Raise":   func(p parcel) { events.Raise(b, p) },
		"RaiseOn": func(p parcel) { events.RaiseOn(b, e, p) },
		"Queue":   func(p parcel) { require.NoError(t, events.Queue(b, p)) },
		"Send":    func(p parcel) { require.NoError(t, events.Send(b, events.Everyone(), p)) },
	} {
		seen = nil
		raise(parcel{Contents: new([4]int64)})
		require.NoError(t, b.Flush())
		runtime.GC()
		require.Len(t, seen, 1, name)
		assert.Nil(t, seen[0].Value(), name)
	}
	runtime.KeepAlive(b)
}

func TestANetworkEventStartsZeroAndReachesEveryHandler(t *testing.T) {
	w, b := newLoopback()
	w.OnPanic(func(*ecs.PanicError) {})
	events.Receive(b, func(_ events.SessionID, p *parcel) {
		if p.Contents != nil {
			p.Handled = true
			panic("boom")
		}
	})
	var got []parcel
	events.Receive(b, func(_ events.SessionID, p *parcel) { got = append(got, *p) })
	events.Subscribe(b, func(*parcel) { t.Error("a local handler got a network event") })

	require.NoError(t, events.Send(b, events.Everyone(), parcel{Contents: new([4]int64)}))
	require.NoError(t, events.Send(b, events.Everyone(), parcel{}))
	assert.Equal(t, []parcel{{events.Outcome{Handled: true}, new([4]int64)}, {}}, got)
}

func TestADirectedRaiseOutlastsOneOfAnotherTypeInside(t *testing.T) {
	w, b := newLocalBus()
	e := w.Spawn()
	ecs.StoreOf[Flesh](w).Set(e, Flesh{})
	for range 3 {
		events.SubscribeOn(b, func(_ ecs.Entity, _ *Flesh, hit *Hit) { hit.Damage++ })
		events.SubscribeOn(b, func(e ecs.Entity, _ *Flesh, ev *trail) {
			ev.Text += "abc"[:events.RaiseOn(b, e, Hit{}).Damage]
		})
	}
	assert.Equal(t, "abcabcabc", events.RaiseOn(b, e, trail{}).Text)
}
