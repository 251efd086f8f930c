package codegen

import (
	"go/ast"
	"maps"
	"regexp"
	"strings"

	marks "github.com/tickwire/tickwire/internal/directive"
)

const directivePrefix = "//tickwire:"

// role is what a directive makes of a type.
type role string

const (
	roleComponent role = marks.Component
	roleEvent     role = marks.Event
	roleInput     role = marks.Input
	roleCommand   role = marks.Command
)

// directive is one //tickwire: comment and the type below it.
type directive struct {
	role     role
	at       site
	typeName string
	name     string // in files and on the wire

	save, owner, local, sync, perClient bool
	state                               string // a manual state's type

	toServer, toClient, unreliable bool
	maxBytes                       int
	rate                           float64
	reply                          string // the type of a request's reply
}

// findDirectives returns a file's directives, and refuses those that are wrong or misplaced.
func findDirectives(file *ast.File, rep *report) []*directive {
	owners := maps.Collect(marks.TypeDocs(file))
	var found []*directive
	for _, group := range file.Comments {
		for _, comment := range group.List {
			at := site{pos: comment.Pos()}
			spec := owners[group]
			if spec != nil {
				at.subject = spec.Name.Name
			}
			text, ok := strings.CutPrefix(comment.Text, directivePrefix)
			if !ok {
				refuseNearDirective(comment.Text, at, rep)
				continue
			}
			if strings.HasPrefix(text, "ignore") {
				continue // tickwire-vet reads and checks these
			}
			d := parseDirective(text, at, rep)
			switch {
			case d == nil:
			case spec == nil:
				rep.refuse(at, "this directive belongs to no type; put it directly above one package-level type, with no blank line between")
			case spec.TypeParams != nil:
				rep.refuse(at, "a generic type cannot be a %s; mark an instance, as in: type Name %s[int]", d.role, at.subject)
			case spec.Assign.IsValid():
				rep.refuse(at, "an alias cannot be a %s; remove the = to define a type", d.role)
			default:
				found = append(found, d)
			}
		}
	}
	return found
}

var nearDirective = regexp.MustCompile(`(?i)^/[/*] *(\w+) *[: ] *(component|event|input|command)\b( +[a-z]+(=\S+)?)*\s*(\*/)?$`)

// refuseNearDirective catches a slip that would leave a type silently unregistered.
func refuseNearDirective(comment string, at site, rep *report) {
	match := nearDirective.FindStringSubmatch(comment)
	if match == nil || editDistance(match[1], "tickwire") > 2 {
		return
	}
	if strings.HasPrefix(comment, "// ") && !strings.Contains(comment, ":") {
		return // a sentence
	}
	rep.refuse(at, "this is not quite a directive; write %s%s, with no spaces in it", directivePrefix, strings.ToLower(match[2]))
}

func parseDirective(text string, at site, rep *report) *directive {
	text, _, _ = strings.Cut(text, " //")
	words := strings.Fields(text)
	if len(words) == 0 {
		words = []string{""}
	}
	d := &directive{role: role(words[0]), at: at, typeName: at.subject}
	var s *optionSet
	switch d.role {
	case roleComponent:
		s = d.parseComponent(words[1:])
	case roleEvent:
		s = d.parseEvent(words[1:])
	case roleInput:
		s = parseOptions(words[1:], []string{"name="})
	case roleCommand:
		s = parseOptions(words[1:], []string{"name=", "maxbytes=", "rate="})
		d.maxBytes, d.rate = s.count("maxbytes"), s.positive("rate")
	default:
		rep.refuse(at, "unknown directive %q; %s", words[0], suggest(words[0], []string{"component", "event", "input", "command"}))
		return nil
	}
	d.name = s.name(d.typeName)
	for _, problem := range s.problems {
		rep.refuse(at, "%s", problem)
	}
	return d
}

func (d *directive) parseComponent(words []string) *optionSet {
	s := parseOptions(words, []string{"name=", "save", "owner", "local", "sync", "state=", "perclient"})
	d.save, d.owner, d.local, d.sync = s.has("save"), s.has("owner"), s.has("local"), s.has("sync")
	d.state, d.perClient = s.values["state"], s.has("perclient")
	if d.perClient && !s.has("state") {
		s.problem("only a manual state can differ per client; add state=TypeName or remove perclient")
	}
	if d.local && (d.owner || d.sync || d.state != "") {
		s.problem("a local component is never sent, so it cannot have owner, sync or state=; remove one or the other")
	}
	return s
}

func (d *directive) parseEvent(words []string) *optionSet {
	s := parseOptions(words, []string{"toserver", "toclient", "unreliable", "name=", "maxbytes=", "rate=", "reply="})
	d.toServer, d.toClient, d.unreliable = s.has("toserver"), s.has("toclient"), s.has("unreliable")
	d.maxBytes, d.rate = s.count("maxbytes"), s.positive("rate")
	d.reply = s.values["reply"]
	switch {
	case len(s.problems) > 0:
	case !d.toServer && !d.toClient:
		s.problem("an event needs a direction; add toserver, toclient or both")
	case d.reply != "" && d.unreliable:
		s.problem("a request is always reliable; remove unreliable or reply=")
	case d.reply != "" && !d.toServer && d.rate != 0:
		s.problem("rate= limits what a client asks, and it sends only one reply to each request; add toserver or remove rate=")
	case d.reply == "" && !d.toServer && (d.maxBytes != 0 || d.rate != 0):
		s.problem("maxbytes= and rate= limit what a client sends; add toserver or remove them")
	}
	return s
}
