package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxIgnored bounds Columns.Ignored, as every line of JSON may bring new keys.
const maxIgnored = 30

// Column is one that the caller wants.
type Column struct {
	Name string
	// Alias is looked for before Name.
	Alias    string
	Required bool
	// Found is the file's own spelling, once the column has been seen.
	Found string
}

// Label is the name by which the file's owner knows the column.
func (c Column) Label() string { return cmp.Or(c.Found, c.Alias, c.Name) }

// FoundByAlias reports whether the file has the column under its alias.
func (c Column) FoundByAlias() bool { return c.Alias != "" && fold(c.Found) == fold(c.Alias) }

// Columns says what to read from one file, and records what the file had.
type Columns struct {
	Wanted  []Column
	Ignored []string
	// HeaderLine counts from 1, and is 0 if the file has no header.
	HeaderLine int
}

// locate returns the position of each wanted column among names, or -1.
func (c *Columns) locate(names []string) []int {
	folded := foldAll(names)
	positions := make([]int, len(c.Wanted))
	for i, column := range c.Wanted {
		positions[i] = -1
		if column.Alias != "" {
			positions[i] = slices.Index(folded, fold(column.Alias))
		}
		if positions[i] < 0 {
			positions[i] = slices.Index(folded, fold(column.Name))
		}
	}
	return positions
}

// adopt is locate for names that are known to be the file's.
func (c *Columns) adopt(names []string) ([]int, error) {
	positions, folded := c.locate(names), foldAll(names)
	for i, at := range positions {
		if at < 0 {
			continue
		}
		if slices.Contains(folded[at+1:], folded[at]) {
			return nil, fmt.Errorf("two columns are named %q; rename or remove one", names[at])
		}
		c.Wanted[i].Found = strings.TrimSpace(names[at])
	}
	for at, name := range names {
		unwanted := folded[at] != "" && !slices.Contains(positions, at)
		if unwanted && len(c.Ignored) < maxIgnored && !slices.Contains(c.Ignored, name) {
			c.Ignored = append(c.Ignored, name)
		}
	}
	return positions, nil
}

// match counts the wanted columns among names, and lists the required ones that are not.
func (c *Columns) match(names []string) (found int, missing []string) {
	for i, at := range c.locate(names) {
		if at >= 0 {
			found++
		} else if c.Wanted[i].Required {
			missing = append(missing, c.Wanted[i].Name)
		}
	}
	return found, missing
}

// fold makes "Follower ID", followerId and follower_id one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func foldAll(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	return folded
}
