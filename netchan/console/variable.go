package console

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Value is a type that a variable can have.
type Value interface {
	bool | int | float64 | string | time.Duration
}

// Variable is a console setting. Typing its name shows the value, and typing its name and a value changes it. The game
// stores the value, so there is no second copy to go stale.
type Variable[T Value] struct {
	Name string
	Help string
	// Public lets clients read it, and lists it in [Console.Public]. Only operators can set it.
	Public bool
	Get    func() T
	// Set checks and stores a new value. If it is nil, the variable is read-only.
	Set func(T) error
}

// AddVariable registers a variable. It panics as [Console.Add] does, or if Get is nil.
func AddVariable[T Value](c *Console, v Variable[T]) {
	if v.Get == nil {
		panic(fmt.Sprintf("console: variable %q needs a Get function", v.Name))
	}
	command := Command{Name: v.Name, Help: v.Help, Public: v.Public, Run: v.run}
	if v.Set != nil {
		command.Usage = "[VALUE]"
	}
	c.Add(command)
	if v.Public {
		if c.rules == nil {
			c.rules = make(map[string]func() string)
		}
		c.rules[v.Name] = v.text
	}
}

// Public yields the name and value of each public variable, ordered by name.
// They are what a server browser calls rules.
func (c *Console) Public() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, name := range slices.Sorted(maps.Keys(c.rules)) {
			if !yield(name, c.rules[name]()) {
				return
			}
		}
	}
}

func (v Variable[T]) text() string { return fmt.Sprint(v.Get()) }

func (v Variable[T]) run(call *Call) error {
	if len(call.Args) > 0 {
		if v.Set == nil || !call.Operator {
			return errors.New("read-only")
		}
		value, err := parse[T](strings.Join(call.Args, " "))
		if err != nil {
			return err
		}
		if err := v.Set(value); err != nil {
			return err
		}
	}
	fmt.Fprintf(call, "%q is %q\n", v.Name, v.text())
	return nil
}

func parse[T Value](text string) (T, error) {
	var value T
	var err error
	var expected string
	switch target := any(&value).(type) {
	case *string:
		*target = text
	case *bool:
		expected = "true, false, 1 or 0"
		*target, err = strconv.ParseBool(text)
	case *int:
		expected = "a whole number"
		*target, err = strconv.Atoi(text)
	case *float64:
		expected = "a number"
		*target, err = strconv.ParseFloat(text, 64)
		if math.IsNaN(*target) || math.IsInf(*target, 0) {
			err = strconv.ErrRange
		}
	case *time.Duration:
		expected = "a duration such as 100ms"
		*target, err = time.ParseDuration(text)
	}
	if err != nil {
		return value, fmt.Errorf("%q is not %s", text, expected)
	}
	return value, nil
}
