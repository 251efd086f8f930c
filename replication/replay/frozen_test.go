package replay_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/replay"
)

// The samples of version 1, which no later release can write.
const (
	samplePath       = "testdata/v1.replay"
	clientSamplePath = "testdata/v1-client.replay"
)

func readFile(t testing.TB, path string) []byte {
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	return file
}

func sample(t testing.TB) []byte { return readFile(t, samplePath) }

// outcome plays a file, and describes its last tick and all the events that it raised.
func outcome(t testing.TB, p *replay.Player) string {
	heard := notices(p)
	last := playAll(t, p)[p.Info().Last]
	require.Greater(t, len(*heard), 10)
	return last + "\nheard " + strings.Join(*heard, " ") + "\n"
}

func frozenOutcome(t testing.TB, path string) string {
	return strings.ReplaceAll(string(readFile(t, path+".txt")), "\r", "")
}

// If this fails, so would users' files. Keep the old rules for them, and do not freeze a released sample again.
func TestTheFrozenSamplesStillPlay(t *testing.T) {
	for _, path := range []string{samplePath, clientSamplePath} {
		file, want := readFile(t, path), frozenOutcome(t, path)
		assert.Equal(t, want, outcome(t, open(t, file)), path)

		sought := open(t, file)
		require.Equal(t, 1, sought.Info().Checkpoints, path)
		require.NoError(t, sought.Seek(sought.Info().Last))
		state, _, _ := strings.Cut(want, "\nheard ")
		assert.Equal(t, state, describe(sought), path)
	}

	info, err := replay.Inspect(bytes.NewReader(sample(t)))
	require.NoError(t, err)
	assert.Equal(t, []any{1, "Duel", "void", true}, []any{info.Version, info.Game, info.Map, info.Complete})
	assert.Equal(t, 11*time.Second, info.Duration())
	assert.Contains(t, info.Types, `"position_step":0.015625`)
	assert.Contains(t, info.Types, `{"name":"Notice","shape":"{Text string; About entity}","toclient":true}`)
}

func TestAFilePlaysInABuildWithMoreTypes(t *testing.T) {
	type added struct{ On bool }
	// Its name sorts first, so it moves every other type's number.
	grown := func(r *replication.Registry) {
		replication.RegisterComponent(r, replication.Component[added, added]{
			Name: "Added", Fields: []replication.Field{{Name: "On", Shape: "bool"}},
			Write: func(s *added, w *wire.Writer, _ int) { w.Bool(s.On) },
		})
		replication.RegisterEvent(r, events.Codec[added]{Name: "Added", ToClient: true})
		replication.RegisterInput(r, replication.Input[added]{Name: "Added"})
		replication.RegisterLocal[int](r, "Local", ecs.TypeOptions{})
	}
	for _, path := range []string{samplePath, clientSamplePath} {
		p, err := replay.Open(bytes.NewReader(readFile(t, path)), grown, duel.Register, replication.PositionStep(0.5))
		require.NoError(t, err)
		assert.Equal(t, frozenOutcome(t, path), outcome(t, p))
	}
}

// withManifest returns the sample as if another build had recorded it.
func withManifest(t *testing.T, change func(*schema.Manifest)) *bytes.Reader {
	file := sample(t)
	header, size, err := replayfile.ReadHeader(bytes.NewReader(file))
	require.NoError(t, err)
	var manifest schema.Manifest
	require.NoError(t, json.Unmarshal(header.Manifest, &manifest))
	change(&manifest)
	header.Manifest = manifest.JSON()
	return bytes.NewReader(slices.Concat(header.Encode(), file[size:]))
}

func TestWhatClientsSendMayChange(t *testing.T) {
	p, err := replay.Open(withManifest(t, func(m *schema.Manifest) {
		m.Events[1].Name, m.Inputs[0].Shape = "Shout", "{}"
	}), duel.Register)
	require.NoError(t, err)
	assert.Equal(t, frozenOutcome(t, samplePath), outcome(t, p))
}

func TestAMismatchNamesTheTypesAndFields(t *testing.T) {
	_, err := replay.Open(withManifest(t, func(m *schema.Manifest) {
		m.Components[0].Fields[1].Shape, m.Events[0].Shape = "string", "{Text bytes}"
	}), duel.Register)
	require.ErrorIs(t, err, replay.ErrSchema)
	assert.ErrorContains(t, err, `component "Bullet" field "Until" was string and is uint32; event "Notice" field "Text" was bytes and is string`)
}

func TestAManifestThatNoBuildWroteIsRefused(t *testing.T) {
	for _, test := range []struct {
		change func(*schema.Manifest)
		want   error
	}{
		{func(m *schema.Manifest) { m.Protocol = 1000 }, replay.ErrVersion},
		{func(m *schema.Manifest) { m.PositionStep = 0 }, replay.ErrCorrupt},
		{func(m *schema.Manifest) { m.Components[1] = m.Components[0] }, replay.ErrCorrupt},
		{func(m *schema.Manifest) { slices.Reverse(m.Events) }, replay.ErrCorrupt},
	} {
		_, err := replay.Open(withManifest(t, test.change), duel.Register)
		assert.ErrorIs(t, err, test.want)
	}
}
