package flow

import (
	"maps"
	"slices"
)

// A summary is what callers need to know of a function. Its receiver counts as parameter 0.
type summary struct {
	// Writes are the places that it changes through its parameters.
	Writes []paramPlace
	// GenericWrites are its changes to components whose type only the caller knows.
	GenericWrites []portableRef
	Returns       []returned
	Keeps         []keptParam
	Lends         []loan
	// Dirties are the component types that it dirties, and Adds those that it only gives to entities that it spawns.
	Dirties, Adds []typeKey
	// Clock names a source of time or randomness that it reads, if any.
	Clock string
}

// AFact marks the type as a fact.
func (*summary) AFact() {}

type paramPlace struct {
	Param int
	At    path
}

// A portableRef is a [ref] that a caller can rebuild.
type portableRef struct {
	Kind      rootKind
	Param     int
	Component typeKey
	Harmless  bool
	At, Via   path
	Shared    bool
}

func (r ref) portable() portableRef {
	return portableRef{r.root.kind, r.root.index, r.root.component, r.root.harmless, r.at, r.via, r.shared}
}

// from rebuilds a ref, given the refs of what its root stands for.
func (p portableRef) from(origin refs) refs {
	found := origin.follow(p.At)
	if !p.Shared {
		found = found.copied()
	}
	return found.within(p.Via)
}

type returned struct {
	Result int
	Ref    portableRef
}

// A keptParam is a parameter, or part of one, that a function stores.
type keptParam struct {
	Ref portableRef
	// Holder is the parameter in whose field it is stored, or noHolder if it goes where it lasts in any case.
	Holder int
	Where  string
}

const noHolder = -1

// A loan is a component pointer that a function passes to one of its parameters, a callback.
type loan struct {
	Param, Arg int
	Component  typeKey
	// Later is set if the callback is run in another tick, as a handler.
	Later bool
}

// addEffect adds an entry to one of a summary's lists.
func addEffect[T comparable](list *[]T, effect T) {
	if len(*list) < maxEffects && !slices.Contains(*list, effect) {
		*list = append(*list, effect)
	}
}

// exportSummaries leaves the facts for the packages that import this one.
func (u *unit) exportSummaries() {
	if isCore(u.pass.Pkg) {
		return
	}
	// A library that knows nothing of games has its own reasons to read the clock, and to keep what it is given.
	isDependency := u.pass.Module != nil && u.pass.Module.Version != ""
	isGameCode := libraryPath(u.pass.Pkg) == "" && (!isDependency || importsTickwire(u.pass.Pkg))
	for _, f := range u.functions {
		if f.obj == nil || !f.obj.Exported() {
			continue
		}
		s := f.summary
		s.Dirties, s.Adds = slices.Sorted(maps.Keys(f.dirties)), slices.Sorted(maps.Keys(f.adds))
		if !isGameCode {
			s.Keeps, s.Clock = nil, ""
		}
		if len(s.Writes)+len(s.GenericWrites)+len(s.Returns)+len(s.Keeps)+len(s.Lends)+len(s.Dirties)+len(s.Adds)+len(s.Clock) > 0 {
			u.pass.ExportObjectFact(f.obj, &s)
		}
	}
}

// importedSummary returns the summary of another package's function, which is empty if it has none.
func (u *unit) importedSummary(c callee) *summary {
	s := new(summary)
	if c.obj != nil && c.obj.Pkg() != nil && c.obj.Pkg() != u.pass.Pkg {
		u.pass.ImportObjectFact(c.obj, s)
	}
	return s
}
