package prototype_test

import (
	"math"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

type base struct {
	Mass float64
	Text string // hidden by Sample.Text
}

type Span[T any] struct{ Low, High T }

type Tree struct{ Branches []Tree }

// Packed keeps its state private, and reads it itself.
type Packed struct{ parts map[string][]int }

func (p *Packed) DecodeMsgpack(d *msgpack.Decoder) error { return d.Decode(&p.parts) }

type Sample struct {
	base
	Small   int8
	Big     uint64
	Ratio   float32
	On      bool
	Text    string
	Blob    []byte
	Trio    [3]int
	Stock   map[string]int
	Tiles   map[ecs.Vec2]string
	Tags    map[string]struct{}
	Spare   *Span[int]
	Range   Span[float64]
	Tree    Tree
	Wait    time.Duration
	Made    time.Time
	Address netip.Addr
	Link    *url.URL
	Packed  Packed
	Owner   ecs.Entity
	Renamed int `net:"sync,name=Old"`
	ID, Id  int //nolint:revive // two names that only case tells apart
	Hook    func()
}

func sampleFrom(t *testing.T, text string) (*Sample, error) {
	library, err := load(newWorld(t), "- id: A\n  components:\n    Sample: {"+text+"}")
	if err != nil {
		return nil, err
	}
	return ecs.Provided[Sample](lookup(t, library, "A")), nil
}

func TestValues(t *testing.T) {
	for text, want := range map[string]Sample{
		"small: -128":                     {Small: -128},
		"SMALL: 010":                      {Small: 10},
		"small: -0x10":                    {Small: -16},
		"small: '12'":                     {Small: 12},
		"small: 12.0":                     {Small: 12},
		"big: 18446744073709551615":       {Big: math.MaxUint64},
		"big: 1_000":                      {Big: 1000},
		"big: 1.5e3":                      {Big: 1500},
		"ratio: 0.1":                      {Ratio: 0.1},
		"ratio: -.inf":                    {Ratio: float32(math.Inf(-1))},
		"on: Yes":                         {On: true},
		"text: 007":                       {Text: "007"},
		"text: 1.10":                      {Text: "1.10"},
		"text: no":                        {Text: "no"},
		"text: null":                      {},
		"text: cafe\u0301":                {Text: "caf\u00e9"},
		"mass: 2, base.text: inner":       {base: base{Mass: 2, Text: "inner"}},
		"blob: !!binary AP8=":             {Blob: []byte{0, 255}},
		"blob: [1, 2]":                    {Blob: []byte{1, 2}},
		"trio: [1, 2, 3]":                 {Trio: [3]int{1, 2, 3}},
		"stock: {a: 1, A: 2}":             {Stock: map[string]int{"a": 1, "A": 2}},
		"tiles: {[1, 2]: floor}":          {Tiles: map[ecs.Vec2]string{{X: 1, Y: 2}: "floor"}},
		"tags: [a, b]":                    {Tags: map[string]struct{}{"a": {}, "b": {}}},
		"tags: {a}":                       {Tags: map[string]struct{}{"a": {}}},
		"spare: {high: 3}":                {Spare: &Span[int]{High: 3}},
		"spare: ~":                        {},
		"tree: {branches: [{}]}":          {Tree: Tree{Branches: []Tree{{}}}},
		"wait: 1.5s":                      {Wait: 1500 * time.Millisecond},
		"made: 2024-01-31":                {Made: time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)},
		"made: '2024-01-31 18:30:05'":     {Made: time.Date(2024, 1, 31, 18, 30, 5, 0, time.UTC)},
		"address: 192.0.2.1":              {Address: netip.MustParseAddr("192.0.2.1")},
		"link: !!binary L2E=":             {Link: &url.URL{Path: "/a"}},
		"packed: {a: [1, 2]}":             {Packed: Packed{map[string][]int{"a": {1, 2}}}},
		"owner: ~":                        {},
		"old: 4":                          {Renamed: 4},
		"ID: 1, Id: 2":                    {ID: 1, Id: 2},
		"small: &n 3, big: *n":            {Small: 3, Big: 3},
		"small: 1, <<: {small: 2, ID: 3}": {Small: 1, ID: 3},
	} {
		t.Run(text, func(t *testing.T) {
			got, err := sampleFrom(t, text)
			require.NoError(t, err)
			require.Equal(t, want, *got)
		})
	}
}

func TestBadValues(t *testing.T) {
	for _, r := range []refusal{
		{text: "small: 128", message: `p.yml:3: prototype "A": Sample: Small: expected a whole number that fits int8, found "128"`},
		{text: "small: 1.5", message: "whole number"},
		{text: "small: 1.000", message: "whole number"},
		{text: "small: ", message: "found nothing"},
		{text: "big: -1", message: "fits uint64"},
		{text: "ratio: 1e39", message: "fits float32"},
		{text: "ratio: 1,5", message: `unknown field "5"`},
		{text: "on: 1", message: "true or false"},
		{text: "text: [a]", message: "expected text, found a list"},
		{text: "text: !red alert", message: `unknown tag "!red"`},
		{text: "trio: [1, 2]", message: "a list of 3, found 2"},
		{text: "stock: {a: 1, a: 2}", message: `key "a"`, kind: prototype.ErrDuplicate},
		{text: "small: 1, Small: 2", message: `field "Small"`, kind: prototype.ErrDuplicate},
		{text: "wait: 5", message: "with its unit"},
		{text: "made: 01/02/2024", message: "a time such as"},
		{text: "address: nowhere", message: `cannot read "nowhere"`},
		{text: "packed: 3", message: "cannot read a prototype_test.Packed"},
		{text: "owner: 3", message: "a prototype cannot refer to an entity"},
		{text: "range: {hihg: 1}", message: `Range: unknown field "hihg"; did you mean "High"?`, kind: prototype.ErrUnknown},
		{text: "renamed: 1", message: `unknown field "renamed"`},
		{text: "id: 1", message: "could be ID or Id"},
		{text: "hook: 1", message: "cannot be set from a file"},
	} {
		t.Run(r.text, func(t *testing.T) {
			_, err := sampleFrom(t, r.text)
			r.check(t, err)
		})
	}
}
