package protocol

// A Span is a range of bytes, within a run of records, that a tally counts apart from the framing.
type Span struct {
	Kind SpanKind
	// ID is the field of an entry, or the serial of a fragment.
	ID uint32
	// From and To are counted from the start of the packet. For a fragment they are within its large record.
	From, To int
}

// A SpanKind says what a span holds.
type SpanKind uint8

// The kinds of span.
const (
	SpanTransform SpanKind = iota // a pose, or whole moves
	SpanEntry
	SpanFragment
)

// A mark says where a part of the last record was: how many bytes were left before it, and after it.
type mark struct{ before, after int }

// notePose reads a pose, and marks where it was.
func (r *Reader) notePose(spatial, withTurn bool) Pose {
	before := len(r.rest)
	p := r.pose(spatial, withTurn)
	r.poseAt = mark{before, len(r.rest)}
	return p
}

// noteEntries reads a block of entries, and marks where they were.
func (r *Reader) noteEntries() []byte {
	entries := r.block()
	r.entriesAt = mark{len(entries) + len(r.rest), len(r.rest)}
	return entries
}

// AppendSpans parses all that is left in the reader, and appends its spans. Size is the
// length of the packet or large record that the reader is in. It stops at a malformed record.
func (r *Reader) AppendSpans(dst []Span, size int) []Span {
	for r.More() {
		start := size - len(r.rest)
		r.poseAt, r.entriesAt = mark{}, mark{}
		var entries []byte
		var err error
		switch r.Peek() {
		case KindMove:
			err = r.Move(new(Move))
			r.poseAt = mark{size - start, len(r.rest)}
		case KindFull:
			var full Full
			err = r.Full(&full)
			entries = full.Entries
		case KindPatch:
			var patch Patch
			err = r.Patch(&patch)
			entries = patch.Entries
		case KindReparent:
			var reparent Reparent
			err = r.Reparent(&reparent)
			entries = reparent.Entries
		case KindPrototype:
			var prototype Prototype
			err = r.Prototype(&prototype)
			entries = prototype.Entries
		case KindLeave:
			err = r.Leave(new(Leave))
		case KindInterval:
			err = r.Interval(new(Interval))
		case KindBundle:
			var bundle Bundle
			err = r.Bundle(&bundle)
			dst = appendMemberSpans(dst, bundle.Members, size-len(r.rest))
		case KindFragment:
			var f Fragment
			err = r.Fragment(&f)
			from := int(f.Number * FragmentLen)
			dst = append(dst, Span{SpanFragment, f.Serial, from, from + len(f.Data)})
		default:
			err = r.Unexpected()
		}
		if err != nil {
			return dst
		}
		dst = appendTransformSpan(dst, size-r.poseAt.before, size-r.poseAt.after)
		dst = appendEntrySpans(dst, entries, size-r.entriesAt.after)
	}
	return dst
}

// appendMemberSpans appends the spans of a bundle's members, which end at the offset end.
func appendMemberSpans(dst []Span, members []byte, end int) []Span {
	var m Full
	for r := NewMemberReader(members); r.More() && r.Next(&m) == nil; {
		dst = appendTransformSpan(dst, end-r.poseAt.before, end-r.poseAt.after)
		dst = appendEntrySpans(dst, m.Entries, end-r.entriesAt.after)
	}
	return dst
}

// appendTransformSpan joins a span to the one before it if they touch, since most of a packet is a run of moves.
func appendTransformSpan(dst []Span, from, to int) []Span {
	if from == to {
		return dst
	}
	if last := len(dst) - 1; last >= 0 && dst[last].Kind == SpanTransform && dst[last].To == from {
		dst[last].To = to
		return dst
	}
	return append(dst, Span{Kind: SpanTransform, From: from, To: to})
}

// appendEntrySpans appends a span for each of the entries, which end at the offset end.
func appendEntrySpans(dst []Span, entries []byte, end int) []Span {
	for len(entries) > 0 {
		var e Entry
		rest, err := CutEntry(entries, &e)
		if err != nil {
			break
		}
		dst = append(dst, Span{SpanEntry, e.Field, end - len(entries), end - len(rest)})
		entries = rest
	}
	return dst
}
