package client_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/vectors"
	"github.com/tickwire/tickwire/kit/web/client/internal/ferry"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// TestVectors records a Go client and a Go server that send every kind of message, and checks that the vectors are current.
func TestVectors(t *testing.T) {
	refused := record(t, "a wrong password", "guess", ferry.Register)
	refused.run(5)
	accepted := record(t, "a client of another build is accepted", "sesame", ferry.Register)
	accepted.play()
	vectors.Check(t, "vectors/transport.json", []handshakeVector{accepted.handshakeVector, refused.handshakeVector})
	vectors.Check(t, "vectors/values.json", accepted.values())

	// A Tickwire server sends only the last of these, and seldom, but a client must be able to pass over them.
	accepted.readMessages("client", slices.Concat([]byte("\x01\x09quit\x00\x31map.bsp\x00\x27"), make([]byte, 18), []byte{42}))
	traveller := record(t, "", "sesame", ferry.Register)
	traveller.travel()
	stranger := record(t, "", "sesame", registerOtherDoor)
	stranger.run(10)
	onlooker := record(t, "", "sesame", ferry.Register)
	onlooker.predictStandIns()
	messages := slices.Concat(accepted.messages, traveller.messages, stranger.messages, onlooker.messages)
	order := func(a, b messageVector) int {
		return cmp.Or(cmp.Compare(a.Opcode, b.Opcode), cmp.Compare(a.To, b.To), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(messages, order)
	messages = slices.CompactFunc(messages, func(a, b messageVector) bool { return order(a, b) == 0 })
	for _, opcode := range declaredOpcodes(t) {
		assert.True(t, slices.ContainsFunc(messages, func(m messageVector) bool { return m.Opcode == opcode }), "message %d has no vector", opcode)
	}
	for _, flags := range []string{"0000001", "0001001", "0010001"} {
		name := "report on the spawns of a tick with the flags " + flags
		assert.True(t, slices.ContainsFunc(messages, func(m messageVector) bool { return m.Name == name }), "no vector is a %s", name)
	}
	vectors.Check(t, "vectors/messages.json", messages)
}

// declaredOpcodes returns the constants of type Opcode in the source of the root package and of netchan.
func declaredOpcodes(t *testing.T) (opcodes []uint64) {
	constant := regexp.MustCompile(`\w +(?:netchan\.)?Opcode += (\d+)`)
	for _, pattern := range []string{"../../../*.go", "../../../netchan/*.go"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, match := range constant.FindAllStringSubmatch(string(source), -1) {
				opcode, err := strconv.ParseUint(match[1], 10, 8)
				require.NoError(t, err)
				opcodes = append(opcodes, opcode)
			}
		}
	}
	require.Greater(t, len(opcodes), 25)
	return opcodes
}

// A recording is a client and a server whose every choice is seeded, with a tap between them.
type recording struct {
	tap
	srv                  *tickwire.Server
	client               *tickwire.Client
	serverBox, clientBox *mailbox
	now                  time.Time
	tick                 time.Duration
	port                 uint16
	// lose counts the datagrams that are yet to be lost on their way to the client.
	lose    int
	stalled bool
	token   []byte
	// plainSamples has the values that the server was asked to echo.
	plainSamples []map[string]vectors.Plain
}

// record starts a client that registers some types, with another position step than the server's.
func record(t *testing.T, name, password string, register func(*replication.Registry)) *recording {
	r := &recording{serverBox: &mailbox{}, clientBox: &mailbox{}, now: time.Unix(1e9, 0), tick: time.Second / 30, port: 2000, token: bytes.Repeat([]byte("token "), 200)}
	key, err := netchan.NewKey(rand.NewChaCha8([32]byte{1}))
	require.NoError(t, err)
	r.srv, err = newFerryServer(tickwire.ServerConfig{
		Socket: r.serverBox, AllowOtherBuilds: true, NoLoadShedding: true,
		Net: netchan.ServerConfig{Key: key, Password: "sesame", Rand: rand.NewChaCha8([32]byte{2})},
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.srv.Close("") })

	const build = 7
	r.tap = tap{t: t, handshakeVector: handshakeVector{
		Name: name, CDKey: vectors.Hex("sixteen bytes .."), Ephemeral: vectors.Hex("the client's ephemeral key, here"),
		UserInfo: `\cl_dlmax\1024\cl_updaterate\128\name\ada\password\` + password + `\rate\100000`,
	}}
	r.client, err = tickwire.NewClient(tickwire.ClientConfig{
		Addr: r.serverBox.LocalAddr().String(), Socket: r.clientBox, Token: r.token, BuildNumber: build,
		Net: netchan.ClientConfig{Name: "ada", Password: password, Rand: bytes.NewReader(slices.Concat(r.CDKey, r.Ephemeral, bytes.ToUpper(r.CDKey), r.Ephemeral))},
	}, register, replication.PositionStep(1.0/32))
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.client.Close() })
	schema, err := replication.NewSchema(register, replication.PositionStep(1.0/32))
	require.NoError(t, err)
	r.Hello = helloOf(t, schema, build, r.token)
	return r
}

// helloOf returns the hello of a client that has a build number, as docs/state-protocol.md lays it out.
func helloOf(t *testing.T, schema *replication.Schema, build uint32, token []byte) []byte {
	text, err := json.Marshal(schema)
	require.NoError(t, err)
	var types struct {
		Events, Commands []struct {
			MaxBytes uint64
			Rate     float64
		}
	}
	require.NoError(t, json.Unmarshal(text, &types))
	limits, err := binary.Append(nil, binary.LittleEndian, slices.Concat(types.Events, types.Commands))
	require.NoError(t, err)

	hello := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64([]byte("TW\x82"), schema.Hash()), build)
	if len(limits) > 0 {
		digest := sha256.Sum256(limits)
		hello[2] |= 64
		hello = binary.LittleEndian.AppendUint64(hello, binary.BigEndian.Uint64(digest[:]))
	}
	return append(hello, token...)
}

// registerOtherDoor makes a build that can't be mapped on to the server's.
func registerOtherDoor(r *replication.Registry) {
	type door struct{ Open string }
	assign := func(a, b *door) { *b = *a }
	replication.RegisterComponent(r, replication.Component[door, door]{
		Name: "Door", Fields: []replication.Field{{Name: "Open", Shape: "string"}},
		GetState: assign, HandleState: func(c, state *door) { assign(state, c) },
		Write: func(state *door, w *wire.Writer, _ int) { w.String(state.Open) },
		Read:  func(state *door, r *wire.Reader, _ int) { wire.ReadString(r, &state.Open) },
	})
}

func (r *recording) run(ticks int) {
	for range ticks {
		r.now = r.now.Add(r.tick)
		if !r.stalled {
			_ = r.client.Tick(r.now) // it fails once the connection has ended, as each of these does
		}
		for _, p := range r.clientBox.takeSent() {
			r.read("server", p.Data)
			r.serverBox.in = append(r.serverBox.in, socket.Packet{Addr: loopback(r.port), Data: bytes.Clone(p.Data)})
		}
		require.NoError(r.t, r.srv.Tick(r.now))
		for _, p := range r.serverBox.takeSent() {
			if p.Addr.Port() != r.port {
				continue // the client has left that address
			}
			r.read("client", p.Data)
			if r.lose--; r.lose < 0 {
				r.clientBox.in = append(r.clientBox.in, socket.Packet{Addr: r.serverBox.LocalAddr(), Data: bytes.Clone(p.Data)})
			}
		}
	}
}

func (r *recording) must(errs ...error) {
	r.t.Helper()
	for _, err := range errs {
		require.NoError(r.t, err)
	}
	r.run(6)
}

func (r *recording) play() {
	server, client := r.srv.World(), r.client.World()
	r.client.OnRedirect(func(*tickwire.Destination) error { return io.EOF })
	r.must(predict.SetInput(client, ferry.Move{X: 1, Y: -1}), ferry.Setup(client))
	r.run(20)
	session := slices.Collect(r.srv.Sessions())[0]
	r.playRequests(session)

	// The client predicts doors, so the server reports what rounding has lost of this one.
	door := server.Spawn()
	ecs.StoreOf[ferry.Door](server).Set(door, ferry.Door{})
	ecs.StoreOf[ferry.Player](server).Set(door, ferry.Player{Charge: 0.123})
	session.View().Own(door, true)
	ecs.StoreOf[ecs.Transform3](server).Set(door, ecs.Transform3{Pos: ecs.Vec3{X: 0.1, Y: 0.2, Z: 0.3}, Rot: ecs.Quat{X: -0.5, Y: 0.5, Z: 0.5, W: 0.5}})
	r.run(6)
	r.must(predict.Issue(client, ferry.Use{Target: r.client.Replica().Local(door)}))

	require.NoError(r.t, predict.Issue(client, ferry.Throw{}))
	r.run(1)
	for ball := range ecs.StoreOf[predict.Predicted](client).All() {
		require.NoError(r.t, events.SendToServer(r.client.Bus(), ferry.Say{Text: "catch", About: ball}))
	}
	r.must(events.SendToServer(r.client.Bus(), ferry.Ping{N: -7}), r.client.Transport().Command("nonsense"), r.client.Transport().Send(96, []byte("raw")))
	server.QueueDelete(door)
	r.must(events.Send(r.srv.Bus(), session.ID(), ferry.Said{Who: door, Text: "gone"}))

	boat := spawnAt(server, 0, 0)
	ecs.StoreOf[ferry.Ferry](server).Set(boat, ferry.Ferry{})
	r.run(6)
	server.QueueDelete(boat)

	// A server that is off its rate sends receipts even to a client that has stalled.
	r.tick, r.stalled = 2*r.tick, true
	r.run(30)
	r.stalled = false
	r.run(6)

	r.lose = 1
	r.must(session.Conn().SendFile("notes.txt", bytes.Repeat([]byte("0123456789"), 250)))
	r.port++
	r.run(6)
	r.must(session.Redirect("other.example:27015/blue?seat=abc", r.srv.Transport().Key().Public(), []byte("ticket")))
	r.run(60)
	r.provokeReset()
}

// travel sends the client on a trip to the same server, and then kicks it.
func (r *recording) travel() {
	r.client.OnRedirect(func(to *tickwire.Destination) error {
		r.clientBox, r.port = &mailbox{}, r.port+1
		r.Reply, r.Connects, to.Socket = nil, nil, r.clientBox
		return nil
	})
	r.run(10)
	r.must(slices.Collect(r.srv.Sessions())[0].StartTrip(tickwire.Trip{
		Addr: r.serverBox.LocalAddr().String(), Key: r.srv.Transport().Key().Public(), Token: r.token,
		ReturnToken: []byte("return ticket"), ReturnSeat: "abc", Timeout: time.Minute,
	}))
	r.run(60)
	session := slices.Collect(r.srv.Sessions())[0]
	session.Attach(ecs.Entity{}) // a request does not wait if the client has no player
	r.run(6)
	events.Ask(r.client.Bus(), ferry.Echo{}, func(*ferry.Everything, error) {})
	r.run(6)
	session.KickWith(netchan.ErrDraining)
	r.run(10)
}

// predictStandIns has the client predict three spawns that are not its own. The server makes a small entity, none, and one that needs fragments.
func (r *recording) predictStandIns() {
	r.run(30)
	server, start := r.srv.World(), r.srv.World().Tick()
	small, refused, large := start+10, start+20, start+30
	noise := make([]byte, 6000)
	_, _ = rand.NewChaCha8([32]byte{3}).Read(noise) // it never fails
	spawn := func(w *ecs.World) {
		now := predict.Tick(w)
		if now != small && now != large && (now != refused || w == server) {
			return
		}
		e := predict.Spawn(w, ecs.Entity{})
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
		if now == large {
			ecs.StoreOf[ferry.Player](w).Set(e, ferry.Player{Name: string(noise)})
		}
	}
	for _, w := range []*ecs.World{server, r.client.World()} {
		require.NoError(r.t, w.AddSystem(ecs.System{Name: "spawn", Run: spawn}))
	}
	r.run(50)
}

func (r *recording) playRequests(session *tickwire.Session) {
	ignore := func(*ferry.Everything, error) {}
	for _, value := range samples(r.client.Entity()) {
		plain, _ := vectors.PlainOf(value, r.client.Replica().Remote).(map[string]vectors.Plain)
		r.plainSamples = append(r.plainSamples, plain)
		events.Ask(r.client.Bus(), ferry.Echo{Value: value}, ignore)
	}
	events.Ask(r.client.Bus(), ferry.Echo{Refuse: "not today"}, ignore)
	events.AskClient(r.srv.Bus(), session.ID(), ferry.Echo{}, ignore)
	r.run(6)
	events.Answer(r.client.Bus(), echo)
	events.AskClient(r.srv.Bus(), session.ID(), ferry.Echo{}, ignore)
	events.AskClient(r.srv.Bus(), session.ID(), ferry.Echo{Refuse: "go away"}, ignore)
	r.run(6)
}

// provokeReset repeats a packet of the connection that has ended.
func (r *recording) provokeReset() {
	stale := r.Packets[slices.IndexFunc(r.Packets, func(p packetVector) bool { return p.To == "server" })]
	r.serverBox.in = []socket.Packet{{Addr: loopback(r.port), Data: bytes.Clone(stale.Datagram)}}
	require.NoError(r.t, r.srv.Tick(r.now.Add(r.tick)))
	sent := r.serverBox.takeSent()
	require.Len(r.t, sent, 1)
	r.Reset = sent[0].Data
}

func samples(me ecs.Entity) []ferry.Everything {
	return []ferry.Everything{
		{},
		{
			Bool: true, Int8: -32, Uint32: 200, Int64: -1 << 31, Uint64: 1 << 32, Float32: 0.1, Float64: 65535, Quant: 0.07, Complex: complex(1.5, -2),
			String: "é😀", Bytes: []byte{0, 255}, Digest: [2]byte{1, 2}, Entity: me, Time: time.Unix(1e9, 0), Array: [2]int16{-129, 300},
			Slice: []float32{65536, -32769}, Map: map[string]int32{"b": 1, "__proto__": 2, "a": 3}, Set: map[ferry.Cell]struct{}{{X: 1, Y: -1}: {}, {}: {}},
			Pointer: new(int32(0)), Target: new(ecs.Entity{}), Tree: ferry.Tree{Branches: []ferry.Tree{{}, {}}}, Address: netip.MustParseAddr("192.0.2.1"),
		},
		{
			Int8: -128, Uint32: math.MaxUint32, Int64: math.MinInt64, Uint64: math.MaxUint64, Float32: float32(math.Inf(-1)), Float64: 0.1, Quant: 1 << 45,
			Complex: complex(math.NaN(), math.Inf(1)), String: strings.Repeat("x", 32), Time: time.Unix(1e9, 5e6), Slice: make([]float32, 16), Target: &me,
		},
		{Int64: 1<<53 + 1, Uint64: 1<<53 - 1, Quant: -1 << 30, Time: time.Unix(-1, 250e6)},
	}
}

type valueVector struct {
	Shape   string        `json:"shape"`
	Encoded vectors.Hex   `json:"encoded"`
	Value   vectors.Plain `json:"value"`
}

// values returns each field of the samples, with the bytes that the server gave it in its reply.
func (r *recording) values() (list []valueVector) {
	text, err := json.Marshal(r.srv.Schema())
	require.NoError(r.t, err)
	var schema struct{ Events []struct{ Reply string } }
	require.NoError(r.t, json.Unmarshal(text, &schema))
	shapes := regexp.MustCompile(`\w+ ((?:[^;{}]|\{[^}]*\})+)`).FindAllStringSubmatch(schema.Events[echoType].Reply, -1)
	replies := slices.DeleteFunc(slices.Clone(r.messages), func(m messageVector) bool { return m.Name != "reply" || m.To != "client" })

	for i, plain := range r.plainSamples {
		const arrayHead = 3
		reply, _ := replies[i].Fields["value"].(vectors.Hex)
		c := &cursor{reply[arrayHead:]}
		for field := range reflect.TypeFor[ferry.Everything]().Fields() {
			size, err := wire.Size(c.rest)
			require.NoError(r.t, err)
			list = append(list, valueVector{shapes[field.Index[0]][1], c.bytes(uint64(size)), plain[field.Name]})
		}
	}
	slices.SortStableFunc(list, func(a, b valueVector) int {
		return cmp.Or(cmp.Compare(a.Shape, b.Shape), bytes.Compare(a.Encoded, b.Encoded))
	})
	return slices.CompactFunc(list, func(a, b valueVector) bool { return a.Shape == b.Shape && bytes.Equal(a.Encoded, b.Encoded) })
}
