package codegen

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxFreeTags bounds the search for tags that satisfy a constraint, which doubles with each.
const maxFreeTags = 10

// constraintOf returns the build constraint of a file, from its //go:build line and its name.
func constraintOf(path string, file *ast.File) string {
	var all constraint.Expr
	and := func(x constraint.Expr) {
		if all != nil {
			x = &constraint.AndExpr{X: all, Y: x}
		}
		all = x
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if comment.Pos() > file.Package || !constraint.IsGoBuild(comment.Text) {
				continue
			}
			if x, err := constraint.Parse(comment.Text); err == nil {
				and(x)
			}
		}
	}
	for _, tag := range suffixTags(filepath.Base(path)) {
		and(&constraint.TagExpr{Tag: tag})
	}
	if all == nil {
		return ""
	}
	return all.String()
}

// suffixTags returns the operating system and architecture that a file's name limits it to.
// go/build keeps its lists of them private, so it is asked about the name.
func suffixTags(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	parts := strings.Split(stem, "_")
	for n := range min(3, len(parts)) {
		if tags := parts[len(parts)-n:]; nameMatches(name, tags) {
			return tags
		}
	}
	return nil
}

func nameMatches(name string, tags []string) bool {
	ctx := build.Context{BuildTags: tags, OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p\n")), nil
	}}
	ok, err := ctx.MatchFile("", name)
	return ok && err == nil
}

// anyOf returns a constraint that holds when one of the given ones does.
func anyOf(constraints []string) string {
	x, err := constraint.Parse("//go:build (" + strings.Join(constraints, ") || (") + ")")
	if err != nil {
		return ""
	}
	return x.String()
}

var notWord = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns a constraint into part of a file name.
func slug(constraint string) string {
	words := strings.NewReplacer("!", " not ", "||", " or ").Replace(strings.ToLower(constraint))
	return strings.Trim(notWord.ReplaceAllString(words, "_"), "_")
}

// target is a configuration of the go command.
type target struct {
	goos, goarch string
	tags         string // separated by commas
}

// findTarget returns a configuration that builds the unit, so that its types can be loaded and
// every output is made on any machine. It prefers this machine's, with the given tags only.
func findTarget(u *unit, tags []string) (target, bool) {
	platforms := []string{
		build.Default.GOOS + "/" + build.Default.GOARCH,
		"linux/amd64", "linux/arm64", "linux/386", "linux/arm", "windows/amd64", "windows/arm64",
		"darwin/arm64", "darwin/amd64", "js/wasm", "wasip1/wasm", "freebsd/amd64", "android/arm64",
	}
	free := freeTags(u.constraint)
	for _, platform := range platforms {
		ctx := build.Default
		ctx.GOOS, ctx.GOARCH, _ = strings.Cut(platform, "/")
		for choice := range 1 << len(free) {
			ctx.BuildTags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
				return slices.Contains(free, tag)
			})
			// Each bit of choice flips one tag from what the user asked for.
			for i, tag := range free {
				if flip := choice>>i&1 == 1; flip != slices.Contains(tags, tag) {
					ctx.BuildTags = append(ctx.BuildTags, tag)
				}
			}
			if ok, err := ctx.MatchFile(filepath.Split(u.files[0])); ok && err == nil {
				slices.Sort(ctx.BuildTags)
				return target{ctx.GOOS, ctx.GOARCH, strings.Join(ctx.BuildTags, ",")}, true
			}
		}
	}
	return target{}, false
}

var (
	tagWord      = regexp.MustCompile(`[\pL\pN_.]+`)
	toolchainTag = regexp.MustCompile(`^(unix|cgo|gc|gccgo|ignore|go1\..*|goexperiment\..*)$`)
)

// freeTags returns the tags in a constraint that are the user's to set.
func freeTags(constraint string) []string {
	var free []string
	for _, tag := range tagWord.FindAllString(constraint, -1) {
		isPlatform := !strings.Contains(tag, "_") && !nameMatches("x_"+tag+".go", nil)
		if !isPlatform && !toolchainTag.MatchString(tag) && !slices.Contains(free, tag) {
			free = append(free, tag)
		}
	}
	return free[:min(len(free), maxFreeTags)]
}
