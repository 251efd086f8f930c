package mixed

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/replayfile"
)

const noLeak promise = "4. Nothing leaks"

var (
	publicTextFound = expect(30, "an entity's text is found in a packet, and checked")
	secretTextFound = expect(4, "so is an owner's secret")
)

// publicText and secretText return texts that can be found in a packet, and that say whose they are.
func publicText(id int, tick ecs.Tick) string { return fmt.Sprintf("<pub %d %d>", id, tick) }
func secretText(id int, tick ecs.Tick) string { return fmt.Sprintf("<own %d %d>", id, tick) }

var textPattern = regexp.MustCompile(`<(pub|own) (\d+) \d+>`)

// checkHeldIsVisible checks that each state which a client gets is of an entity that it has been allowed to see since that state's tick.
func (c *client) checkHeldIsVisible(held *stay) {
	version, l := c.Replica().Version(held.handle), held.life
	if version != held.version && !c.visit.sightings.any(l.entity, l.changes[max(l.indexAt(version), 0)], c.Replica().Tick()) {
		c.fail(noLeak, "it has the server's %v of tick %d, and may not have seen it since", l.entity, version)
	}
}

// checkBytesAreVisible reads the state packets that a client has recorded, and checks every text in them.
func (v *visit) checkBytesAreVisible(file []byte) {
	for _, item := range v.itemsOf(file) {
		if item.Kind != replayfile.State {
			continue
		}
		for _, found := range textPattern.FindAllSubmatch(item.Data, -1) {
			id, err := strconv.Atoi(string(found[2]))
			v.must(err)
			l, secret := v.server.history.byID[id], string(found[1]) == "own"
			if l == nil || !v.sightings.any(l.entity, item.Tick, item.Tick) || secret && !v.owns(l) {
				v.fail(noLeak, v, "its packet of tick %d holds %s", item.Tick, found[0])
			}
			v.meet(publicTextFound, !secret)
			v.meet(secretTextFound, secret)
		}
	}
}

// itemsOf returns the items of every block of a replay.
func (m *match) itemsOf(file []byte) (items []replayfile.Item) {
	_, headerLen, err := replayfile.ReadHeader(bytes.NewReader(file))
	m.must(err)
	for file = file[headerLen:]; len(file) > 0; {
		head, ok := replayfile.ParseBlockHead((*[replayfile.BlockHeadLen]byte)(file))
		require.True(m.t, ok)
		stored := file[replayfile.BlockHeadLen:][:head.Stored]
		file = file[replayfile.BlockHeadLen+len(stored):]
		if head.Kind != replayfile.Ticks {
			continue
		}
		block, err := io.ReadAll(flate.NewReader(bytes.NewReader(stored)))
		m.must(err)
		for item, rest, ok := replayfile.CutItem(block); ok; item, rest, ok = replayfile.CutItem(rest) {
			items = append(items, item)
		}
	}
	return items
}
