package codegen

import (
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/types/typeutil"
)

const (
	modulePath      = "github.com/tickwire/tickwire"
	ecsPath         = modulePath + "/ecs"
	wirePath        = modulePath + "/codegen/wire"
	eventsPath      = modulePath + "/events"
	replicationPath = modulePath + "/replication"
)

// kind is a way of encoding a value.
type kind uint8

const (
	kindRefused kind = iota
	kindBool
	kindInt
	kindUint
	kindFloat
	kindComplex
	kindString
	kindBytes
	kindByteArray
	kindEntity
	kindTime
	kindCustom
	kindArray
	kindSlice
	kindMap
	kindPointer
	kindStruct
)

// layout is how one Go type goes on the wire. Layouts form a graph, with cycles where types do.
type layout struct {
	kind kind
	typ  types.Type // never an alias

	step      float64 // of a quantised float
	length    int64   // of an array
	key, elem *layout
	members   []*member // the fields of a struct that are sent
	methods   string    // the marshalling that a custom type uses

	partial   bool // a struct with fields that are not sent
	recursive bool // a named type that contains itself; every cycle has at least one
	building  bool

	// problems are reported by the checker, which knows where the type is used.
	problems []problem
}

// problem is a reason to refuse a type or, if field is set, that field of it.
type problem struct {
	field  *types.Var
	reason string
}

func (l *layout) refuse(field *types.Var, format string, args ...any) {
	l.problems = append(l.problems, problem{field, fmt.Sprintf(format, args...)})
}

// isRotation reports whether l is an ecs.Quat, or is defined from one, and is sent as its four numbers.
func (l *layout) isRotation() bool {
	return l.kind == kindStruct && isDefinedFrom(l.typ, ecsPath, "Quat")
}

const (
	// maxRotationStep is the coarsest quant= for a Quat. It can turn one by 11 degrees, and a step of 1 can round one to zero.
	maxRotationStep = 0.1
	// transformRotationStep is the coarsest that the rotation of a Transform3 is rounded to, since
	// its quant= is chosen for the position. It is right to a quarter of a degree.
	transformRotationStep = 1.0 / 512
)

// member is a field that is sent.
type member struct {
	fieldOptions
	field  *types.Var
	path   string // the selector that reaches it: longer than its name if it is promoted
	layout *layout
}

// layouts builds the layouts of types as one package sees them.
type layouts struct {
	pkg   *types.Package
	files *token.FileSet
	known map[float64]*typeutil.Map // by the step that the type's floats inherit
	depth int
}

func (b *layouts) describe(t types.Type) string { return describe(t, b.pkg) }

// of returns the layout of t, with its floats rounded to step unless that is 0.
func (b *layouts) of(t types.Type, step float64) *layout {
	t = types.Unalias(t)
	named, ok := t.(*types.Named)
	if !ok {
		return b.fill(&layout{typ: t}, step)
	}
	if b.known[step] == nil {
		b.known[step] = new(typeutil.Map)
	}
	if l, ok := b.known[step].At(named).(*layout); ok {
		l.recursive = l.recursive || l.building
		return l
	}
	l := &layout{typ: named, building: true}
	b.known[step].Set(named, l)
	b.fill(l, step)
	l.building = false
	if l.recursive && !canName(named, b.pkg) {
		l.refuse(nil, "%s is recursive and cannot be named in this package; export it, or send a type of your own", b.describe(t))
	}
	return l
}

func (b *layouts) fill(l *layout, step float64) *layout {
	b.depth++
	defer func() { b.depth-- }()
	if b.depth > maxTypeNesting {
		l.refuse(nil, "types are nested more than %d deep here; flatten them", maxTypeNesting)
		return l
	}
	if named, ok := l.typ.(*types.Named); ok && b.fillSpecial(l, named) {
		return l
	}
	switch t := l.typ.Underlying().(type) {
	case *types.Basic:
		b.fillBasic(l, t, step)
	case *types.Slice:
		l.kind = kindBytes
		if !isByte(t.Elem()) {
			l.kind, l.elem = kindSlice, b.of(t.Elem(), step)
		}
	case *types.Array:
		l.kind, l.length = kindByteArray, t.Len()
		if !isByte(t.Elem()) {
			l.kind, l.elem = kindArray, b.of(t.Elem(), step)
		}
	case *types.Map:
		l.kind, l.key, l.elem = kindMap, b.of(t.Key(), 0), b.of(t.Elem(), step)
	case *types.Pointer:
		l.kind, l.elem = kindPointer, b.of(t.Elem(), step)
	case *types.Struct:
		b.fillStruct(l, t, step)
	case *types.Chan:
		l.refuse(nil, "a channel (%s) cannot be sent; %s", b.describe(l.typ), leaveOut)
	case *types.Signature:
		l.refuse(nil, "a func (%s) cannot be sent; send an id that stands for it, or %s", b.describe(l.typ), leaveOut)
	default:
		l.refuse(nil, "an interface (%s) cannot be sent; use a struct with a pointer for each case, or %s", b.describe(l.typ), leaveOut)
	}
	return l
}

