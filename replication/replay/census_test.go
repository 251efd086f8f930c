package replay_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A census counts each kind of block, item and record in some replay files, by a name in words.
type census struct {
	t      testing.TB
	counts map[string]int
	// fragments holds the parts of each large record that has begun, by serial and then by number.
	fragments map[uint32]map[uint32][]byte
}

func censusOf(t testing.TB, files ...[]byte) map[string]int {
	c := &census{t: t, counts: map[string]int{}}
	for _, file := range files {
		c.fragments = map[uint32]map[uint32][]byte{}
		for _, b := range blocksOf(t, file) {
			c.block(b)
		}
	}
	return c.counts
}

func (c *census) add(format string, args ...any) { c.counts[fmt.Sprintf(format, args...)]++ }

func (c *census) addIf(occurs bool, format string, args ...any) {
	if occurs {
		c.add(format, args...)
	}
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func (c *census) block(b block) {
	c.add("block %d", b.Kind)
	for items := b.items; len(items) > 0; {
		it, rest, ok := replayfile.CutItem(items)
		require.True(c.t, ok)
		items = rest
		c.add("item %d in block %d", it.Kind, b.Kind)
		switch it.Kind {
		case replayfile.State:
			c.packet(it.Data)
		case replayfile.Snapshot:
			c.snapshot(it.Data)
		}
	}
}

func (c *census) packet(data []byte) {
	header, records, err := protocol.ParsePacket(data)
	require.NoError(c.t, err)
	require.False(c.t, header.Version1)
	c.add("index width %d", header.Width)
	c.addIf(header.Streaming, "packet of a streaming view")
	c.addIf(header.Epoch != 0, "packet after a resync")
	for r := protocol.NewReader(records, header.Stamp); r.More(); {
		c.record(&r, "")
	}
}

func (c *census) snapshot(data []byte) {
	checkpoint, r, err := protocol.ParseCheckpoint(data)
	require.NoError(c.t, err)
	for r.More() {
		checkpoint.Next(&r)
		c.record(&r, "snapshot: ")
	}
}

// record counts the next record. Its name starts with where it was found, unless that is a packet.
func (c *census) record(r *protocol.Reader, where string) {
	switch r.Peek() {
	case protocol.KindMove:
		var m protocol.Move
		require.NoError(c.t, r.Move(&m))
		c.move(m)
	case protocol.KindFull:
		var f protocol.Full
		require.NoError(c.t, r.Full(&f))
		c.full(f, where)
	case protocol.KindPatch:
		var p protocol.Patch
		require.NoError(c.t, r.Patch(&p))
		pose := either(p.Spatial, either(p.KeepsRotation, "a 3D position", "a 3D pose"), either(p.HasPose, "a 2D pose", "no pose"))
		c.add("%s%s patch with %s", where, either(p.Private, "private", "public"), pose)
		c.entries(p.Entries, "patch")
	case protocol.KindReparent:
		var p protocol.Reparent
		require.NoError(c.t, r.Reparent(&p))
		c.add("%s%s reparent", where, either(p.Private, "private", "public"))
		c.add("reparent to %s", shapeOf(p.Placement))
		c.entries(p.Entries, "reparent")
	case protocol.KindLeave:
		var l protocol.Leave
		require.NoError(c.t, r.Leave(&l))
		c.add("%s%s", where, either(l.Deleted, "delete", "leave"))
	case protocol.KindPrototype:
		require.NoError(c.t, r.Prototype(new(protocol.Prototype)))
		c.add("%sprototype", where)
	case protocol.KindInterval:
		require.NoError(c.t, r.Interval(new(protocol.Interval)))
		c.add("interval")
	case protocol.KindBundle:
		var b protocol.Bundle
		require.NoError(c.t, r.Bundle(&b))
		c.bundle(b, where)
	case protocol.KindFragment:
		var f protocol.Fragment
		require.NoError(c.t, r.Fragment(&f))
		c.add("%sfragment", where)
		c.gather(f)
	default:
		require.NoError(c.t, r.Unexpected())
	}
}

func (c *census) move(m protocol.Move) {
	c.addIf(m.Private, "private %s move", either(m.Spatial, "3D", "2D"))
	switch {
	case m.Spatial:
		c.add("3D move modulo %d with %s turn", m.Modulus, either(m.HasTurn, either(m.SmallTurn, "a small", "a whole"), "no"))
	case m.Modulus == 64:
		c.add("short move of age %d", m.Age)
	case m.Modulus == 110:
		c.add("steady move")
	default:
		c.add("%s move %s an angle", either(m.Age > 16, "old", "long"), either(m.HasTurn, "with", "without"))
	}
}

func shapeOf(p protocol.Placement) string {
	return either(p.Spatial(), "3D", either(p.HasTransform(), "2D", "no transform"))
}

func (c *census) full(f protocol.Full, where string) {
	if f.Placement == protocol.OrphanPlacement {
		c.add("%sfull state that was set aside", where)
		return
	}
	_, hasParent := f.Placement.Parent()
	c.add("%sfull state with %s", where, shapeOf(f.Placement))
	c.addIf(hasParent, "%sfull state with a parent", where)
	c.addIf(f.Pose.Turn != 0, "%sfull state with a %s turn", where, shapeOf(f.Placement))
	c.addIf(f.Private, "%sprivate full state", where)
	c.addIf(f.Spawned, "%sspawned full state", where)
}

func (c *census) entries(entries []byte, record string) {
	for len(entries) > 0 {
		var e protocol.Entry
		var err error
		entries, err = protocol.CutEntry(entries, &e)
		require.NoError(c.t, err)
		c.add("%s in a %s", either(e.IsEdit, "edit", "value"), record)
	}
}

func (c *census) bundle(b protocol.Bundle, where string) {
	action := []string{"is stored", "returns from the cache", "leaves"}[b.Action]
	c.add("%sbundle %s", where, action)
	c.addIf(b.Skipped != 0 && where == "", "bundle skips a member")
	if b.Action != protocol.StoreBundle || where != "" {
		return
	}
	for r := protocol.NewMemberReader(b.Members); r.More(); {
		var m protocol.Full
		require.NoError(c.t, r.Next(&m))
		shape := shapeOf(m.Placement)
		c.add("%s member %s", shape, latticePlace(b.Members, m))
		c.addIf(m.Pose.Turn != 0, "%s member with a turn", shape)
		c.addIf(m.Generation != 1, "member with a generation")
		c.addIf(len(m.Entries) > 0, "member with entries")
	}
}

// latticePlace says which of the three forms a member's position has, from the origin and shift that start its bundle.
func latticePlace(members []byte, m protocol.Full) string {
	position := []int64{m.Pose.X, m.Pose.Y}
	if m.Placement.Spatial() {
		position, members = append(position, m.Pose.Z), members[1:]
	}
	_, n := binary.Uvarint(members) // the placement
	members = members[n:]
	var offsets int64
	for _, coordinate := range position {
		origin, n := binary.Varint(members)
		offsets, members = offsets|(coordinate-origin), members[n:]
	}
	return either(offsets == 0, "at the origin", either(offsets&^(15<<members[0]) == 0, "on the lattice", "off the lattice"))
}

// gather counts a large record once all of its fragments have come.
func (c *census) gather(f protocol.Fragment) {
	if c.fragments[f.Serial] == nil {
		c.fragments[f.Serial] = map[uint32][]byte{}
	}
	parts := c.fragments[f.Serial]
	parts[f.Number] = f.Data
	if len(parts) < int(protocol.FragmentCount(f.Size)) {
		return
	}
	delete(c.fragments, f.Serial)
	var large []byte
	for number := range protocol.FragmentCount(f.Size) {
		large = append(large, parts[number]...)
	}
	r, err := protocol.ParseLargeRecord(large)
	require.NoError(c.t, err)
	c.addIf(r.ParentGeneration != 0, "large: generation of a parent")
	c.record(&r, "large: ")
}

// kindsOfVersion2 returns the names of all that a file of version 2 can hold.
func kindsOfVersion2() []string {
	kinds := []string{
		"block 1", "block 2", "block 3",
		"item 1 in block 1", "item 2 in block 1", "item 3 in block 1", "item 4 in block 1", "item 3 in block 2", "item 4 in block 2",
		"index width 1", "index width 2", "index width 3", "packet of a streaming view", "packet after a resync",
		"steady move", "long move with an angle", "long move without an angle", "old move with an angle", "old move without an angle",
		"private 2D move", "private 3D move",
		"value in a patch", "edit in a patch", "value in a reparent", "edit in a reparent",
		"public reparent", "private reparent", "reparent to 2D", "reparent to 3D", "reparent to no transform",
		"spawned full state", "interval", "bundle returns from the cache", "bundle leaves", "bundle skips a member",
		"member with a generation", "member with entries",
		"large: full state with 2D", "large: public patch with no pose", "large: public reparent", "large: generation of a parent",
		"large: prototype", "snapshot: full state that was set aside",
	}
	for _, age := range []int{8, 12, 17, 24, 34, 50, 80} {
		kinds = append(kinds, fmt.Sprint("short move of age ", age))
	}
	for _, modulus := range []int{64, 128, 512, 2048} {
		for _, turn := range []string{"no", "a small", "a whole"} {
			kinds = append(kinds, fmt.Sprintf("3D move modulo %d with %s turn", modulus, turn))
		}
	}
	for _, pose := range []string{"no pose", "a 2D pose", "a 3D position", "a 3D pose"} {
		kinds = append(kinds, "public patch with "+pose, "private patch with "+pose)
	}
	for _, member := range []string{"at the origin", "on the lattice", "off the lattice", "with a turn"} {
		kinds = append(kinds, "2D member "+member, "3D member "+member)
	}
	for _, record := range []string{
		"full state with 2D", "full state with 3D", "full state with no transform", "full state with a parent",
		"full state with a 2D turn", "full state with a 3D turn", "private full state",
		"leave", "delete", "prototype", "fragment", "bundle is stored",
	} {
		kinds = append(kinds, record, "snapshot: "+record)
	}
	return kinds
}

// missingKinds returns the kinds that none of the files holds.
func missingKinds(t testing.TB, files ...[]byte) (missing []string) {
	counts := censusOf(t, files...)
	for _, kind := range kindsOfVersion2() {
		if counts[kind] == 0 {
			missing = append(missing, kind)
		}
	}
	return missing
}
