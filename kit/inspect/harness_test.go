package inspect

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
)

// A rig is an inspector on a simulated server. Each client has an entity at the origin.
type rig struct {
	t         *testing.T
	sim       *simtest.Sim
	world     *ecs.World
	inspector *Inspector
}

func newRig(t *testing.T, cfg Config) *rig {
	sim, err := simtest.New(simtest.Config{NoAudit: true}, testgame.Register)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Server().Close("the test is over")) })
	r := &rig{t: t, sim: sim, world: sim.Server().World()}
	r.inspector, err = New(sim.Server(), cfg)
	require.NoError(t, err)
	player := ecs.NewPrototype("Player")
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(r.spawn(player, 0, 0)) })
	return r
}

// withRig runs a test in a bubble, where a request can be made to meet exactly one tick.
func withRig(t *testing.T, cfg Config, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, cfg)) })
}

func (r *rig) spawn(p *ecs.Prototype, x, y float64) ecs.Entity {
	e := r.world.SpawnFrom(p)
	r.move(e, x, y)
	return e
}

func (r *rig) move(e ecs.Entity, x, y float64) {
	ecs.StoreOf[ecs.Transform](r.world).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
}

func (r *rig) join(name string) *simtest.Client {
	var cfg tickwire.ClientConfig
	cfg.Net.Name = name
	c, err := r.sim.Join(cfg)
	require.NoError(r.t, err)
	require.NoError(r.t, r.sim.Converge())
	return c
}

func (r *rig) step(ticks int) {
	for range ticks {
		require.NoError(r.t, r.sim.Step())
	}
}

func localRequest(ctx context.Context, path string) *http.Request {
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost:8080"+path, nil)
	request.RemoteAddr = "127.0.0.1:5000"
	return request
}

// serve runs one tick while a handler has the request.
func (r *rig) serve(handler http.Handler, request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	go handler.ServeHTTP(response, request)
	synctest.Wait()
	r.step(1)
	synctest.Wait()
	return response
}

func (r *rig) frame(query string) (f frame) {
	response := r.serve(r.inspector, localRequest(r.t.Context(), "/frame?"+query))
	require.Equal(r.t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &f))
	return f
}

// A page keeps a copy of the map, as the real one does.
type page struct {
	frame
	kinds []kind
	spots map[uint32]spot
}

func (p *page) take(f frame) {
	if f.Spell != p.Spell {
		p.kinds, p.spots = nil, map[uint32]spot{}
	}
	p.frame, p.kinds = f, append(p.kinds, f.Kinds...)
	for m := range slices.Chunk(f.Marks, markLen) {
		index := uint32(m[0])
		p.spots[index] = spot{
			entity: ecs.EntityAt(index, uint32(m[1])), role: role(m[2]), kind: uint16(m[3]),
			space: uint32(m[4]), parent: uint32(m[5]), x: m[6], y: m[7], angle: m[8], z: m[9], turn: f.Turns[index],
		}
		if role(m[2]) == roleGone {
			delete(p.spots, index)
		}
	}
}