const leaveOut = `leave the field out with net:"-"`

func isByte(t types.Type) bool { return types.Identical(t, types.Typ[types.Byte]) }

// fillSpecial handles the named types that do not go as their underlying types would.
func (b *layouts) fillSpecial(l *layout, t *types.Named) bool {
	methods, lacking := marshalling(t)
	switch {
	case isNamed(t, ecsPath, "Entity"):
		l.kind = kindEntity
	case isNamed(t, "time", "Time"):
		l.kind = kindTime
	case isOutputName(filepath.Base(b.files.Position(t.Obj().Pos()).Filename)):
		l.refuse(nil, "%s is itself generated and cannot be sent; use a struct of your own", b.describe(t))
	case lacking != "":
		l.refuse(nil, "%s has %s; add it, so that the type can go both ways", b.describe(t), lacking)
	case methods != "":
		b.fillCustom(l, methods)
	case isDefinedFrom(t, ecsPath, "Entity"):
		l.kind = kindEntity
	case isDefinedFrom(t, "time", "Time"):
		l.kind = kindTime
	case hasTextMarshalling(t) && hasHiddenFields(t):
		b.fillCustom(l, "text")
	default:
		return false
	}
	return true
}

func (b *layouts) fillCustom(l *layout, methods string) {
	l.kind, l.methods = kindCustom, methods
	if holdsEntity(l.typ) {
		l.refuse(nil, "%s marshals itself, so the entity references in it cannot be mapped; move them out of it, or remove its marshalling methods", b.describe(l.typ))
	}
}

func (b *layouts) fillBasic(l *layout, t *types.Basic, step float64) {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		l.kind = kindBool
	case info&types.IsUnsigned != 0:
		l.kind = kindUint
	case info&types.IsInteger != 0:
		l.kind = kindInt
	case info&types.IsFloat != 0:
		l.kind, l.step = kindFloat, step
	case info&types.IsComplex != 0:
		l.kind = kindComplex
	case info&types.IsString != 0:
		l.kind = kindString
	case t.Kind() == types.UnsafePointer:
		l.refuse(nil, "an unsafe.Pointer cannot be sent; %s", leaveOut)
	default:
		l.refuse(nil, invalidType)
	}
}

const invalidType = "its type does not compile"

func (b *layouts) fillStruct(l *layout, t *types.Struct, step float64) {
	l.kind = kindStruct
	if l.isRotation() && step > maxRotationStep {
		l.refuse(nil, "quant=%g is too coarse for the rotation %s, whose numbers are at most 1; give it a quant= of %g or less, such as 0.002",
			step, b.describe(l.typ), maxRotationStep)
	}
	hidden, forgotten := "", false
	for i := range t.NumFields() {
		field := t.Field(i)
		o := parseTag(t.Tag(i), field.Name())
		for _, reason := range o.problems {
			l.refuse(field, "%s", reason)
		}
		switch {
		case field.Name() == "_":
		case o.omit:
			l.partial = true
		case !field.Exported() && field.Pkg() != b.pkg:
			hidden = field.Name()
		case field.Name() == "Rot" && isDefinedFrom(l.typ, ecsPath, "Transform3"):
			l.members = append(l.members, b.member(field, o, min(step, transformRotationStep)))
		case field.Exported() || o.sync || embedsSentFields(field):
			l.members = append(l.members, b.member(field, o, step))
		default:
			l.partial, forgotten = true, true
			if o.needsSync() {
				l.refuse(field, "an unexported field is not sent, so its options do nothing; export it or add sync")
			}
		}
	}
	_, named := l.typ.(*types.Named)
	switch {
	case hidden != "":
		l.members = nil
		l.refuse(nil, "%s has the unexported field %s, which only its own package can reach; give it MarshalBinary and UnmarshalBinary, send a type of your own, or %s", b.describe(l.typ), hidden, leaveOut)
	case len(l.members) == 0 && l.partial && (forgotten || !named || !canName(l.typ, b.pkg)):
		l.refuse(nil, "nothing in %s would be sent; export its fields or tag them sync, or %s", b.describe(l.typ), leaveOut)
	}
}

func (b *layouts) member(field *types.Var, o fieldOptions, step float64) *member {
	if o.step != 0 {
		step = o.step
	}
	return &member{fieldOptions: o, field: field, path: field.Name(), layout: b.of(field.Type(), step)}
}
